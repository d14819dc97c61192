from libc.stdint cimport int64_t

from tokenmill.kernels.detailed.tokens cimport Tokens

cpdef enum Field:
    IDS
    TYPE_IDS
    ATTENTION_MASK
    SPECIAL_TOKENS_MASK
    SEQUENCE_IDS
    WORD_IDS
    OFFSETS  # Two numbers for each token.

cpdef enum:  # Flags of one trimming of offsets.
    ADDS_SPACE = 1  # The pipeline may have put a space before the text.
    COMES_FIRST = 2  # No token comes before the run.

cdef class Run:
    cdef readonly Tokens tokens
    cdef readonly int sequence
    cdef size_t size
    cdef readonly bytes trims
    cdef size_t start
    cdef size_t opening
    cdef int64_t type_id
    cdef int64_t shift
    cdef bint special
    cdef bint padding
    cdef Run copy(self)
    cdef Run placed(self, Tokens tokens, size_t start, size_t size)
    cdef size_t index_of(self, size_t position) noexcept
    cdef int write(self, Field field, int64_t sequence, size_t first, size_t count, int64_t* out) except -1
    cdef int write_offsets(self, size_t first, size_t count, int64_t* out) except -1
    cdef int trim(self, size_t index, int64_t* offsets) except -1
