"""The classes of characters that a machine tells apart."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tokenmill import limits
from tokenmill.patterns.budget import Budget
from tokenmill.patterns.numbering import Array, number_rows
from tokenmill.unicode.ranges import LAST_CODE, Ranges

# The class that follows every text, and comes before it too. No character has it.
END = 0


class Alphabet(NamedTuple):
    """The code points from `starts[i]` up to the next start have the class `classes[i]`."""

    starts: Array
    classes: Array

    def classes_of(self, codes: Array) -> Array:
        return self.classes[np.searchsorted(self.starts, codes, side="right") - 1]

    def expanded(self) -> Array:
        """The class of every code point."""
        return np.repeat(self.classes.astype(np.uint16), np.diff(self.starts, append=LAST_CODE + 1))


def partition(sets: Sequence[Ranges], budget: Budget) -> tuple[Alphabet, Array]:
    """The fewest classes that each set is a union of, and a table: whether a class is in a set."""
    budget.spend(sum(map(len, sets)))
    edges = [(np.array(ranges, np.int32).reshape(-1, 2) + np.array([0, 1])).ravel() for ranges in sets]
    starts = _starts([np.zeros(1, np.int32), *edges])
    budget.spend(cells=len(sets) * len(starts))
    members = np.zeros((len(starts), len(sets)), bool)
    for index, changes in enumerate(edges):
        members[:, index] = np.searchsorted(changes, starts, side="right") & 1
    return _classify(starts, members, budget)


def overlay(first: Alphabet, second: Alphabet, budget: Budget) -> tuple[Alphabet, Array]:
    """The classes that two alphabets make together, and a table: the two classes that each is part of."""
    starts = _starts([first.starts, second.starts])
    return _classify(starts, np.stack([first.classes_of(starts), second.classes_of(starts)], axis=1), budget)


def _starts(edges: list[Array]) -> Array:
    starts = np.sort(np.concatenate(edges))
    return starts[np.diff(starts, append=LAST_CODE + 1) > 0]


def _classify(starts: Array, traits: Array, budget: Budget) -> tuple[Alphabet, Array]:
    numbers, firsts = number_rows(np.zeros(len(starts), traits.dtype), traits)
    if len(firsts) > limits.PATTERN_CLASSES:
        raise budget.refusal(f"tells more than {limits.PATTERN_CLASSES:,} kinds of character apart")
    return Alphabet(starts, numbers + 1), np.insert(traits[firsts], END, 0, axis=0)
