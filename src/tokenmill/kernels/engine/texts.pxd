from libc.stdint cimport uint8_t, uint32_t

from tokenmill.kernels.base.memory cimport Buffer
from tokenmill.kernels.stages.stage cimport Origin, Seam

cdef enum:
    UTF8 = 0

cdef struct Document:
    const uint8_t* data
    size_t length  # In units.
    uint32_t width  # Bytes in a unit of a `str`, or UTF8 for bytes and for ASCII.
    bint resumes

cdef struct Cursor:  # A document ends when a scan moves on to the next one.
    size_t document
    size_t position

cdef class Texts:
    cdef Buffer table
    cdef const Document* documents
    cdef readonly size_t count
    cdef readonly size_t size
    cdef readonly Cursor end
    cdef object owner
    cdef Document* allocate(self, size_t count) except NULL
    cdef int finish(self, bint resumes, bint leaves_open) except -1

cdef int describe(object text, Document* document) except -1
cdef bint read_seam(const Document* document, size_t position, Seam* seam) noexcept nogil
cdef size_t write_utf8(const Document* document, size_t start, size_t end, uint8_t* out) noexcept nogil
cdef void trace_utf8(const Document* document, size_t start, const uint8_t* text, size_t size, Origin* origins) noexcept nogil
