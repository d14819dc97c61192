"""Rewrites text one character at a time, by table.

A vector pass over each block marks the bytes that could start a character with a rule; only those are looked
up, and the text between changes moves in bulk. A subclass names the clusters in which characters affect each
other, and settles those itself.
"""

import cython
from cython import NULL, address, bint, cast, declare, pointer, size_t, sizeof
from cython.cimports.libc.stdint import int8_t, uint8_t, uint16_t, uint64_t
from cython.cimports.libc.string import memcpy
from cython.cimports.tokenmill.kernels.base.memory import address_of, size_of
from cython.cimports.tokenmill.kernels.base.native import count_ones, load64, trailing_zeros, unlikely
from cython.cimports.tokenmill.kernels.stages.stage import (
    LARGEST_PASSAGE,
    PASSES,
    TEXT,
    UNSAFE,
    Origin,
    Passage,
    Rewriter,
    Seam,
    Span,
    Verdict,
)

from tokenmill.errors import LimitError
from tokenmill.tables import Section

BLOCK = declare(cython.const[size_t], 64)
FIRST_IDEOGRAPH = declare(cython.const[cython.uint], 0x4E00)
KEPT_COPY = declare(cython.const[size_t], 32)
RULE_COPY = declare(cython.const[size_t], 16)
LOW_BITS = declare(cython.const[uint64_t], 0x0101010101010101)
# Multiplying by this gathers the low bit of each byte in the top byte.
GATHER = declare(cython.const[uint64_t], 0x0102040810204080)


@cython.cclass
class Mapper(Rewriter):
    """While a span is rewritten, the text before `done` has been written.

    If ideographs change, Japanese changes at random. Applying the empty rules of characters that stay then
    costs less than branching around them, so the mapper `always_copies`.
    """

    def __init__(self, tables: Section) -> None:
        super().__init__(tables)
        self.table = read_table(tables)
        self.ranges = cast(pointer[Range], address_of(tables["ranges"]))
        self.range_count = size_of(tables["ranges"]) // sizeof(Range)
        self.ascii_range_count = tables["ascii_ranges"]
        self.always_copies = rule_of(address(self.table), FIRST_IDEOGRAPH).flags & MAPPED

    def cluster_at(
        self, text: pointer[cython.const[uint8_t]], span: pointer[cython.const[Span]], position: size_t
    ) -> Cluster:
        """The cluster that holds a contextual character. It ends at 0 if the table is right here."""
        return Cluster(0, 0)

    def settle(self, passage: pointer[cython.const[Passage]], cluster: Cluster) -> cython.int:
        """Append what the cluster just found becomes."""
        raise NotImplementedError

    def judge(self, seam: pointer[Seam]) -> Verdict:
        left = rule_of(address(self.table), seam.left)
        right = rule_of(address(self.table), seam.right)
        if left.flags & LOOSE_END or right.flags & LOOSE_START:
            return UNSAFE
        if left.flags & MAPPED:
            seam.left = character_before(self.table.texts + left.offset, 0, left.size).code
        if right.flags & MAPPED:
            seam.right = character_at(self.table.texts + right.offset, 0, right.size).code
        return PASSES

    def changes(self, passage: pointer[cython.const[Passage]]) -> bint:
        for index in range(passage.count):
            span = passage.spans + index
            if span.token == TEXT:
                self.first_change = _find_change(self, passage.text, span)
                if self.first_change < span.end:
                    return True
        return False

    def rewrite(
        self, passage: pointer[cython.const[Passage]], span: pointer[cython.const[Span]]
    ) -> cython.int:
        self.done = span.start
        start: size_t = max(self.done, self.first_change)
        while start < span.end:
            count = _mark(self, passage.text, start, span.end)
            index: size_t = 0
            while index < count:
                index = self.apply(passage, span, index, count)
            if self.text.size > LARGEST_PASSAGE:
                raise LimitError("normalizing makes an undividable run longer than 2 GiB; divide the text")
            start = max(start + STRETCH, self.done)
        return self.move_to(passage, span.end)

    def apply(
        self,
        passage: pointer[cython.const[Passage]],
        span: pointer[cython.const[Span]],
        index: size_t,
        count: size_t,
    ) -> size_t:
        """Apply the rules of the marked characters, as far as the first cluster. Returns the next index."""
        table, text, done, end, tracked = self.table, passage.text, self.done, span.end, passage.origins
        room = self.text.size + (self.marked[count - 1] - done) + (count - index) * LONGEST_REPLACEMENT
        out = cast(pointer[uint8_t], self.text.reserve(room)) + self.text.size
        cluster, always_copies = Cluster(0, 0), self.always_copies
        while index < count:
            position = self.marked[index]
            index += 1
            character = character_at(text, position, end)
            rule = rule_of(address(table), character.code)[0]
            if unlikely(rule.flags & CONTEXTUAL):
                cluster = self.cluster_at(text, span, position)
                if cluster.end:
                    break
            if not (rule.flags | always_copies) & MAPPED:
                continue
            out = _copy(out, text + done, position - done, KEPT_COPY)
            out = _copy(out, table.texts + rule.offset, rule.size, RULE_COPY)
            if unlikely(tracked != NULL):
                self.track(passage, done, position, rule.size)
            done = position + character.size * (rule.flags & MAPPED)
        self.text.size, self.done = out - self.text.data, done
        if cluster.end:
            self.move_to(passage, cluster.start)
            self.settle(passage, cluster)
            self.done = cluster.end
        while index < count and self.marked[index] < cluster.end:
            index += 1
        return index

    def move_to(self, passage: pointer[cython.const[Passage]], position: size_t) -> cython.int:
        """Make the output end at `position`: copy up to it, or take back what the table wrote after it."""
        if position >= self.done:
            return self.keep(passage, self.done, position)
        while position < self.done:
            character = character_at(passage.text, position, self.done)
            rule = rule_of(address(self.table), character.code)
            self.text.size -= rule.size if rule.flags & MAPPED else character.size
            position += character.size
        if passage.origins:
            self.origins.size = self.text.size * sizeof(Origin)
        return 0

    def track(
        self, passage: pointer[cython.const[Passage]], start: size_t, source: size_t, size: size_t
    ) -> cython.int:
        """Append the origins of the text kept from `start`, then of `size` bytes made from `source`."""
        kept = source - start
        out = cast(pointer[Origin], self.origins.extend((kept + size) * sizeof(Origin)))
        memcpy(out, passage.origins + start, kept * sizeof(Origin))
        for index in range(size):
            out[kept + index] = passage.origins[source]
        return 0


