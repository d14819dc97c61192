"""The result of a detailed encoding."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property, reduce
from itertools import accumulate, takewhile
from typing import Any, Self

from tokenmill.compiler.template import Part
from tokenmill.detailed.options import Truncation
from tokenmill.kernels.detailed.framer import Frame
from tokenmill.kernels.detailed.rows import Row
from tokenmill.kernels.detailed.runs import Run
from tokenmill.kernels.detailed.tokens import Tokens


class Encoding(Row):
    """One input for a model: `ids`, `tokens`, `offsets`, `word_ids`, `type_ids`, `attention_mask`,
    `special_tokens_mask`, `sequence_ids` and `overflowing`. Each is a new list, built when it is read.
    """

    @property
    def overflowing(self) -> list[Self]:
        """The windows that truncation cut off, each with the template and the padding."""
        return [window._copy() for window in self._windows()]

    def token_to_sequence(self, token_index: int) -> int | None:
        if not 0 <= token_index <= len(self):
            return None
        if not self._ranges:
            return 0
        return next((sequence for sequence in self._ranges if token_index in self._positions(sequence)), None)

    def token_to_chars(self, token_index: int) -> tuple[int, int] | None:
        return self._offsets[token_index] if self._is_in_sequence(token_index) else None

    def token_to_word(self, token_index: int) -> int | None:
        return self._word_ids[token_index] if self._is_in_sequence(token_index) else None

    def word_to_tokens(self, word_index: int, sequence_index: int = 0) -> tuple[int, int] | None:
        words = self._word_ids
        candidates = takewhile(lambda at: (words[at] or 0) <= word_index, self._positions(sequence_index))
        found = [at for at in candidates if words[at] == word_index]
        return (found[0], found[-1] + 1) if found else None

    def word_to_chars(self, word_index: int, sequence_index: int = 0) -> tuple[int, int] | None:
        tokens = self.word_to_tokens(word_index, sequence_index)
        return tokens and (self._offsets[tokens[0]][0], self._offsets[tokens[1] - 1][1])

    def char_to_token(self, char_pos: int, sequence_index: int = 0) -> int | None:
        offsets = self._offsets
        positions = self._positions(sequence_index)
        return next((at for at in positions if offsets[at][0] <= char_pos < offsets[at][1]), None)

    def char_to_word(self, char_pos: int, sequence_index: int = 0) -> int | None:
        token = self.char_to_token(char_pos, sequence_index)
        return None if token is None else self.token_to_word(token)

    def __repr__(self) -> str:
        return f"<Encoding of {len(self):,} tokens>"

    def __reduce__(self) -> tuple[object, ...]:
        runs = [(Encoding((run,))._entries(), *run.flags) for run in self._runs]
        return _restore, (type(self), runs, self._ranges, self._windows())

    @cached_property
    def _offsets(self) -> list[tuple[int, int]]:
        return self.offsets

    @cached_property
    def _word_ids(self) -> list[int | None]:
        return self.word_ids

    def _entries(self) -> list[tuple[int, str, tuple[int, int], int | None]]:
        return list(zip(self.ids, self.tokens, self.offsets, self.word_ids, strict=True))

    def _is_in_sequence(self, token_index: int) -> bool:
        return token_index < len(self) and self.token_to_sequence(token_index) is not None

    def _positions(self, sequence: int) -> range:
        """The tokens of a sequence, or all of them if it has no range."""
        first, end = self._ranges.get(sequence, (0, len(self._runs)))
        return range(len(Row(self._runs[:first])), len(Row(self._runs[:end])))

    def _copy(self) -> Self:
        return self._joining([self])._with_windows(self._windows())

    def _with_windows(self, windows: list[Self]) -> Self:
        self._overflow = windows
        return self

    def _windows(self) -> list[Self]:
        """`_overflow` starts as what the framer cut, and becomes a list of windows that never change."""
        cut = self._overflow
        if isinstance(cut, tuple):
            frame, sequences, sizes = cut
            parts = [self._of_part(part, frame, sequences, sizes) for part in frame.layout.parts]
            windows = self._merging(parts)._windows()
            self._overflow = (
                [window._padded(*self._padding) for window in windows] if self._padding else windows
            )
        return self._overflow or []

    @classmethod
    def _of_part(cls, part: Part, frame: Frame, sequences: tuple[Run, Run], sizes: tuple[int, int]) -> Self:
        """One part of the template, with every window of the sequence in it, if it holds one."""
        sequence = next((run.sequence for run in part.kept._runs if run.tokens is None), None)
        if sequence is None:
            return cls._joining([part.kept])

        def filled(form: Row, start: int, end: int) -> Any:
            window = sequences[sequence].sliced(start, end)
            return cls(
                tuple(run.filled(window) if run.tokens is None else run for run in form._runs), form._ranges
            )

        kept, *rest = window_bounds(len(sequences[sequence]), sizes[sequence], frame.truncation)
        main: Self = filled(part.kept, *kept)
        return main._with_windows([filled(part.overflowed, *bounds) for bounds in rest])

    @classmethod
    def _merging(cls, encodings: Iterable[Self], growing_offsets: bool = False) -> Self:
        return reduce(lambda left, right: left._merged(right, growing_offsets), encodings, cls())

    def _merged(self, other: Self, growing_offsets: bool) -> Self:
        """Two encodings end to end. Every other choice of a window from each overflows."""
        ours, theirs = self._windows(), other._windows()
        choices = [(left, right) for left in ours for right in (other, *theirs)]
        choices += [(self, right) for right in theirs]
        following: Row = other
        if growing_offsets and len(self):
            shift = self._sliced(len(self) - 1, len(self)).offsets[0][1]
            following = Row(tuple(run.changed(shift=shift) for run in other._runs), other._ranges)
        windows = [left._merged(right, growing_offsets) for left, right in choices]
        return self._joining([self, following])._with_windows(windows)

    def _sliced(self, start: int, end: int) -> Self:
        positions = accumulate(map(len, self._runs), initial=0)
        return type(self)(
            tuple(run.sliced(start - at, end - at) for run, at in zip(self._runs, positions, strict=False))
        )

    def _padded(self, padding: Run, length: int, left: bool) -> Self:
        padded = self._joining([self])
        padded._pad(padding, length, left)
        return padded._with_windows([window._padded(padding, length, left) for window in self._windows()])


def window_bounds(size: int, kept: int, truncation: Truncation) -> Iterator[tuple[int, int]]:
    """The start and end of the `kept` tokens out of `size`, and then those of each window that overflows."""
    if kept == 0 < size:
        yield from [(0, 0), (0, size)]
        return
    starts = range(0, size - truncation.stride, kept - truncation.stride) if kept < size else [0]
    for start in starts:
        end = min(start + kept, size)
        yield (size - end, size - start) if truncation.side == "left" else (start, end)


def _restore(
    kind: type[Encoding],
    runs: list[tuple[Any, ...]],
    ranges: dict[int, tuple[int, int]],
    windows: list[Encoding],
) -> Encoding:
    """Pickles name this function, so it keeps its name and place."""
    made = tuple(Run.of(Tokens.of(entries), *flags) for entries, *flags in runs)
    return kind(made, ranges)._with_windows(windows)
