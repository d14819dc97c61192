"""The longest slice of a text that fits a budget.

A longer text can have fewer tokens ("worl" has two where "world" has one), and a slice need not encode as it
did inside the text. So every answer is a slice that was itself counted.
"""

from __future__ import annotations

from operator import index

from tokenmill.errors import InputError, UnsupportedError
from tokenmill.kernels.engine.ruler import Ruler

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from tokenmill.tokenizer import Tokenizer

# In an undividable run up to this long, every cut is tried.
SHORT_RUN = 128
# No text has this many tokens, and the kernel's sums stay inside 64 bits.
ENDLESS = 1 << 60
MOST_CONTINUATION_BYTES = 3


def checked(name: str, tokens: int, least: int = 0) -> int:
    """An option that is a number of tokens."""
    if index(tokens) < least:
        raise InputError(f"{name} must be at least {least}, not {tokens}")
    return min(index(tokens), ENDLESS)


class Fitter:
    """Measures slices of one text. Positions are its indexes."""

    def __init__(self, tokenizer: Tokenizer, text: str | bytes) -> None:
        mode = tokenizer._mode("text")
        if mode.pool.random:
            raise UnsupportedError(
                "with BPE dropout a text has no fixed number of tokens; use the tokenizer without dropout"
            )
        self.tokenizer, self.text = tokenizer, text
        self.ruler = Ruler(mode.pool, mode.bare, text)

    def longest(self, start: int, stop: int, budget: int) -> int:
        """The end of the longest slice from `start` that fits, up to `stop`. It is `start` if none does."""
        return self.longest_in_run(start, budget, *self.ruler.last_seam(start, stop, budget))

    def longest_in_run(self, start: int, budget: int, seam: int, spent: int, beyond: int) -> int:
        """The same, given what `Ruler.last_seam` found."""
        if seam == beyond:
            return seam

        def count(end: int) -> int:
            return spent + self.ruler.count(start, max(self.character_start(end), seam), seam)

        if beyond - seam <= SHORT_RUN:
            end = beyond - 1
            while end > seam and count(end) > budget:
                end -= 1
        else:
            guess = self._token_start(start, _well_past(count, budget, seam, beyond), budget)
            end = last_fitting(lambda end: count(end) <= budget, seam, beyond, guess)
        return max(self.character_start(end), seam)

    def character_start(self, position: int) -> int:
        """Step back out of a character's UTF-8, or out of a surrogate pair."""
        text = self.text
        if not 0 < position < len(text):
            return position
        if isinstance(text, str):
            paired = "\udc00" <= text[position] <= "\udfff" and "\ud800" <= text[position - 1] < "\udc00"
            return position - paired
        start = position
        while text[start] & 0xC0 == 0x80 and start > max(position - MOST_CONTINUATION_BYTES, 0):
            start -= 1
        # A first byte has as many leading ones as its character has bytes.
        return start if 8 - (text[start] ^ 0xFF).bit_length() > position - start else position

    def _token_start(self, start: int, end: int, number: int) -> int:
        """Where a slice's token with this number starts."""
        part = self.text[start:end]
        offsets = self.tokenizer.encode_detailed(part, add_special_tokens=False, special="text").offsets
        return start + offsets[number][0] if number < len(offsets) else end


def _well_past(count: Callable[[int], int], budget: int, seam: int, beyond: int) -> int:
    """A place in a long run so far past the budget that what follows leaves the tokens there alone."""
    length = max(SHORT_RUN, 2 * (budget - count(seam)))
    while seam + 2 * length < beyond and count(seam + length) <= budget:
        length *= 2
    return min(seam + 2 * length, beyond)


def last_fitting(fits: Callable[[int], bool], good: int, bad: int, guess: int) -> int:
    """A place that fits, next to one that does not, near `guess`. `bad` may lie on either side of `good`."""
    step = 1 if good < bad else -1
    while abs(bad - good) > 1:
        if not min(good, bad) < guess < max(good, bad):
            guess = (good + bad) // 2
        if fits(guess):
            good, guess = guess, guess + step
        else:
            bad, guess = guess, guess - step
        step *= 2
    return good
