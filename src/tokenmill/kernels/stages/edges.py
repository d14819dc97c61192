"""Stages that work at the ends of a span."""

import cython
from cython import bint, cast, pointer, size_t, sizeof
from cython.cimports.libc.stdint import uint8_t, uint32_t, uint64_t
from cython.cimports.libc.string import memcmp
from cython.cimports.tokenmill.kernels.base.memory import address_of, size_of
from cython.cimports.tokenmill.kernels.stages.mapper import character_at, character_before, count_up_to
from cython.cimports.tokenmill.kernels.stages.stage import (
    OPENS,
    PASSES,
    RESUMES,
    TEXT,
    UNSAFE,
    Passage,
    Rewriter,
    Seam,
    Span,
    Stage,
    Verdict,
)

from tokenmill.tables import Section


@cython.final
@cython.cclass
class Prefix(Rewriter):
    """Puts text before each span, or only before those that lack it or that open a document."""

    prefix: pointer[cython.const[uint8_t]]
    size: size_t
    unless_present: bint
    only_first: bint
    cuts_before: cython.longlong  # The only character before which a cut is safe, or -1 for any.

    def __init__(self, tables: Section) -> None:
        super().__init__(tables)
        self.prefix = cast(pointer[uint8_t], address_of(tables["prefix"]))
        self.size = size_of(tables["prefix"])
        self.unless_present, self.only_first = tables["unless_present"], tables["only_first"]
        self.cuts_before = tables["cuts_before"]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def is_due(self, passage: pointer[cython.const[Passage]], span: pointer[cython.const[Span]]) -> bint:
        if span.token != TEXT or span.flags & RESUMES:
            return False
        first: bint = passage.origins[span.start].start == 0 if passage.origins else span.flags & OPENS != 0
        if self.only_first and not first:
            return False
        if self.unless_present and span.end - span.start >= self.size:
            return memcmp(passage.text + span.start, self.prefix, self.size) != 0
        return True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def changes(self, passage: pointer[cython.const[Passage]]) -> bint:
        for index in range(passage.count):
            if self.is_due(passage, passage.spans + index):
                return True
        return False

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def rewrite(
        self, passage: pointer[cython.const[Passage]], span: pointer[cython.const[Span]]
    ) -> cython.int:
        if self.is_due(passage, span):
            self.emit(passage, self.prefix, self.size, span.start)
        return self.keep(passage, span.start, span.end)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def judge(self, seam: pointer[Seam]) -> Verdict:
        return PASSES if self.cuts_before < 0 or self.cuts_before == seam.right else UNSAFE


@cython.final
@cython.cclass
class Strip(Stage):
    """Narrows each span to leave out its white space. No text moves."""

    spaces: pointer[cython.const[uint64_t]]
    space_count: size_t
    left: bint
    right: bint

    def __init__(self, tables: Section) -> None:
        super().__init__(tables)
        self.spaces = cast(pointer[uint64_t], address_of(tables["spaces"]))
        self.space_count = size_of(tables["spaces"]) // sizeof(uint64_t)
        self.left, self.right = tables["left"], tables["right"]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def is_space(self, code: uint32_t) -> bint:
        count = count_up_to(self.spaces, self.space_count, code)
        return count > 0 and self.spaces[count - 1] == code

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def run(self, passage: pointer[Passage]) -> cython.int:
        self.spans.size = 0
        for index in range(passage.count):
            span = passage.spans + index
            start, end = span.start, span.end
            while self.left and span.token == TEXT and not span.flags & RESUMES and start < end:
                character = character_at(passage.text, start, end)
                if not self.is_space(character.code):
                    break
                start += character.size
            while self.right and span.token == TEXT and start < end:
                character = character_before(passage.text, start, end)
                if not self.is_space(character.code):
                    break
                end -= character.size
            self.add_span(start, end, span.token, span.flags)
        return self.publish_spans(passage)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def judge(self, seam: pointer[Seam]) -> Verdict:
        """A space on the right either stays, or goes with all that follows, and then the seam is an end."""
        return UNSAFE if self.is_space(seam.left) else PASSES
