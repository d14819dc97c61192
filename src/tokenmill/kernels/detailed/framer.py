"""Sequences to rows: truncation, then the template, then padding."""

import cython
from cython import address, bint, cast, declare, pointer, size_t
from cython.cimports.cpython.exc import PyErr_CheckSignals
from cython.cimports.libc.stdint import uint64_t
from cython.cimports.tokenmill.kernels.detailed.rows import Row
from cython.cimports.tokenmill.kernels.detailed.runs import Run
from cython.cimports.tokenmill.kernels.detailed.tokens import PLAIN_TEXT, Source, Tokens, encode_sequences

from tokenmill.errors import InputError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from tokenmill.compiler.template import Layout
    from tokenmill.detailed.options import Padding, Truncation
    from tokenmill.kernels.detailed.tokens import Text

UNLIMITED = declare(cython.const[size_t], 1 << 62)
Sizes = cython.struct(first=size_t, second=size_t)


@cython.final
@cython.cclass
class Frame:
    """The template and the truncation for single sequences, or for pairs. Immutable."""

    layout = declare(object, visibility="readonly")
    truncation = declare(object, visibility="readonly")
    template: Row
    room: size_t  # For the tokens of the sequences.
    stride: size_t
    left: bint
    strategy: str

    def __init__(self, layout: "Layout", truncation: "Truncation | None") -> None:
        """As in tokenizers, a `max_length` that the template alone exceeds is no limit."""
        self.layout, self.template, self.truncation, self.room = layout, layout.whole, truncation, UNLIMITED
        if truncation is not None and truncation.max_length >= layout.added:
            self.room = min(truncation.max_length - layout.added, UNLIMITED)
            self.stride, self.strategy = truncation.stride, truncation.strategy
            self.left = truncation.side == "left"

    @cython.cfunc
    def fill(self, row: Row, first: Run, second: Run | None) -> cython.int:
        sizes = Sizes(first.size, 0 if second is None else second.size)
        kept = sizes
        if sizes.first + sizes.second > self.room:
            kept = self.share(sizes, second is not None)
            check_stride(sizes.first, kept.first, self.stride)
            check_stride(sizes.second, kept.second, self.stride)
            row._overflow = (self, (first, second), (kept.first, kept.second))
        runs = []
        run: Run
        for run in self.template._runs:
            if run.tokens is None:
                whole = cast(Run, second if run.sequence else first)
                size = kept.second if run.sequence else kept.first
                run = run.placed(whole.tokens, whole.start + (whole.size - size if self.left else 0), size)
            runs.append(run)
        return row.hold(tuple(runs), self.template._ranges)

    @cython.cfunc
    def share(self, sizes: Sizes, paired: bint) -> Sizes:
        """How many tokens each sequence keeps, when together they have too many."""
        room = self.room
        if room == 0:
            return Sizes(0, 0)
        if self.strategy == "longest_first":
            shorter = min(sizes.first, sizes.second, room // 2)
            if sizes.first > sizes.second:
                return Sizes(room - shorter, shorter)
            return Sizes(shorter, room - shorter)
        if self.strategy == "only_second" and not paired:
            raise InputError('truncation "only_second" needs a second sequence; give a pair')
        untouched = sizes.second if self.strategy == "only_first" else sizes.first
        if untouched >= room:
            raise InputError(
                f'truncation "{self.strategy}" cannot fit the input, because the other sequence has '
                f"{untouched} tokens and there is room for {room} in all; raise max_length"
            )
        if self.strategy == "only_first":
            return Sizes(room - untouched, untouched)
        return Sizes(untouched, room - untouched)


@cython.ccall
def check_stride(size: size_t, kept: size_t, stride: size_t) -> cython.int:
    """Windows of `kept` tokens out of `size` must move on."""
    if 0 < kept < size and stride >= kept:
        raise InputError(
            f"a stride of {stride} is not less than the {kept} tokens that a window has room for; "
            "lower the stride or raise max_length"
        )
    return 0


@cython.final
@cython.cclass
class Framer:
    """Encodes with one set of options, into rows of the class `kind`. Threads share one.

    `make_frame(paired)` is called when the first such input comes. With no `source`, only `frame` works.
    """

    source: Source
    kind: object
    make_frame: "Any"
    frames: list[Frame | None]
    pad: Run
    pad_length: cython.Py_ssize_t  # Negative for that of the longest row.
    pad_multiple: size_t
    pads_left: bint

    def __init__(
        self,
        source: Source | None,
        kind: "type[Row]",
        make_frame: "Callable[[bool], Frame]",
        padding: "Padding | None",
    ) -> None:
        self.source, self.kind, self.make_frame, self.frames = source, kind, make_frame, [None, None]
        if padding is not None:
            self.pad, self.pads_left = padding.run(), padding.side == "left"
            self.pad_length = -1 if padding.length is None else padding.length
            self.pad_multiple = padding.multiple or 1

    def encode(self, text: "Text", pair: "Text | None", seed: "int | None" = None) -> "Any":
        sequences = (text,) if pair is None else (text, pair)
        tokens = encode_sequences(self.source, sequences, None, seed)
        return self.frame(tokens, b"\0" if pair is None else b"\1")[0]

    def encode_batch(
        self, sequences: "tuple[Text, ...]", paired: bytes, threads: "int | None", seed: "int | None"
    ) -> "list[Any]":
        """`paired` has a byte for each row, which says whether it takes two of the sequences or one."""
        return self.frame(encode_sequences(self.source, sequences, threads, seed), paired)

    @cython.ccall
    def frame(self, tokens: Tokens, paired: bytes) -> "list[Any]":
        if len(tokens.word_counts) != 2 * len(paired) - paired.count(0):
            raise IndexError("the rows do not take all the sequences")
        ends = cast(pointer[uint64_t], tokens.ids.ends.data)
        sequence: size_t = 0
        rows = []
        is_pair: cython.uchar
        for is_pair in paired:
            PyErr_CheckSignals()
            first = _next_sequence(tokens, sequence, address(ends))
            second = _next_sequence(tokens, sequence + 1, address(ends)) if is_pair else None
            sequence += 2 if is_pair else 1
            row: Row = Row.__new__(self.kind)
            self.frame_for(is_pair != 0).fill(row, first, second)
            rows.append(row)
        if self.pad is not None:
            self.pad_rows(rows)
        return rows

    @cython.cfunc
    def frame_for(self, paired: bint) -> Frame:
        if self.frames[paired] is None:
            self.frames[paired] = self.make_frame(paired)
        return cast(Frame, self.frames[paired])

    @cython.cfunc
    def pad_rows(self, rows: "list[Any]") -> cython.int:
        length: size_t = max(self.pad_length, 0)
        row: Row
        if self.pad_length < 0:
            for row in rows:
                length = max(length, row.size)
        length = (length + self.pad_multiple - 1) // self.pad_multiple * self.pad_multiple
        for row in rows:
            row._pad(self.pad, length, self.pads_left)
        return 0


@cython.cfunc
def _next_sequence(tokens: Tokens, sequence: size_t, ends: pointer[pointer[uint64_t]]) -> Run:
    """All the tokens of a sequence. `ends` moves past its documents."""
    word_count: cython.Py_ssize_t = tokens.word_counts[sequence]
    run: Run = Run.__new__(Run)
    run.tokens, run.start = tokens, ends[0][0]
    ends[0] += 1 if word_count == PLAIN_TEXT else word_count
    run.size = ends[0][0] - run.start
    return run
