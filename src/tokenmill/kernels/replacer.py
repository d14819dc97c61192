"""The `Replace` normalizer: each range that a machine marks becomes the same content."""

import cython
from cython.cimports.libc.stdint import uint8_t, uint32_t
from cython.cimports.tokenmill.kernels.finder import Finder
from cython.cimports.tokenmill.kernels.memory import address_of, size_of
from cython.cimports.tokenmill.kernels.stage import (
    OPENS,
    PASSES,
    UNSAFE,
    Origin,
    Passage,
    Rewriter,
    Seam,
    Span,
    Verdict,
)

from tokenmill.tables import Section

# A cell of the seam table is 0 where a cut is unsafe. Otherwise these say which neighbours are replaced.
LEFT_REPLACED = cython.declare(cython.int, 2)
RIGHT_REPLACED = cython.declare(cython.int, 4)


@cython.final
@cython.cclass
class Replacer(Rewriter):
    finder: Finder
    content: cython.pointer[cython.const[uint8_t]]
    content_size: cython.size_t
    first_character: uint32_t
    last_character: uint32_t

    def __init__(self, tables: Section) -> None:
        super().__init__(tables)
        self.finder = Finder(tables)
        self.content = cython.cast(cython.pointer[uint8_t], address_of(tables["content"]))
        self.content_size = size_of(tables["content"])
        self.first_character, self.last_character = tables["first_character"], tables["last_character"]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def rewrite(
        self, passage: cython.pointer[cython.const[Passage]], span: cython.pointer[cython.const[Span]]
    ) -> cython.int:
        done: cython.size_t = span.start
        for index in range(self.finder.find(passage.text + span.start, span.end - span.start)):
            self.keep(passage, done, span.start + self.finder.starts[index])
            done = span.start + self.finder.ends[index]
            self.emit(passage, self.content, self.content_size, done - (done > span.start))
            if done == span.start and passage.origins:
                self.place_at_start(passage, span)
        return self.keep(passage, done, span.end)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def place_at_start(
        self, passage: cython.pointer[cython.const[Passage]], span: cython.pointer[cython.const[Span]]
    ) -> cython.void:
        """Content that comes before all of a span stands for no characters, where the span first started."""
        place = passage.origins[span.start].start
        if span.flags & OPENS:
            place = 0
        elif span.start:
            place = passage.origins[span.start - 1].end
        end = cython.cast(cython.pointer[Origin], self.origins.data + self.origins.size)
        for index in range(self.content_size):
            (end - 1 - index)[0] = Origin(place, place)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def judge(self, seam: cython.pointer[Seam]) -> Verdict:
        cell = self.finder.seam_cell(seam)
        if cell & LEFT_REPLACED:
            seam.left = self.last_character
        if cell & RIGHT_REPLACED:
            seam.right = self.first_character
        return PASSES if cell else UNSAFE
