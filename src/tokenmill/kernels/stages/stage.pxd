from libc.stdint cimport int32_t, uint8_t, uint32_t

from tokenmill.kernels.base.memory cimport Buffer

cdef enum:  # What a span holds, when it is not the id of an added token.
    TEXT = -1
    DOCUMENT_END = -2

cdef enum:  # Flags of a span.
    OPENS = 1  # It starts where its document starts.
    RESUMES = 2  # It starts at a seam, and the text before that went by in another passage.

cdef enum:
    LARGEST_PASSAGE = 0x7FFF0000

cdef struct Span:
    uint32_t start
    uint32_t end
    int32_t token
    uint32_t flags

cdef struct Origin:  # The characters of the caller's text that one byte came from.
    uint32_t start
    uint32_t end

cdef struct Passage:
    const uint8_t* text
    size_t size
    const Span* spans
    size_t count
    const Origin* origins  # One for each byte, or NULL when nobody asked.

cdef struct Seam:  # A place between two characters, as far as the stages so far have followed it.
    uint32_t left
    uint32_t right

cdef enum Verdict:
    UNSAFE  # The text on one side can change what happens on the other.
    PASSES  # This stage treats the two sides alone as it treats them together, and they stay one span.
    DIVIDES  # Likewise, and a span ends here, so later stages do not matter.

cdef class Stage:
    cdef dict tables
    cdef Buffer spans
    cdef int run(self, Passage* passage) except -1 nogil
    cdef Verdict judge(self, Seam* seam) noexcept nogil

    cdef inline int add_span(self, size_t start, size_t end, int32_t token, uint32_t flags) except -1 nogil:
        if start < end or token != TEXT:
            (<Span*>self.spans.extend(sizeof(Span)))[0] = Span(start, end, token, flags)
        return 0

    cdef inline int publish_spans(self, Passage* passage) except -1 nogil:
        # Hand on the spans added since `self.spans.size` was cleared.
        passage.spans = <Span*>self.spans.reserve(0)
        passage.count = self.spans.size // sizeof(Span)
        return 0

cdef class Rewriter(Stage):
    cdef Buffer text
    cdef Buffer origins
    cdef bint changes(self, const Passage* passage) except -1 nogil
    cdef int rewrite(self, const Passage* passage, const Span* span) except -1 nogil
    cdef int keep(self, const Passage* passage, size_t start, size_t end) except -1 nogil
    cdef int emit(self, const Passage* passage, const uint8_t* data, size_t size, size_t source) except -1 nogil

cdef class Divider(Stage):
    cdef const uint32_t* starts
    cdef const uint32_t* ends
    cdef Py_ssize_t divide(self, const uint8_t* text, size_t size) except -1 nogil
