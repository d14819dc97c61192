from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t

from tokenmill.kernels.base.memory cimport Buffer
from tokenmill.kernels.stages.stage cimport Seam

cdef extern from *:
    ctypedef uint32_t Four "uint32_t __attribute__((vector_size(16)))"

cdef enum:  # `compiler/machine_tables.py` describes the tables, and has the same constants.
    FIRST_CLASS = 0xC0
    NO_BLOCK = 0xFFFF
    ROW_UNIT = 8
    STATE_SHIFT = 16
    CLOSES_SHIFT = 6
    OPENS_SHIFT = 10

cdef enum:
    STRIDE = 2  # Steps in each turn of a loop.

cdef struct Places:  # What four marks stand for. At 64 bytes, the marks need no shift to index these.
    uint32_t offsets[4]
    size_t count
    size_t unused[5]

cdef class Finder:
    cdef dict tables
    cdef bint gaps
    cdef uint32_t filler
    cdef size_t pair_count
    cdef const uint16_t* blocks
    cdef const uint16_t* classes
    cdef const uint16_t* leading
    cdef const uint16_t* pairs
    cdef const uint16_t* quads
    cdef const uint32_t* back
    cdef const uint32_t* forth
    cdef const uint64_t* packed_forth
    cdef const uint8_t* seams
    cdef Buffer codes, steps, opens, closes
    cdef uint32_t* starts
    cdef uint32_t* ends
    cdef Py_ssize_t find(self, const uint8_t* text, size_t size) except -1 nogil
    cdef uint8_t seam_cell(self, const Seam* seam) noexcept nogil
    cdef inline uint32_t class_of(self, uint32_t code) noexcept nogil
    cdef void read_bytes(self, const uint8_t* text, size_t size, size_t count, uint32_t* steps) noexcept nogil
    cdef inline void write_codes(self, const uint8_t* text, size_t size, uint8_t* codes) noexcept nogil
    cdef void write_rare_code(self, uint8_t* codes) noexcept nogil
    cdef inline void read_quads(self, const uint8_t* codes, size_t count, uint32_t* steps) noexcept nogil
    cdef inline uint32_t quad_step(self, const uint8_t* codes, uint32_t last) noexcept nogil
    cdef inline size_t mark(self, const uint32_t* steps, size_t count, bint packed, bint gaps) noexcept nogil
