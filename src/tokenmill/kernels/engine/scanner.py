"""Documents in, words out.

Text moves in windows that fit the processor's cache: many short documents, or part of a long one. A long
document is cut only at seams, the places where every stage vouches that a cut changes nothing.
"""

import cython
from cython import NULL, address, bint, cast, declare, pointer, size_t, sizeof
from cython.cimports.libc.stdint import uint8_t, uint32_t
from cython.cimports.tokenmill.kernels.base.memory import Buffer
from cython.cimports.tokenmill.kernels.base.signals import SIGNAL_STEPS, check_signals, heed_signals
from cython.cimports.tokenmill.kernels.engine.sink import Sink, Words
from cython.cimports.tokenmill.kernels.engine.texts import (
    UTF8,
    Cursor,
    Document,
    Texts,
    describe,
    read_seam,
    trace_utf8,
    write_utf8,
)
from cython.cimports.tokenmill.kernels.stages.added import AddedTokens, Policy
from cython.cimports.tokenmill.kernels.stages.chain import Chain
from cython.cimports.tokenmill.kernels.stages.stage import (
    DIVIDES,
    DOCUMENT_END,
    LARGEST_PASSAGE,
    OPENS,
    PASSES,
    RESUMES,
    TEXT,
    Divider,
    Origin,
    Passage,
    Seam,
    Stage,
)

from tokenmill.errors import LimitError
from tokenmill.tables import Section, start_kernel

TYPE_CHECKING = False
if TYPE_CHECKING:
    Job = tuple[dict[str, int], dict[str, int]]  # The cursors at which to start and to stop.

WINDOW = declare(size_t, 16 << 10)


