from libc.stdint cimport uint8_t, uint32_t, uint64_t

from tokenmill.kernels.stages.stage cimport Passage, Seam, Span, Stage, Verdict

cpdef enum:  # What to do with an added token that the text spells.
    MATCH
    SKIP
    REFUSE
    GUARD  # Match it, unless it has a guarded character.

cpdef enum:  # Flags of an added token.
    SINGLE_WORD = 1
    LSTRIP = 2
    RSTRIP = 4

cdef struct Added:
    uint32_t token
    uint32_t flags

cdef struct Probe:  # Two bytes, and the bits of each that must match, in every lane of a vector.
    uint8_t first[16]
    uint8_t first_mask[16]
    uint8_t second[16]
    uint8_t second_mask[16]

cdef class Policy:
    cdef tuple owned
    cdef const uint8_t* actions
    cdef const uint8_t* guarded
    cdef const uint32_t* opening
    cdef const uint32_t* closing
    cdef size_t opening_count
    cdef size_t closing_count
    cdef object spell

cdef class AddedTokens(Stage):
    cdef Policy policy
    cdef const uint64_t* trie
    cdef const Added* added
    cdef const Probe* probes
    cdef size_t probe_count
    cdef const uint8_t* openings
    cdef const uint8_t* joins
    cdef const uint32_t* word_edges
    cdef size_t word_edge_count
    cdef const uint32_t* space_edges
    cdef size_t space_edge_count
    cdef int run(self, Passage* passage) except -1 nogil
    cdef Verdict judge(self, Seam* seam) noexcept nogil
    cdef int match_span(self, const Passage* passage, const Span* span, size_t known) except -1 nogil
    cdef size_t next_opening(self, const uint8_t* text, size_t at, size_t end) noexcept nogil
    cdef bint is_guarded(self, const Passage* passage, uint32_t index, size_t start, size_t end) noexcept nogil
    cdef bint admits(self, const Passage* passage, const Span* span, uint32_t index, size_t start, size_t end) except -1 nogil
    cdef size_t skip_spaces(self, const uint8_t* text, size_t at, size_t end) noexcept nogil
    cdef size_t skip_spaces_back(self, const uint8_t* text, size_t start, size_t at) noexcept nogil
