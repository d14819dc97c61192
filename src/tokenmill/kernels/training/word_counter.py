"""Counts the words that a scanner finds.

A word too long for `ShortCounts` has a record in a `WordTable`, whose two values are its 64-bit count. Such
words wait until the window ends and go to the table together, so that their waits for memory overlap.
"""

from collections.abc import Iterator

import cython
from cython import address, bint, cast, declare, pointer, size_t, sizeof
from cython.cimports.libc.stdint import uint8_t, uint32_t, uint64_t
from cython.cimports.tokenmill.kernels.base.memory import Buffer
from cython.cimports.tokenmill.kernels.base.native import load64, prefetch, store64
from cython.cimports.tokenmill.kernels.base.signals import heed_signals
from cython.cimports.tokenmill.kernels.base.words import KEY_MASKS, LONGEST_KEY, Lookup, WordTable, key_of
from cython.cimports.tokenmill.kernels.engine.scanner import Scanner
from cython.cimports.tokenmill.kernels.engine.sink import Sink, Words
from cython.cimports.tokenmill.kernels.engine.texts import Cursor, Document, Texts, describe
from cython.cimports.tokenmill.kernels.stages.stage import Passage
from cython.cimports.tokenmill.kernels.training.counted import CountedWords, Word
from cython.cimports.tokenmill.kernels.training.short_counts import BATCH, ShortCounts

from tokenmill.errors import LimitError
from tokenmill.limits import COUNTED_BYTES, TRAINING_TOKENS

MOST_BYTES = declare(size_t, COUNTED_BYTES)
LARGEST_COUNT = declare(uint64_t, TRAINING_TOKENS)
DOCUMENT_OVERHEAD = declare(size_t, 64)

# How a record starts. The word follows.
Record = cython.struct(size=uint32_t, value_count=uint32_t, count=uint32_t[2])


