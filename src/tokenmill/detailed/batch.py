"""Many detailed encodings, with their fields as arrays."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, overload

from tokenmill.detailed.encoding import Encoding
from tokenmill.errors import InputError
from tokenmill.kernels.detailed.framer import Framer
from tokenmill.kernels.detailed.rows import write_rows
from tokenmill.kernels.detailed.runs import Field  # type: ignore[attr-defined]

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from tokenmill.kernels.detailed.tokens import Text


class DetailedBatch(Sequence[Encoding]):
    """A sequence of `Encoding`. Each field is also an int64 array with a row for each, built when first read.

    In `word_ids` and `sequence_ids`, -1 stands for None.
    """

    def __init__(self, rows: list[Encoding], text_indices: Sequence[int]) -> None:
        self._rows, self._text_indices = rows, text_indices

    def with_overflowing(self) -> DetailedBatch:
        """A batch in which each row is followed by the windows that truncation cut from it."""
        groups = [[row, *row.overflowing] for row in self._rows]
        indices = [index for index, group in zip(self._text_indices, groups, strict=True) for _ in group]
        return DetailedBatch([row for group in groups for row in group], indices)

    @cached_property
    def text_indices(self) -> NDArray[np.int64]:
        """For each row, the index of the text that it came from."""
        import numpy as np

        return np.array(self._text_indices, np.int64)

    @cached_property
    def ids(self) -> NDArray[np.int64]:
        return self._array(Field.IDS)

    @cached_property
    def type_ids(self) -> NDArray[np.int64]:
        return self._array(Field.TYPE_IDS)

    @cached_property
    def attention_mask(self) -> NDArray[np.int64]:
        return self._array(Field.ATTENTION_MASK)

    @cached_property
    def special_tokens_mask(self) -> NDArray[np.int64]:
        return self._array(Field.SPECIAL_TOKENS_MASK)

    @cached_property
    def sequence_ids(self) -> NDArray[np.int64]:
        return self._array(Field.SEQUENCE_IDS)

    @cached_property
    def word_ids(self) -> NDArray[np.int64]:
        return self._array(Field.WORD_IDS)

    @cached_property
    def offsets(self) -> NDArray[np.int64]:
        """Its last axis has a start and an end."""
        return self._array(Field.OFFSETS)

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, index: int) -> Encoding: ...
    @overload
    def __getitem__(self, index: slice) -> DetailedBatch: ...
    def __getitem__(self, index: int | slice) -> Encoding | DetailedBatch:
        if isinstance(index, slice):
            return DetailedBatch(self._rows[index], self._text_indices[index])
        return self._rows[index]

    def __iter__(self) -> Iterator[Encoding]:
        return iter(self._rows)

    def __repr__(self) -> str:
        return f"<DetailedBatch of {len(self):,} rows>"

    def _array(self, field: Field) -> NDArray[np.int64]:
        return field_array(self._rows, field)


def field_array(rows: Sequence[Encoding], field: Field) -> NDArray[np.int64]:
    import numpy as np  # Callers who read only lists do not wait for it.

    lengths = set(map(len, rows)) or {0}
    if len(lengths) > 1:
        raise InputError(
            f"the rows have from {min(lengths)} to {max(lengths)} tokens, and an array needs one length; "
            "pad them to the longest, or truncate them with max_length"
        )
    shape = (len(rows), *lengths, 2) if field == Field.OFFSETS else (len(rows), *lengths)
    array = np.empty(shape, np.int64)
    if array.size:
        write_rows(list(rows), field, array.reshape(len(rows), -1))
    return array


def encode_rows(
    framer: Framer,
    texts: Iterable[Text],
    pairs: Iterable[Text | None] | None,
    threads: int | None,
    seed: int | None,
) -> DetailedBatch:
    if isinstance(texts, str | bytes) or isinstance(pairs, str | bytes):
        raise TypeError("expected a list of texts, not one text")
    sequences = tuple(texts)
    paired = bytes(len(sequences))
    if pairs is not None:
        seconds = tuple(pairs)
        if len(seconds) != len(sequences):
            raise InputError(
                f"there are {len(sequences):,} texts and {len(seconds):,} pairs; give one for each"
            )
        paired = bytes(second is not None for second in seconds)
        sequences = tuple(
            text
            for first, second in zip(sequences, seconds, strict=True)
            for text in ((first,) if second is None else (first, second))
        )
    return DetailedBatch(framer.encode_batch(sequences, paired, threads, seed), range(len(paired)))