@cython.final
@cython.cclass
class Scanner:
    """Runs a tokenizer's stages. Serves one thread. With `tracking`, passages have origins."""

    def __init__(self, sections: list[Section], tracking: bint = False) -> None:
        stages = [start_kernel(section) for section in sections]
        # The last divider hands its pieces straight to the sink; spans for them would cost too much.
        if stages and isinstance(stages[len(stages) - 1], Divider):
            self.divider = stages.pop()
        self.chain = Chain([]).link(stages)
        matchers = [stage for stage in stages if isinstance(stage, AddedTokens)]
        self.raw_tokens, self.normalized_tokens = [*matchers, None, None][:2]
        self.tracking = tracking or any(section.get("needs_origins") for section in sections)
        self.text, self.origins, self.window = Buffer(), Buffer(), Stage({})
        self.follow(Policy())

    def follow(self, policy: Policy) -> cython.int:
        """Treat added tokens as `policy` says from now on."""
        if policy is not self.policy:
            self.policy = policy
            if self.raw_tokens is not None:
                self.raw_tokens.policy = policy
            if self.normalized_tokens is not None:
                self.normalized_tokens.policy = policy
        return 0

    def seam_after(self, text: "str | bytes", position: size_t) -> int:
        """The first seam at or after `position`, or the length of the text if none is within reach."""
        document = declare(Document)
        describe(text, address(document))
        return self.find_seam(address(document), position, document.length)

    def plan(self, texts: Texts, job_size: size_t) -> "list[Job]":
        """Divide texts into jobs of about `job_size` units."""
        jobs = []
        start = Cursor(0, 0)
        room = job_size
        for index in range(texts.count):
            document = texts.documents + index
            position: size_t = 0
            if document.length >= room:
                check_signals()
            # An empty document is work too.
            while document.length - position >= room:
                position = self.find_seam(document, position + room, document.length)
                if position == document.length:
                    room = 1
                    break
                jobs.append((start, Cursor(index, position)))
                start, room = Cursor(index, position), job_size
            room -= document.length - position + 1
            if room == 0 and index + 1 < texts.count:
                jobs.append((start, Cursor(index + 1, 0)))
                start, room = Cursor(index + 1, 0), job_size
        return [*jobs, (start, texts.end)]

    def find_seam(self, document: pointer[cython.const[Document]], position: size_t, end: size_t) -> size_t:
        """The first seam from `position`, or else `end`. It gives up once the run is too long to encode."""
        seam = declare(Seam)
        at: size_t = max(position, 1)
        last: size_t = min(end, position + LARGEST_PASSAGE // (document.width + 1))
        while at < last:
            if read_seam(document, at, address(seam)):
                verdict = self.chain.judge(address(seam))
                if verdict == PASSES and self.divider is not None:
                    verdict = self.divider.judge(address(seam))
                if verdict == DIVIDES:
                    return at
                if seam.left | seam.right < 0x80:
                    self.joined[seam.left << 7 | seam.right] = True
            at += 1
            heed_signals(at)
            if document.width == UTF8:
                at = _skip_joined(self.joined, document.data, at, min(last, at | SIGNAL_STEPS - 1))
        return end

    def scan(
        self, documents: pointer[cython.const[Document]], at: Cursor, stop: Cursor, sink: Sink
    ) -> cython.int:
        """Send everything from `at` to `stop`, which are seams or the starts of documents, to the sink."""
        self.text.size = self.window.spans.size = 0
        while at.document < stop.document or at.position < stop.position:
            document = documents + at.document
            end = document.length if at.document < stop.document else stop.position
            cut = end if end - at.position <= WINDOW else self.find_seam(document, at.position + WINDOW, end)
            self.add_part(document, at.position, cut)
            at.position = cut
            if cut == end and at.document < stop.document:
                self.add_tokens(self.policy.closing, self.policy.closing_count)
                self.window.add_span(self.text.size, self.text.size, DOCUMENT_END, 0)
                at = Cursor(at.document + 1, 0)
            if self.text.size + self.window.spans.size >= WINDOW:
                self.flush(sink)
        return self.flush(sink)

    def add_part(self, document: pointer[cython.const[Document]], start: size_t, end: size_t) -> cython.int:
        opens: bint = start == 0 and not document.resumes
        if opens:
            self.add_tokens(self.policy.opening, self.policy.opening_count)
        first = self.text.size
        most = first + (end - start) * (document.width + 1)
        if most > LARGEST_PASSAGE:
            raise LimitError(
                "the text has a run of about 2 GiB that this tokenizer cannot divide; divide the text"
            )
        text = cast(pointer[uint8_t], self.text.reserve(most)) + first
        size = write_utf8(document, start, end, text)
        self.text.size += size
        if self.tracking:
            origins = cast(pointer[Origin], self.origins.reserve(self.text.size * sizeof(Origin)))
            trace_utf8(document, start, text, size, origins + first)
        return self.window.add_span(first, first + size, TEXT, OPENS if opens else RESUMES)

    def add_tokens(self, tokens: pointer[cython.const[uint32_t]], count: size_t) -> cython.int:
        for index in range(count):
            self.window.add_span(self.text.size, self.text.size, tokens[index], 0)
        return 0

    def flush(self, sink: Sink) -> cython.int:
        if self.window.spans.size == 0:
            return 0
        origins = cast(pointer[Origin], self.origins.reserve(0) if self.tracking else NULL)
        passage = Passage(self.text.data, self.text.size, NULL, 0, origins)
        self.window.publish_spans(address(passage))
        self.chain.run(address(passage))
        index: size_t = 0
        while index < passage.count:
            span = passage.spans + index
            index += 1
            if span.token == TEXT and self.divider is None:
                words = _spans_as_words(address(passage), index - 1, self.bounds)
                sink.add_words(address(words))
                index += words.count - 1
            elif span.token == TEXT:
                text = passage.text + span.start
                count = self.divider.divide(text, span.end - span.start)
                words = Words(text, self.divider.starts, self.divider.ends, count)
                sink.add_words(address(words))
            elif span.token == DOCUMENT_END:
                sink.end_document()
            else:
                sink.add_token(span)
        self.text.size = self.window.spans.size = 0
        return sink.settle(address(passage))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _spans_as_words(
    passage: pointer[cython.const[Passage]], first: size_t, bounds: pointer[uint32_t]
) -> Words:
    """Up to a batch of `TEXT` spans in a row. A sink is much faster with many words than with one."""
    count: size_t = 0
    while count < SPAN_BATCH and first + count < passage.count and passage.spans[first + count].token == TEXT:
        span = passage.spans + first + count
        bounds[count], bounds[SPAN_BATCH + count] = span.start, span.end
        count += 1
    return Words(passage.text, bounds, bounds + SPAN_BATCH, count)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _skip_joined(
    joined: pointer[cython.const[uint8_t]], text: pointer[cython.const[uint8_t]], at: size_t, end: size_t
) -> size_t:
    """Move past the pairs of ASCII characters that are known to be no seam."""
    while at < end and text[at - 1] | text[at] < 0x80 and joined[text[at - 1] << 7 | text[at]]:
        at += 1
    return at
