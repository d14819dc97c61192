"""Growable memory, and the addresses of tables.

Every buffer has `PADDING` usable bytes past its capacity, so kernels move whole words and vectors at its end.
"""

import mmap
import sys

import cython
from cython import NULL, address, cast, declare, pointer, size_t
from cython.cimports.cpython.buffer import (
    PyBUF_SIMPLE,
    PyBuffer_FillInfo,
    PyBuffer_Release,
    PyObject_GetBuffer,
)
from cython.cimports.libc.stdint import uint8_t, uintptr_t
from cython.cimports.libc.stdlib import free, realloc
from cython.cimports.libc.string import memcpy, memset

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Memory of half this size or more asks for huge pages: first touch costs far less, and so do TLB misses.
HUGE_PAGE = declare(size_t, 2 << 20)
REMAPS = sys.platform == "linux"


@cython.final
@cython.no_gc
@cython.cclass
class Buffer:
    """Bytes that grow. `size` counts those in use, and `memoryview(buffer)` shows them."""

    @staticmethod
    def of_size(size: size_t) -> "Any":
        """A buffer of `size` zeros, all in use."""
        buffer = Buffer()
        buffer.reserve_zeros(size)
        buffer.size = size
        return buffer

    def __dealloc__(self) -> None:
        if self.pages is None:
            free(self.data)

    def grow(self, capacity: size_t) -> cython.int:
        capacity = max(capacity, 2 * self.capacity)
        with cython.gil:
            if self.exports:
                raise BufferError("a buffer cannot move while it is viewed")
            if capacity < HUGE_PAGE // 2:
                self.reallocate(capacity)
            else:
                self.grow_pages(capacity)
        self.capacity = capacity
        return 0

    def reserve_zeros(self, capacity: size_t) -> cython.p_void:
        """As `reserve`, but new bytes are zero. Fresh pages are so already, and stay untouched."""
        kept = self.capacity
        self.reserve(capacity)
        if self.pages is None:
            memset(self.data + kept, 0, self.capacity + PADDING - kept)
        return self.data

    def reallocate(self, capacity: size_t) -> cython.int:
        data = realloc(self.data, capacity + PADDING)
        if data == NULL:
            raise MemoryError
        self.data = cast(pointer[uint8_t], data)
        return 0

    def grow_pages(self, capacity: size_t) -> cython.int:
        """Whole huge pages, with one to spare for alignment."""
        size = ((int(capacity) + PADDING) // HUGE_PAGE + 2) * HUGE_PAGE
        try:
            return self.remap_pages(size) if REMAPS and self.pages is not None else self.map_pages(size)
        except (OSError, OverflowError) as error:
            raise MemoryError(f"cannot allocate {size:,} bytes") from error

    def map_pages(self, size: "Any") -> cython.int:
        # Only a mapping with the default access can be resized.
        pages = (
            mmap.mmap(-1, size, mmap.MAP_PRIVATE) if REMAPS else mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
        )
        _ask_for_huge_pages(pages)
        data = cast(pointer[uint8_t], (cast(uintptr_t, address_of(pages)) + HUGE_PAGE - 1) & ~(HUGE_PAGE - 1))
        if self.capacity:
            memcpy(data, self.data, self.capacity)
        if self.pages is None:
            free(self.data)
        self.data, self.pages = data, pages
        return 0

    def remap_pages(self, size: "Any") -> cython.int:
        """Grow with no copy, so that a large buffer is never in memory twice."""
        offset: size_t = self.data - cast(pointer[uint8_t], address_of(self.pages))
        self.pages.resize(size)
        self.data = cast(pointer[uint8_t], address_of(self.pages)) + offset
        return 0

    def __getbuffer__(self, view: pointer[Py_buffer], flags: cython.int) -> None:
        PyBuffer_FillInfo(view, self, self.reserve(0), self.size, 0, flags)
        self.exports += 1

    def __releasebuffer__(self, view: pointer[Py_buffer]) -> None:
        self.exports -= 1


def _ask_for_huge_pages(pages: mmap.mmap) -> None:
    try:
        pages.madvise(mmap.MADV_HUGEPAGE)
    except (AttributeError, OSError):
        return  # This system has none.


@cython.cfunc
def _view_of(table: object) -> Py_buffer:
    view = declare(Py_buffer)
    PyObject_GetBuffer(table, address(view), PyBUF_SIMPLE)
    PyBuffer_Release(address(view))
    return view


def address_of(table: object) -> cython.p_const_void:
    """Where a table starts. The caller keeps the table alive."""
    return _view_of(table).buf


def size_of(table: object) -> cython.Py_ssize_t:
    """A table's size in bytes."""
    return _view_of(table).len
