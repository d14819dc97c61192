"""Every token that starts at each of a block of characters.

All the walks through the trie advance together, a character at a time. No load then waits for another and
no branch depends on the text, which are the two costs of walking from one character after another.
"""

import cython
from cython import cast, pointer, size_t, sizeof
from cython.cimports.libc.stdint import uint32_t, uint64_t
from cython.cimports.tokenmill.kernels.base.memory import Buffer, address_of
from cython.cimports.tokenmill.kernels.base.native import prefetch
from cython.cimports.tokenmill.kernels.base.trie import (
    BASE_SHIFT,
    LEAF,
    NO_VALUE,
    ROOT,
    SYMBOL_MASK,
    VALUE_SHIFT,
)


@cython.final
@cython.cclass
class Lattice:
    """Serves one thread. A walk packs the slot that it will read next above the place where it started."""

    def __init__(self, trie: object, scores: object) -> None:
        self.nodes = cast(pointer[uint64_t], address_of(trie))
        self.scores = cast(cython.p_double, address_of(scores))
        self.found = Buffer()
        self.edges = Buffer()

    def find(self, symbols: pointer[cython.const[uint32_t]], size: size_t) -> cython.Py_ssize_t:
        """Fill `edges`, in order of start, for the first `size` symbols, and return how many there are.

        `size` is at most `BLOCK`. A symbol that ends every walk comes later, and one more after that.
        """
        for start in range(size):
            self.walks[start] = cast(uint64_t, ROOT + symbols[start]) << 32 | start
            self.counts[start] = 0
        self.found.size = 0
        walking: size_t = size
        length: uint32_t = 0
        while walking:
            length += 1
            self.found.reserve(self.found.size + walking * sizeof(Edge))
            walking = self.step(symbols + length - 1, walking, length)
        self.sort(size)
        return self.found.size // sizeof(Edge)

    def step(self, symbols: pointer[cython.const[uint32_t]], walking: size_t, length: uint32_t) -> size_t:
        """Take each walk over `symbols[start]`, note the tokens found, and count the walks left."""
        nodes, scores = self.nodes, self.scores
        found = cast(pointer[Edge], self.found.data + self.found.size)
        alive: size_t = 0
        for index in range(walking):
            start: uint64_t = cast(uint32_t, self.walks[index])
            node: uint64_t = nodes[self.walks[index] >> 32]
            matches: size_t = node & SYMBOL_MASK == symbols[start]
            token: uint32_t = node >> VALUE_SHIFT & NO_VALUE
            ends: size_t = matches & (token != NO_VALUE)
            found.start = start
            found.link = token << LENGTH_BITS | length
            prefetch(scores + (token & -ends))
            found += ends
            self.counts[start] += ends
            base: uint64_t = node >> BASE_SHIFT & -matches
            slot: uint64_t = base + symbols[start + 1]
            prefetch(nodes + slot)
            self.walks[alive] = slot << 32 | start
            alive += base != LEAF
        self.found.size = cast(cython.p_uchar, found) - self.found.data
        return alive

    def sort(self, size: size_t) -> cython.int:
        found = cast(pointer[Edge], self.found.data)
        edges = cast(pointer[Edge], self.edges.reserve(self.found.size))
        total: uint32_t = 0
        for start in range(size):
            self.counts[start], total = total, total + self.counts[start]
        for index in range(total):
            edge = found[index]
            edges[self.counts[edge.start]] = edge
            self.counts[edge.start] += 1
        return 0
