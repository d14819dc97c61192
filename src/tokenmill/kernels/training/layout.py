"""Words as one array of symbols, ready to merge, and the positions of their first pairs.

Words of equal count lie together, so a small table gives the weight of any cell.
"""

import cython
from cython import address, bint, cast, declare, pointer, size_t, sizeof
from cython.cimports.libc.stdint import uint32_t, uint64_t
from cython.cimports.tokenmill.kernels.base.memory import Buffer
from cython.cimports.tokenmill.kernels.base.native import load32, prefetch
from cython.cimports.tokenmill.kernels.base.signals import heed_signals
from cython.cimports.tokenmill.kernels.base.utf8 import read_character
from cython.cimports.tokenmill.kernels.training.candidates import Candidate, Candidates
from cython.cimports.tokenmill.kernels.training.cells import Cells, read_cell, write_cell
from cython.cimports.tokenmill.kernels.training.counted import CountedWords, Word

from tokenmill.errors import LimitError
from tokenmill.limits import TRAINING_CELLS, TRAINING_TOKENS

GOLDEN_RATIO = declare(cython.const[uint64_t], 0x9E3779B97F4A7C15)
ENTRIES_PER_LINE = declare(cython.const[size_t], 16)
FIRST_TALLY_BITS = declare(cython.int, 10)
LARGE_TALLY_BITS = declare(cython.int, 17)


