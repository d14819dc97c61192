"""Unicode's normal forms, and any map of characters that follows one.

The table holds the result for each character alone. Where a character could be sorted or composed with its
neighbour, their cluster is decomposed, sorted and composed in full, in linear time.

Origins are dealt out by position, as tokenizers does: a part claims the next source character if it was the
first of a decomposition, wherever sorting has moved it, and otherwise shares the last one claimed.
"""

import cython
from cython import NULL, address, bint, cast, declare, pointer, size_t, sizeof
from cython.cimports.libc.stdint import uint8_t, uint32_t, uint64_t
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.tokenmill.kernels.base.memory import Buffer, address_of, size_of
from cython.cimports.tokenmill.kernels.base.utf8 import write_character
from cython.cimports.tokenmill.kernels.stages.mapper import (
    MAPPED,
    Cluster,
    Mapper,
    Table,
    character_at,
    character_before,
    count_up_to,
    read_table,
    rule_of,
)
from cython.cimports.tokenmill.kernels.stages.stage import Passage, Span

from tokenmill.tables import Section, part_of

Part = cython.struct(code=uint32_t, rank=uint8_t, claims=uint8_t)


@cython.final
@cython.cclass
class NormalForm(Mapper):
    decompositions: Table
    pairs: pointer[cython.const[uint64_t]]  # First, second and composite, packed and sorted.
    pair_count: size_t
    parts: Buffer
    sorted_parts: Buffer
    sources: Buffer

    def __init__(self, tables: Section) -> None:
        super().__init__(tables)
        self.decompositions = read_table(part_of(tables, "decompositions") or tables)
        self.pairs = cast(pointer[uint64_t], address_of(tables["pairs"]))
        self.pair_count = size_of(tables["pairs"]) // sizeof(uint64_t)
        self.parts, self.sorted_parts, self.sources = Buffer(), Buffer(), Buffer()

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
        if position == span.start:
            return Cluster(0, 0)
        before = self.traits(character_before(text, span.start, position).code)
        here = self.traits(character_at(text, position, span.end).code)
        last, first = before >> CLASS_BITS & LAST_CLASS, here & LAST_CLASS
        if not (0 < first < last or (here & JOINS_BACK and (last or before & JOINS_ON))):
            return Cluster(0, 0)
        start, end = position, position
        while start > span.start:
            character = character_before(text, span.start, start)
            traits = self.traits(character.code)
            start -= character.size if traits else 0
            if not traits & ATTACHED:
                break
        while end < span.end:
            character = character_at(text, end, span.end)
            if not self.traits(character.code) & ATTACHED:
                break
            end += character.size
        return Cluster(start, end)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def settle(self, passage: pointer[cython.const[Passage]], cluster: Cluster) -> cython.int:
        self.decompose(passage.text, cluster.start, cluster.end)
        parts = cast(pointer[Part], self.parts.data)
        count: size_t = self.parts.size // sizeof(Part)
        run: size_t = 0
        for index in range(count + 1):
            if index == count or parts[index].rank == 0:
                self.sort(parts + run, index - run)
                run = index + 1
        sources = cast(pointer[uint32_t], self.sources.data)
        claimed: size_t = 0
        for index in range(self.compose(parts, count) if self.pair_count else count):
            shares: bint = claimed > 0 and parts[index].claims == 0
            self.write(passage, parts[index].code, sources[claimed - shares])
            claimed += parts[index].claims
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def decompose(self, text: pointer[cython.const[uint8_t]], position: size_t, end: size_t) -> cython.int:
        """Fill `parts`, and `sources` with the position of each character that has any."""
        self.parts.size = self.sources.size = 0
        while position < end:
            character = character_at(text, position, end)
            rule = rule_of(address(self.decompositions), character.code)
            spelling = self.decompositions.texts + rule.offset if rule.flags & MAPPED else text + position
            size: size_t = rule.size if rule.flags & MAPPED else character.size
            at: size_t = 0
            while at < size:
                piece = character_at(spelling, at, size)
                part = cast(pointer[Part], self.parts.extend(sizeof(Part)))
                part[0] = Part(piece.code, self.traits(piece.code) & LAST_CLASS, at == 0)
                at += piece.size
            if size:
                cast(pointer[uint32_t], self.sources.extend(4))[0] = position
            position += character.size
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def sort(self, marks: pointer[Part], count: size_t) -> cython.int:
        """A stable counting sort by class."""
        if count < 2:
            return 0
        places = declare(size_t[BUCKETS])
        memset(places, 0, sizeof(places))
        for index in range(count):
            places[marks[index].rank + 1] += 1
        for rank in range(LAST_CLASS):
            places[rank + 1] += places[rank]
        out = cast(pointer[Part], self.sorted_parts.reserve(count * sizeof(Part)))
        for index in range(count):
            out[places[marks[index].rank]] = marks[index]
            places[marks[index].rank] += 1
        memcpy(marks, out, count * sizeof(Part))
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def compose(self, parts: pointer[Part], count: size_t) -> size_t:
        """Fold parts into the starter before them, in place. Returns how many are left."""
        kept: size_t = 0
        starter: pointer[Part] = NULL
        for index in range(count):
            part = parts[index]
            if starter and (starter == parts + kept - 1 or parts[kept - 1].rank < part.rank):
                pair = cast(uint64_t, starter.code) << CODE_BITS | part.code
                found = count_up_to(self.pairs, self.pair_count, pair << CODE_BITS | CODE_MASK)
                if found and self.pairs[found - 1] >> CODE_BITS == pair:
                    starter.code = self.pairs[found - 1] & CODE_MASK
                    starter.claims += part.claims
                    continue
            if part.rank == 0:
                starter = parts + kept
            parts[kept] = part
            kept += 1
        return kept

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def write(self, passage: pointer[cython.const[Passage]], code: uint32_t, source: size_t) -> cython.int:
        """A finished part is in normal form, so its rule is that of the map that follows."""
        rule = rule_of(address(self.table), code)
        if rule.flags & MAPPED:
            return self.emit(passage, self.table.texts + rule.offset, rule.size, source)
        spelling = declare(uint8_t[4])
        return self.emit(passage, spelling, write_character(spelling, code), source)
