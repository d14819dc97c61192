"""Oniguruma's folding of one character to several, by which `(?i)ß` matches `ss` and `(?i)ss` matches `ß`."""

from functools import cache

from tokenmill.patterns.tree import Node, choice, one_of, series
from tokenmill.unicode.ranges import Ranges, contains
from tokenmill.unicode.sets import case_groups, long_folds

LONGEST_FOLD = 3


def _cases(letter: str) -> str:
    return case_groups("tokenizers").get(letter, letter)


def _caseless(letters: str) -> str:
    return "".join(_cases(letter)[0] for letter in letters)


@cache
def _ligatures() -> dict[str, str]:
    """For each long fold, shortest first, the characters that fold to it."""
    ligatures: dict[str, str] = {}
    for ligature, fold in sorted(long_folds().items(), key=lambda item: len(item[1])):
        ligatures[_caseless(fold)] = ligatures.get(_caseless(fold), "") + ligature
    return ligatures


@cache
def _neighbours() -> set[str]:
    return {fold[start : start + 2] for fold in _ligatures() for start in range(len(fold) - 1)}


def is_fold(letters: str) -> bool:
    return _caseless(letters) in _ligatures()


def meet_in_fold(left: str, right: str) -> bool:
    return _caseless(left + right) in _neighbours()


def _spelled(fold: str) -> Node:
    return series(*(one_of(_cases(letter)) for letter in fold))


def any_case(letters: str) -> Node:
    """What one letter, or the letters of one long fold, match."""
    fold = _caseless(long_folds().get(letters, letters))
    return choice(one_of(_ligatures()[fold]), _spelled(fold)) if len(fold) > 1 else _spelled(fold)


def spelled_out(ranges: Ranges) -> list[Node]:
    """The long folds of the members of a class."""
    return [_spelled(fold) for fold, ligatures in _ligatures().items() if contains(ranges, ord(ligatures[0]))]
