from libc.stdint cimport uint8_t, uint32_t

from tokenmill.kernels.stages.added cimport AddedTokens, Policy
from tokenmill.kernels.stages.chain cimport Chain
from tokenmill.kernels.base.memory cimport Buffer
from tokenmill.kernels.engine.sink cimport Sink
from tokenmill.kernels.stages.stage cimport Divider, Passage, Stage
from tokenmill.kernels.engine.texts cimport Cursor, Document

cdef enum:
    SPAN_BATCH = 256

cdef class Scanner:
    cdef Chain chain
    cdef Divider divider
    cdef AddedTokens raw_tokens
    cdef AddedTokens normalized_tokens
    cdef Policy policy
    cdef bint tracking
    cdef Buffer text
    cdef Buffer origins
    cdef Stage window
    cdef uint8_t joined[0x80 * 0x80]
    cdef uint32_t bounds[2 * SPAN_BATCH]
    cpdef int follow(self, Policy policy) except -1
    cdef size_t find_seam(self, const Document* document, size_t position, size_t end) except? -1 nogil
    cdef int scan(self, const Document* documents, Cursor at, Cursor stop, Sink sink) except -1 nogil
    cdef int add_part(self, const Document* document, size_t start, size_t end) except -1 nogil
    cdef int add_tokens(self, const uint32_t* tokens, size_t count) except -1 nogil
    cdef int flush(self, Sink sink) except -1 nogil
