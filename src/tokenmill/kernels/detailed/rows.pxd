from libc.stdint cimport int64_t

from tokenmill.kernels.detailed.runs cimport Field, Run

cdef class Row:
    cdef readonly tuple _runs
    cdef readonly dict _ranges
    cdef public object _overflow
    cdef public object _padding
    cdef size_t size
    cdef int hold(self, object runs, object ranges) except -1
    cpdef int _pad(self, Run padding, size_t length, bint left) except -1
    cdef int64_t sequence_of(self, Py_ssize_t run) except -2
    cdef list listed(self, Field field)
