from cpython.object cimport PyObject
from libc.stdint cimport uint32_t, uintptr_t

cdef enum:
    LAST_SMALL = 256  # Python has one object for each number up to this, and programs compare them with `is`.

cdef struct Integers:
    uintptr_t start
    uintptr_t to_small  # From our array to Python's.
    size_t stride
    size_t count  # The numbers below this have been made.

cdef Integers INTEGERS[1]

cdef int make_integers(size_t count) except -1
cdef object new_integer(size_t value)
cdef list listed(const uint32_t* ids, size_t count)

cdef inline PyObject* place_of(const Integers* integers, size_t value) noexcept:
    cdef uintptr_t start = integers.start + (integers.to_small & -<uintptr_t>(value <= LAST_SMALL))
    return <PyObject*>(start + value * integers.stride)

cdef inline object integer(size_t value):
    return <object>place_of(INTEGERS, value) if value < INTEGERS.count else new_integer(value)