@cython.final
@cython.cclass
class Tallies:
    """A tally for each key but 0. A small table is sparse, so that a lookup seldom takes a second probe."""

    def __init__(self) -> None:
        self.resize(FIRST_TALLY_BITS)

    def find(self, key: uint64_t) -> pointer[Tally]:
        slot: size_t = key * GOLDEN_RATIO >> self.shift
        while self.slots[slot].key != key:
            if self.slots[slot].key == 0:
                return self.claim(slot, key)
            slot = (slot + 1) & self.mask
        return self.slots + slot

    def claim(self, slot: size_t, key: uint64_t) -> pointer[Tally]:
        self.slots[slot].key = key
        self.used += 1
        if self.used > self.mask // (8 if 64 - self.shift < LARGE_TALLY_BITS else 2):
            self.resize(65 - self.shift)
        return self.find(key)

    def resize(self, bits: cython.int) -> cython.int:
        old = self.memory
        self.memory = Buffer.of_size(sizeof(Tally) << bits)
        self.slots = cast(pointer[Tally], self.memory.data)
        self.mask, self.shift, self.used = (cast(size_t, 1) << bits) - 1, 64 - bits, 0
        if old is not None:
            tallies = cast(pointer[Tally], old.data)
            for slot in range(old.size // sizeof(Tally)):
                if tallies[slot].key:
                    self.find(tallies[slot].key)[0] = tallies[slot]
        return 0


@cython.cclass
class Speller:
    """Turns a word into its first symbols. This base reads words that are 32-bit symbols already."""

    @cython.cfunc
    @cython.exceptval(check=False)
    def measure(self, word: Word) -> size_t:
        """At least the number of symbols."""
        return word.size // 4

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def spell(self, word: Word, cells: Cells, start: size_t) -> cython.Py_ssize_t:
        for index in range(word.size // 4):
            write_cell(cells, start + index, load32(word.text + 4 * index))
        return word.size // 4


@cython.final
@cython.cclass
class ByteSpeller(Speller):
    symbols: uint32_t[256]

    def __init__(self, symbols: list[int]) -> None:
        self.symbols = symbols

    @cython.cfunc
    @cython.exceptval(check=False)
    def measure(self, word: Word) -> size_t:
        return word.size

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def spell(self, word: Word, cells: Cells, start: size_t) -> cython.Py_ssize_t:
        for index in range(word.size):
            write_cell(cells, start + index, self.symbols[word.text[index]])
        return word.size


@cython.final
@cython.cclass
class UnitSpeller(Speller):
    """Spells by unit: a byte or a character, with whether it starts its word and whether it ends it."""

    units: Tallies
    bytewise: bint
    keep_gaps: bint

    def __init__(self, bytewise: bool, keep_gaps: bool) -> None:
        """A unit with no symbol is left out. Its neighbours then meet, unless `keep_gaps`."""
        self.units, self.bytewise, self.keep_gaps = Tallies(), bytewise, keep_gaps

    def survey(self, words: CountedWords) -> dict[tuple[int, bool, bool], int]:
        """How often each unit occurs."""
        for index in range(words.length):
            heed_signals(index)
            word = words.at(index)
            at: size_t = 0
            while at < word.size:
                self.units.find(self.read(word, address(at))).weight += word.count
        tallies = [
            self.units.slots[slot] for slot in range(self.units.mask + 1) if self.units.slots[slot].key
        ]
        return {
            ((tally["key"] >> 2) - 1, bool(tally["key"] & 2), bool(tally["key"] & 1)): tally["weight"]
            for tally in tallies
        }

    def assign(self, symbols: dict[tuple[int, bool, bool], int]) -> None:
        for (code, first, last), symbol in symbols.items():
            self.units.find(_unit_key(code, first, last)).start = symbol

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def read(self, word: Word, at: pointer[size_t]) -> uint64_t:
        """The key of the unit at `at`, which moves past it."""
        first: bint = at[0] == 0
        code: uint32_t = word.text[at[0]]
        if self.bytewise:
            at[0] += 1
        else:
            character = read_character(word.text + at[0], word.size - at[0])
            code = character.code
            at[0] += character.size
        return _unit_key(code, first, at[0] == word.size)

    @cython.cfunc
    @cython.exceptval(check=False)
    def measure(self, word: Word) -> size_t:
        if self.bytewise:
            return word.size
        size: size_t = 0
        at: size_t = 0
        while at < word.size:
            at += read_character(word.text + at, word.size - at).size
            size += 1
        return size

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def spell(self, word: Word, cells: Cells, start: size_t) -> cython.Py_ssize_t:
        size: size_t = 0
        at: size_t = 0
        while at < word.size:
            symbol = self.units.find(self.read(word, address(at))).start
            write_cell(cells, start + size, symbol)
            size += self.keep_gaps or symbol != BOUNDARY
        return size


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _unit_key(code: uint64_t, first: bint, last: bint) -> uint64_t:
    return (code + 1) << 2 | first << 1 | last


@cython.final
@cython.cclass
class Layout:
    """`cells` starts and ends with `BOUNDARY`. `tokens` is the length of the corpus that it stands for."""

    def __init__(self, words: CountedWords, speller: Speller, symbols: size_t) -> None:
        """No cell will ever hold a symbol of `symbols` or more."""
        self.memory, self.weights, self.positions = Buffer(), Buffer(), Buffer()
        groups = _measure_groups(words, speller)
        _place_groups(self, groups)
        width: size_t = 2 if symbols <= 1 << 16 else 4
        self.memory.reserve_zeros(width * (self.size + 1))
        self.cells, self.symbols = Cells(self.memory.data, width), symbols
        for index in range(words.length):
            heed_signals(index)
            word = words.at(index)
            group = groups.find(word.count + 1)
            size: size_t = speller.spell(word, self.cells, group.start)
            group.start += size + 1
            self.tokens += size * word.count

    def list_pairs(self, candidates: Candidates, least: uint64_t) -> cython.int:
        """List each pair's positions in order, and queue those with a count of `least` or more."""
        pairs = _tally_pairs(self)
        # The lists start with an entry a cell, and grow by one for each token that merges away.
        self.positions.reserve(8 * self.size)
        used: size_t = 1
        for slot in range(pairs.mask + 1):
            tally = pairs.slots + slot
            pair: uint64_t = ~tally.key
            if tally.weight >= least and pair >> 32 != BOUNDARY and cast(uint32_t, pair) != BOUNDARY:
                candidates.push(Candidate(tally.weight, pair, used, tally.size))
                tally.start = used
                used += tally.size
        self.positions.size = 4 * used
        return _fill_lists(self, pairs)


@cython.cfunc
def _tally_pairs(layout: Layout) -> Tallies:
    cells, pairs = layout.cells, Tallies()
    block: size_t
    for block in range(layout.size >> BLOCK_BITS):
        heed_signals(block << BLOCK_BITS)
        weight: uint64_t = cast(pointer[uint64_t], layout.weights.data)[block]
        for position in range(block << BLOCK_BITS, block + 1 << BLOCK_BITS):
            tally = pairs.find(_pair_key(cells, position))
            tally.weight += weight
            tally.size += 1
    return pairs


@cython.cfunc
def _fill_lists(layout: Layout, pairs: Tallies) -> cython.int:
    """Entry 0 belongs to no list, and takes what pairs without one would write."""
    cells = layout.cells
    positions = cast(pointer[uint32_t], layout.positions.data)
    block: size_t
    for block in range(layout.size >> BLOCK_BITS):
        heed_signals(block << BLOCK_BITS)
        for position in range(block << BLOCK_BITS, block + 1 << BLOCK_BITS):
            tally = pairs.find(_pair_key(cells, position))
            start = tally.start
            tally.start = start + (start != 0)
            positions[start] = position
            prefetch(positions + start + ENTRIES_PER_LINE)
    return 0


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _pair_key(cells: Cells, position: size_t) -> uint64_t:
    return ~(cast(uint64_t, read_cell(cells, position)) << 32 | read_cell(cells, position + 1))


@cython.cfunc
def _measure_groups(words: CountedWords, speller: Speller) -> Tallies:
    """The cells that the words of each count need, as the weight of the key `count + 1`."""
    groups = Tallies()
    tokens: cython.double = 0
    most: cython.double = TRAINING_TOKENS
    for index in range(words.length):
        heed_signals(index)
        word = words.at(index)
        size = speller.measure(word) + 1
        tokens += cast(cython.double, word.count) * size
        if tokens > most:
            raise LimitError(f"the weighted words hold over {TRAINING_TOKENS:,} symbols; use smaller weights")
        groups.find(word.count + 1).weight += size
    return groups


@cython.cfunc
def _place_groups(layout: Layout, groups: Tallies) -> cython.int:
    """Give each group whole blocks, after a block of boundaries."""
    cast(pointer[uint64_t], layout.weights.extend(8))[0] = 0
    for slot in range(groups.mask + 1):
        group = groups.slots + slot
        if group.key:
            group.start = layout.weights.size // 8 << BLOCK_BITS
            if group.start + group.weight > TRAINING_CELLS:
                raise LimitError(
                    f"the distinct words hold over {TRAINING_CELLS:,} symbols; "
                    "set a maximum memory (--max_memory), so that the rarest are dropped"
                )
            for _ in range((group.weight - 1 >> BLOCK_BITS) + 1):
                cast(pointer[uint64_t], layout.weights.extend(8))[0] = group.key - 1
    layout.size = layout.weights.size // 8 << BLOCK_BITS
    return 0
