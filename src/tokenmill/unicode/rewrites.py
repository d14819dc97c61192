"""What the normalizers know of Unicode, as `scripts/generate_rewrites.py` recorded it."""

import functools
import lzma
from importlib import resources

import msgspec
import numpy as np
from numpy.typing import NDArray

# A Hangul syllable is a leading jamo, a vowel jamo and perhaps a trailing one, numbered in that order.
FIRST_SYLLABLE = 0xAC00
LEADING_JAMO = [chr(code) for code in range(0x1100, 0x1113)]
VOWEL_JAMO = [chr(code) for code in range(0x1161, 0x1176)]
TRAILING_JAMO = ["", *map(chr, range(0x11A8, 0x11C3))]


class _Data(msgspec.Struct):
    maps: dict[str, msgspec.Raw]
    sets: dict[str, list[tuple[int, int]]]
    combining_classes: list[str]


@functools.cache
def _data() -> _Data:
    packed = resources.files(__package__).joinpath("rewrites.json.xz").read_bytes()
    return msgspec.json.decode(lzma.decompress(packed), type=_Data)


def codes_in(name: str) -> NDArray[np.int64]:
    """The code points of a set, in order."""
    return np.concatenate([np.arange(start, end) for start, end in _data().sets[name]])


def combining_classes() -> list[str]:
    """The marks of each class, in the order that normal forms sort them."""
    return _data().combining_classes


def rewrites(name: str) -> dict[str, str]:
    """What each character becomes when it stands alone, if it changes."""
    changed = msgspec.json.decode(_data().maps[name], type=dict[str, str])
    return changed | _syllables() if name in ("NFD", "NFKD") else changed


def compositions() -> dict[str, str]:
    """Each character that composing builds, with the two that it is built from."""
    pairs = rewrites("compositions")
    for syllable, jamo in _syllables().items():
        trailing = (ord(syllable) - FIRST_SYLLABLE) % len(TRAILING_JAMO)
        pairs[syllable] = chr(ord(syllable) - trailing) + jamo[2] if trailing else jamo
    return pairs


def _syllables() -> dict[str, str]:
    spellings = (
        first + vowel + last for first in LEADING_JAMO for vowel in VOWEL_JAMO for last in TRAILING_JAMO
    )
    return {chr(code): jamo for code, jamo in enumerate(spellings, FIRST_SYLLABLE)}
