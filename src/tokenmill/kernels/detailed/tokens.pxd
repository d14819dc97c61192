from libc.stdint cimport uint32_t, uint64_t

from tokenmill.kernels.stages.added cimport Policy
from tokenmill.kernels.detailed.locator cimport Located
from tokenmill.kernels.base.memory cimport Buffer
from tokenmill.kernels.engine.texts cimport Texts
from tokenmill.kernels.engine.output cimport Output
from tokenmill.kernels.engine.worker cimport Pool

cdef enum:
    PLAIN_TEXT = -1  # The word count of a sequence that is not split into words.
    NO_WORD = -1  # As a signed number, the word of a token that came from no text.

cdef struct Spaces:  # How many a token's text starts with and ends with.
    uint32_t leading
    uint32_t trailing
    bint counted

cdef class Names:
    cdef dict tables
    cdef const char* text
    cdef const uint64_t* starts
    cdef list made
    cdef Buffer edges
    cdef str name(self, size_t token)
    cdef const Spaces* spaces(self, size_t token) except NULL

cdef class Source:
    cdef Pool pool
    cdef Pool locating_pool
    cdef Policy policy
    cdef Names names
    cdef object read_names
    cdef object encode_all
    cdef bint wants_offsets
    cdef Output run(self, Pool pool, Tokens tokens)

cdef class Tokens:
    cdef Source source
    cdef Texts texts
    cdef list word_counts
    cdef object threads
    cdef object seed
    cdef Output ids
    cdef Output located
    cdef dict kept_texts
    cdef int add_sequence(self, object documents, object sequence) except -1
    cdef const Located* locate(self) except NULL
    cdef int find_offsets(self) except -1
    cdef str name(self, size_t index)
    cdef int count_spaces(self, size_t index, Spaces* spaces) except -1

cdef Tokens encode_sequences(Source source, object sequences, object threads, object seed)
