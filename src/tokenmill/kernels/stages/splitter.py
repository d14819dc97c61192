"""Every pre-tokenizer that only divides text: its pieces are the ranges that a machine marks."""

import cython
from cython import cast, pointer, size_t
from cython.cimports.libc.stdint import uint8_t
from cython.cimports.tokenmill.kernels.stages.finder import Finder
from cython.cimports.tokenmill.kernels.stages.stage import Divider, Seam, Verdict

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
    def divide(self, text: pointer[cython.const[uint8_t]], size: size_t) -> cython.Py_ssize_t:
        count = self.finder.find(text, size)
        self.starts, self.ends = self.finder.starts, self.finder.ends
        return count

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def judge(self, seam: pointer[Seam]) -> Verdict:
        return cast(Verdict, self.finder.seam_cell(seam))
