from libc.stdint cimport uint64_t

from tokenmill.kernels.base.memory cimport Buffer

cdef class Output:
    cdef public Buffer values
    cdef public Buffer ends
    cdef readonly uint64_t count
    cdef bint counting
