"""The merge loop of BPE training. A merge costs its own occurrences, however long the words are.

A token's symbol is in its first and last cell, so both neighbours are one read away. A pair gains
occurrences only in the step that creates its newer symbol, so its positions are listed once, in order.
Nothing is subtracted when it loses some: it is counted again when it comes first in the queue.
"""

import cython
from cython import address, bint, cast, declare, pointer, size_t, sizeof
from cython.cimports.cpython.exc import PyErr_CheckSignals
from cython.cimports.libc.stdint import uint8_t, uint32_t, uint64_t
from cython.cimports.tokenmill.kernels.base.memory import Buffer
from cython.cimports.tokenmill.kernels.base.native import prefetch
from cython.cimports.tokenmill.kernels.training.candidates import Candidate, Candidates, outranks
from cython.cimports.tokenmill.kernels.training.cells import cell_address, read_cell, write_cell
from cython.cimports.tokenmill.kernels.training.layout import BLOCK_BITS, BOUNDARY, Layout

BATCH = declare(cython.const[size_t], 256)
PREFETCH_DISTANCE = declare(cython.const[size_t], 32)

# A symbol's occurrences beside the token being made. `start` is 0 when the new pair gets no list.
Neighbour = cython.struct(weight=uint64_t, size=uint32_t, start=uint32_t)
Occurrence = cython.struct(position=uint32_t, before=uint32_t, after=uint32_t)


@cython.final
@cython.cclass
class Side:
    """The neighbours on one side of the token being made, by symbol, and which symbols they are."""

    neighbours: Buffer
    seen: Buffer
    count: size_t

    def __init__(self) -> None:
        self.neighbours, self.seen = Buffer(), Buffer()

    @cython.cfunc
    def reserve(self, symbols: size_t) -> cython.int:
        self.neighbours.reserve_zeros(symbols * sizeof(Neighbour))
        self.seen.reserve(4 * symbols)
        return 0

    @cython.cfunc
    @cython.exceptval(check=False)
    def clear(self) -> cython.void:
        neighbours = cast(pointer[Neighbour], self.neighbours.data)
        for index in range(self.count):
            neighbours[cast(pointer[uint32_t], self.seen.data)[index]] = Neighbour(0, 0, 0)


