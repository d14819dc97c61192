"""tokenizers' `Encoding`, which can also be padded, truncated and merged after it is made."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable

from tokenmill.compiler.template import claimed
from tokenmill.detailed import encoding as detailed
from tokenmill.detailed.options import Padding, Side, Truncation
from tokenmill.errors import UnsupportedError
from tokenmill.kernels.detailed.framer import Frame, Framer, check_stride
from tokenmill.kernels.detailed.rows import Row
from tokenmill.kernels.detailed.tokens import Tokens


class Encoding(detailed.Encoding):
    @property
    def words(self) -> list[int | None]:
        warnings.warn("Encoding.words is now called word_ids", DeprecationWarning, stacklevel=2)
        return self.word_ids

    @staticmethod
    def merge(encodings: Iterable[Encoding], growing_offsets: bool = True) -> Encoding:
        return Encoding._merging(encodings, growing_offsets)

    def set_sequence_id(self, sequence_id: int) -> None:
        self._become(claimed(self, sequence_id), self._windows())

    def pad(
        self,
        length: int,
        direction: Side = "right",
        pad_id: int = 0,
        pad_type_id: int = 0,
        pad_token: str = "[PAD]",
    ) -> None:
        run = Padding(length, None, direction, pad_token, pad_id, pad_type_id).run()
        padded = self._padded(run, length, direction == "left")
        self._become(padded, padded._windows())

    def truncate(self, max_length: int, stride: int = 0, direction: Side = "right") -> None:
        truncation = Truncation(max_length, stride, side=direction)
        if max_length >= len(self):
            return
        if max_length == 0:
            self._become(Row(), [self._copy()])
            return
        check_stride(len(self), max_length, stride)
        kept, *rest = (
            self._sliced(*bounds) for bounds in detailed.window_bounds(len(self), max_length, truncation)
        )
        self._become(kept, rest)

    def __repr__(self) -> str:
        return (
            f"Encoding(num_tokens={len(self)}, attributes=[ids, type_ids, tokens, offsets, attention_mask, "
            "special_tokens_mask, overflowing])"
        )

    def _become(self, row: Row, windows: list[Encoding]) -> None:
        Row.__init__(self, row._runs, row._ranges)
        vars(self).pop("_offsets", None)
        vars(self).pop("_word_ids", None)
        self._overflow = windows


def post_process(
    encoding: Encoding, pair: Encoding | None, make_frame: Callable[[bool], Frame], padding: Padding | None
) -> Encoding:
    """Truncate, wrap and pad the tokens of plain encodings."""
    inputs = [encoding] if pair is None else [encoding, pair]
    if any(1 in each.special_tokens_mask or each.overflowing for each in inputs):
        raise UnsupportedError(
            "post-processing an encoding that has special tokens, padding or overflow is not supported; "
            "encode with add_special_tokens=False, and without padding or truncation"
        )
    tokens = Tokens.of(*(each._entries() for each in inputs))
    return Framer(None, Encoding, make_frame, padding).frame(tokens, bytes([pair is not None]))[0]  # type: ignore[no-any-return]
