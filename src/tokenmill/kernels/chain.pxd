from tokenmill.kernels.stage cimport Passage, Seam, Stage, Verdict

cdef class Chain:
    cdef Stage first
    cdef Chain rest
    cdef bint prefixes
    cdef bint hides_resuming
    cdef int run(self, Passage* passage) except -1 nogil
    cdef Verdict judge(self, Seam* seam) noexcept nogil
