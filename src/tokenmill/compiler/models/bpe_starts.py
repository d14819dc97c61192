"""What each character of the Basic Multilingual Plane becomes before BPE merges anything else.

A byte-level model would start from a character's bytes. Starting from what they merge into gives the same
result unless a merge with a neighbour could come before one of the character's own. Such a merge has one of
the character's edge symbols on one side, a rank no higher than the step that is then due, and the adjacent
byte at the edge of its other side. So each character lists the bytes next to which it is unsafe, in groups.
"""

import numpy as np
from numpy.typing import NDArray

from tokenmill.tables import Section

START = np.dtype([("first", "u4"), ("second", "u4"), ("unsafe_after", "u8"), ("unsafe_before", "u8")])
MANNER_BITS = 11
NO_SYMBOL = NO_RANK = (1 << 32) - 1
ALWAYS = (1 << 64) - 1
# Invalid bytes read as U+FFFD, so the tables stop before it.
CODE_LIMIT = 0xFFFD

# Group 0 is the edge of a word, 1 the space and 2 the rest of ASCII.
GROUP_NUMBERS = np.array([1 if byte == 0x20 else 2 if byte < 0x80 else 3 + byte % 61 for byte in range(256)])
BYTE_GROUPS = np.uint64(1) << GROUP_NUMBERS.astype(np.uint64)

Numbers = NDArray[np.int64]


def chain_ends(links: Numbers) -> Numbers:
    """Where following the links from each place ends, by pointer doubling. An end links to itself."""
    while not np.array_equal(links, deeper := links[links]):
        links = deeper
    return links


def pack_starts(starts: NDArray[np.void]) -> Section:
    """Four bytes a character, so that a script's entries stay in the processor's cache."""
    rows = np.column_stack(
        [starts[column].astype(np.uint64) for column in ("unsafe_after", "unsafe_before", "second")]
    )
    rows[starts["unsafe_after"] == ALWAYS] = ALWAYS
    manners, numbers = np.unique(rows.view("V24").ravel(), return_inverse=True)
    # Manner 0 sends a character the way of bytes, which is always right.
    numbers = np.where(numbers + 1 < 1 << MANNER_BITS, numbers + 1, 0).astype(np.uint32)
    return {"starts": starts["first"] << MANNER_BITS | numbers, "manners": b"\xff" * 24 + manners.tobytes()}


def letter_starts(letters: list[bytes], ids: NDArray[np.uint32]) -> NDArray[np.void]:
    """For a model of characters: a known one is its id, and any other goes the way of bytes."""
    starts = np.full(CODE_LIMIT, np.array((NO_SYMBOL, NO_SYMBOL, ALWAYS, ALWAYS), START))
    codes = np.frombuffer(b"".join(letters).decode().encode("utf-32-le"), np.uint32)
    codes, ids = codes[codes < CODE_LIMIT], ids[codes < CODE_LIMIT]
    starts["first"][codes] = ids
    starts["unsafe_after"][codes] = starts["unsafe_before"][codes] = 0
    return starts


def byte_level_starts(merges: NDArray[np.void], byte_symbols: NDArray[np.uint32]) -> NDArray[np.void]:
    """`merges` makes each token in at most one way."""
    known = np.flatnonzero(byte_symbols[:0x80] != NO_SYMBOL)
    ascii_starts = letter_starts([bytes([byte]) for byte in known], byte_symbols[known])
    high = byte_symbols[0x80:]
    if not (np.isin(merges["left"], high) & np.isin(merges["right"], high)).any():
        return ascii_starts[:0x80]
    rules = _Rules(merges, byte_symbols)
    two, three = np.arange(0x80, 0x800), np.arange(0x800, CODE_LIMIT)
    symbols = byte_symbols.astype(np.int64)
    pairs = [symbols[0xC0 | two >> 6], symbols[0x80 | two & 0x3F], np.full(len(two), NO_SYMBOL)]
    triples = [symbols[0xE0 | three >> 12], symbols[0x80 | three >> 6 & 0x3F], symbols[0x80 | three & 0x3F]]
    wide_starts = _merge_alone(rules, *np.hstack([pairs, triples]))
    starts = np.concatenate([ascii_starts[:0x80], wide_starts])
    lacks_a_byte = np.concatenate([np.max(pairs[:2], axis=0), np.max(triples, axis=0)]) == NO_SYMBOL
    starts["unsafe_after"][0x80:][lacks_a_byte] = ALWAYS
    return starts


