from libc.stdint cimport uint8_t, uint32_t, uint64_t

from tokenmill.kernels.chain cimport Chain
from tokenmill.kernels.memory cimport Buffer
from tokenmill.kernels.model cimport Model
from tokenmill.kernels.sink cimport Sink, Words
from tokenmill.kernels.stage cimport Passage, Span, Stage
from tokenmill.kernels.words cimport Key, Lookup, WordTable

cdef enum:
    INLINE_VALUES = 4
    PROBES = 256
    RECENT_WORDS = 1024

cdef struct Slot:
    Key key
    uint32_t values[INLINE_VALUES]  # The top byte of the last one is their count.

cdef struct Probe:
    uint64_t low
    const Slot* slot
    uint64_t high

cdef struct Ending:  # What came before the end of a document.
    size_t hits
    size_t misses

cdef class Output:
    cdef public Buffer values
    cdef public Buffer ends
    cdef readonly uint64_t count
    cdef bint counting

cdef class WordCache(Sink):
    cdef Model model
    cdef Chain stages
    cdef Output output
    cdef bint remembers
    cdef size_t budget
    cdef Buffer slot_memory
    cdef Slot* slots
    cdef uint32_t slot_shift
    cdef WordTable table
    cdef Buffer hits
    cdef Buffer misses
    cdef Buffer endings
    cdef Probe probes[PROBES]
    cdef uint64_t missed[PROBES]
    cdef Buffer sources
    cdef Buffer fresh
    cdef Buffer payloads
    cdef Stage new_words
    cdef uint32_t recent[RECENT_WORDS]
    cdef int start(self, Output output) except -1
    cdef int add_words(self, const Words* words) except -1 nogil
    cdef void aim(self, const uint8_t* text, const uint32_t* starts, const uint32_t* ends, size_t count) noexcept nogil
    cdef size_t probe(self, size_t count) noexcept nogil
    cdef int add_token(self, const Span* span) except -1 nogil
    cdef int end_document(self) except -1 nogil
    cdef int settle(self, const Passage* passage) except -1 nogil
    cdef int resolve(self, const Passage* passage, Lookup* misses, size_t count) except -1 nogil
    cdef int encode_fresh(self, const Passage* passage, Lookup* misses) except -1 nogil
    cdef int pack_places(self, const Passage* words, Lookup* misses) except -1 nogil
    cdef int splice(self, const Lookup* misses, size_t count) except -1 nogil
    cdef int remember(self, const Lookup* misses, size_t count) except -1 nogil
