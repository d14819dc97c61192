"""What becomes of matches and of the gaps between them, as the marks of each character.

A marking gets what the last character was part of, whether an empty match lies between the two, and what this
character is part of. An empty match never touches another match.
"""

from collections.abc import Callable

from tokenmill.patterns.machine import CLOSE, INSIDE, OPEN

# No character at all, one in a gap, one that starts a match (or ended one), and one that continues a match.
NONE, GAP, MATCH, SAME_MATCH = range(4)

Marking = Callable[[int, bool, int], int]

# The neighbours that stay one piece, by whether each is a delimiter.
JOINED = {
    "Removed": [],
    "Isolated": [],
    "MergedWithPrevious": [(False, True)],
    "MergedWithNext": [(True, False)],
    "Contiguous": [(False, False), (True, True)],
}


def mark_matches(last: int, empty: bool, this: int) -> int:
    """The ranges are the matches, empty ones included."""
    if this == SAME_MATCH:
        return INSIDE
    return CLOSE * (last == MATCH or empty) | OPEN * (this == MATCH or empty) | INSIDE * (this == MATCH)


def split_marking(behavior: str, invert: bool) -> Marking:
    """The ranges are the pieces of tokenizers' `Split`."""
    delimiter = GAP if invert else MATCH

    def is_kept(part: int) -> bool:
        return part != NONE and not (behavior == "Removed" and part == delimiter)

    def mark_pieces(last: int, empty: bool, this: int) -> int:
        if this == SAME_MATCH:
            return INSIDE * is_kept(MATCH)
        joined = last == this == GAP or (last == delimiter, this == delimiter) in JOINED[behavior]
        if joined and not empty and NONE not in (last, this):
            return INSIDE * is_kept(this)
        return CLOSE * is_kept(last) | (OPEN | INSIDE) * is_kept(this)

    return mark_pieces
