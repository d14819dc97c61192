"""SentencePiece's map of characters, as tokenizers applies it.

A grapheme of at most `LONGEST_KEY` bytes is replaced whole, by the text of the shortest key that it starts
with. Everywhere else each character is looked up alone, which the table has done already.
"""

import cython
from cython import NULL, address, bint, cast, declare, pointer, size_t, sizeof
from cython.cimports.libc.stdint import uint8_t, uint32_t, uint64_t
from cython.cimports.libc.string import memmove
from cython.cimports.tokenmill.kernels.base.memory import Buffer, address_of, size_of
from cython.cimports.tokenmill.kernels.base.native import trailing_zeros
from cython.cimports.tokenmill.kernels.stages.mapper import (
    CONTEXTUAL,
    MAPPED,
    Cluster,
    Mapper,
    Rule,
    character_at,
    character_before,
    count_up_to,
    rule_of,
)
from cython.cimports.tokenmill.kernels.stages.stage import RESUMES, Origin, Passage, Span

from tokenmill.tables import Section

JOINER = declare(cython.const[uint32_t], 0x200D)


@cython.final
@cython.cclass
class Precompiled(Mapper):
    keys: pointer[cython.const[uint64_t]]  # Sorted, first byte highest; none starts with another.
    key_count: size_t
    key_rules: pointer[cython.const[Rule]]
    found: pointer[cython.const[Rule]]  # The rule of the last cluster.
    queue: Buffer  # The origin of each character read. Those not yet claimed wait there, across seams too.
    claimed: size_t
    sharing: size_t  # The size of the last character written, if it claimed none.

    def __init__(self, tables: Section) -> None:
        super().__init__(tables)
        self.keys = cast(pointer[uint64_t], address_of(tables["keys"]))
        self.key_count = size_of(tables["keys"]) // sizeof(uint64_t)
        self.key_rules = cast(pointer[Rule], address_of(tables["key_rules"]))
        self.queue = Buffer()

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def traits(self, code: uint32_t) -> uint32_t:
        return rule_of(address(self.table), code).traits

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def cluster_at(
        self, text: pointer[cython.const[uint8_t]], span: pointer[cython.const[Span]], position: size_t
    ) -> Cluster:
        size = character_at(text, position, span.end).size
        start, end = position, position + size
        while end - start <= LONGEST_KEY and start > span.start and self.joins(text, span, start):
            start -= character_before(text, span.start, start).size
        while end - start <= LONGEST_KEY and end < span.end and self.joins(text, span, end):
            end += character_at(text, end, span.end).size
        if size < end - start <= LONGEST_KEY and self.look_up(text + start, end - start):
            return Cluster(start, end)
        return Cluster(0, 0)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def joins(
        self, text: pointer[cython.const[uint8_t]], span: pointer[cython.const[Span]], position: size_t
    ) -> bint:
        """Whether one grapheme runs through a position. Flags are too long for their pairing to matter."""
        previous = character_before(text, span.start, position)
        left, right = self.traits(previous.code), self.traits(character_at(text, position, span.end).code)
        if (left | right) & BREAKING:
            return text[position - 1] == ord("\r") and text[position] == ord("\n")
        if right & EXTENDING or left & PREPENDING or left >> JAMO_KINDS & right & (1 << JAMO_KINDS) - 1:
            return True
        if right & CONSONANT:
            return self.run_before(text, span.start, position, INSIDE_CONJUNCT, CONSONANT) & LINKER != 0
        if right & PICTOGRAPH and previous.code == JOINER:
            return self.run_before(text, span.start, position - previous.size, INSIDE_EMOJI, PICTOGRAPH) != 0
        return False

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def run_before(
        self,
        text: pointer[cython.const[uint8_t]],
        start: size_t,
        position: size_t,
        inside: uint32_t,
        base: uint32_t,
    ) -> uint32_t:
        """All the traits in a `base` and the `inside` characters after it, if those end here; or else 0."""
        seen: uint32_t = 0
        while position > start:
            character = character_before(text, start, position)
            traits = self.traits(character.code)
            seen |= traits
            if not traits & inside:
                return seen if traits & base else 0
            position -= character.size
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def look_up(self, grapheme: pointer[cython.const[uint8_t]], size: size_t) -> bint:
        packed: uint64_t = 0
        for index in range(size):
            packed |= cast(uint64_t, grapheme[index]) << 56 - 8 * index
        count = count_up_to(self.keys, self.key_count, packed)
        if count == 0:
            return False
        self.found = self.key_rules + count - 1
        key = self.keys[count - 1]
        return (key ^ packed) >> (trailing_zeros(key) & ~7) == 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def settle(self, passage: pointer[cython.const[Passage]], cluster: Cluster) -> cython.int:
        return self.emit(passage, self.table.texts + self.found.offset, self.found.size, cluster.start)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def changes(self, passage: pointer[cython.const[Passage]]) -> bint:
        if passage.origins:  # They may lag although the text stays.
            self.first_change = 0
            return True
        return Mapper.changes(self, passage)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def rewrite(
        self, passage: pointer[cython.const[Passage]], span: pointer[cython.const[Span]]
    ) -> cython.int:
        untracked = Passage(passage.text, passage.size, passage.spans, passage.count, NULL)
        start = self.text.size
        Mapper.rewrite(self, address(untracked), span)
        if passage.origins:
            self.origins.extend((self.text.size - start) * sizeof(Origin))
            self.enqueue(passage, span)
            self.align(passage.text, span, start)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def enqueue(
        self, passage: pointer[cython.const[Passage]], span: pointer[cython.const[Span]]
    ) -> cython.int:
        """Queue a span's origins, behind those still waiting if it carries on from them."""
        count: size_t = self.queue.size // sizeof(Origin) - self.claimed
        room = (count + span.end - span.start) * sizeof(Origin)
        queue = cast(pointer[Origin], self.queue.reserve(room))
        memmove(queue, queue + self.claimed, count * sizeof(Origin))
        if not (count and span.flags & RESUMES and queue[count - 1].end == passage.origins[span.start].start):
            count = 0
        position: size_t = span.start
        while position < span.end:
            queue[count] = passage.origins[position]
            count += 1
            position += character_at(passage.text, position, span.end).size
        self.queue.size, self.claimed, self.sharing = count * sizeof(Origin), 0, 0
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def align(
        self, text: pointer[cython.const[uint8_t]], span: pointer[cython.const[Span]], start: size_t
    ) -> cython.void:
        """Deal out the origins of a span's output as tokenizers does, in order.

        What is deleted at the very start is never claimed, so every later origin lags behind.
        """
        written = start
        position: size_t = span.start
        while position < span.end:
            plain = self.deal_plain(text + position, span.end - position, written)
            position, written = position + plain, written + plain
            character = character_at(text, position, span.end)
            rule, end = rule_of(address(self.table), character.code), position + character.size
            size: size_t = rule.size if rule.flags & MAPPED else character.size
            claims: size_t = 1
            if end < span.end and self.opens_cluster(text, span, position, end):
                size, cluster = self.found.size, self.cluster_at(text, span, position)
                while end < cluster.end:
                    end += character_at(text, end, span.end).size
                    claims += 1
            if written + size > start:
                self.deal(written, written + size, claims)
            position, written = end, written + size

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def deal_plain(self, text: pointer[cython.const[uint8_t]], size: size_t, written: size_t) -> size_t:
        """Give the next origins to a run of unchanged ASCII, and return its length. Its last is left out."""
        rules = rule_of(address(self.table), 0)
        count: size_t = 0
        while count < size and text[count] < 0x80 and not rules[text[count]].flags & (MAPPED | CONTEXTUAL):
            count += 1
        if count < 2:
            return 0
        count -= 1
        queue = cast(pointer[Origin], self.queue.data) + self.claimed
        memmove(cast(pointer[Origin], self.origins.data) + written, queue, count * sizeof(Origin))
        self.claimed, self.sharing = self.claimed + count, 0
        return count

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def opens_cluster(
        self,
        text: pointer[cython.const[uint8_t]],
        span: pointer[cython.const[Span]],
        first: size_t,
        second: size_t,
    ) -> bint:
        flags = rule_of(address(self.table), character_at(text, first, second).code).flags
        flags |= rule_of(address(self.table), character_at(text, second, span.end).code).flags
        return flags & CONTEXTUAL != 0 and self.cluster_at(text, span, first).end != 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def deal(self, start: size_t, end: size_t, claims: size_t) -> cython.void:
        """Give a replacement's characters the next origins, one each while its `claims` last.

        A deletion hands its claims to the character before it.
        """
        origins = cast(pointer[Origin], self.origins.data)
        queue = cast(pointer[Origin], self.queue.data)
        claimed_after = self.claimed + claims
        if start == end:
            start, self.sharing = start - self.sharing, 0
        while start < end:
            size = character_at(self.text.data, start, end).size
            self.sharing = size if self.claimed == claimed_after else 0
            self.claimed = min(self.claimed + 1, claimed_after)
            for index in range(start, start + size):
                origins[index] = queue[self.claimed - 1]
            start += size
        self.claimed = claimed_after
