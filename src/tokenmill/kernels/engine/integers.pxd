from cpython.object cimport PyObject
from libc.stdint cimport uint8_t, uint32_t

cdef struct Integers:
    uint8_t* objects
    size_t stride
    size_t count  # The numbers below this have been made.

cdef Integers INTEGERS[1]

cdef int make_integers(size_t count) except -1
cdef object new_integer(size_t value)
cdef list listed(const uint32_t* ids, size_t count)

cdef inline PyObject* place_of(const Integers* integers, size_t value) noexcept:
    return <PyObject*>(integers.objects + value * integers.stride)

cdef inline object integer(size_t value):
    return <object>place_of(INTEGERS, value) if value < INTEGERS.count else new_integer(value)
