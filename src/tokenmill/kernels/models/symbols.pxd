from libc.stdint cimport uint8_t, uint32_t, uint64_t

from tokenmill.kernels.base.memory cimport Buffer
from tokenmill.kernels.base.words cimport WordTable

cdef enum:  # A character's start packs its first symbol with the number of its manner.
    MANNER_BITS = 11

cdef struct Manner:  # The rest of how a character enters a merge. Many characters share one.
    uint64_t unsafe_after  # Groups of the bytes after which it must enter as bytes.
    uint64_t unsafe_before
    uint64_t second  # NO_SYMBOL if there is only a first.

cdef class Speller:
    cdef const uint32_t* starts
    cdef const Manner* manners
    cdef uint32_t start_count
    cdef const uint64_t* groups
    cdef const uint32_t* byte_symbols
    cdef bint byte_level
    cdef bint locating
    cdef WordTable letters
    cdef const void* prefix
    cdef const void* suffix
    cdef size_t prefix_size
    cdef size_t suffix_size
    cdef uint32_t unknown
    cdef object missing_unknown
    cdef bint fuses_unknown
    cdef Buffer symbols
    cdef Buffer widths
    cdef Buffer letter
    cdef int spell(self, const uint8_t* word, size_t size) except -1 nogil
    cdef int spell_bytes(self, const uint8_t* word, size_t size) except -1 nogil
    cdef int spell_letters(self, const uint8_t* word, size_t size) except -1 nogil
    cdef int add(self, uint32_t symbol, size_t width) except -1 nogil
