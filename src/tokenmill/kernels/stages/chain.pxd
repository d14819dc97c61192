from tokenmill.kernels.stages.stage cimport Passage, Seam, Stage, Verdict

cdef class Chain:
    cdef Stage first
    cdef Chain rest
    cdef int run(self, Passage* passage) except -1 nogil
    cdef Verdict judge(self, Seam* seam) noexcept nogil
