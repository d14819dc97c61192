"""The stored sets against the references, on every code point."""

import os
import random
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

from tokenmill.unicode.ranges import complement, contains, difference, intersection, ranges_of, union
from tokenmill.unicode.sets import case_groups, characters, long_folds, set_names

probes = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "scripts/character_sets.py")))
COMMON = [r"\s", r"\w", r"[\w]", r"\d", *(rf"\p{{{name}}}" for name in ["l", "lu", "ll", "m", "n", "p", "s"])]
SAMPLE = 30


def regex_set_names():
    names = [name for name in set_names() if name.startswith(tuple(probes.FINDERS))]
    if os.environ.get("TOKENMILL_TEST_WHOLE"):
        return names
    return [name for name in names if name.split()[1] in COMMON] + random.Random(0).sample(names, SAMPLE)


@pytest.mark.parametrize("name", regex_set_names())
def test_regex_sets(name):
    dialect, spelling = name.split()
    assert characters(name) == ranges_of(probes.FINDERS[dialect](spelling)(probes.EVERYTHING))


def test_the_sets_of_pre_tokenizers():
    for name, members in probes.own_sets():
        assert characters(name) == ranges_of(members), name


@pytest.mark.parametrize("dialect", probes.FINDERS)
def test_case_groups(dialect):
    groups = case_groups(dialect)
    cased = " ".join(sorted(groups))
    for letter in [*"sSkKiIßσǅ", *random.Random(0).sample(sorted(groups), 100)]:
        assert probes.FINDERS[dialect](f"(?i:{letter})")(cased) == groups[letter]
    assert len(groups) > 2900


def test_long_folds():
    assert long_folds() == probes.long_folds()


def test_set_algebra():
    rng = random.Random(0)
    for _ in range(200):
        left, right = ({chr(rng.randrange(20)) for _ in range(rng.randrange(15))} for _ in range(2))
        sets = ranges_of(left), ranges_of(right)
        assert union(*sets) == ranges_of(left | right)
        assert intersection(*sets) == ranges_of(left & right)
        assert difference(*sets) == ranges_of(left - right)
        assert all(contains(complement(sets[0]), code) == (chr(code) not in left) for code in range(22))