@cython.final
@cython.cclass
class Merger:
    """Call `advance`, then `merge` unless its last pair is unwanted, and repeat. Serves one thread."""

    layout: Layout
    candidates: Candidates
    chosen: Candidate
    least: uint64_t
    length_limit: uint64_t
    lengths: Buffer
    watched: Buffer
    occurrences: Buffer
    before: Side
    after: Side

    def __init__(self, layout: Layout, symbols: int, least: int, length_limit: int) -> None:
        """The layout's symbols are below `symbols`. New pairs must be shorter than `length_limit` cells."""
        self.layout, self.least, self.length_limit = layout, max(least, 1), length_limit
        self.lengths, self.watched, self.occurrences = Buffer(), Buffer(), Buffer()
        self.before, self.after = Side(), Side()
        for symbol in range(symbols):
            self.define(symbol, 1)
        self.candidates = Candidates()
        layout.list_pairs(self.candidates, self.least)

    def corpus_tokens(self) -> int:
        return self.layout.tokens

    def watch(self, symbol: size_t) -> None:
        """Never merge two watched symbols unasked."""
        cast(pointer[uint8_t], self.watched.reserve_zeros(symbol + 1))[symbol] = True

    def advance(
        self, count: size_t, symbol: uint32_t
    ) -> "tuple[list[tuple[int, int]], tuple[int, int] | None]":
        """Take up to `count` pairs off the queue, and merge all but the last into symbols from `symbol` on.

        The last, which is None if no pair is common enough, is for the caller to `merge` or to leave.
        """
        merged = []
        while self.choose():
            left, right = self.chosen.pair >> 32, cast(uint32_t, self.chosen.pair)
            if count <= 1 or (self.watched.data[left] and self.watched.data[right]):
                return merged, (left, right)
            merged.append((left, right))
            self.merge(symbol)
            count, symbol = count - 1, symbol + 1
        return merged, None

    @cython.ccall
    def merge(self, symbol: uint32_t) -> cython.int:
        """Replace the chosen pair with a symbol that no cell has held."""
        lengths = cast(pointer[uint32_t], self.lengths.data)
        left, right = self.chosen.pair >> 32, cast(uint32_t, self.chosen.pair)
        self.define(symbol, lengths[left] + lengths[right])
        count = self.replace(symbol)
        self.queue_pairs(self.before, symbol, 32)
        self.queue_pairs(self.after, symbol, 0)
        self.list_positions(count)
        self.before.clear()
        self.after.clear()
        self.chosen.size = 0
        return 0

    @cython.cfunc
    def choose(self) -> bint:
        """Take the commonest pair off the queue, if any is common enough."""
        while self.candidates.best():
            PyErr_CheckSignals()
            self.chosen = self.candidates.pop()
            rival = self.candidates.best()
            if rival:
                prefetch(self.layout.positions.data + 4 * cast(size_t, rival.start))
            self.recount()
            if rival:
                self.fetch_cells(rival)
            if self.chosen.count < self.least:
                continue
            if not rival or outranks(address(self.chosen), rival):
                return True
            self.candidates.push(self.chosen)
        return False

    @cython.cfunc
    def define(self, symbol: size_t, length: uint32_t) -> cython.int:
        if symbol >= self.layout.symbols:
            raise IndexError(f"the layout has no room for symbol {symbol}")
        cast(pointer[uint32_t], self.lengths.reserve_zeros(4 * (symbol + 1)))[symbol] = length
        self.watched.reserve_zeros(symbol + 1)
        self.before.reserve(symbol + 1)
        self.after.reserve(symbol + 1)
        return 0

    @cython.cfunc
    @cython.exceptval(check=False)
    def fetch_cells(self, candidate: pointer[cython.const[Candidate]]) -> cython.void:
        """Start the first reads of the pair that is likely to be counted next."""
        cells = self.layout.cells
        positions = cast(pointer[uint32_t], self.layout.positions.data) + candidate.start
        for index in range(min(candidate.size, PREFETCH_DISTANCE)):
            prefetch(cell_address(cells, positions[index]))

    @cython.cfunc
    @cython.exceptval(check=False)
    def recount(self) -> cython.void:
        """Drop the positions where the chosen pair no longer is, and count the rest."""
        cells = self.layout.cells
        weights = cast(pointer[uint64_t], self.layout.weights.data)
        positions = cast(pointer[uint32_t], self.layout.positions.data) + self.chosen.start
        left: uint32_t = self.chosen.pair >> 32
        right: uint32_t = cast(uint32_t, self.chosen.pair)
        middle: size_t = cast(pointer[uint32_t], self.lengths.data)[left]
        count: uint64_t = 0
        kept: size_t = 0
        size: size_t = self.chosen.size
        for batch in range((size + BATCH - 1) // BATCH):
            end: size_t = min((batch + 1) * BATCH, size)
            for index in range(batch * BATCH, end):
                prefetch(cell_address(cells, positions[index]))
                prefetch(cell_address(cells, positions[index] + middle))
            for index in range(batch * BATCH, end):
                position: uint32_t = positions[index]
                present: uint64_t = read_cell(cells, position) == left
                present &= read_cell(cells, position + middle) == right
                count += weights[position >> BLOCK_BITS] & -present
                positions[kept] = position
                kept += present
        self.chosen.count, self.chosen.size = count, kept

    @cython.cfunc
    def replace(self, symbol: uint32_t) -> size_t:
        """Write the new token from left to right, and tally its neighbours. Returns its occurrences."""
        cells = self.layout.cells
        weights = cast(pointer[uint64_t], self.layout.weights.data)
        positions = cast(pointer[uint32_t], self.layout.positions.data) + self.chosen.start
        lengths = cast(pointer[uint32_t], self.lengths.data)
        occurrences = cast(
            pointer[Occurrence], self.occurrences.reserve(self.chosen.size * sizeof(Occurrence))
        )
        befores = cast(pointer[Neighbour], self.before.neighbours.data)
        afters = cast(pointer[Neighbour], self.after.neighbours.data)
        seen_before = cast(pointer[uint32_t], self.before.seen.data)
        seen_after = cast(pointer[uint32_t], self.after.seen.data)
        middle: size_t = lengths[self.chosen.pair >> 32]
        length: size_t = lengths[symbol]
        count: size_t = 0
        count_before: size_t = 0
        count_after: size_t = 0
        end: size_t = 0
        saved: uint64_t = 0
        size: size_t = self.chosen.size
        for index in range(size):
            prefetch(cell_address(cells, positions[min(index + PREFETCH_DISTANCE, size - 1)]))
            position: size_t = positions[index]
            if position < end:
                continue  # As in `aaa`, this overlaps the last one.
            end = position + length
            write_cell(cells, position + middle, BOUNDARY)
            write_cell(cells, position, symbol)
            write_cell(cells, end - 1, symbol)
            weight: uint64_t = weights[position >> BLOCK_BITS]
            before: uint32_t = read_cell(cells, position - 1)
            after: uint32_t = read_cell(cells, end)
            occurrences[count] = Occurrence(position, before, after)
            count += 1
            saved += weight
            seen_before[count_before] = before
            count_before += _tally(befores + before, weight)
            seen_after[count_after] = after
            count_after += _tally(afters + after, weight)
        self.before.count, self.after.count = count_before, count_after
        self.layout.tokens -= saved
        return count

    @cython.cfunc
    def queue_pairs(self, side: Side, symbol: uint64_t, neighbour_shift: cython.int) -> cython.int:
        """Queue the new pairs of one side, and give each room for its positions."""
        neighbours = cast(pointer[Neighbour], side.neighbours.data)
        lengths = cast(pointer[uint32_t], self.lengths.data)
        for index in range(side.count):
            other: uint64_t = cast(pointer[uint32_t], side.seen.data)[index]
            neighbour = neighbours + other
            if (
                neighbour.weight >= self.least
                and other != BOUNDARY
                and lengths[other] + lengths[symbol] < self.length_limit
            ):
                neighbour.start = self.find_room(neighbour.size)
                pair: uint64_t = other << neighbour_shift | symbol << (32 - neighbour_shift)
                self.candidates.push(Candidate(neighbour.weight, pair, neighbour.start, neighbour.size))
        return 0

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def find_room(self, size: uint32_t) -> uint32_t:
        """The merged pair's own list holds one side or more, so the lists grow by one entry an occurrence."""
        if size <= self.chosen.size:
            self.chosen.start += size
            self.chosen.size -= size
            return self.chosen.start - size
        self.layout.positions.size += 4 * cast(size_t, size)
        return self.layout.positions.size // 4 - size

    @cython.cfunc
    @cython.exceptval(check=False)
    def list_positions(self, count: size_t) -> cython.void:
        positions = cast(pointer[uint32_t], self.layout.positions.data)
        lengths = cast(pointer[uint32_t], self.lengths.data)
        befores = cast(pointer[Neighbour], self.before.neighbours.data)
        afters = cast(pointer[Neighbour], self.after.neighbours.data)
        for index in range(count):
            found: Occurrence = cast(pointer[Occurrence], self.occurrences.data)[index]
            _append(positions, befores + found.before, found.position - lengths[found.before])
            _append(positions, afters + found.after, found.position)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _tally(neighbour: pointer[Neighbour], weight: uint64_t) -> bint:
    """Count one occurrence. True if it is the first."""
    neighbour.weight += weight
    neighbour.size += 1
    return neighbour.size == 1


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _append(positions: pointer[uint32_t], neighbour: pointer[Neighbour], position: uint32_t) -> cython.void:
    """Entry 0 belongs to no list, and takes what pairs without one would write."""
    start: uint32_t = neighbour.start
    positions[start] = position
    neighbour.start = start + (start != 0)
