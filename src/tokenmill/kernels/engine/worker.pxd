from tokenmill.kernels.stages.added cimport Policy
from tokenmill.kernels.engine.scanner cimport Scanner
from tokenmill.kernels.engine.sink cimport Sink
from tokenmill.kernels.engine.texts cimport Cursor, Document
from tokenmill.kernels.engine.output cimport Output
from tokenmill.kernels.engine.word_cache cimport WordCache

cdef class Worker:
    cdef readonly Scanner scanner
    cdef WordCache cache
    cdef readonly Output own_output
    cdef int run(self, const Document* documents, Cursor start, Cursor stop, Policy policy, Output output, bint is_long) except -1
    cdef int scan(self, const Document* documents, Cursor start, Cursor stop, Policy policy, Sink sink, bint is_long) except -1

cdef class Pool:
    cdef Worker latest
    cdef list idle
    cdef object make_worker
    cdef readonly bint random
    cpdef Worker take(self)
    cpdef int give_back(self, Worker worker) except -1
