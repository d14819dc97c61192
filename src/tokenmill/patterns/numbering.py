"""Giving equal things equal numbers, in the order in which they first appear."""

from collections.abc import Hashable, Iterable
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Item = TypeVar("Item", bound=Hashable)


class Numbering(dict[Item, int], Generic[Item]):
    """Looking an item up numbers it. `found` may be iterated while it grows."""

    def __init__(self, items: Iterable[Item] = ()) -> None:
        self.found: list[Item] = list(dict.fromkeys(items))
        super().__init__(zip(self.found, range(len(self.found)), strict=True))

    def __missing__(self, item: Item) -> int:
        self[item] = number = len(self.found)
        self.found.append(item)
        return number


def number_rows(*tables: Array) -> tuple[Array, Array]:
    """The number of each row of some tables set side by side, and the first row with each number."""
    cells = np.ascontiguousarray(np.hstack([table.reshape(len(table), -1) for table in tables]))
    rows = cells.view(f"V{cells[0].nbytes}").ravel().tolist()
    numbers = np.fromiter(map(Numbering(rows).__getitem__, rows), np.int32, len(rows))
    return numbers, np.flatnonzero(np.diff(np.maximum.accumulate(numbers), prepend=-1))
