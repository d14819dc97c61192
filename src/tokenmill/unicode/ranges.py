"""Sets of code points, as sorted tuples of inclusive ranges that neither touch nor overlap."""

from bisect import bisect_right
from collections.abc import Iterable

Ranges = tuple[tuple[int, int], ...]

LAST_CODE = 0x10FFFF
EVERYTHING: Ranges = ((0, LAST_CODE),)


def ranges_of(text: Iterable[str]) -> Ranges:
    return union((ord(character), ord(character)) for character in text)


def union(*sets: Iterable[tuple[int, int]]) -> Ranges:
    """
    >>> union([(5, 9)], [(1, 4), (20, 20)])
    ((1, 9), (20, 20))
    """
    merged: list[tuple[int, int]] = []
    for first, last in sorted(pair for ranges in sets for pair in ranges):
        if not merged or first > merged[-1][1] + 1:
            merged.append((first, last))
        elif last > merged[-1][1]:
            merged[-1] = (merged[-1][0], last)
    return tuple(merged)


def complement(ranges: Ranges) -> Ranges:
    firsts = [0, *(last + 1 for _, last in ranges)]
    lasts = [*(first - 1 for first, _ in ranges), LAST_CODE]
    return tuple((first, last) for first, last in zip(firsts, lasts, strict=True) if first <= last)


def difference(left: Ranges, right: Ranges) -> Ranges:
    return complement(union(complement(left), right))


def intersection(left: Ranges, right: Ranges) -> Ranges:
    return difference(left, complement(right))


def contains(ranges: Ranges, code: int) -> bool:
    index = bisect_right(ranges, (code, LAST_CODE))
    return index > 0 and code <= ranges[index - 1][1]
