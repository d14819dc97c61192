cpdef enum:  # The kind of an id, in the low bits of its entry.
    BYTE = 1
    SPECIAL = 2
    ABSENT = 4
    KIND_BITS = 3

cpdef enum:  # The place of a token in its text. It may be both, or neither.
    FIRST = 1
    LAST = 2
    PLACES = 4

cdef enum:
    CHUNK = 512
    SHORT_COPY = 32
