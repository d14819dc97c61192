"""The words that a word cache starts with: short ones, which the model gives as one token."""

import numpy as np
from numpy.typing import NDArray

from tokenmill.tables import Section

# A key is a word, then zeros, with its size in the last byte.
KEY = np.dtype([("word", "S15"), ("size", "u1")])
LONGEST_KEY = KEY["word"].itemsize
MOST_PRELOADS = 1 << 17


def preloads(words: list[bytes], ids: NDArray[np.uint32], chosen: NDArray[np.bool_]) -> Section:
    """Low ids come first, as those are the common words."""
    sizes = np.fromiter(map(len, words), np.int64, len(words))
    keys = np.empty(len(words), KEY)
    keys["word"], keys["size"] = words, sizes
    kept = np.flatnonzero(chosen & (sizes <= LONGEST_KEY))
    kept = kept[np.argsort(ids[kept], kind="stable")[:MOST_PRELOADS]]
    return {"preload_keys": keys[kept].view(np.uint8), "preload_ids": ids[kept]}
