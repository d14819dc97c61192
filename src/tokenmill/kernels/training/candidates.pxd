from libc.stdint cimport uint32_t, uint64_t

from tokenmill.kernels.base.memory cimport Buffer

cdef struct Candidate:
    uint64_t count  # At least the pair's true count.
    uint64_t pair  # The left symbol, above the right one.
    uint32_t start  # Its positions are `size` entries of the layout's `positions`, from here.
    uint32_t size

cdef class Candidates:
    cdef Buffer heap
    cdef Buffer waiting
    cdef uint64_t floor
    cdef int push(self, Candidate candidate) except -1 nogil
    cdef const Candidate* best(self) except? NULL nogil
    cdef Candidate pop(self) noexcept nogil
    cdef int lower_floor(self) except -1 nogil

cdef bint outranks(const Candidate* one, const Candidate* other) noexcept nogil
