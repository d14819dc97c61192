from libc.stdint cimport uint8_t

cdef enum:
    PADDING = 64

cdef class Buffer:
    cdef uint8_t* data
    cdef size_t capacity
    cdef public size_t size
    cdef object pages
    cdef Py_ssize_t exports
    cdef int grow(self, size_t capacity) except -1 nogil
    cdef void* reserve_zeros(self, size_t capacity) except NULL
    cdef int reallocate(self, size_t capacity) except -1
    cdef int grow_pages(self, size_t capacity) except -1
    cdef int map_pages(self, size) except -1
    cdef int remap_pages(self, size) except -1

    cdef inline void* reserve(self, size_t capacity) except NULL nogil:
        # Make room for `capacity` bytes, keeping the contents. New bytes are not set.
        # Returns the start, which may have moved.
        if capacity > self.capacity or self.data == NULL:
            self.grow(capacity)
        return self.data

    cdef inline void* extend(self, size_t size) except NULL nogil:
        # Add `size` bytes to those in use, and return where they start.
        self.reserve(self.size + size)
        self.size += size
        return self.data + self.size - size

cdef const void* address_of(object table) except? NULL
cdef Py_ssize_t size_of(object table) except -1
