"""The steps that text takes on its way to a model, and the passage that they hand on.

A passage is a window of UTF-8 (not always valid) from one or more documents, with `PADDING` readable bytes
after it. Its spans are in order; a `TEXT` span is never empty, and the others pass through every stage.
A stage owns what it writes, so it serves one thread, and its output lasts until it runs again.
"""

import cython
from cython import bint, cast, pointer, size_t, sizeof
from cython.cimports.libc.stdint import uint8_t
from cython.cimports.libc.string import memcpy
from cython.cimports.tokenmill.kernels.base.memory import Buffer

from tokenmill.errors import LimitError
from tokenmill.tables import Section


@cython.cclass
class Stage:
    def __init__(self, tables: Section) -> None:
        self.tables = tables
        self.spans = Buffer()

    def run(self, passage: pointer[Passage]) -> cython.int:
        """Point `passage` at this stage's result."""
        raise NotImplementedError

    def judge(self, seam: pointer[Seam]) -> Verdict:
        """Whether any text can be cut between these two characters, whatever surrounds them.

        The part after the cut is flagged `RESUMES`. On `PASSES`, the seam holds the characters that
        meet there after this stage.
        """
        return UNSAFE


@cython.cclass
class Rewriter(Stage):
    """Changes the text of each span. `rewrite` appends to `text`, and to `origins` if they are tracked."""

    def __init__(self, tables: Section) -> None:
        super().__init__(tables)
        self.text = Buffer()
        self.origins = Buffer()

    def changes(self, passage: pointer[cython.const[Passage]]) -> bint:
        """False only if the passage is sure to stay as it is; nothing is then copied."""
        return True

    def rewrite(
        self, passage: pointer[cython.const[Passage]], span: pointer[cython.const[Span]]
    ) -> cython.int:
        raise NotImplementedError

    def run(self, passage: pointer[Passage]) -> cython.int:
        if not self.changes(passage):
            return 0
        self.text.size = self.origins.size = self.spans.size = 0
        for index in range(passage.count):
            span = passage.spans + index
            start = self.text.size
            if span.token == TEXT:
                self.rewrite(passage, span)
            else:
                self.keep(passage, span.start, span.end)
            if self.text.size > LARGEST_PASSAGE:
                raise LimitError("normalizing makes an undividable run longer than 2 GiB; divide the text")
            self.add_span(start, self.text.size, span.token, span.flags)
        passage.text = cast(pointer[uint8_t], self.text.reserve(0))
        passage.size = self.text.size
        if passage.origins:
            passage.origins = cast(pointer[Origin], self.origins.reserve(0))
        return self.publish_spans(passage)

    def keep(self, passage: pointer[cython.const[Passage]], start: size_t, end: size_t) -> cython.int:
        """Append a range of the passage as it is."""
        memcpy(self.text.extend(end - start), passage.text + start, end - start)
        if passage.origins:
            size = (end - start) * sizeof(Origin)
            memcpy(self.origins.extend(size), passage.origins + start, size)
        return 0

    def emit(
        self,
        passage: pointer[cython.const[Passage]],
        data: pointer[cython.const[uint8_t]],
        size: size_t,
        source: size_t,
    ) -> cython.int:
        """Append new bytes, which come from wherever byte `source` of the passage came from."""
        memcpy(self.text.extend(size), data, size)
        if passage.origins:
            origins = cast(pointer[Origin], self.origins.extend(size * sizeof(Origin)))
            for index in range(size):
                origins[index] = passage.origins[source]
        return 0


@cython.cclass
class Divider(Stage):
    """A stage that divides each span and leaves the text alone."""

    def divide(self, text: pointer[cython.const[uint8_t]], size: size_t) -> cython.Py_ssize_t:
        """Find the pieces of a text that is not empty, and return how many there are.

        Piece `i` is `text[starts[i]:ends[i]]`, and is not empty.
        """
        raise NotImplementedError

    def run(self, passage: pointer[Passage]) -> cython.int:
        self.spans.size = 0
        for index in range(passage.count):
            span = passage.spans + index
            if span.token != TEXT:
                self.add_span(span.start, span.end, span.token, span.flags)
                continue
            for piece in range(self.divide(passage.text + span.start, span.end - span.start)):
                self.add_span(span.start + self.starts[piece], span.start + self.ends[piece], TEXT, 0)
        return self.publish_spans(passage)
