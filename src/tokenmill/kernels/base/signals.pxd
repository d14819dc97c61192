cdef enum:
    SIGNAL_STEPS = 1 << 20

cdef int check_signals() except -1 nogil

cdef inline int heed_signals(size_t step) except -1 nogil:
    # For a long loop, which passes the number of its step. Taking the GIL is too slow for every one.
    return check_signals() if step % SIGNAL_STEPS == 0 else 0
