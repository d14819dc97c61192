cpdef enum:  # Traits of a character. Combining classes are numbered from 1, and starters have 0.
    CLASS_BITS = 6  # The lowest bits hold the class of its first part, and the next that of its last.
    LAST_CLASS = 63
    ATTACHED = 1 << 12  # It may be sorted or composed with what comes before it.
    JOINS_BACK = 1 << 13  # It has a part that is the second of a composing pair.
    JOINS_ON = 1 << 14  # It ends with the first of a composing pair.
    CODE_BITS = 21

cdef enum:
    BUCKETS = LAST_CLASS + 2
    CODE_MASK = (1 << CODE_BITS) - 1
