from libc.stdint cimport uint8_t, uint64_t

from tokenmill.kernels.base.memory cimport Buffer

cdef struct Word:
    const uint8_t* text
    size_t size
    uint64_t count

cdef class CountedWords:
    cdef readonly Buffer text
    cdef readonly Buffer offsets
    cdef readonly Buffer counts
    cdef size_t length
    cdef int reserve(self, size_t length, size_t size) except -1
    cdef int append(self, Word word) except -1 nogil
    cdef Word at(self, size_t index) noexcept nogil

