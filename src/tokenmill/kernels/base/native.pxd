# Compiler builtins, and the few primitives that must be inlined into every kernel.

from libc.stdint cimport int8_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

cdef extern from * nogil:
    void prefetch "__builtin_prefetch"(const void* address) noexcept
    int trailing_zeros "__builtin_ctzll"(uint64_t bits) noexcept
    int leading_zeros "__builtin_clzll"(uint64_t bits) noexcept
    int count_ones "__builtin_popcountll"(uint64_t bits) noexcept
    ctypedef uint64_t uint128_t "unsigned __int128"
    ctypedef int8_t Bytes "int8_t __attribute__((vector_size(16)))"  # A comparison gives -1 or 0 in each.
    bint likely(bint condition) noexcept
    bint unlikely(bint condition) noexcept

cdef extern from "Python.h":
    bint is_ascii "PyUnicode_IS_ASCII"(object text) noexcept
    void untrack "PyObject_GC_UnTrack"(void* container) noexcept

cdef inline Bytes load_bytes(const void* address) noexcept nogil:
    cdef Bytes value
    memcpy(&value, address, 16)
    return value

cdef inline uint64_t load64(const void* address) noexcept nogil:
    cdef uint64_t value
    memcpy(&value, address, 8)
    return value

cdef inline uint32_t load32(const void* address) noexcept nogil:
    cdef uint32_t value
    memcpy(&value, address, 4)
    return value

cdef inline uint16_t load16(const void* address) noexcept nogil:
    cdef uint16_t value
    memcpy(&value, address, 2)
    return value

cdef inline void store64(void* address, uint64_t value) noexcept nogil:
    memcpy(address, &value, 8)

cdef inline void store32(void* address, uint32_t value) noexcept nogil:
    memcpy(address, &value, 4)

cdef inline void store16(void* address, uint16_t value) noexcept nogil:
    memcpy(address, &value, 2)
