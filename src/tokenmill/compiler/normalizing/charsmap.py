"""SentencePiece's map of characters: the size of a double-array trie, its 32-bit units, then the texts.

Each text ends with NUL. A map comes from a stranger, so any index in it may lie outside it.
"""

import numpy as np

from tokenmill.errors import LimitError
from tokenmill.limits import CHARSMAP_BYTES

UNIT_BYTES = 4
# The fields of a unit. One that is a value has no other.
IS_VALUE, LABEL, ENDS_KEY, WIDE_OFFSET = 1 << 31, 0xFF, 1 << 8, 1 << 9
OFFSET_SHIFT, WIDE_SHIFT = 10, 8


def trie_size(charsmap: bytes) -> int:
    """The bytes of units that a map claims to have."""
    if len(charsmap) > CHARSMAP_BYTES:
        raise LimitError(f"the normalizer's character map is over {CHARSMAP_BYTES >> 20} MiB")
    return int.from_bytes(charsmap[:UNIT_BYTES], "little")


def divide(charsmap: bytes, size: int) -> tuple[bytes, bytes]:
    """The units, if they take `size` bytes, and the texts."""
    return charsmap[UNIT_BYTES : UNIT_BYTES + size], charsmap[UNIT_BYTES + size :]


class Trie:
    """The fields of every unit. Unit 0 is the root.

    A node's children are the nodes whose `parent_bases` equal its base. If it ends a key, the unit at its
    base is the value: where the key's text starts.
    """

    def __init__(self, data: bytes) -> None:
        units = np.frombuffer(data, "<u4").astype(np.int64)
        places = np.arange(len(units))
        self.is_node = units & IS_VALUE == 0
        self.labels = units & LABEL
        self.ends_key = units & ENDS_KEY != 0
        self.values = units & ~IS_VALUE
        self.bases = places ^ (units >> OFFSET_SHIFT << WIDE_SHIFT * (units & WIDE_OFFSET != 0))
        self.parent_bases = places ^ self.labels
