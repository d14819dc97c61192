"""The references' character sets and case folding. `scripts/character_sets.py` writes the data."""

import json
import lzma
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any

from tokenmill.unicode.ranges import Ranges


@cache
def _data() -> Any:
    return json.loads(lzma.decompress(Path(__file__).with_name("sets.xz").read_bytes()))


def set_names() -> list[str]:
    return list(_data()["names"])


@cache
def characters(name: str) -> Ranges:
    r"""A set by name, or a `KeyError`.

    The pre-tokenizers' own are "rust_word", "white_space", "numeric", "punctuation" and "script 0" onwards.
    Those of regexes are a dialect and a spelling in lower case, as in "tiktoken \p{lu}" or "tokenizers [\w]".
    """
    edges = list(accumulate(map(int, _data()["sets"][_data()["names"][name]].split())))
    return tuple((first, end - 1) for first, end in zip(edges[::2], edges[1::2], strict=True))


@cache
def case_groups(dialect: str) -> dict[str, str]:
    """For each character that has other cases, all the characters that it matches when case is ignored."""
    return {letter: group for group in _data()["cases"][dialect] for letter in group}


@cache
def long_folds() -> dict[str, str]:
    """The characters that tokenizers takes for several when case is ignored, as in `{"ß": "ss"}`."""
    return dict(_data()["long_folds"])
