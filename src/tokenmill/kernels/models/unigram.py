"""Unigram: the tokens with the highest total score, by the Viterbi algorithm.

A batch of words becomes one row of symbols, with a separator after each word. Every symbol has a token of
its own, so there is always a path: the separator's, or the stand-in for an unknown character. Of two paths
that tie, the one whose last token is longer wins. Time is the length of the text times the longest token.
"""

import cython
from cython import bint, cast, declare, pointer, size_t, sizeof
from cython.cimports.libc.math import NAN, fabs
from cython.cimports.libc.stdint import uint8_t, uint32_t, uint64_t
from cython.cimports.tokenmill.kernels.base.memory import Buffer, address_of, size_of
from cython.cimports.tokenmill.kernels.base.native import unlikely
from cython.cimports.tokenmill.kernels.base.signals import heed_signals
from cython.cimports.tokenmill.kernels.base.trie import BASE_SHIFT, NO_VALUE, ROOT, SYMBOL_MASK, VALUE_SHIFT
from cython.cimports.tokenmill.kernels.base.utf8 import REPLACEMENT, read_character
from cython.cimports.tokenmill.kernels.models.lattice import BLOCK, LENGTH_BITS, LENGTH_MASK, Edge, Lattice
from cython.cimports.tokenmill.kernels.models.model import Model
from cython.cimports.tokenmill.kernels.stages.stage import TEXT, Passage

from tokenmill.errors import InputError
from tokenmill.tables import Section

SEPARATOR_SYMBOL = declare(uint32_t, 1)
UNKNOWN_SYMBOL = declare(uint32_t, 2)
# sentencepiece subtracts a total that has grown past this from all open totals.
LARGEST_SINGLE_TOTAL = declare(cython.double, 100_000)

# The place before a symbol, and the best path that ends there. `total` is NaN until one does.
Stop = cython.struct(total=cython.double, link=uint32_t, offset=uint32_t)


