"""Numbers as Python objects that are made once, so that filling a list allocates nothing else.

Like Python's own small ints, they lie in one array that is never freed. An object's address then follows from
its value, where a table of pointers would cost each rare id a second wait for memory.
"""

import sys

import cython
from cython import address, cast, declare, pointer, size_t
from cython.cimports.cpython.list import PyList_New, PyList_SET_ITEM
from cython.cimports.cpython.ref import Py_INCREF, Py_XINCREF
from cython.cimports.cpython.sequence import PySequence_Fast_ITEMS
from cython.cimports.libc.stdint import uint32_t, uintptr_t
from cython.cimports.libc.string import memcpy
from cython.cimports.tokenmill.kernels.base.memory import Buffer
from cython.cimports.tokenmill.kernels.base.native import likely

MOST_SHARED = declare(size_t, 1 << 19)
OBJECT_SIZE = declare(size_t, sys.getsizeof(MOST_SHARED))

INTEGERS.stride = (OBJECT_SIZE + 15) // 16 * 16
_memory = declare(Buffer, Buffer())
INTEGERS.start = cast(uintptr_t, _memory.reserve(MOST_SHARED * INTEGERS.stride))
Py_INCREF(_memory)  # Lists may hold these ints until the process ends.
if id(int(LAST_SMALL)) - id(0) == LAST_SMALL * INTEGERS.stride:
    INTEGERS.to_small, INTEGERS.count = cast(uintptr_t, id(0)) - INTEGERS.start, LAST_SMALL + 1


def make_integers(count: size_t) -> cython.int:
    """An int holds no pointer into itself, so a copy of one is an int too. The array owns one reference."""
    while INTEGERS.count < min(count, MOST_SHARED):
        number: object = INTEGERS.count
        memcpy(place_of(INTEGERS, INTEGERS.count), cast(cython.p_void, number), OBJECT_SIZE)
        INTEGERS.count += 1
    return 0


def new_integer(value: size_t) -> object:
    if value >= MOST_SHARED:
        return value
    make_integers(value + 1)
    return integer(value)


def listed(ids: pointer[cython.const[uint32_t]], count: size_t) -> list[int]:
    result = PyList_New(count)
    items, integers = PySequence_Fast_ITEMS(result), INTEGERS[0]
    for index in range(count):
        if likely(ids[index] < integers.count):
            items[index] = number = place_of(address(integers), ids[index])
            Py_XINCREF(number)
        else:
            made = integer(ids[index])
            Py_INCREF(made)
            PyList_SET_ITEM(result, index, made)
    return result
