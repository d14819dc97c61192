from cpython.object cimport PyObject
from libc.stdint cimport uint32_t

from tokenmill.kernels.base.memory cimport Buffer

cdef class Integers:
    cdef Buffer memory
    cdef PyObject** objects
    cdef size_t count
    cdef object make(self, size_t value)
    cdef list listed(self, const uint32_t* ids, size_t count)

cdef inline object integer(Integers integers, size_t value):
    if value < integers.count and integers.objects[value]:
        return <object>integers.objects[value]
    return integers.make(value)
