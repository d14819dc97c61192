"""Rewrites text one character at a time, by table.

A vector pass over each block marks the bytes that could start a character with a rule; only those are looked
up, and the text between changes moves in bulk. A subclass names the clusters in which characters affect each
other, and settles those itself.
"""

import cython
from cython.cimports.libc.stdint import int8_t, uint8_t, uint16_t, uint64_t
from cython.cimports.libc.string import memcpy
from cython.cimports.tokenmill.kernels.memory import address_of, size_of
from cython.cimports.tokenmill.kernels.native import load64, trailing_zeros
from cython.cimports.tokenmill.kernels.stage import (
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

BLOCK = cython.declare(cython.const[cython.size_t], 64)
SHORT_COPY = cython.declare(cython.const[cython.size_t], 32)
LOW_BITS = cython.declare(cython.const[uint64_t], 0x0101010101010101)
# Multiplying by this gathers the low bit of each byte in the top byte.
GATHER = cython.declare(cython.const[uint64_t], 0x0102040810204080)


@cython.cclass
class Mapper(Rewriter):
    """While a span is rewritten, the text before `done` has been written."""

    def __init__(self, tables: Section) -> None:
        super().__init__(tables)
        self.table = read_table(tables)
        self.ranges = cython.cast(cython.pointer[uint8_t], address_of(tables["ranges"]))
        self.range_count = size_of(tables["ranges"]) // 2
        self.ignores_ascii = self.range_count == 0 or self.ranges[0] >= 0x80

    def cluster_at(
        self,
        text: cython.pointer[cython.const[uint8_t]],
        span: cython.pointer[cython.const[Span]],
        position: cython.size_t,
    ) -> Cluster:
        """The cluster that holds a contextual character. It ends at 0 if the table is right here."""
        return Cluster(0, 0)

    def settle(self, passage: cython.pointer[cython.const[Passage]], cluster: Cluster) -> cython.int:
        """Append what the cluster just found becomes."""
        raise NotImplementedError

    def judge(self, seam: cython.pointer[Seam]) -> Verdict:
        left = rule_of(cython.address(self.table), seam.left)
        right = rule_of(cython.address(self.table), seam.right)
        if left.flags & LOOSE_END or right.flags & LOOSE_START:
            return UNSAFE
        if left.flags & MAPPED:
            seam.left = character_before(self.table.texts + left.offset, 0, left.size).code
        if right.flags & MAPPED:
            seam.right = character_at(self.table.texts + right.offset, 0, right.size).code
        return PASSES

    def changes(self, passage: cython.pointer[cython.const[Passage]]) -> cython.bint:
        for index in range(passage.count):
            span = passage.spans + index
            if span.token == TEXT:
                self.first_change = _find_change(self, passage.text, span)
                if self.first_change < span.end:
                    return True
        return False

    def rewrite(
        self, passage: cython.pointer[cython.const[Passage]], span: cython.pointer[cython.const[Span]]
    ) -> cython.int:
        self.done = span.start
        block: cython.size_t = max(self.done, self.first_change)
        while block < span.end:
            marks = _mark(self, passage.text + block, span.end - block)
            block = self.rewrite_block(passage, span, block, marks) if marks else block + BLOCK
            if self.text.size > LARGEST_PASSAGE:
                raise LimitError("normalizing makes an undividable run longer than 2 GiB; divide the text")
        return self.move_to(passage, span.end)

    def rewrite_block(
        self,
        passage: cython.pointer[cython.const[Passage]],
        span: cython.pointer[cython.const[Span]],
        block: cython.size_t,
        marks: uint64_t,
    ) -> cython.size_t:
        """Apply the rules of the marked characters, as far as the first cluster. Returns where to go on."""
        table, text, done, end = self.table, passage.text, self.done, span.end
        room = self.text.size + (block + BLOCK - done) + BLOCK * LONGEST_REPLACEMENT
        if room > self.text.capacity:
            self.text.reserve(room)
        out = self.text.data + self.text.size
        cluster = Cluster(0, 0)
        while marks:
            position = block + trailing_zeros(marks)
            marks &= marks - 1
            character = character_at(text, position, end)
            rule = rule_of(cython.address(table), character.code)
            if rule.flags & CONTEXTUAL:
                cluster = self.cluster_at(text, span, position)
                if cluster.end:
                    break
            if rule.flags & MAPPED:
                out = _copy(out, text + done, position - done)
                out = _copy(out, table.texts + rule.offset, rule.size)
                if passage.origins:
                    self.track(passage, done, position, rule.size)
                done = position + character.size
        self.text.size, self.done = out - self.text.data, done
        if not cluster.end:
            return block + BLOCK
        self.move_to(passage, cluster.start)
        self.settle(passage, cluster)
        self.done = cluster.end
        return cluster.end

    def move_to(self, passage: cython.pointer[cython.const[Passage]], position: cython.size_t) -> cython.int:
        """Make the output end at `position`: copy up to it, or take back what the table wrote after it."""
        if position >= self.done:
            return self.keep(passage, self.done, position)
        while position < self.done:
            character = character_at(passage.text, position, self.done)
            rule = rule_of(cython.address(self.table), character.code)
            self.text.size -= rule.size if rule.flags & MAPPED else character.size
            position += character.size
        if passage.origins:
            self.origins.size = self.text.size * cython.sizeof(Origin)
        return 0

    def track(
        self,
        passage: cython.pointer[cython.const[Passage]],
        start: cython.size_t,
        source: cython.size_t,
        size: cython.size_t,
    ) -> cython.int:
        """Append the origins of the text kept from `start`, then of `size` bytes made from `source`."""
        kept = source - start
        out = cython.cast(cython.pointer[Origin], self.origins.extend((kept + size) * cython.sizeof(Origin)))
        memcpy(out, passage.origins + start, kept * cython.sizeof(Origin))
        for index in range(size):
            out[kept + index] = passage.origins[source]
        return 0


def read_table(tables: dict) -> Table:  # type: ignore[type-arg]
    return Table(
        cython.cast(cython.pointer[uint16_t], address_of(tables["pages"])),
        cython.cast(cython.pointer[Rule], address_of(tables["rules"])),
        cython.cast(cython.pointer[uint8_t], address_of(tables["texts"])),
    )


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _find_change(
    mapper: Mapper, text: cython.pointer[cython.const[uint8_t]], span: cython.pointer[cython.const[Span]]
) -> cython.size_t:
    """Where the first character with work to do starts, or the span's end."""
    table, end = mapper.table, span.end
    block: cython.size_t = span.start
    while block < end:
        marks = _mark(mapper, text + block, end - block)
        while marks:
            position = block + trailing_zeros(marks)
            marks &= marks - 1
            flags = rule_of(cython.address(table), character_at(text, position, end).code).flags
            if flags & MAPPED or (flags & CONTEXTUAL and mapper.cluster_at(text, span, position).end):
                return position
        block += BLOCK
    return end


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _mark(mapper: Mapper, text: cython.pointer[cython.const[uint8_t]], size: cython.size_t) -> uint64_t:
    """A bit for each byte of a block that lies in one of the ranges. These loops vectorize."""
    seen: uint64_t = 0
    if mapper.ignores_ascii:
        for word in range(8):
            seen |= load64(text + 8 * word)
        if not seen >> 7 & LOW_BITS:
            return 0
    hits = cython.declare(uint8_t[64])
    for index in range(64):
        hits[index] = 0
    for number in range(mapper.range_count):
        # Moved to the top of the signed bytes, a range takes one comparison.
        shift: uint8_t = 127 - mapper.ranges[2 * number + 1]
        below: int8_t = mapper.ranges[2 * number] + shift - 1
        for index in range(64):
            hits[index] |= 0xFF if cython.cast(int8_t, text[index] + shift) > below else 0
    marks: uint64_t = 0
    for word in range(8):
        marks |= (load64(hits + 8 * word) & LOW_BITS) * GATHER >> 56 << 8 * word
    return marks if size >= BLOCK else marks & (cython.cast(uint64_t, 1) << size) - 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _copy(
    out: cython.pointer[uint8_t], source: cython.pointer[cython.const[uint8_t]], size: cython.size_t
) -> cython.pointer[uint8_t]:
    """Both sides are padded."""
    memcpy(out, source, SHORT_COPY)
    if size > SHORT_COPY:
        memcpy(out, source, size)
    return out + size
