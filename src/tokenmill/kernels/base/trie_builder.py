"""Lays out the double array that `trie.py` describes, in time linear in the keys' total length.

The keys below a node are grouped by their next symbol, as in a radix sort, so they need not be sorted.
Children go to the next base where they all fit, and a word of bases is tried at once.
"""

import cython
from cython import address, cast, declare, pointer, size_t, sizeof
from cython.cimports.cpython.exc import PyErr_CheckSignals
from cython.cimports.libc.stdint import uint8_t, uint32_t, uint64_t
from cython.cimports.libc.string import memcpy
from cython.cimports.tokenmill.kernels.base.memory import Buffer, address_of
from cython.cimports.tokenmill.kernels.base.native import leading_zeros, load64, trailing_zeros
from cython.cimports.tokenmill.kernels.base.trie import BASE_SHIFT, LEAF, NO_VALUE, ROOT, VALUE_SHIFT

from tokenmill.errors import LimitError
from tokenmill.limits import TRIE_NODES

# One unaligned load reads at least this many bits of a bit set, from any bit.
WINDOW = declare(size_t, 56)

# `symbols[next:end]` is what is left of a key.
Key = cython.struct(next=uint32_t, end=uint32_t, value=uint32_t)
# `keys[first:last]` pass through the node that belongs in `slot`.
Branch = cython.struct(slot=uint32_t, symbol=uint32_t, first=uint32_t, last=uint32_t)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _bits_from(bits: Buffer, index: size_t) -> uint64_t:
    return load64(bits.data + (index >> 3)) >> (index & 7)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _set_bit(bits: Buffer, index: size_t) -> cython.void:
    cast(pointer[uint8_t], bits.data)[index >> 3] |= 1 << (index & 7)


@cython.final
@cython.cclass
class TrieBuilder:
    symbols: pointer[cython.const[uint32_t]]
    alphabet: size_t  # Every symbol is below this.
    keys: Buffer
    moved: Buffer
    counts: Buffer  # For each symbol; all zero between nodes.
    children: Buffer
    pending: Buffer
    nodes: Buffer
    taken_slots: Buffer
    taken_bases: Buffer
    cursors: size_t[64]  # Where the last search ended, for each order of magnitude of children.
    highest_base: size_t
    most_nodes: size_t

    def __init__(self, alphabet: int) -> None:
        self.alphabet, self.most_nodes = alphabet, TRIE_NODES
        self.keys, self.moved, self.counts, self.children = Buffer(), Buffer(), Buffer(), Buffer()
        self.pending, self.nodes, self.taken_slots, self.taken_bases = Buffer(), Buffer(), Buffer(), Buffer()

    def build(self, symbols: object, keys: object, count: size_t) -> bytes:
        """The table for `count` `Key`s. Of equal keys the last counts, and an empty key never matches."""
        self.symbols = cast(pointer[uint32_t], address_of(symbols))
        memcpy(self.keys.reserve(count * sizeof(Key)), address_of(keys), count * sizeof(Key))
        self.moved.reserve(count * sizeof(Key))
        self.counts.reserve_zeros(4 * self.alphabet)
        self.children.reserve(4 * self.alphabet)
        self.reach(ROOT)
        _set_bit(self.taken_bases, LEAF)
        self.add_node(Branch(0, 0, 0, count))
        while self.pending.size:
            PyErr_CheckSignals()
            self.pending.size -= sizeof(Branch)
            self.add_node(cast(pointer[Branch], self.pending.data + self.pending.size)[0])
        return self.nodes.data[: 8 * (self.highest_base + self.alphabet)]

    @cython.cfunc
    def add_node(self, branch: Branch) -> cython.int:
        keys = cast(pointer[Key], self.keys.data)
        counts = cast(pointer[uint32_t], self.counts.data)
        children = cast(pointer[uint32_t], self.children.data)
        width: size_t = 0
        value: uint64_t = NO_VALUE
        for index in range(branch.first, branch.last):
            if keys[index].next == keys[index].end:
                value = keys[index].value
                continue
            symbol = self.symbols[keys[index].next]
            children[width] = symbol
            width += counts[symbol] == 0
            counts[symbol] += 1
        base: uint64_t = LEAF
        if width:
            base = self.find_base(children, width) if branch.slot else ROOT
            self.add_children(branch, base, width)
        node = base << BASE_SHIFT | value << VALUE_SHIFT | branch.symbol
        cast(pointer[uint64_t], self.nodes.data)[branch.slot] = node
        return 0

    @cython.cfunc
    def add_children(self, branch: Branch, base: size_t, width: size_t) -> cython.int:
        """Take the children's slots, and give each child its keys, in their old order."""
        counts = cast(pointer[uint32_t], self.counts.data)
        children = cast(pointer[uint32_t], self.children.data)
        pending = cast(pointer[Branch], self.pending.extend(width * sizeof(Branch)))
        _set_bit(self.taken_bases, base)
        self.highest_base = max(self.highest_base, base)
        end: uint32_t = branch.first
        for index in range(width):
            symbol = children[index]
            _set_bit(self.taken_slots, base + symbol)
            pending[width - 1 - index] = Branch(base + symbol, symbol, end, end + counts[symbol])
            counts[symbol], end = end, end + counts[symbol]
        keys = cast(pointer[Key], self.keys.data)
        moved = cast(pointer[Key], self.moved.data)
        for index in range(branch.first, branch.last):
            key = keys[index]
            if key.next < key.end:
                symbol = self.symbols[key.next]
                moved[counts[symbol]] = Key(key.next + 1, key.end, key.value)
                counts[symbol] += 1
        memcpy(keys + branch.first, moved + branch.first, (end - branch.first) * sizeof(Key))
        for index in range(width):
            counts[children[index]] = 0
        return 0

    @cython.cfunc
    @cython.exceptval(0, check=False)
    def find_base(self, children: pointer[uint32_t], width: size_t) -> size_t:
        """A free base whose slots are free. Cursors only advance, which bounds the whole search."""
        cursor = address(self.cursors[leading_zeros(width)])
        base: size_t = cursor[0]
        while True:
            self.reach(base + WINDOW)
            free: uint64_t = ~_bits_from(self.taken_bases, base) & (cast(uint64_t, 1) << WINDOW) - 1
            for index in range(width):
                free &= ~_bits_from(self.taken_slots, base + children[index])
                if not free:
                    break
            if free:
                return base + trailing_zeros(free)
            base += WINDOW
            # One awkward node must not make all later ones skip the gaps that it passed.
            cursor[0] += WINDOW * (base - cursor[0] > 8 * WINDOW)

    @cython.cfunc
    def reach(self, base: size_t) -> cython.int:
        """Make room for the children of bases up to this one."""
        slots: size_t = base + self.alphabet
        if slots > self.most_nodes:
            raise LimitError(
                f"the tokens need a trie of over {TRIE_NODES:,} nodes; use fewer or shorter ones"
            )
        if 8 * slots > self.nodes.capacity:
            self.nodes.reserve_zeros(8 * slots)
            self.taken_slots.reserve_zeros(self.nodes.capacity // 64 + 1)
            self.taken_bases.reserve_zeros(self.nodes.capacity // 64 + 1)
        return 0
