"""Words, and so cache hits, for a BPE model of characters whose pipeline does not split.

No merge can span two characters unless it has the one at the end of its left token and the other at the start
of its right. So text can be cut between two groups of characters, leaving out the few that some merge joins.
"""

from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from tokenmill.compiler.steps import Step
from tokenmill.spec.base import Pattern
from tokenmill.spec.models import BPE, FALLBACK_TOKENS
from tokenmill.spec.pre_tokenizers import Split
from tokenmill.unicode import characters
from tokenmill.unicode.ranges import LAST_CODE

SPACE, LETTER, OTHER = range(3)
GROUPS = {SPACE: r"[ ]", LETTER: r"[\p{L}\p{M}]", OTHER: r"[^ \p{L}\p{M}]"}
MOST_EXCEPTIONS = 24


def word_cuts(model: BPE, mark: str | None) -> list[Step]:
    """The split, if there is one, for a regular model in which `mark` and the space have changed places.

    A cut is safe beside fallback bytes, but not beside characters that are fused or dropped. Where there can
    be unknown tokens it comes only before a space, and where there can be drops, nowhere.
    """
    if model.ignore_merges or "" in model.vocab:
        return []
    places = [(LETTER, SPACE), (OTHER, SPACE)]
    if model.byte_fallback and model.vocab.keys() >= set(FALLBACK_TOKENS):
        places += [(LETTER, OTHER), (OTHER, LETTER)]
    elif model.unk_token is None or (mark or " ") not in model.vocab:
        return []
    junctions = _junctions(model, mark)
    groups = _groups(junctions)
    cuts = []
    for left, right in places:
        joined = junctions[(groups == (left, right)).all(axis=1)]
        lefts, rights = (np.unique(side).tolist() for side in joined.T)
        if len(lefts) <= MOST_EXCEPTIONS and (right == SPACE or len(lefts) <= len(rights)):
            cuts.append(f"(?<={_without(left, lefts)})(?={GROUPS[right]})")
        elif len(rights) <= MOST_EXCEPTIONS and right != SPACE:
            cuts.append(f"(?<={GROUPS[left]})(?={_without(right, rights)})")
    return [Split(Pattern(regex="|".join(cuts)), "Isolated")] if cuts else []


def _junctions(model: BPE, mark: str | None) -> NDArray[np.uint32]:
    """The code points that meet in each merge."""
    edges = (map(itemgetter(edge), map(itemgetter(side), model.merges)) for side, edge in ((0, -1), (1, 0)))
    codes = np.column_stack([np.frombuffer("".join(edge).encode("utf-32-le"), np.uint32) for edge in edges])
    swapped = ord(mark or " ")
    return np.where(np.isin(codes, (ord(" "), swapped)), codes ^ (ord(" ") ^ swapped), codes)


def _groups(codes: NDArray[np.uint32]) -> NDArray[np.uint8]:
    groups = np.full(LAST_CODE + 1, OTHER, np.uint8)
    for first, last in (*characters(r"tokenizers \p{l}"), *characters(r"tokenizers \p{m}")):
        groups[first : last + 1] = LETTER
    groups[ord(" ")] = SPACE
    return groups[codes]


def _without(group: int, codes: list[int]) -> str:
    exceptions = "".join(rf"\x{{{code:x}}}" for code in codes)
    return f"[{GROUPS[group]}&&[^{exceptions}]]" if codes else GROUPS[group]
