"""The sum of many tables of words, exact or under a cap on memory.

Under a cap, tables that grow too large go to a temporary file, so every count stays exact and which words
are dropped depends on the totals alone: not on threads, nor on the order of the text.
"""

from _thread import allocate_lock
from typing import TYPE_CHECKING

from tokenmill.errors import InputError
from tokenmill.kernels.training.counted import CountedWords
from tokenmill.kernels.training.word_counter import WordCounter
from tokenmill.spec.base import Frozen

if TYPE_CHECKING:
    from tokenmill.training.spill import Spill

WORDS_PER_THREAD = 300_000
# For the interpreter, its libraries, the reader's blocks and the vocabulary.
RESERVED_BYTES = 128 << 20
# A table's memory peaks at about this many times its size, while it doubles or is written out.
TABLE_PEAK = 4
# What merging needs for each byte of a word, and for the word itself.
BYTES_PER_SYMBOL = 18
BYTES_PER_WORD = 40


class Dropped(Frozen, frozen=True):
    """How many distinct words were left out, and how often they occurred."""

    words: int = 0
    occurrences: int = 0


class Totals:
    """Threads may add to it at once. `tables` is how many other tables share the memory."""

    def __init__(self, max_memory: int | None = None, tables: int = 0) -> None:
        if max_memory is not None and max_memory < 1:
            raise InputError(f"max_memory is a number of bytes, and cannot be {max_memory}")
        self._budget = None if max_memory is None else max(max_memory - RESERVED_BYTES, max_memory // 4)
        self._table_bytes = None if self._budget is None else self._budget // TABLE_PEAK // (tables + 1)
        self._counter: WordCounter | None = None
        self._spill: Spill | None = None
        self._lock = allocate_lock()

    def relieve(self, counter: WordCounter, factor: int) -> None:
        """Take the words of a counter if they are many, so that each thread does not hold them all."""
        if len(counter) > WORDS_PER_THREAD or self._is_full(counter):
            self.add(counter.drain(), factor)

    def _is_full(self, counter: WordCounter) -> bool:
        return self._table_bytes is not None and counter.footprint() > self._table_bytes

    def take(self, counter: WordCounter, factor: int) -> None:
        """Add the words of a counter that will not be used again."""
        with self._lock:
            if self._counter is None and factor == 1:
                self._counter = counter
                return
        self.add(counter.drain(), factor)

    def add(self, words: CountedWords, factor: int) -> None:
        with self._lock:
            if self._counter is None:
                self._counter = WordCounter()
            self._counter.add(words, factor)
            if self._is_full(self._counter):
                self._write(self._counter.drain())

    def finish(self) -> tuple[CountedWords, Dropped]:
        """The commonest words that merging has room for."""
        words = self._counter.drain() if self._counter is not None else CountedWords()
        cost = BYTES_PER_SYMBOL * words.text.size + BYTES_PER_WORD * len(words)
        if self._budget is None or (self._spill is None and cost <= self._budget):
            return words, Dropped()
        spill = self._write(words)
        del words
        kept, dropped_words, occurrences = spill.commonest(self._budget, BYTES_PER_SYMBOL, BYTES_PER_WORD)
        return kept, Dropped(dropped_words, occurrences)

    def close(self) -> None:
        if self._spill:
            self._spill.close()

    def _write(self, words: CountedWords) -> "Spill":
        from tokenmill.training.spill import Spill

        self._spill = self._spill or Spill()
        self._spill.write(words)
        return self._spill
