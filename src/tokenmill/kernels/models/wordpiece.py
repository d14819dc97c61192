"""WordPiece, which takes the longest token at each place, and WordLevel, which takes whole words only."""

import cython
from cython import bint, cast, pointer, size_t, sizeof
from cython.cimports.libc.stdint import uint8_t, uint32_t, uint64_t
from cython.cimports.tokenmill.kernels.base.memory import address_of, size_of
from cython.cimports.tokenmill.kernels.base.trie import NO_VALUE, ROOT, base_after, longest_match
from cython.cimports.tokenmill.kernels.base.utf8 import read_character
from cython.cimports.tokenmill.kernels.models.model import Model, Place
from cython.cimports.tokenmill.kernels.stages.stage import Passage

from tokenmill.errors import InputError
from tokenmill.tables import Section


@cython.cclass
class WordLevel(Model):
    nodes: pointer[cython.const[uint64_t]]
    unknown: uint32_t

    def __init__(self, tables: Section, locating: bool) -> None:
        super().__init__(tables, locating)
        self.nodes = cast(pointer[uint64_t], address_of(tables["trie"]))
        self.unknown = tables.get("unknown", NO_VALUE)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def encode_word(self, words: pointer[cython.const[Passage]], start: size_t, end: size_t) -> cython.int:
        match = longest_match(self.nodes, ROOT, words.text + start, end - start)
        if match.size == end - start:
            return self.add_token(match.value, start, end)
        return self.add_unknown(start, end)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def add_unknown(self, start: size_t, end: size_t) -> cython.int:
        if self.unknown == NO_VALUE:
            with cython.gil:
                raise InputError(
                    f"the text has an unknown word, and the unknown token {self.tables['unknown_token']!r} "
                    "is not in the vocabulary; add it there, or correct `model.unk_token`"
                )
        return self.add_token(self.unknown, start, end)


@cython.final
@cython.cclass
class WordPiece(WordLevel):
    continuations: uint32_t  # The base of the tokens that start with the subword prefix.
    most_characters: size_t

    def __init__(self, tables: Section, locating: bool) -> None:
        super().__init__(tables, locating)
        prefix = cast(pointer[uint8_t], address_of(tables["prefix"]))
        self.continuations = base_after(self.nodes, prefix, size_of(tables["prefix"]))
        self.most_characters = tables["most_characters"]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def encode_word(self, words: pointer[cython.const[Passage]], start: size_t, end: size_t) -> cython.int:
        if self.is_too_long(words.text + start, end - start):
            return self.add_unknown(start, end)
        earlier: size_t = self.ids.size // 4
        base: uint32_t = ROOT
        at: size_t = start
        while at < end:
            match = longest_match(self.nodes, base, words.text + at, end - at)
            if match.size == 0:
                self.ids.size = 4 * earlier
                self.places.size = sizeof(Place) * earlier if self.locating else 0
                return self.add_unknown(start, end)
            self.add_token(match.value, at, at + match.size)
            at += match.size
            base = self.continuations
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def is_too_long(self, word: pointer[cython.const[uint8_t]], size: size_t) -> bint:
        if size <= self.most_characters:
            return False
        at: size_t = 0
        for _ in range(self.most_characters):
            if at < size:
                at += read_character(word + at, size - at).size
        return at < size
