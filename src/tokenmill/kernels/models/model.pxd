from libc.stdint cimport uint32_t

from tokenmill.kernels.base.memory cimport Buffer
from tokenmill.kernels.stages.stage cimport Passage

cdef struct Place:  # The bytes of the passage that a token stands for. BPE's can run past their word.
    uint32_t start
    uint32_t end

cdef class Model:
    cdef dict tables
    cdef bint locating
    cdef Buffer ids
    cdef Buffer places
    cdef Buffer totals
    cdef int encode(self, const Passage* words) except -1 nogil
    cdef int encode_word(self, const Passage* words, size_t start, size_t end) except -1 nogil
    cdef int add_token(self, uint32_t token, size_t start, size_t end) except -1 nogil
