from libc.stdint cimport uint32_t, uint64_t

from tokenmill.kernels.training.candidates cimport Candidates
from tokenmill.kernels.training.cells cimport Cells
from tokenmill.kernels.base.memory cimport Buffer

cdef enum:
    BOUNDARY = 0  # The symbol between words, and in cells that no longer start or end a token.
    BLOCK_BITS = 7  # The cells of a block belong to words of one count.

cdef struct Tally:
    uint64_t key
    uint64_t weight
    uint32_t size
    uint32_t start

cdef class Tallies:
    cdef Buffer memory
    cdef Tally* slots
    cdef size_t mask
    cdef int shift
    cdef size_t used
    cdef inline Tally* find(self, uint64_t key) except NULL
    cdef Tally* claim(self, size_t slot, uint64_t key) except NULL
    cdef int resize(self, int bits) except -1

cdef class Layout:
    cdef Buffer memory
    cdef Cells cells
    cdef size_t symbols
    cdef Buffer weights
    cdef Buffer positions
    cdef size_t size
    cdef uint64_t tokens
    cdef int list_pairs(self, Candidates candidates, uint64_t least) except -1
