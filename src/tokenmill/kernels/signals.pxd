cdef enum:
    STEPS_BETWEEN_CHECKS = 1 << 20

cdef int check_signals() except -1 nogil