def read_table(tables: dict) -> Table:  # type: ignore[type-arg]
    return Table(
        cast(pointer[uint16_t], address_of(tables["pages"])),
        cast(pointer[Rule], address_of(tables["rules"])),
        cast(pointer[uint8_t], address_of(tables["texts"])),
    )


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _find_change(
    mapper: Mapper, text: pointer[cython.const[uint8_t]], span: pointer[cython.const[Span]]
) -> size_t:
    """Where the first character with work to do starts, or the span's end."""
    table, end = mapper.table, span.end
    start: size_t = span.start
    while start < end:
        for index in range(_mark(mapper, text, start, end)):
            position = mapper.marked[index]
            flags = rule_of(address(table), character_at(text, position, end).code).flags
            if unlikely(flags & (MAPPED | CONTEXTUAL)) and (
                flags & MAPPED or mapper.cluster_at(text, span, position).end
            ):
                return position
        start += STRETCH
    return end


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _mark(mapper: Mapper, text: pointer[cython.const[uint8_t]], start: size_t, end: size_t) -> size_t:
    """List in `marked` the positions worth a lookup in one stretch, and return how many."""
    count: size_t = 0
    end = min(end, start + STRETCH)
    while start < end:
        marks = _mark_block(mapper, text + start, end - start)
        out = mapper.marked + count
        count += count_ones(marks)
        while marks:  # Eight at a time, so that this branch is seldom a surprise.
            for index in range(8):
                out[index] = start + trailing_zeros(marks | cast(uint64_t, 1) << 63)
                marks &= marks - 1
            out += 8
        start += BLOCK
    return count


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _mark_block(mapper: Mapper, text: pointer[cython.const[uint8_t]], size: size_t) -> uint64_t:
    """A bit for each byte of a block that lies in one of the ranges. These loops vectorize."""
    seen: uint64_t = 0
    for word in range(8):
        seen |= load64(text + 8 * word)
    count = mapper.range_count if seen >> 7 & LOW_BITS else mapper.ascii_range_count
    if count == 0:
        return 0
    hits = declare(uint8_t[64])
    for index in range(64):
        hits[index] = 0
    for number in range(count):
        bounds = mapper.ranges + number
        for start in range(0, 64, 16):
            for lane in range(16):
                moved: int8_t = text[start + lane] + bounds.shift[lane]
                hits[start + lane] |= 0xFF if moved > bounds.below[lane] else 0
    marks: uint64_t = 0
    for word in range(8):
        marks |= (load64(hits + 8 * word) & LOW_BITS) * GATHER >> 56 << 8 * word
    return marks if size >= BLOCK else marks & (cast(uint64_t, 1) << size) - 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _copy(
    out: pointer[uint8_t], source: pointer[cython.const[uint8_t]], size: size_t, usual: size_t
) -> pointer[uint8_t]:
    """Both sides are padded, so a constant size serves most copies."""
    memcpy(out, source, usual)
    if size > usual:
        memcpy(out, source, size)
    return out + size
