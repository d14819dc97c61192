from libc.stdint cimport uint8_t, uint32_t, uint64_t

from tokenmill.kernels.models.pairs cimport Pairs, Slot

cpdef enum:
    BLOCK = 16  # Symbols whose best merge one vector operation finds.
    WIDEST_LANE = 64
    PLACE_BITS = 11
    PLACES = 1 << PLACE_BITS
    MOST_LANES = PLACES >> 4  # A lane takes at least a block.

cdef struct Lane:
    uint64_t alive  # Bit `i` is set while place `offset + i` holds a symbol.
    uint32_t offset
    uint32_t size
    uint32_t best
    uint32_t word  # For the caller's use, like `first`.
    size_t first

cdef struct Query:
    uint64_t pair
    const Slot* slot
    uint32_t place

cdef struct Opener:  # The merge of two ASCII characters.
    uint32_t key  # Without its place.
    uint32_t product

cdef class Lanes:
    cdef uint32_t keys[PLACES]
    cdef uint32_t symbols[PLACES + 1]
    cdef uint32_t products[PLACES]
    cdef Query queries[PLACES]
    cdef Lane lanes[MOST_LANES]
    cdef Lane* active[MOST_LANES]
    cdef Pairs pairs
    cdef const uint32_t* ascii_symbols
    cdef const Opener* openers
    cdef uint8_t* used
    cdef size_t count
    cdef size_t filled
    cdef size_t query_count
    cdef Lane* open(self, size_t size) noexcept nogil
    cdef Lane* add_ascii(self, const uint8_t* word, size_t size) noexcept nogil
    cdef Lane* add(self, const uint32_t* symbols, size_t size) noexcept nogil
    cdef void merge(self) noexcept nogil
    cdef void answer(self, size_t count) noexcept nogil
    cdef size_t choose(self, size_t count) noexcept nogil
    cdef size_t apply(self, size_t count) noexcept nogil
