from libc.stdint cimport uint8_t, uint32_t, uint64_t

from tokenmill.kernels.base.memory cimport Buffer
from tokenmill.kernels.models.pairs cimport Pairs

cdef class LongMerger:
    cdef Pairs pairs
    cdef uint8_t* used
    cdef double dropout
    cdef uint64_t random_state
    cdef Buffer links
    cdef Buffer heap
    cdef Buffer skipped
    cdef const uint32_t* merge(self, uint32_t* symbols, size_t size) except NULL nogil
    cdef int offer(self, const uint32_t* symbols, uint32_t left, uint32_t right) except -1 nogil
    cdef int push(self, uint64_t key) except -1 nogil
    cdef uint64_t pop(self) noexcept nogil
    cdef double random(self) noexcept nogil
