from libc.stdint cimport uint8_t, uint32_t, uint64_t

from tokenmill.kernels.training.counted cimport CountedWords
from tokenmill.kernels.base.memory cimport Buffer
from tokenmill.kernels.base.words cimport Key

cdef enum:
    BATCH = 256

cdef struct Slot:
    Key key
    uint64_t count

cdef class ShortCounts:
    cdef Buffer memory
    cdef Slot* slots
    cdef Key seed
    cdef int bits
    cdef size_t used
    cdef size_t count_at_home(self, const uint8_t* text, const uint32_t* starts, const uint32_t* ends, size_t count, uint32_t* missed) noexcept nogil
    cdef Slot* home_of(self, Key key) noexcept nogil
    cdef uint64_t add(self, Key key, uint64_t amount) except? 0 nogil
    cdef int resize(self, int bits) except -1
    cdef int list_onto(self, CountedWords words) except -1
