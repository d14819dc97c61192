from libc.stdint cimport uint8_t, uint32_t

from tokenmill.kernels.stages.stage cimport Passage, Span

cdef struct Words:  # Word `i` is `text[starts[i]:ends[i]]`, and is not empty.
    const uint8_t* text
    const uint32_t* starts
    const uint32_t* ends
    size_t count

cdef class Sink:
    cdef int add_words(self, const Words* words) except -1 nogil
    cdef int add_token(self, const Span* span) except -1 nogil
    cdef int end_document(self) except -1 nogil
    cdef int settle(self, const Passage* passage) except -1 nogil
