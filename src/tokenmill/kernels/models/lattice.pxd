from libc.stdint cimport uint32_t, uint64_t

from tokenmill.kernels.base.memory cimport Buffer

cdef enum:  # A link packs a token above its length in characters.
    LENGTH_BITS = 11
    LENGTH_MASK = 0x7FF

cdef enum:
    BLOCK = 512

cdef struct Edge:
    uint32_t start
    uint32_t link

cdef class Lattice:
    cdef const uint64_t* nodes
    cdef const double* scores
    cdef Buffer found
    cdef Buffer edges
    cdef uint64_t walks[BLOCK]
    cdef uint32_t counts[BLOCK]
    cdef Py_ssize_t find(self, const uint32_t* symbols, size_t size) except -1 nogil
    cdef size_t step(self, const uint32_t* symbols, size_t walking, uint32_t length) noexcept nogil
    cdef int sort(self, size_t size) except -1 nogil
