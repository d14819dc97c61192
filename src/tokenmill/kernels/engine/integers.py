"""Numbers as Python objects that are made once, so that filling a list allocates nothing else."""

import cython
from cython import NULL, cast, pointer, size_t
from cython.cimports.cpython.list import PyList_New, PyList_SET_ITEM
from cython.cimports.cpython.object import PyObject
from cython.cimports.cpython.ref import Py_INCREF, Py_XDECREF, Py_XINCREF
from cython.cimports.cpython.sequence import PySequence_Fast_ITEMS
from cython.cimports.libc.stdint import uint32_t
from cython.cimports.tokenmill.kernels.base.memory import Buffer
from cython.cimports.tokenmill.kernels.base.native import likely
from cython.cimports.tokenmill.kernels.engine.word_cache import Output


@cython.final
@cython.no_gc
@cython.cclass
class Integers:
    """One int object for each number below `count`, made when it is first needed."""

    def __init__(self, count: size_t) -> None:
        self.memory = Buffer()
        self.objects = cast(pointer[pointer[PyObject]], self.memory.reserve(8 * count))
        self.count = count

    def __dealloc__(self) -> None:
        for index in range(self.count):
            Py_XDECREF(self.objects[index])

    def make(self, value: size_t) -> object:
        number: object = value
        if value < self.count:
            Py_INCREF(number)
            self.objects[value] = cast(pointer[PyObject], number)
        return number

    def to_list(self, output: Output, start: size_t, end: size_t) -> list[int]:
        if not start <= end <= output.values.size // 4:
            raise IndexError("the range lies outside the ids")
        return self.listed(cast(pointer[uint32_t], output.values.data) + start, end - start)

    def listed(self, ids: pointer[cython.const[uint32_t]], count: size_t) -> list[int]:
        result = PyList_New(count)
        items, objects, known = PySequence_Fast_ITEMS(result), self.objects, self.count
        for index in range(count):
            number: pointer[PyObject] = objects[ids[index]] if ids[index] < known else NULL
            if likely(number != NULL):
                Py_XINCREF(number)
                items[index] = number
            else:
                made = self.make(ids[index])
                Py_INCREF(made)
                PyList_SET_ITEM(result, index, made)
        return result