class _Rules:
    """The merges, for questions about many characters at once."""

    def __init__(self, merges: NDArray[np.void], byte_symbols: NDArray[np.uint32]) -> None:
        pairs = merges["left"].astype(np.int64) << 32 | merges["right"]
        order = np.argsort(pairs)
        self.merges, self.pairs = merges[order], pairs[order]
        present = byte_symbols != NO_SYMBOL
        self.group_of = np.zeros(1 + max(merges["product"].max(), byte_symbols[present].max()), np.int64)
        self.group_of[byte_symbols[present]] = GROUP_NUMBERS[present]
        self.neighbours = {
            "left": self.edge_groups("left", "right"),
            "right": self.edge_groups("right", "left"),
        }

    def edge_groups(self, operand: str, inner: str) -> Numbers:
        """For each merge, the group of the byte of one operand that touches the other."""
        edge = np.arange(len(self.group_of))
        edge[self.merges["product"]] = self.merges[inner]
        groups: Numbers = self.group_of[chain_ends(edge)[self.merges[operand]]]
        return groups

    def find(self, left: Numbers, right: Numbers) -> tuple[Numbers, Numbers]:
        """The rank and product of each pair."""
        pairs = left << 32 | right
        at = np.searchsorted(self.pairs, pairs).clip(max=len(self.pairs) - 1)
        found = self.merges[at]
        ranks = np.where(self.pairs[at] == pairs, found["rank"], NO_RANK)
        return ranks.astype(np.int64), found["product"].astype(np.int64)

    def threats(self, side: str, symbols: Numbers, bounds: Numbers) -> NDArray[np.uint64]:
        """The groups of the neighbours on one side that merge with each symbol at a rank up to its bound."""
        questions, answers = np.unique(symbols << 31 | bounds, return_inverse=True)
        symbols, bounds = np.divmod(questions, 1 << 31)
        distinct, rows = np.unique(symbols, return_inverse=True)
        own = self.merges["right" if side == "left" else "left"]
        involved = np.isin(own, distinct)
        earliest = np.full((len(distinct), 64), NO_RANK, np.uint32)
        places = (np.searchsorted(distinct, own[involved]), self.neighbours[side][involved])
        np.minimum.at(earliest, places, self.merges["rank"][involved])
        threatened = earliest[rows] <= bounds.astype(np.uint32)[:, None]
        return np.packbits(threatened, bitorder="little").view(np.uint64)[answers]


def _or_else(symbols: Numbers, others: Numbers) -> Numbers:
    return np.where(symbols != NO_SYMBOL, symbols, others)


def _merge_alone(rules: _Rules, first: Numbers, second: Numbers, third: Numbers) -> NDArray[np.void]:
    """Run BPE on the two or three byte symbols of each character, noting the threats at every step."""
    starts = np.zeros(len(first), START)
    highest = np.zeros(len(first), np.int64)
    edges = []
    for _ in range(2):
        left_rank, left_product = rules.find(first, second)
        right_rank, right_product = rules.find(second, third)
        rank = np.minimum(left_rank, right_rank)
        on_left, on_right = (left_rank == rank) & (rank != NO_RANK), right_rank < left_rank
        due = np.where(rank != NO_RANK, rank, 0)
        edges.append((first, _or_else(third, _or_else(second, first)), due))
        highest = np.maximum(highest, due)
        first = np.where(on_left, left_product, first)
        second = np.where(on_left, third, np.where(on_right, right_product, second))
        third = np.where(on_left | on_right, NO_SYMBOL, third)
    edges.append((first, _or_else(second, first), highest))
    lefts, rights, bounds = map(np.concatenate, zip(*edges, strict=True))
    starts["first"], starts["second"] = first, second
    starts["unsafe_after"] = np.bitwise_or.reduce(rules.threats("left", lefts, bounds).reshape(3, -1))
    starts["unsafe_before"] = np.bitwise_or.reduce(rules.threats("right", rights, bounds).reshape(3, -1))
    starts["unsafe_after"][third != NO_SYMBOL] = ALWAYS
    return starts
