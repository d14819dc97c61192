import random
from contextlib import suppress

import pytest
from pattern_checks import CHECKS, check_chain, check_replace, check_split

from tokenmill import TokenmillError
from tokenmill.compiler import machine_tables

CASES = 60


def count_agreeing(check, seeds):
    agreeing = 0
    for seed in seeds:
        with suppress(TokenmillError):
            agreeing += check(random.Random(seed))
    return agreeing


@pytest.mark.parametrize("check", CHECKS)
def test_random_cases_agree_with_the_references(check):
    share = 1 / 4 if check.__name__ == "check_garbage" else 2 / 3
    assert count_agreeing(check, range(CASES)) >= share * CASES


@pytest.mark.parametrize("check", [check_split, check_chain, check_replace])
def test_one_byte_a_step_agrees_too(check, monkeypatch):
    monkeypatch.setattr(machine_tables, "MOST_PAIR_CELLS", 0)
    assert count_agreeing(check, range(CASES, CASES + 30)) >= 20
