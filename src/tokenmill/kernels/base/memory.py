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
from cython.cimports.libc.stdlib import calloc, free
from cython.cimports.libc.string import memcpy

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
        buffer.extend(size)
        return buffer

    def __dealloc__(self) -> None:
        if self.pages is None:
            free(self.data)

    def grow(self, capacity: size_t) -> cython.int:
        with cython.gil:
            return self.replace(max(capacity, 2 * self.capacity))

    def zeroed(self, capacity: size_t) -> cython.p_void:
        """Start again with `capacity` zeros."""
        self.release()
        return self.reserve(capacity)

    def release(self) -> cython.int:
        """Give the memory back."""
        self.size = self.capacity = 0
        with cython.gil:
            return self.replace(0)

    def replace(self, capacity: size_t) -> cython.int:
        if self.exports:
            raise BufferError("a buffer cannot move while it is viewed")
        if REMAPS and self.pages is not None and capacity > self.capacity:
            return self.remap(capacity)
        pages = None
        data: pointer[uint8_t]
        if capacity < HUGE_PAGE // 2:
            data = cast(pointer[uint8_t], calloc(capacity + PADDING, 1))
        else:
            pages = _map_pages(capacity, None)
            start = cast(uintptr_t, address_of(pages))
            data = cast(pointer[uint8_t], (start + HUGE_PAGE - 1) & ~(HUGE_PAGE - 1))
        if data == NULL:
            raise MemoryError
        if self.capacity:
            memcpy(data, self.data, self.capacity)
        if self.pages is None:
            free(self.data)
        self.data, self.capacity, self.pages = data, capacity, pages
        return 0

    def remap(self, capacity: size_t) -> cython.int:
        """Grow with no copy, so that a large buffer is never in memory twice."""
        offset: size_t = self.data - cast(pointer[uint8_t], address_of(self.pages))
        _map_pages(capacity, self.pages)
        self.data, self.capacity = cast(pointer[uint8_t], address_of(self.pages)) + offset, capacity
        return 0

    def __getbuffer__(self, view: pointer[Py_buffer], flags: cython.int) -> None:
        PyBuffer_FillInfo(view, self, self.reserve(0), self.size, 0, flags)
        self.exports += 1

    def __releasebuffer__(self, view: pointer[Py_buffer]) -> None:
        self.exports -= 1


def _map_pages(capacity: int, pages: mmap.mmap | None) -> mmap.mmap:
    """New pages, or these made larger: whole huge ones, with one to spare for alignment."""
    size = ((capacity + PADDING) // HUGE_PAGE + 2) * HUGE_PAGE
    try:
        if pages is None:
            pages = (
                mmap.mmap(-1, size, mmap.MAP_PRIVATE)
                if REMAPS
                else mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
            )
        else:
            pages.resize(size)
    except (OSError, OverflowError) as error:
        raise MemoryError(f"cannot allocate {size:,} bytes") from error
    try:
        pages.madvise(mmap.MADV_HUGEPAGE)
    except (AttributeError, OSError):
        return pages  # This system has no huge pages.
    return pages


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
