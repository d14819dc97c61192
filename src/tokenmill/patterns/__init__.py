"""Regexes in the dialects of tokenizers and tiktoken, and the machines that run them (docs/patterns.md)."""

from tokenmill.patterns.behaviors import mark_matches
from tokenmill.patterns.budget import Budget
from tokenmill.patterns.dialects import Dialect, parse
from tokenmill.patterns.matching import regex_machine
from tokenmill.patterns.translation import translate

__all__ = ["Dialect", "leaves_gaps", "translate"]


def leaves_gaps(regex: str, dialect: Dialect) -> bool:
    """Whether some text has a character that is in no match."""
    budget = Budget()
    return regex_machine(parse(regex, dialect, budget), mark_matches, budget).has_gaps()
