"""Maps from characters to text, and their tables for `kernels/stages/mapper.py`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokenmill.kernels.stages.mapper import (  # type: ignore[attr-defined]
    CONTEXTUAL,
    LOOSE_END,
    LOOSE_START,
    MAPPED,
    PAGE_BITS,
)
from tokenmill.tables import Section
from tokenmill.unicode.ranges import LAST_CODE

Integers = NDArray[np.int64]

CODE_POINTS = LAST_CODE + 1
REPLACEMENT_CHARACTER = 0xFFFD
RULE = np.dtype([("offset", "u4"), ("size", "u1"), ("flags", "u1"), ("traits", "u2")])
TEXT_PADDING = bytes(64)
# Each range of first bytes costs a comparison in every block, and each byte let in costs needless lookups.
MOST_RANGES = 6
ASCII_END = 0x80
LANES = 16


def codes_of(text: str) -> Integers:
    return np.frombuffer(text.encode("utf-32-le"), "<u4").astype(np.int64)


def bounds_of(sizes: Integers | list[int]) -> Integers:
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


def utf8_sizes(codes: Integers) -> Integers:
    return np.searchsorted([0, 0x80, 0x800, 0x10000], codes, "right")


class Spellings(NamedTuple):
    """Strings end to end, as code points. String `i` is `parts[bounds[i]:bounds[i + 1]]`."""

    parts: Integers
    bounds: Integers

    def sums(self, values: Integers) -> Integers:
        """For each string, the sum of the values of its parts."""
        return np.diff(bounds_of(values)[self.bounds])


class CharacterMap(NamedTuple):
    """What each of the sorted `codes` becomes. Other characters stay."""

    codes: Integers
    results: Spellings

    @classmethod
    def of(cls, changes: Mapping[str, str]) -> CharacterMap:
        characters = sorted(changes)
        texts = [changes[character] for character in characters]
        results = Spellings(codes_of("".join(texts)), bounds_of(list(map(len, texts))))
        return cls(codes_of("".join(characters)), results)

    @classmethod
    def replacing(cls, codes: Integers, text: str) -> CharacterMap:
        bounds = np.arange(len(codes) + 1) * len(text)
        return cls(codes, Spellings(np.tile(codes_of(text), len(codes)), bounds))

    def spell(self, codes: Integers) -> Spellings:
        """What each of these becomes."""
        parts, bounds = self.results
        places = np.searchsorted(self.codes, codes)
        found = np.append(self.codes, -1)[places] == codes
        sizes = np.where(found, np.append(np.diff(bounds), 0)[places], 1)
        starts = np.where(found, bounds[places], len(parts) + np.arange(len(codes)))
        new_bounds = bounds_of(sizes)
        sources = np.repeat(starts - new_bounds[:-1], sizes) + np.arange(new_bounds[-1])
        return Spellings(np.concatenate([parts, codes])[sources], new_bounds)

    def then(self, other: CharacterMap) -> CharacterMap:
        """One map that does both, in turn."""
        if not len(self.codes) or not len(other.codes):
            return self if len(self.codes) else other
        codes = union([self.codes, other.codes])
        middle = self.spell(codes)
        parts, bounds = other.spell(middle.parts)
        return CharacterMap(codes, Spellings(parts, bounds[middle.bounds]))

    def longest(self) -> int:
        """The most characters that one becomes."""
        return int(np.diff(self.results.bounds).max(initial=1))


IDENTITY = CharacterMap.of({})


def union(sets: Iterable[Integers]) -> Integers:
    present = np.zeros(CODE_POINTS, bool)
    for codes in sets:
        present[codes] = True
    return np.flatnonzero(present)


class Rules:
    """A rule for every code point. It starts as a map, whose results must fit a rule's `size`."""

    def __init__(self, changes: CharacterMap) -> None:
        self._rules = np.zeros(CODE_POINTS, RULE)
        self.flags, self.traits = self._rules["flags"], self._rules["traits"]
        codes, results = changes
        sizes = results.sums(utf8_sizes(results.parts))
        self.texts = results.parts.astype("<u4").tobytes().decode("utf-32-le").encode()
        self._rules["offset"][codes] = np.where(sizes, bounds_of(sizes)[:-1], 0)
        self._rules["size"][codes] = sizes
        self.flags[codes] = np.where(sizes, MAPPED, MAPPED | LOOSE_START | LOOSE_END)
        if self.flags[REPLACEMENT_CHARACTER]:  # At a seam it may stand for an invalid byte, which stays.
            self.flags[REPLACEMENT_CHARACTER] |= LOOSE_START | LOOSE_END

    def table(self) -> Section:
        """Pages of rules, each distinct one stored once."""
        pages = self._rules.view(np.uint64).reshape(-1, 1 << PAGE_BITS)
        numbers = np.zeros(len(pages), np.uint16)
        distinct = {bytes(pages[0].nbytes): 0}
        for index in np.flatnonzero(pages.max(axis=1)).tolist():
            numbers[index] = distinct.setdefault(pages[index].tobytes(), len(distinct))
        return {"pages": numbers, "rules": b"".join(distinct), "texts": self.texts + TEXT_PADDING}

    def section(self, kernel: str = "stages.mapper.Mapper") -> Section:
        active = np.flatnonzero(self.flags & (MAPPED | CONTEXTUAL))
        lows, highs = np.array(_ranges(_first_bytes(active)), np.int64).reshape(-1, 2).T
        shifts = np.iinfo(np.int8).max - highs
        return self.table() | {
            "kernel": kernel,
            "ranges": np.column_stack([shifts, lows + shifts - 1]).astype(np.uint8).repeat(LANES),
            "ascii_ranges": int((lows < ASCII_END).sum()),
        }


def _first_bytes(codes: Integers) -> list[int]:
    sizes = utf8_sizes(codes)
    first = codes >> 6 * (sizes - 1) | np.array([0, 0, 0xC0, 0xE0, 0xF0])[sizes]
    return np.flatnonzero(np.bincount(first)).tolist()


def _ranges(values: list[int]) -> list[int]:
    """The lowest and highest byte of a few ranges that cover the values, with the widest gaps left out.

    No range spans the continuation bytes.
    """
    gaps = [(after - before, before, after) for before, after in pairwise(values)]
    gaps.sort(key=lambda gap: (gap[1] < ASCII_END <= gap[2], gap[0]), reverse=True)
    edges = [edge for width, *ends in gaps[: MOST_RANGES - 1] if width > 1 for edge in ends]
    return sorted([*values[:1], *edges, *values[-1:]])
