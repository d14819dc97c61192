"""Byte-pair encoding of a batch of words.

A word that only `ignore_merges` makes a token is one lookup. Any other is spelled as symbols and, if long,
cut where no merge can join two of them. Short runs merge side by side in lanes, and long ones in a heap.
"""

import cython
from cython import NULL, address, bint, cast, declare, pointer, size_t, sizeof
from cython.cimports.libc.stdint import uint8_t, uint32_t, uint64_t
from cython.cimports.tokenmill.kernels.base.memory import Buffer, address_of
from cython.cimports.tokenmill.kernels.base.native import trailing_zeros
from cython.cimports.tokenmill.kernels.base.words import KEY_MASKS, LONGEST_KEY, Lookup, WordTable, key_of
from cython.cimports.tokenmill.kernels.engine.texts import Texts
from cython.cimports.tokenmill.kernels.models.lanes import BLOCK, PLACES, WIDEST_LANE, Lanes, Opener
from cython.cimports.tokenmill.kernels.models.long_merge import LongMerger
from cython.cimports.tokenmill.kernels.models.model import Model
from cython.cimports.tokenmill.kernels.models.pairs import open_pairs
from cython.cimports.tokenmill.kernels.models.symbols import Speller
from cython.cimports.tokenmill.kernels.stages.stage import TEXT, Passage, Span

from tokenmill.tables import Section, part_of