@cython.cclass
class Unigram(Model):
    lattice: Lattice
    alphabet: pointer[cython.const[uint32_t]]  # Symbols by code point. The last stands for all above.
    last_code: uint32_t
    scores: pointer[cython.const[cython.double]]
    byte_tokens: pointer[cython.const[uint32_t]]
    unknown: uint32_t
    stand_in: uint32_t  # The two tokens after the vocabulary's own.
    separator: uint32_t
    mark: uint32_t  # A character before which a word divides, or no code point.
    symbols: Buffer
    stops: Buffer
    path: Buffer

    def __init__(self, tables: Section, locating: bool) -> None:
        super().__init__(tables, locating)
        self.lattice = Lattice(tables["trie"], tables["scores"])
        self.alphabet = cast(pointer[uint32_t], address_of(tables["alphabet"]))
        self.last_code = size_of(tables["alphabet"]) // 4 - 1
        self.scores = cast(cython.p_double, address_of(tables["scores"]))
        self.byte_tokens = cast(pointer[uint32_t], address_of(tables["byte_tokens"]))
        self.unknown = tables["unknown"]
        self.stand_in = size_of(tables["scores"]) // 8 - 2
        self.separator = self.stand_in + 1
        self.mark = tables.get("mark", NO_VALUE)
        self.symbols, self.stops, self.path = Buffer(), Buffer(), Buffer()

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def encode(self, words: pointer[cython.const[Passage]]) -> cython.int:
        size: size_t = self.read(words)
        symbols = cast(pointer[uint32_t], self.symbols.data)
        stops = cast(pointer[Stop], self.stops.data)
        first: size_t = 0
        while first < size:
            count = self.lattice.find(symbols + first, min(size - first, cast(size_t, BLOCK)))
            self.relax(stops + first, size - first, count)
            first += BLOCK
            heed_signals(first)
        if self.unknown == NO_VALUE:
            self.refuse_unknown(size)
        return self.emit(words, self.trace(size))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def read(self, words: pointer[cython.const[Passage]]) -> cython.Py_ssize_t:
        """Fill `symbols` and `stops`, and return the number of symbols.

        A separator inside a word, before a `mark`, is linked as the token after the one that ends words.
        """
        most: size_t = words.count + 1
        for index in range(words.count):
            most += 2 * (words.spans[index].end - words.spans[index].start)
        symbols = cast(pointer[uint32_t], self.symbols.reserve(4 * most))
        stops = cast(pointer[Stop], self.stops.reserve(most * sizeof(Stop)))
        text, alphabet = words.text, self.alphabet
        last_code: uint32_t = self.last_code
        mark: uint32_t = self.mark
        opening: uint32_t = self.separator << LENGTH_BITS | 1
        size: size_t = 0
        for index in range(words.count):
            at: size_t = words.spans[index].start
            end: size_t = words.spans[index].end if words.spans[index].token == TEXT else at
            stops[size] = Stop(0, opening, at)
            while at < end:
                character = read_character(text + at, end - at)
                if unlikely(character.code == mark) and at > words.spans[index].start:
                    symbols[size] = SEPARATOR_SYMBOL
                    size += 1
                    stops[size] = Stop(0, opening + (1 << LENGTH_BITS), at)
                symbols[size] = alphabet[min(character.code, last_code)]
                if unlikely(character.code == REPLACEMENT) and character.size == 1:
                    symbols[size] = UNKNOWN_SYMBOL
                at += character.size
                size += 1
                stops[size] = Stop(NAN, 0, at)
                heed_signals(size)
            symbols[size] = SEPARATOR_SYMBOL
            size += 1
        symbols[size] = SEPARATOR_SYMBOL
        stops[size] = Stop(0, opening, 0)
        return size

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def relax(self, stops: pointer[Stop], left: size_t, count: size_t) -> cython.void:
        """Try the lattice's edges. `left` symbols follow `stops[0]`."""
        edges = cast(pointer[Edge], self.lattice.edges.data)
        scores = self.scores
        for index in range(count):
            start, link = stops + edges[index].start, edges[index].link
            _offer(start + (link & LENGTH_MASK), start.total + scores[link >> LENGTH_BITS], link)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def refuse_unknown(self, size: size_t) -> cython.int:
        stops = cast(pointer[Stop], self.stops.data)
        for index in range(size):
            if stops[index].link >> LENGTH_BITS == self.stand_in:
                with cython.gil:
                    raise InputError(
                        "the text has a character that no token spells, and the Unigram model has no "
                        "unknown token; set `model.unk_id`"
                    )
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def trace(self, size: size_t) -> cython.Py_ssize_t:
        """Fill `path` with the stops where the best tokens end, last first, and return how many there are."""
        stops = cast(pointer[Stop], self.stops.data)
        path = cast(pointer[uint32_t], self.path.reserve(4 * size))
        steps: size_t = 0
        while size:
            path[steps] = size
            steps += 1
            size -= stops[size].link & LENGTH_MASK
        return steps

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def emit(self, words: pointer[cython.const[Passage]], steps: size_t) -> cython.int:
        stops = cast(pointer[Stop], self.stops.data)
        path = cast(pointer[uint32_t], self.path.data)
        totals = cast(pointer[uint32_t], self.totals.reserve(4 * words.count))
        word: size_t = 0
        self.ids.size = self.places.size = 0
        start: size_t = 0
        while steps:
            steps -= 1
            if self.is_unknown(stops[path[steps]].link):
                while self.is_unknown(stops[path[steps - 1]].link):
                    steps -= 1
                self.add_unknown(words.text, start, path[steps])
            else:
                self.add_known(stops + start, stops + path[steps])
            start = path[steps]
            totals[word] = self.ids.size // 4
            word += stops[start].link >> LENGTH_BITS == self.separator
        return 0

    @cython.cfunc
    @cython.final
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def is_unknown(self, link: uint32_t) -> bint:
        return link >> LENGTH_BITS == self.stand_in or link >> LENGTH_BITS == self.unknown

    @cython.cfunc
    @cython.final
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def add_known(self, start: pointer[Stop], end: pointer[Stop]) -> cython.int:
        """Add the token that ends at a stop, unless it is a separator, with no branch on which it is."""
        token: uint32_t = end.link >> LENGTH_BITS
        if unlikely(self.locating or self.ids.size + 4 > self.ids.capacity):
            return 0 if token >= self.separator else self.add_token(token, start.offset, end.offset)
        cast(pointer[uint32_t], self.ids.data + self.ids.size)[0] = token
        self.ids.size += 4 * (token < self.separator)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def add_unknown(self, text: pointer[cython.const[uint8_t]], first: size_t, last: size_t) -> cython.int:
        """The unknown run between two stops. Each of its byte tokens has the place of the whole run."""
        stops = cast(pointer[Stop], self.stops.data)
        start, end = stops[first].offset, stops[last].offset
        token = self.token_spelled(first, last)
        if token < self.stand_in:
            return self.add_token(token, start, end)
        for at in range(start, end):
            if self.byte_tokens[text[at]] == NO_VALUE:
                return self.add_token(self.unknown, start, end)
        for at in range(start, end):
            self.add_token(self.byte_tokens[text[at]], start, end)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def token_spelled(self, first: size_t, last: size_t) -> uint32_t:
        """tokenizers looks an unknown run up once more, as a whole."""
        symbols = cast(pointer[uint32_t], self.symbols.data)
        node: uint64_t = cast(uint64_t, ROOT) << BASE_SHIFT
        for index in range(first, last):
            node = self.lattice.nodes[(node >> BASE_SHIFT) + symbols[index]]
            if node & SYMBOL_MASK != symbols[index]:
                return NO_VALUE
        return node >> VALUE_SHIFT & NO_VALUE


@cython.final
@cython.cclass
class SingleUnigram(Unigram):
    """As sentencepiece runs it, with totals in single precision."""

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def relax(self, stops: pointer[Stop], left: size_t, count: size_t) -> cython.void:
        edges = cast(pointer[Edge], self.lattice.edges.data)
        scores = self.scores
        for index in range(count):
            start, link = stops + edges[index].start, edges[index].link
            if unlikely(fabs(start.total) > LARGEST_SINGLE_TOTAL):
                self.restart_totals(start, left - edges[index].start)
            total = cast(cython.float, start.total + scores[link >> LENGTH_BITS])
            _offer(start + (link & LENGTH_MASK), total, link)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def restart_totals(self, stops: pointer[Stop], left: size_t) -> cython.void:
        excess: cython.double = stops[0].total
        reach: size_t = LENGTH_MASK
        reach = min(reach, left)
        for index in range(reach):
            if index and stops[index].link >> LENGTH_BITS == self.separator:
                break
            stops[index].total = cast(cython.float, stops[index].total - excess)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def token_spelled(self, first: size_t, last: size_t) -> uint32_t:
        return NO_VALUE


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _offer(stop: pointer[Stop], total: cython.double, link: uint32_t) -> cython.void:
    """Keep the better path, or the new one if there was none, without a branch."""
    kept: uint32_t = -cast(uint32_t, total <= stop.total)
    stop.link = stop.link & kept | link & ~kept
    stop.total = stop.total if stop.total > total else total
