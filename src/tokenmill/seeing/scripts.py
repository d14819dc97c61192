"""The writing system of each character, and where words start."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from tokenmill.unicode import characters
from tokenmill.unicode.ranges import LAST_CODE

# Digits, spaces, punctuation and marks. They go with the letters before them, or else with those after.
COMMON = 0
# These are written without spaces, so each character counts as a word.
UNSPACED = ("Han", "Hiragana", "Katakana", "Thai", "Lao", "Khmer", "Myanmar", "Tibetan")
SCRIPTS = (
    *("No letters", "Other", *UNSPACED, "Latin", "Cyrillic", "Greek", "Armenian", "Georgian", "Hebrew"),
    *("Arabic", "Syriac", "Thaana", "Ethiopic", "Devanagari", "Bengali", "Gurmukhi", "Gujarati", "Oriya"),
    *("Tamil", "Telugu", "Kannada", "Malayalam", "Sinhala", "Mongolian", "Hangul", "Cherokee", "Tifinagh"),
)
FIRST_NAMED = 2
CODE_POINTS = LAST_CODE + 1
UTF8_STEPS = (0, 0x80, 0x800, 0x10000)


class Survey:
    """Some texts end to end, with an entry for each character in `letters`, `scripts`, `sizes` and `words`.

    `letters` is the character's own script and `scripts` the one that it counts under. Text `i` starts at
    `starts[i]`. No text is empty.
    """

    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = texts
        codes = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.uint32)
        lengths = np.fromiter(map(len, texts), np.int64, len(texts))
        self.starts = np.cumsum(lengths) - lengths
        self.owners = np.repeat(np.arange(len(texts)), lengths)
        script_table, space_table = _tables()
        self.letters = script_table[codes]
        self.scripts = _spread(_spread(self.letters, self.owners)[::-1], self.owners[::-1])[::-1]
        self.sizes = np.searchsorted(UTF8_STEPS, codes, side="right")
        spaces = space_table[codes]
        opens = np.roll(spaces, 1)
        opens[self.starts] = True
        unspaced = (self.letters >= FIRST_NAMED) & (self.letters < FIRST_NAMED + len(UNSPACED))
        self.words = ~spaces & (opens | unspaced)

    def main_scripts(self) -> NDArray[np.intp]:
        """For each text, the script that most of it counts under."""
        cells = self.owners * len(SCRIPTS) + self.scripts
        counts = np.bincount(cells, minlength=len(self.texts) * len(SCRIPTS))
        return np.asarray(counts.reshape(-1, len(SCRIPTS)).argmax(axis=1))

    def passage(self, script: int, letters: int, length: int) -> str:
        """Up to `length` characters, from the word where so many letters of a script lie closest."""
        places = np.flatnonzero(self.letters == script)
        place = places[np.argmin(places[letters - 1 :] - places[: len(places) - letters + 1])]
        owner = int(self.owners[place])
        text, start = self.texts[owner], int(place - self.starts[owner])
        earlier = np.flatnonzero(self.words[place - min(start, length // 4) : place + 1][::-1])
        start -= int(earlier[0]) if len(earlier) else 0
        words = text[start : start + length + 1]
        space = words.rfind(" ", length // 2)
        return words[:space] if len(words) > length and space > 0 else words[:length]


def _spread(scripts: NDArray[np.uint8], owners: NDArray[np.intp]) -> NDArray[np.uint8]:
    """Give each common character the script of the last letter before it in the same text."""
    sources = (scripts != COMMON) | (np.diff(owners, prepend=-1) != 0)
    return scripts[np.maximum.accumulate(np.where(sources, np.arange(len(scripts)), 0))]


@cache
def _tables() -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
    scripts, spaces = np.zeros(CODE_POINTS, np.uint8), np.zeros(CODE_POINTS, bool)
    for number, name in enumerate(("L", *SCRIPTS[FIRST_NAMED:]), FIRST_NAMED - 1):
        for first, last in characters(rf"tokenizers \p{{{name.lower()}}}"):
            scripts[first : last + 1] = number
    for first, last in characters(r"tokenizers \p{common}"):
        scripts[first : last + 1] = COMMON
    for first, last in characters("white_space"):
        spaces[first : last + 1] = True
    return scripts, spaces
