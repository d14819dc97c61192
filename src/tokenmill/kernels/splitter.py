"""Every pre-tokenizer that only divides text: its pieces are the ranges that a machine marks."""

import cython
from cython.cimports.libc.stdint import uint8_t
from cython.cimports.tokenmill.kernels.finder import Finder
from cython.cimports.tokenmill.kernels.stage import Divider, Seam, Verdict

from tokenmill.tables import Section


@cython.final
@cython.cclass
class Splitter(Divider):
    finder: Finder

    def __init__(self, tables: Section) -> None:
        super().__init__(tables)
        self.finder = Finder(tables)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def divide(self, text: cython.pointer[cython.const[uint8_t]], size: cython.size_t) -> cython.Py_ssize_t:
        count = self.finder.find(text, size)
        self.starts, self.ends = self.finder.starts, self.finder.ends
        return count

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def judge(self, seam: cython.pointer[Seam]) -> Verdict:
        return cython.cast(Verdict, self.finder.seam_cell(seam))
