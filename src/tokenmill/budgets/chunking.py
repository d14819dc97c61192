"""A text as slices that each fit a budget, cut where a reader would pause."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from tokenmill.budgets.fitting import SHORT_RUN, Fitter, checked, last_fitting
from tokenmill.errors import InputError

if TYPE_CHECKING:
    from tokenmill.tokenizer import Tokenizer

CLOSERS = r"""["'’”»)\]」』）*_]{0,3}"""
WORD_END = rf"\S(?=\s)|[，、；：。！？｡]{CLOSERS}"
# Best first. Line ends stay with the text before them, and a space goes with the next word.
PAUSES = [
    re.compile(f"(?s:.*)(?:{pause})").match
    for pause in (
        r"\n[^\S\n]*+\n",
        rf"[.!?…؟۔।॥።։。！？｡](?:(?<=[。！？｡]){CLOSERS}|{CLOSERS}(?=\s))(?:\r?\n)?",
        r"\n",
        WORD_END,
    )
]
find_word_end = re.compile(WORD_END).search
find_word_ends = re.compile(WORD_END).finditer
find_content = re.compile(r"\S").search
match_gap = re.compile(r"\s{0,16}").match


class Chunk(NamedTuple):
    """`text` is `source[start:end]`, and has `tokens` tokens when it is encoded alone."""

    text: str
    start: int
    end: int
    tokens: int


def check_budget(max_tokens: int, overlap: int) -> tuple[int, int]:
    budget, shared = checked("max_tokens", max_tokens, 1), checked("overlap", overlap)
    if overlap >= max_tokens:
        raise InputError(f"overlap ({overlap}) must be less than max_tokens ({max_tokens})")
    return budget, shared


class Chunker:
    """Iterates over the chunks of one text. Each starts and ends later than the one before."""

    def __init__(self, tokenizer: Tokenizer, text: str, max_tokens: int, overlap: int) -> None:
        if not isinstance(text, str):
            raise TypeError(f"a text to chunk must be str, not {type(text).__name__}")
        self.budget, self.overlap = check_budget(max_tokens, overlap)
        self.text, self.fitter = text, Fitter(tokenizer, text)
        self.count = self.fitter.ruler.count
        self.window = 4 * self.budget + SHORT_RUN

    def __iter__(self) -> Iterator[Chunk]:
        start = covered = 0
        while covered < len(self.text):
            reach = self._reach(start, covered)
            if reach > covered:
                covered, tokens = self._cut(start, covered, reach)
                chunk = Chunk(self.text[start:covered], start, covered, tokens)
                yield chunk
                start = self._overlap_start(chunk) if self.overlap and covered < len(self.text) else covered
            elif start < covered:
                start = covered  # The overlap left no room for the next character.
            else:
                raise self._too_small(start)

    def _reach(self, start: int, covered: int) -> int:
        """How far a chunk could go. Looking through a window keeps the cost of a long run linear."""
        while True:
            stop = min(start + self.window, len(self.text))
            reach = self._reach_in(start, covered, stop)
            # The window's edge may divide a word, so an answer near it is not trusted.
            if stop == len(self.text) or reach + SHORT_RUN < stop:
                self.window = 3 * (reach - start) // 2 + 2 * SHORT_RUN
                return reach
            self.window *= 2

    def _reach_in(self, start: int, covered: int, stop: int) -> int:
        """Once a new word has ended, no cut will fall inside a later one, so such places go untried."""
        text = self.text
        seam, spent, beyond = self.fitter.ruler.last_seam(start, stop, self.budget)
        if beyond - seam > SHORT_RUN or not find_word_end(text, covered, seam):
            return self.fitter.longest_in_run(start, self.budget, seam, spent, beyond)
        reach = seam
        for word in find_word_ends(text, seam, beyond):
            if word.end() < beyond and spent + self.count(start, word.end(), seam) <= self.budget:
                reach = word.end()
        return reach

    def _cut(self, start: int, covered: int, reach: int) -> tuple[int, int]:
        """The last of the best pauses that follow some new text, and the tokens up to it."""
        text = self.text
        if reach < len(text) and (content := find_content(text, covered, reach)):
            # The white space that makes a pause need not fit.
            gap = match_gap(text, reach)
            for match_last in PAUSES:
                if gap and (pause := match_last(text, content.start(), gap.end())):
                    end = min(pause.end(), reach)
                    if (tokens := self.count(start, end)) <= self.budget:
                        return end, tokens
        return reach, self.count(start, reach)

    def _overlap_start(self, chunk: Chunk) -> int:
        """Where the longest ending that fits the overlap starts: between words, if a whole word fits."""

        def next_word(position: int) -> int:
            word = find_word_end(self.text, position - 1, chunk.end)
            return word.end() if word else chunk.end

        start = self._ending(chunk, next_word)
        has_word = find_content(self.text, start, chunk.end)
        return start if has_word else self._ending(chunk, self.fitter.character_start)

    def _ending(self, chunk: Chunk, snap: Callable[[int], int]) -> int:
        def fits(position: int) -> bool:
            start = snap(position)
            return start > chunk.start and self.count(start, chunk.end) <= self.overlap

        guess = chunk.end - len(chunk.text) * self.overlap // max(chunk.tokens, 1)
        return snap(last_fitting(fits, chunk.end, chunk.start, guess))

    def _too_small(self, position: int) -> InputError:
        end = position + 1 + (self.fitter.character_start(position + 1) == position)
        return InputError(
            f"the character {self.text[position:end]!r} at index {position:,} takes "
            f"{self.count(position, end)} tokens by itself; raise max_tokens from {self.budget}"
        )