@cython.final
@cython.cclass
class WordCounter(Sink):
    """Serves one thread. With `counts_added`, the text of an added token is a word too, if it is tracked."""

    short_words: ShortCounts
    long_words: WordTable
    waiting: Buffer
    amounts: Buffer
    counts_added: bint
    documents = declare(uint64_t, visibility="readonly")

    def __init__(self, counts_added: bool = False) -> None:
        self.short_words, self.long_words, self.waiting, self.amounts = (
            ShortCounts(),
            WordTable(),
            Buffer(),
            Buffer(),
        )
        self.counts_added = counts_added

    def scan(self, scanner: Scanner, texts: Texts, start: Cursor, stop: Cursor) -> None:
        """Count one job of `scanner.plan(texts)`."""
        with cython.nogil:
            scanner.scan(texts.documents, start, stop, self)

    def add(self, words: CountedWords, factor: uint64_t = 1) -> None:
        """Count each word `factor` times as often as the list does."""
        with cython.nogil:
            self.add_list(words, factor)

    def __len__(self) -> int:
        return self.short_words.used + self.long_words.count

    def footprint(self) -> int:
        return (
            self.short_words.memory.size + self.long_words.own_records.size + self.long_words.own_slots.size
        )

    def drain(self) -> CountedWords:
        """The words so far, in no particular order. The counter starts again."""
        words, records = CountedWords(), self.long_words.own_records
        words.reserve(
            self.short_words.used + self.long_words.count, LONGEST_KEY * self.short_words.used + records.size
        )
        self.long_words = WordTable()
        self.short_words.list_onto(words)
        self.short_words = ShortCounts()
        at: size_t = 4
        while at < records.size:
            heed_signals(words.length)
            record = cast(pointer[Record], records.data + at)
            words.append(Word(cast(pointer[uint8_t], record + 1), record.size, load64(record.count)))
            at += sizeof(Record) + (record.size + 3) // 4 * 4
        return words

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def add_list(self, words: CountedWords, factor: uint64_t) -> cython.int:
        largest: uint64_t = LARGEST_COUNT // max(factor, 1)
        for batch in range((words.length + BATCH - 1) // BATCH):
            first: size_t = batch * BATCH
            end: size_t = min(first + BATCH, words.length)
            for index in range(first, end):
                word = words.at(index)
                prefetch(self.short_words.home_of(key_of(word.text, word.size, KEY_MASKS)))
            for index in range(first, end):
                heed_signals(index)
                word = words.at(index)
                if word.count > largest:
                    _refuse_count()
                if word.size and word.count:
                    self.count_word(word.text, word.size, word.count * factor)
            self.count_waiting()
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def add_words(self, words: pointer[cython.const[Words]]) -> cython.int:
        missed = declare(uint32_t[BATCH])
        for batch in range((words.count + BATCH - 1) // BATCH):
            first: size_t = batch * BATCH
            starts, ends = words.starts + first, words.ends + first
            for index in range(
                self.short_words.count_at_home(
                    words.text, starts, ends, min(BATCH, words.count - first), missed
                )
            ):
                start = starts[missed[index]]
                self.count_word(words.text + start, ends[missed[index]] - start, 1)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def end_document(self) -> cython.int:
        self.documents += 1
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def settle(self, passage: pointer[cython.const[Passage]]) -> cython.int:
        for index in range(passage.count if self.counts_added else 0):
            span = passage.spans + index
            if span.token >= 0 and span.start < span.end:
                self.count_word(passage.text + span.start, span.end - span.start, 1)
        return self.count_waiting()

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def count_word(
        self, text: pointer[cython.const[uint8_t]], size: uint32_t, amount: uint64_t
    ) -> cython.int:
        """Now if the word is short, and else in `count_waiting`."""
        if size > LONGEST_KEY:
            lookup = cast(pointer[Lookup], self.waiting.extend(sizeof(Lookup)))
            lookup.word, lookup.size = text, size
            store64(self.amounts.extend(8), amount)
        elif self.short_words.add(key_of(text, size, KEY_MASKS), amount) > LARGEST_COUNT:
            _refuse_count()
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def count_waiting(self) -> cython.int:
        lookups = cast(pointer[Lookup], self.waiting.data)
        amounts = cast(pointer[uint64_t], self.amounts.data)
        count = self.waiting.size // sizeof(Lookup)
        self.waiting.size = self.amounts.size = 0
        self.long_words.find(lookups, count)
        for index in range(count):
            if lookups[index].values:
                _raise_count(lookups + index, amounts[index])
        # Adding a word may move the records, so the known words came first.
        for index in range(count):
            if not lookups[index].values:
                self.admit(lookups + index, amounts[index])
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def admit(self, lookup: pointer[Lookup], amount: uint64_t) -> cython.int:
        # The same word may have come earlier in the batch.
        self.long_words.find(lookup, 1)
        if lookup.values:
            return _raise_count(lookup, amount)
        if self.long_words.own_records.size + lookup.size > MOST_BYTES:
            raise LimitError(
                f"the distinct words take over {COUNTED_BYTES:,} bytes; "
                "set a maximum memory (--max_memory), so that the rarest are dropped"
            )
        lookup.values, lookup.count = cast(pointer[uint32_t], address(amount)), 2
        return self.long_words.add(lookup)


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _raise_count(found: pointer[Lookup], amount: uint64_t) -> cython.int:
    count = load64(found.values) + amount
    store64(cast(cython.p_void, found.values), count)
    return _refuse_count() if count > LARGEST_COUNT else 0


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _refuse_count() -> cython.int:
    raise LimitError(f"a weighted word count is over {TRAINING_TOKENS:,}; use smaller weights")


def take_texts(texts: Iterator[str | bytes], size: cython.Py_ssize_t) -> list[str | bytes]:
    """The next texts, until they have about `size` characters or run out."""
    document = declare(Document)
    taken = []
    for text in texts:
        describe(text, address(document))
        taken.append(text)
        size -= document.length + DOCUMENT_OVERHEAD
        if size <= 0:
            break
    return taken
