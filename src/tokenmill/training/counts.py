"""Word counts as a value."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated, Protocol

from msgspec import Meta
from msgspec.structs import replace

from tokenmill.errors import InputError, LimitError
from tokenmill.kernels.training.counted import CountedWords
from tokenmill.limits import TRAINING_TOKENS
from tokenmill.spec.base import Frozen
from tokenmill.training.pipeline import Pipeline
from tokenmill.training.totals import Dropped, Totals

# A weight is a whole number of these parts, so weighted counts are exact.
WEIGHT_PARTS = 10_000


class Origin(Frozen, frozen=True, kw_only=True):
    """What some words were counted from. Counts, documents and occurrences are `scale` times too large."""

    pipeline: Pipeline
    documents: Annotated[int, Meta(ge=0)] = 0
    scale: Annotated[int, Meta(ge=1)] = 1
    dropped: Dropped = Dropped()

    def including(self, other: "Origin", factor: int) -> "Origin":
        if differences := self.pipeline.differences(other.pipeline):
            raise InputError(
                f"these word counts were made with other options ({', '.join(differences)}); "
                "use the same options throughout, or count the words again"
            )
        dropped = Dropped(
            self.dropped.words + other.dropped.words,
            self.dropped.occurrences + other.dropped.occurrences * factor,
        )
        return replace(self, documents=self.documents + other.documents * factor, dropped=dropped)


class Counted(Protocol):
    """Word counts, in memory or in a file."""

    origin: Origin

    def pieces(self) -> Iterable[CountedWords]: ...


class WordCounts:
    """The distinct words of a corpus, how often each occurs, and the options that split them.

    Counts add up and take weights, as in `english + 2.5 * icelandic`, and `train` accepts them.
    """

    def __init__(self, words: CountedWords, origin: Origin) -> None:
        self.words = words
        self.origin = origin

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "WordCounts":
        from tokenmill.training.counts_file import CountsFile

        return _sum([CountsFile(path)], [1])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a Parquet file, commonest words first."""
        from tokenmill.training.counts_file import write_counts

        write_counts(self.words, self.origin, path)

    def pieces(self) -> list[CountedWords]:
        return [self.words]

    def items(self) -> Iterator[tuple[bytes, float]]:
        """Each word with its count, in no particular order. Only a fractional weight makes counts floats."""
        scale = self.origin.scale
        return ((word, count / scale if scale > 1 else count) for word, count in self.words.items())

    def __len__(self) -> int:
        return len(self.words)

    def __add__(self, other: "WordCounts") -> "WordCounts":
        return _sum([self, other], [1, 1]) if isinstance(other, WordCounts) else NotImplemented

    def __radd__(self, other: int) -> "WordCounts":
        """For `sum`, which starts from 0."""
        return self if other == 0 else NotImplemented

    def __mul__(self, weight: float) -> "WordCounts":
        return _sum([self], [weight])

    __rmul__ = __mul__

    def __repr__(self) -> str:
        return f"<WordCounts of {len(self):,} words>"


def whole_factors(weights: Sequence[float], scales: Sequence[int]) -> tuple[list[int], int]:
    """The smallest whole factors that weight counts of these scales, and the scale of the result."""
    for weight in weights:
        if not 1 / WEIGHT_PARTS <= weight <= WEIGHT_PARTS**3:
            raise InputError(f"a weight must be from {1 / WEIGHT_PARTS} to {WEIGHT_PARTS**3:,}, not {weight}")
    common = math.lcm(*scales)
    factors = [
        round(weight * WEIGHT_PARTS) * (common // scale)
        for weight, scale in zip(weights, scales, strict=True)
    ]
    divisor = math.gcd(common * WEIGHT_PARTS, *factors)
    if max([common * WEIGHT_PARTS, *factors]) // divisor > TRAINING_TOKENS:
        raise LimitError("the counts would overflow; use smaller weights, with fewer decimals")
    return [factor // divisor for factor in factors], common * WEIGHT_PARTS // divisor


def _sum(terms: Sequence[Counted], weights: Sequence[float]) -> WordCounts:
    factors, scale = whole_factors(weights, [term.origin.scale for term in terms])
    totals, origin = Totals(), Origin(pipeline=terms[0].origin.pipeline, scale=scale)
    for term, factor in zip(terms, factors, strict=True):
        origin = origin.including(term.origin, factor)
        for piece in term.pieces():
            totals.add(piece, factor)
    return WordCounts(totals.finish()[0], origin)
