"""BPE on many short runs of symbols at once.

One run is a chain of steps that each wait for memory. Here every round takes one step in every lane, in three
loops with no unpredictable branch, so the waits overlap. A place's key is the rank of its merge with the next
symbol, then the place itself: a lane's smallest key is its lowest rank, leftmost.
"""

import cython
from cython import NULL, address, cast, declare, pointer, size_t
from cython.cimports.libc.stdint import uint8_t, uint32_t, uint64_t
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.tokenmill.kernels.base.native import leading_zeros, prefetch, trailing_zeros
from cython.cimports.tokenmill.kernels.models.pairs import NO_RANK, find_slot, pair_of, product_in, rank_in

NO_MERGE = declare(cython.const[uint32_t], 0xFFFFFFFF)


@cython.final
@cython.cclass
class Lanes:
    """If `used` is set, each merge made is marked there, by its slot."""

    def open(self, size: size_t) -> pointer[Lane]:
        """The caller has left `WIDEST_LANE` places free."""
        lane = self.lanes + self.count
        lane.alive = ~cast(uint64_t, 0) >> (64 - size) if size else 0
        lane.offset, lane.size = self.filled, size
        self.active[self.count] = lane
        self.count += 1
        while True:
            memset(self.keys + self.filled, 0xFF, 4 * BLOCK)
            self.filled += BLOCK
            if self.filled >= lane.offset + size:
                return lane

    def add(self, symbols: pointer[cython.const[uint32_t]], size: size_t) -> pointer[Lane]:
        """Reads at least a block of `symbols`."""
        lane = self.open(size)
        offset, queries = lane.offset, self.queries + self.query_count
        memcpy(self.symbols + offset, symbols, 4 * BLOCK)
        if size > BLOCK:
            memcpy(self.symbols + offset, symbols, 4 * size)
        for index in range(1, size):
            _ask(queries + index - 1, symbols[index - 1], symbols[index], offset + index - 1)
        self.query_count += max(size, 1) - 1
        return lane

    def add_ascii(self, word: pointer[cython.const[uint8_t]], size: size_t) -> pointer[Lane]:
        """Spell a word and answer its first queries from small tables. NULL if they lack a byte of it."""
        offset, ascii_symbols, openers = self.filled, self.ascii_symbols, self.openers
        lane = self.open(size)
        lacking: uint32_t = 0
        for index in range(size):
            place, symbol = offset + index, ascii_symbols[word[index]]
            opener = openers[word[index] << 7 | word[index + 1] & 0x7F]
            self.symbols[place], self.products[place], self.keys[place] = (
                symbol,
                opener.product,
                opener.key | place,
            )
            lacking |= symbol
        self.keys[offset + size - 1] = NO_MERGE
        if lacking == NO_MERGE:
            self.count, self.filled = self.count - 1, offset
            return NULL
        return lane

    def merge(self) -> cython.void:
        """Merge until no lane can. The caller then reads the lanes, and clears `count` and `filled`."""
        count, queries = self.count, self.query_count
        while count:
            self.answer(queries)
            count = self.choose(count)
            queries = self.apply(count)
        self.query_count = 0

    def answer(self, count: size_t) -> cython.void:
        pairs = self.pairs
        for index in range(count):
            self.queries[index].slot = find_slot(address(pairs), self.queries[index].pair)
            prefetch(self.queries[index].slot)
        for index in range(count):
            query = self.queries + index
            pair, slot, place = query.pair, query.slot, query.place
            self.keys[place] = rank_in(slot, pair) << PLACE_BITS | place
            self.products[place] = product_in(address(pairs), slot)

    def choose(self, count: size_t) -> size_t:
        """Find each active lane's best merge, and keep the lanes that have one."""
        kept: size_t = 0
        for index in range(count):
            lane = self.active[index]
            best = _smallest(self.keys + lane.offset, (lane.size + BLOCK - 1) // BLOCK)
            lane.best = best
            self.active[kept] = lane
            kept += best >> PLACE_BITS != NO_RANK
        return kept

    def apply(self, count: size_t) -> size_t:
        """Make each active lane's best merge, and ask about the new symbol's neighbours."""
        asked: size_t = 0
        one: uint64_t = 1
        for index in range(count):
            lane = self.active[index]
            place: uint32_t = lane.best % PLACES
            bit = place - lane.offset
            later = lane.alive >> bit ^ 1
            earlier = lane.alive & ((one << bit) - 1)
            right = place + trailing_zeros(later)
            later &= later - 1
            lane.alive = earlier | (later | 1) << bit
            product = self.products[place]
            if self.used:
                pair = pair_of(self.symbols[place], self.symbols[right])
                self.used[find_slot(address(self.pairs), pair) - self.pairs.slots] = True
            self.symbols[place] = product
            self.keys[place] = self.keys[right] = NO_MERGE
            following = (place + trailing_zeros(later | one << 63)) % PLACES
            _ask(self.queries + asked, product, self.symbols[following], place)
            asked += later != 0
            previous = lane.offset + (63 ^ leading_zeros(earlier | 1))
            _ask(self.queries + asked, self.symbols[previous], product, previous)
            asked += earlier != 0
        return asked


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _smallest(keys: pointer[cython.const[uint32_t]], blocks: size_t) -> uint32_t:
    """The count is not a constant, or the compiler would unroll this loop before it could vectorize it."""
    best: uint32_t = NO_MERGE
    for index in range(blocks * BLOCK):
        best = min(best, keys[index])
    return best


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _ask(query: pointer[Query], left: uint64_t, right: uint64_t, place: uint32_t) -> cython.void:
    query.pair, query.place = pair_of(left, right), place
