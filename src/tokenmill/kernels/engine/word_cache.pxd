from libc.stdint cimport uint32_t

from tokenmill.kernels.stages.chain cimport Chain
from tokenmill.kernels.base.memory cimport Buffer
from tokenmill.kernels.models.model cimport Model
from tokenmill.kernels.engine.output cimport Output
from tokenmill.kernels.engine.sink cimport Sink, Words
from tokenmill.kernels.engine.slots cimport Miss, Slots
from tokenmill.kernels.stages.stage cimport Passage, Span, Stage

cdef enum:
    RECENT_WORDS = 1024

cdef struct Ending:  # What came before the end of a document.
    size_t hits
    size_t misses

cdef class WordCache(Sink):
    cdef Model model
    cdef Chain stages
    cdef Output output
    cdef bint remembers
    cdef Slots slots
    cdef Buffer hits
    cdef Buffer misses
    cdef Buffer endings
    cdef Buffer sources
    cdef Buffer fresh
    cdef Buffer payloads
    cdef Stage new_words
    cdef uint32_t recent[RECENT_WORDS]
    cdef int start(self, Output output) except -1
    cdef int add_words(self, const Words* words) except -1 nogil
    cdef int add_token(self, const Span* span) except -1 nogil
    cdef int end_document(self) except -1 nogil
    cdef int settle(self, const Passage* passage) except -1 nogil
    cdef int resolve(self, const Passage* passage, Miss* misses, size_t count) except -1 nogil
    cdef int encode_fresh(self, const Passage* passage, Miss* misses) except -1 nogil
    cdef int pack_places(self, const Passage* words, Miss* misses) except -1 nogil
    cdef int splice(self, const Miss* misses, size_t count) except -1 nogil
