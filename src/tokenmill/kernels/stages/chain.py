"""Stages in a row."""

import cython
from cython import address, cast, pointer, size_t, sizeof
from cython.cimports.libc.string import memcpy
from cython.cimports.tokenmill.kernels.base.memory import Buffer
from cython.cimports.tokenmill.kernels.stages.stage import (
    DIVIDES,
    OPENS,
    PASSES,
    TEXT,
    Origin,
    Passage,
    Seam,
    Span,
    Stage,
    Verdict,
)

from tokenmill.tables import Section, start_kernel


@cython.final
@cython.cclass
class Chain:
    """A linked list, because a Python list cannot be read without the GIL. Serves one thread."""

    def __init__(self, sections: list[Section]) -> None:
        self.link([start_kernel(section) for section in sections])

    def link(self, stages: list[Stage]) -> Chain:
        """Fill an empty chain."""
        if stages:
            self.first, self.rest = stages[0], Chain([]).link(stages[1:])
        return self

    def run(self, passage: pointer[Passage]) -> cython.int:
        if self.first is not None:
            self.first.run(passage)
            self.rest.run(passage)
        return 0

    def judge(self, seam: pointer[Seam]) -> Verdict:
        if self.first is None:
            return PASSES
        verdict = self.first.judge(seam)
        return self.rest.judge(seam) if verdict == PASSES else verdict

    def divides(self, left: str, right: str) -> bool:
        """Whether text may be cut between these two characters."""
        seam = Seam(ord(left), ord(right))
        return self.judge(address(seam)) == DIVIDES

    def apply(self, text: bytes) -> list[tuple[bytes, list[tuple[int, int]]]]:
        """The pieces of one short text, each with the characters that each of its bytes came from."""
        size: size_t = len(text)
        copy, tracks = Buffer(), Buffer()
        memcpy(copy.reserve(size), cast(cython.p_char, text), size)
        origins = cast(pointer[Origin], tracks.reserve(size * sizeof(Origin)))
        characters: size_t = 0
        for at in range(size):
            characters += copy.data[at] & 0xC0 != 0x80 or at == 0
            origins[at] = Origin(characters - 1, characters)
        span = Span(0, size, TEXT, OPENS)
        passage = Passage(copy.data, size, address(span), 1 if size else 0, origins)
        self.run(address(passage))
        pieces = []
        for index in range(passage.count):
            start, end = passage.spans[index].start, passage.spans[index].end
            sources = [(passage.origins[at].start, passage.origins[at].end) for at in range(start, end)]
            pieces.append((passage.text[start:end], sources))
        return pieces
