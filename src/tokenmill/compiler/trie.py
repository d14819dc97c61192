"""Keys to the double arrays that `kernels/base/trie.py` describes."""

from collections.abc import Collection, Iterable, Sized

import numpy as np
from numpy.typing import NDArray

from tokenmill.errors import LimitError
from tokenmill.kernels.base.trie_builder import TrieBuilder
from tokenmill.limits import SUBWORD_CHARACTERS

BYTE_SYMBOLS = 257


def build_trie(keys: Collection[bytes], values: Iterable[int]) -> bytes:
    """Values are at most `LARGEST_ID`. Of equal keys the last counts, and an empty key never matches."""
    symbols = np.add(np.frombuffer(b"".join(keys), np.uint8), 1, dtype=np.uint32)
    return build_symbol_trie(symbols, BYTE_SYMBOLS, keys, values)


def build_symbol_trie(
    symbols: NDArray[np.uint32], alphabet: int, keys: Collection[Sized], values: Iterable[int]
) -> bytes:
    """Likewise for keys whose elements, end to end, have these symbols, each from 1 to `alphabet - 1`."""
    sizes = np.fromiter(map(len, keys), np.uint32, len(keys))
    ends = sizes.cumsum(dtype=np.uint32)
    rows = np.column_stack([ends - sizes, ends, np.fromiter(values, np.uint32, len(keys))])
    return TrieBuilder(alphabet).build(symbols, rows, len(keys))


def check_lengths(tokens: Iterable[str]) -> None:
    """A kernel that walks a trie from many places in a text costs up to its longest token at each."""
    longest = max(tokens, key=len, default="")
    if len(longest) > SUBWORD_CHARACTERS:
        raise LimitError(
            f"the token that starts {longest[:20]!r} is longer than {SUBWORD_CHARACTERS:,} characters; "
            "shorten or remove it"
        )