# A pair of symbols has the bit `(left << 32 | right) * JOIN_MULTIPLIER >> (64 - JOIN_BITS)` of `joins`.
JOIN_BITS = 20
JOIN_MULTIPLIER = 0x9E3779B97F4A7C15
OUTLINE_BITS = declare(cython.const[uint32_t], 14)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _outline(word: pointer[cython.const[uint8_t]], size: uint32_t) -> uint32_t:
    """A hash of the size and three of the bytes, for a filter that saves most lookups of long words."""
    parts: uint32_t = size << 24 | word[size // 2] << 16 | word[size - 1] << 8 | word[size > 1]
    return cast(uint32_t, parts * cast(uint32_t, 0x9E3779B1)) >> (32 - OUTLINE_BITS)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_short_ascii(word: pointer[cython.const[uint8_t]], size: size_t) -> bint:
    key = key_of(word, size, KEY_MASKS)
    return (size <= LONGEST_KEY) & ((key.low | key.high) & cast(uint64_t, 0x8080808080808080) == 0)


def store_outlines(words: list[bytes]) -> Buffer:
    outlines: Buffer = Buffer.of_size(1 << OUTLINE_BITS >> 3)
    for word in words:
        bit = _outline(word, len(word))
        outlines.data[bit >> 3] |= 1 << (bit & 7)
    return outlines


@cython.final
@cython.cclass
class BPE(Model):
    whole_words: WordTable
    outlines: pointer[cython.const[uint8_t]]
    joins: pointer[cython.const[uint8_t]]
    join_multiplier: uint64_t
    join_shift: uint32_t
    speller: Speller
    lanes: Lanes
    long_merger: LongMerger
    lookups: Buffer
    located_word: size_t
    located_end: size_t

    def __init__(self, tables: Section, locating: bool) -> None:
        super().__init__(tables, locating)
        if "outlines" in tables:
            self.whole_words = WordTable(part_of(tables, "words"))
            self.outlines = cast(pointer[uint8_t], address_of(tables["outlines"]))
        self.joins = cast(pointer[uint8_t], address_of(tables["joins"]))
        self.join_multiplier, self.join_shift = JOIN_MULTIPLIER, 64 - JOIN_BITS
        self.speller = Speller(tables, locating)
        self.lanes, self.long_merger = Lanes(), LongMerger(float(tables["dropout"]))
        self.lanes.pairs = self.long_merger.pairs = open_pairs(tables)
        if "openers" in tables and not locating:
            self.lanes.openers = cast(pointer[Opener], address_of(tables["openers"]))
            self.lanes.ascii_symbols = cast(pointer[uint32_t], address_of(tables["ascii_symbols"]))
        self.lookups = Buffer()

    def seed(self, seed: uint64_t) -> None:
        """Fix the choices that dropout will make."""
        self.long_merger.random_state = seed

    def survey(self, words: list[bytes], used: object) -> tuple[Buffer, Buffer]:
        """Encode words, marking the slot of each merge made in `used`. Returns `ids` and `totals`."""
        self.lanes.used = self.long_merger.used = cast(pointer[uint8_t], address_of(used))
        text, texts, spans = b"".join([*words, bytes(64)]), Texts(words), Buffer()
        passage = Passage(cast(pointer[uint8_t], address_of(text)), texts.size, NULL, texts.count, NULL)
        end: uint32_t = 0
        for index in range(texts.count):
            start, end = end, end + texts.documents[index].length
            cast(pointer[Span], spans.extend(sizeof(Span)))[0] = Span(start, end, TEXT, 0)
        passage.spans = cast(pointer[Span], spans.data)
        self.encode(address(passage))
        self.totals.size = 4 * texts.count
        return self.ids, self.totals

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def encode(self, words: pointer[cython.const[Passage]]) -> cython.int:
        self.ids.size = self.places.size = self.speller.symbols.size = self.speller.widths.size = 0
        self.lanes.count = self.lanes.filled = self.lanes.query_count = 0
        self.located_word = words.count
        self.totals.reserve(4 * words.count)
        self.find_whole_words(words)
        lookup: pointer[Lookup] = cast(pointer[Lookup], self.lookups.data)
        for word in range(words.count):
            span = words.spans + word
            text, size = words.text + span.start, span.end - span.start
            whole: pointer[cython.const[uint32_t]] = lookup.values if lookup.place == word else NULL
            lookup += lookup.place == word
            if self.lanes.filled + WIDEST_LANE > PLACES:
                self.drain(words)
            first = self.speller.symbols.size // 4
            if whole:
                self.speller.add(whole[0], size)
            elif span.token == TEXT:
                if self.lanes.openers and _is_short_ascii(text, size):
                    lane = self.lanes.add_ascii(text, size)
                    if lane:
                        lane.word = word
                        continue
                self.speller.spell(text, size)
            self.merge_word(words, word, first, self.speller.symbols.size // 4)
        return self.drain(words)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def find_whole_words(self, words: pointer[cython.const[Passage]]) -> cython.int:
        """Look up the words that have the outline of a whole word. A last entry matches no word."""
        lookups = cast(pointer[Lookup], self.lookups.reserve((words.count + 1) * sizeof(Lookup)))
        count: size_t = 0
        for word in range(words.count if self.outlines else 0):
            span = words.spans + word
            lookups[count] = Lookup(words.text + span.start, NULL, span.end - span.start, 0, 0, word)
            if span.token == TEXT:
                bit = _outline(lookups[count].word, lookups[count].size)
                count += self.outlines[bit >> 3] >> (bit & 7) & 1
        if count:
            self.whole_words.find(lookups, count)
        lookups[count].place = words.count
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def merge_word(
        self, words: pointer[cython.const[Passage]], word: size_t, first: size_t, end: size_t
    ) -> cython.int:
        symbols = cast(pointer[uint32_t], self.speller.symbols.reserve(0))
        while True:
            cut = end if end - first <= BLOCK else self.find_cut(symbols, first, end)
            if cut - first > WIDEST_LANE or (self.long_merger.dropout and cut > first):
                self.drain(words)
                following = self.long_merger.merge(symbols + first, cut - first)
                at: size_t = 0
                while at < cut - first:
                    self.add_merged(words, word, symbols[first + at], first + at, first + following[at])
                    at = following[at]
                cast(pointer[uint32_t], self.totals.data)[word] = self.ids.size // 4
            else:
                if self.lanes.filled + WIDEST_LANE > PLACES:
                    self.drain(words)
                lane = self.lanes.add(symbols + first, cut - first)
                lane.word, lane.first = word, first
            if cut == end:
                return 0
            first = cut

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def find_cut(self, symbols: pointer[uint32_t], first: size_t, end: size_t) -> size_t:
        """The last cut that leaves at most a block, or else the first after that."""
        for cut in range(first + BLOCK, first, -1):
            if not self.may_join(symbols[cut - 1], symbols[cut]):
                return cut
        for cut in range(first + BLOCK + 1, end):
            if not self.may_join(symbols[cut - 1], symbols[cut]):
                return cut
        return end

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def may_join(self, left: uint64_t, right: uint64_t) -> bint:
        bit = (left << 32 | right) * self.join_multiplier >> self.join_shift
        return self.joins[bit >> 3] >> (bit & 7) & 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def drain(self, words: pointer[cython.const[Passage]]) -> cython.int:
        """Merge the waiting lanes, and move their symbols to `ids`."""
        self.lanes.merge()
        ids = cast(pointer[uint32_t], self.ids.reserve(self.ids.size + 4 * self.lanes.filled))
        for index in range(self.lanes.count):
            lane = self.lanes.lanes + index
            alive, symbols, count = lane.alive, self.lanes.symbols + lane.offset, self.ids.size // 4
            while alive:
                at = trailing_zeros(alive)
                alive &= alive - 1
                if self.locating:
                    end = trailing_zeros(alive) if alive else lane.size
                    self.add_merged(words, lane.word, symbols[at], lane.first + at, lane.first + end)
                ids[count] = symbols[at]
                count += 1
            self.ids.size = 4 * count
            cast(pointer[uint32_t], self.totals.data)[lane.word] = count
        self.lanes.count = self.lanes.filled = 0
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def add_merged(
        self, words: pointer[cython.const[Passage]], word: size_t, token: uint32_t, first: size_t, end: size_t
    ) -> cython.int:
        """Add the token that symbols `first` to `end` became. As in tokenizers, places are sums of widths."""
        span = words.spans + word
        if word != self.located_word:
            self.located_word, self.located_end = word, span.start
        start = self.located_end
        if self.locating:
            for index in range(first, end):
                self.located_end += cast(pointer[uint32_t], self.speller.widths.data)[index]
        return self.add_token(token, start, self.located_end)
