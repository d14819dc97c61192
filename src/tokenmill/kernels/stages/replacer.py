"""The `Replace` normalizer: each range that a machine marks becomes the same content."""

import cython
from cython import bint, cast, declare, pointer, size_t, sizeof
from cython.cimports.libc.stdint import uint8_t, uint32_t
from cython.cimports.libc.string import memcpy
from cython.cimports.tokenmill.kernels.base.memory import address_of, size_of
from cython.cimports.tokenmill.kernels.stages.finder import Finder
from cython.cimports.tokenmill.kernels.stages.stage import (
    LARGEST_PASSAGE,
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

from tokenmill.errors import LimitError
from tokenmill.tables import Section

# A cell of the seam table is 0 where a cut is unsafe. Otherwise these say which neighbours are replaced.
LEFT_REPLACED = declare(cython.int, 2)
RIGHT_REPLACED = declare(cython.int, 4)
# `_copy` reads this many bytes even of less, so the content is padded.
CONTENT_PADDING = declare(size_t, 16)


@cython.final
@cython.cclass
class Replacer(Rewriter):
    finder: Finder
    start: pointer[cython.const[uint8_t]]
    start_size: size_t
    content: pointer[cython.const[uint8_t]]
    content_size: size_t
    first_character: uint32_t
    last_character: uint32_t

    def __init__(self, tables: Section) -> None:
        super().__init__(tables)
        self.finder = Finder(tables)
        self.content = cast(pointer[uint8_t], address_of(tables["content"]))
        self.content_size = size_of(tables["content"]) - CONTENT_PADDING
        self.start = cast(pointer[uint8_t], address_of(tables["start"]))
        self.start_size = size_of(tables["start"])
        self.first_character, self.last_character = tables["first_character"], tables["last_character"]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def changes(self, passage: pointer[cython.const[Passage]]) -> bint:
        """Look for the one or two bytes that every match starts with, in a loop that becomes vectors."""
        if not self.start_size:
            return True
        firsts, lasts = passage.text, passage.text + self.start_size - 1
        first, last = self.start[0], self.start[self.start_size - 1]
        found: uint8_t = 0
        for at in range(passage.size):
            found |= (firsts[at] == first) & (lasts[at] == last)
        return found

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def rewrite(
        self, passage: pointer[cython.const[Passage]], span: pointer[cython.const[Span]]
    ) -> cython.int:
        text, size = passage.text + span.start, span.end - span.start
        count = self.finder.find(text, size)
        starts, ends, content, content_size = (
            self.finder.starts,
            self.finder.ends,
            self.content,
            self.content_size,
        )
        total: size_t = size + count * content_size
        for index in range(count):
            total -= ends[index] - starts[index]
        if total > LARGEST_PASSAGE:
            raise LimitError("Replace makes an undividable run longer than 2 GiB; divide the text")
        out = cast(pointer[uint8_t], self.text.extend(total))
        done: size_t = 0
        for index in range(count):
            out = _copy(_copy(out, text + done, starts[index] - done), content, content_size)
            done = ends[index]
        _copy(out, text + done, size - done)
        if passage.origins:
            origins = cast(pointer[Origin], self.origins.extend(total * sizeof(Origin)))
            self.track(passage.origins, span, count, origins)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def track(
        self,
        origins: pointer[cython.const[Origin]],
        span: pointer[cython.const[Span]],
        count: size_t,
        out: pointer[Origin],
    ) -> cython.void:
        """Content comes from the last byte of its match, or from the byte before an empty one."""
        done: size_t = span.start
        for index in range(count):
            for at in range(done, span.start + self.finder.starts[index]):
                out[0] = origins[at]
                out += 1
            done = span.start + self.finder.ends[index]
            origin = origins[done - 1] if done > span.start else _before_span(origins, span)
            for at in range(self.content_size):
                out[at] = origin
            out += self.content_size
        memcpy(out, origins + done, (span.end - done) * sizeof(Origin))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def judge(self, seam: pointer[Seam]) -> Verdict:
        cell = self.finder.seam_cell(seam)
        if cell & LEFT_REPLACED:
            seam.left = self.last_character
        if cell & RIGHT_REPLACED:
            seam.right = self.first_character
        return PASSES if cell else UNSAFE


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _copy(out: pointer[uint8_t], source: pointer[cython.const[uint8_t]], size: size_t) -> pointer[uint8_t]:
    memcpy(out, source, 16)
    if size > 16:
        memcpy(out, source, size)
    return out + size


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _before_span(origins: pointer[cython.const[Origin]], span: pointer[cython.const[Span]]) -> Origin:
    """No characters, where the span started before any stage took characters from it."""
    place: uint32_t = 0
    if not span.flags & OPENS:
        place = origins[span.start - 1].end if span.start else origins[0].start
    return Origin(place, place)
