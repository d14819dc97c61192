from libc.stdint cimport uint8_t, uint16_t, uint32_t

from tokenmill.kernels.memory cimport Buffer
from tokenmill.kernels.stage cimport Seam

cdef struct Back:  # A step of the right automaton.
    uint32_t state
    uint32_t symbol

cdef struct Forth:  # A step of the left automaton.
    uint16_t state
    uint16_t marks

cdef class Finder:
    cdef dict tables
    cdef bint gaps
    cdef uint32_t width, filler, right_count, pair_count
    cdef const uint16_t* blocks
    cdef const uint16_t* classes
    cdef const uint16_t* pairs
    cdef const uint32_t* quads
    cdef const Back* back
    cdef const Forth* forth
    cdef const uint8_t* seams
    cdef Buffer codes, symbols, opens, closes
    cdef uint32_t* starts
    cdef uint32_t* ends
    cdef Py_ssize_t find(self, const uint8_t* text, size_t size) except -1 nogil
    cdef uint8_t seam_cell(self, const Seam* seam) noexcept nogil
    cdef inline uint32_t class_of(self, uint32_t code) noexcept nogil
    cdef void read_bytes(self, const uint8_t* text, size_t size, uint32_t* symbols) noexcept nogil
    cdef void write_codes(self, const uint8_t* text, size_t size, uint8_t* codes) noexcept nogil
    cdef void read_quads(self, const uint8_t* codes, size_t steps, uint32_t* symbols) noexcept nogil
    cdef size_t mark(self, const uint32_t* symbols, size_t steps) noexcept nogil
