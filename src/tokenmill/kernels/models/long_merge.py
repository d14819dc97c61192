"""BPE on one run of any length, in O(n log n), and BPE dropout.

A heap holds candidate merges by rank, then place. A candidate whose pair has since changed is passed over.
"""

import cython
from cython import address, cast, declare, pointer, size_t
from cython.cimports.libc.stdint import uint32_t, uint64_t
from cython.cimports.tokenmill.kernels.base.memory import Buffer
from cython.cimports.tokenmill.kernels.base.signals import heed_signals
from cython.cimports.tokenmill.kernels.base.words import Key, hash_key
from cython.cimports.tokenmill.kernels.models.pairs import NO_RANK, find_slot, pair_of, product_in, rank_in

GONE = declare(cython.const[uint32_t], 0xFFFFFFFF)
GOLDEN_RATIO = declare(uint64_t, 0x9E3779B97F4A7C15)


@cython.final
@cython.cclass
class LongMerger:
    def __init__(self, dropout: float) -> None:
        self.dropout = dropout
        self.links, self.heap, self.skipped = Buffer(), Buffer(), Buffer()

    def merge(self, symbols: pointer[uint32_t], size: size_t) -> pointer[cython.const[uint32_t]]:
        """Merge in place. Returns, for each symbol that is left, the place of the next; the first is at 0."""
        following = cast(pointer[uint32_t], self.links.reserve(8 * size))
        previous = following + size
        self.heap.size = self.skipped.size = 0
        for place in range(size):
            following[place], previous[place] = place + 1, place - 1
            if place:
                self.offer(symbols, place - 1, place)
                heed_signals(place)
        steps: size_t = 0
        while self.heap.size:
            steps += 1
            heed_signals(steps)
            key = self.pop()
            if self.dropout and self.random() < self.dropout:
                cast(pointer[uint64_t], self.skipped.extend(8))[0] = key
                continue
            while self.skipped.size:
                self.skipped.size -= 8
                self.push(cast(pointer[uint64_t], self.skipped.data + self.skipped.size)[0])
            left = cast(uint32_t, key)
            right = following[left]
            if right >= size:
                continue
            pair = pair_of(symbols[left], symbols[right])
            slot = find_slot(address(self.pairs), pair)
            if rank_in(slot, pair) != key >> 32:
                continue
            if self.used:
                self.used[slot - self.pairs.slots] = True
            symbols[left] = product_in(address(self.pairs), slot)
            following[left], following[right] = following[right], GONE
            if left:
                self.offer(symbols, previous[left], left)
            if following[left] < size:
                previous[following[left]] = left
                self.offer(symbols, left, following[left])
        return following

    def offer(self, symbols: pointer[cython.const[uint32_t]], left: uint32_t, right: uint32_t) -> cython.int:
        pair = pair_of(symbols[left], symbols[right])
        rank: uint64_t = rank_in(find_slot(address(self.pairs), pair), pair)
        if rank != NO_RANK:
            self.push(rank << 32 | left)
        return 0

    def push(self, key: uint64_t) -> cython.int:
        at = self.heap.size // 8
        heap = cast(pointer[uint64_t], self.heap.extend(8)) - at
        while at and heap[(at - 1) // 2] > key:
            heap[at] = heap[(at - 1) // 2]
            at = (at - 1) // 2
        heap[at] = key
        return 0

    def pop(self) -> uint64_t:
        self.heap.size -= 8
        heap, count = cast(pointer[uint64_t], self.heap.data), self.heap.size // 8
        top, last = heap[0], heap[count]
        at: size_t = 0
        while 2 * at + 1 < count:
            child: size_t = 2 * at + 1 + (heap[2 * at + 2] < heap[2 * at + 1])
            if heap[child] >= last:
                break
            heap[at], at = heap[child], child
        heap[at] = last
        return top

    def random(self) -> cython.double:
        """Uniform from 0 to 1."""
        self.random_state += GOLDEN_RATIO
        bits = hash_key(Key(self.random_state, self.random_state), Key(0, GOLDEN_RATIO))
        return (bits >> 11) / 9007199254740992.0
