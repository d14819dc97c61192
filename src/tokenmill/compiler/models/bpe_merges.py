"""The merges of a BPE model as rows of numbers, and how to read them back from `kernels.models.pairs`."""

from operator import add, itemgetter

import numpy as np
from numpy.typing import NDArray

from tokenmill.errors import InputError, LimitError
from tokenmill.kernels.models.pairs import ID_BITS, NO_RANK  # type: ignore[attr-defined]
from tokenmill.limits import MOST_MERGES
from tokenmill.spec.models import BPE
from tokenmill.tables import Section

# The layout of the kernels' `Merge`.
MERGE = np.dtype([("left", "u4"), ("right", "u4"), ("rank", "u4"), ("product", "u4")])

Merges = NDArray[np.void]


def merge_rows(model: BPE, hidden: frozenset[int], ranks: list[int] | None) -> Merges:
    if len(model.merges) > MOST_MERGES:
        raise LimitError(f"the model has more than {MOST_MERGES:,} merges")
    lefts, rights = list(map(itemgetter(0), model.merges)), list(map(itemgetter(1), model.merges))
    skip = len((model.continuing_subword_prefix or "").encode())
    tails = [right.encode()[skip:].decode(errors="replace") for right in rights] if skip else rights
    rows = np.empty(len(lefts), MERGE)
    rows["rank"] = np.arange(len(rows)) if ranks is None else ranks
    try:
        for column, tokens in (("left", lefts), ("right", rights), ("product", map(add, lefts, tails))):
            rows[column] = np.fromiter(map(model.vocab.__getitem__, tokens), np.uint32, len(rows))
    except KeyError as error:
        raise InputError(f"a merge needs the token {error}, which is not in the vocabulary; add it") from None
    # A repeated merge keeps its last rank.
    _, last = np.unique(rows.view(np.uint64)[-2::-2], return_index=True)
    rows = rows[::-1][last]
    return rows[~np.isin(rows["product"], list(hidden))]


def rank_by_product(merges: Merges) -> None:
    """Where the products rise with the ranks they can serve as ranks, which halves the table."""
    order = np.argsort(merges["rank"])
    if all((np.diff(merges[column][order].astype(int)) > 0).all() for column in ("rank", "product")):
        merges["rank"] = merges["product"]


def slots_of(tables: Section) -> NDArray[np.uint64]:
    return np.frombuffer(tables["merges"], np.uint64)


def stored_merges(tables: Section, chosen: NDArray[np.bool_] | None = None) -> Merges:
    """The inverse of `store_pairs`. `chosen` picks from the `slots_of` the tables."""
    slots, stride = slots_of(tables), 1 + tables["has_products"]
    places = stride * np.flatnonzero((slots & NO_RANK != NO_RANK if chosen is None else chosen)[::stride])
    merges, words = np.empty(len(places), MERGE), slots[places]
    for column, shift in (("left", 2 * ID_BITS), ("right", ID_BITS), ("rank", 0)):
        merges[column] = words >> int(shift) & int(NO_RANK)
    merges["product"] = slots[places + stride - 1] & int(NO_RANK)
    return merges
