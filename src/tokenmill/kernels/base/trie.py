"""Walks over a double-array trie of bytes.

A node's child for a symbol is `nodes[base + symbol]`, if that node names the symbol. No two parents share a
base, so the symbol is proof enough. Symbols start at 1, as 0 marks an empty slot: a byte's is `byte + 1`.
The table reaches past every base by the largest symbol, so any step stays inside it.
"""

import cython
from cython import pointer, size_t
from cython.cimports.libc.stdint import uint8_t, uint32_t, uint64_t


def longest_match(
    nodes: pointer[cython.const[uint64_t]], base: uint32_t, text: pointer[cython.const[uint8_t]], size: size_t
) -> Match:
    """The longest key below `base` that starts the text, or a size of 0."""
    longest = Match(NO_VALUE, 0)
    for index in range(size):
        symbol: uint32_t = text[index] + 1
        node: uint64_t = nodes[base + symbol]
        if node & SYMBOL_MASK != symbol:
            break
        base = node >> BASE_SHIFT
        if node >> VALUE_SHIFT & NO_VALUE != NO_VALUE:
            longest = Match(node >> VALUE_SHIFT & NO_VALUE, index + 1)
    return longest


def base_after(
    nodes: pointer[cython.const[uint64_t]], text: pointer[cython.const[uint8_t]], size: size_t
) -> uint32_t:
    """The base below which lie the keys that start with the text, less that start."""
    base: uint32_t = ROOT
    for index in range(size):
        symbol: uint32_t = text[index] + 1
        node: uint64_t = nodes[base + symbol]
        base = node >> BASE_SHIFT if node & SYMBOL_MASK == symbol else LEAF
    return base
