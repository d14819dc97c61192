from libc.stdint cimport uint8_t, uint32_t, uint64_t

cdef enum:  # A node packs, from its low bits up: the symbol that leads to it, its value, and its base.
    SYMBOL_MASK = 0x3FFFF
    VALUE_SHIFT = 18
    NO_VALUE = 0x1FFFFF
    BASE_SHIFT = 39

cdef enum:  # Bases.
    LEAF = 0
    ROOT = 1

cdef struct Match:  # The first `size` bytes of a text lead to a node with this value.
    uint32_t value
    size_t size

cdef Match longest_match(const uint64_t* nodes, uint32_t base, const uint8_t* text, size_t size) noexcept nogil
cdef uint32_t base_after(const uint64_t* nodes, const uint8_t* text, size_t size) noexcept nogil
