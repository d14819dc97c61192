from libc.stdint cimport uint8_t

cdef enum:
    PADDING = 64

cdef class Buffer:
    cdef uint8_t* data
    cdef size_t capacity
    cdef public size_t size
    cdef object pages
    cdef Py_ssize_t exports
    cdef void* reserve(self, size_t capacity) except NULL nogil
    cdef void* extend(self, size_t size) except NULL nogil
    cdef void* zeroed(self, size_t capacity) except NULL nogil
    cdef int release(self) except -1 nogil
    cdef int replace(self, size_t capacity) except -1

cdef const void* address_of(object table) except? NULL
cdef Py_ssize_t size_of(object table) except -1
