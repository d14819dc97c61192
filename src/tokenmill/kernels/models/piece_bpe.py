"""What sentencepiece does around BPE: user-defined pieces never merge, and unused ones come apart again."""

import cython
from cython import NULL, address, bint, cast, pointer, size_t
from cython.cimports.libc.stdint import uint32_t, uint64_t
from cython.cimports.tokenmill.kernels.base.memory import address_of
from cython.cimports.tokenmill.kernels.base.trie import ROOT, longest_match
from cython.cimports.tokenmill.kernels.models.model import Model, Place
from cython.cimports.tokenmill.kernels.stages.stage import TEXT, Passage, Stage

from tokenmill.tables import Section, part_of, start_kernel

# A token in what another comes apart into, and the bytes of text that it stands for.
Part = cython.struct(token=uint32_t, size=uint32_t)


@cython.final
@cython.cclass
class PieceBPE(Model):
    merger: Model
    fragments: Stage
    user_defined: pointer[cython.const[uint64_t]]
    parts: pointer[cython.const[Part]]
    first_parts: pointer[cython.const[uint32_t]]  # By token. One that stays whole has no parts.
    unknown: uint32_t
    follows_unknown: bint

    def __init__(self, tables: Section, locating: bool) -> None:
        super().__init__(tables, locating)
        self.merger = start_kernel(part_of(tables, "merger"), locating)
        self.fragments = Stage({})
        self.user_defined = cast(pointer[uint64_t], address_of(tables["user_defined"]))
        self.parts = cast(pointer[Part], address_of(tables["parts"]))
        self.first_parts = cast(pointer[uint32_t], address_of(tables["first_parts"]))
        self.unknown = tables["unknown"]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def encode(self, words: pointer[cython.const[Passage]]) -> cython.int:
        """A fragment's flags hold the number of its word."""
        self.ids.size = self.places.size = self.fragments.spans.size = 0
        for word in range(words.count):
            if words.spans[word].token == TEXT:
                self.divide(words, word)
        fragments = Passage(words.text, words.size, NULL, 0, NULL)
        self.fragments.publish_spans(address(fragments))
        self.merger.encode(address(fragments))
        totals = cast(pointer[uint32_t], self.totals.reserve(4 * words.count))
        index: size_t = 0
        for word in range(words.count):
            self.follows_unknown = False
            while index < fragments.count and fragments.spans[index].flags == word:
                self.add_fragment(address(fragments), index)
                index += 1
            totals[word] = self.ids.size // 4
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def divide(self, words: pointer[cython.const[Passage]], word: size_t) -> cython.int:
        start: size_t = words.spans[word].start
        end: size_t = words.spans[word].end
        at: size_t = start
        while at < end:
            match = longest_match(self.user_defined, ROOT, words.text + at, end - at)
            if match.size:
                self.fragments.add_span(start, at, TEXT, word)
                self.fragments.add_span(at, at + match.size, match.value, word)
                start = at + match.size
            at = max(at + 1, start)
        return self.fragments.add_span(start, end, TEXT, word)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def add_fragment(self, fragments: pointer[cython.const[Passage]], index: size_t) -> cython.int:
        span = fragments.spans + index
        if span.token != TEXT:
            return self.add_piece(span.token, span.start, span.end)
        ids = cast(pointer[uint32_t], self.merger.ids.data)
        totals = cast(pointer[uint32_t], self.merger.totals.data)
        first: uint32_t = totals[index - 1] if index else 0
        place = Place(0, 0)
        for at in range(first, totals[index]):
            if self.locating:
                place = cast(pointer[Place], self.merger.places.data)[at]
            if self.first_parts[ids[at]] == self.first_parts[ids[at] + 1]:
                self.add_piece(ids[at], place.start, place.end)
            for part in range(self.first_parts[ids[at]], self.first_parts[ids[at] + 1]):
                self.add_piece(self.parts[part].token, place.start, place.start + self.parts[part].size)
                place.start += self.parts[part].size
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def add_piece(self, token: uint32_t, start: size_t, end: size_t) -> cython.int:
        """Unknown pieces in a row become one."""
        if token != self.unknown or not self.follows_unknown:
            self.add_token(token, start, end)
        elif self.locating:
            cast(pointer[Place], self.places.data)[self.ids.size // 4 - 1].end = end
        self.follows_unknown = token == self.unknown
        return 0
