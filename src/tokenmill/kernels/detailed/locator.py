"""Encoding that also finds the characters and the word of each token.

Jobs may divide a document, so workers cannot number its words. They write `Located` records whose `word`
holds marks instead, and `number_words` then goes over the joined output once.
"""

import cython
from cython import address, bint, cast, declare, pointer, size_t, sizeof
from cython.cimports.cpython.unicode import PyUnicode_DecodeUTF8
from cython.cimports.libc.stdint import uint8_t, uint32_t, uint64_t
from cython.cimports.libc.string import memcpy
from cython.cimports.tokenmill.kernels.base.memory import Buffer, address_of
from cython.cimports.tokenmill.kernels.base.native import store64, unlikely
from cython.cimports.tokenmill.kernels.engine.output import Output
from cython.cimports.tokenmill.kernels.engine.sink import Sink, Words
from cython.cimports.tokenmill.kernels.engine.texts import Cursor, Document, trace_utf8, write_utf8
from cython.cimports.tokenmill.kernels.engine.word_cache import WordCache
from cython.cimports.tokenmill.kernels.engine.worker import Worker
from cython.cimports.tokenmill.kernels.stages.added import Policy
from cython.cimports.tokenmill.kernels.stages.stage import DOCUMENT_END, TEXT, Origin, Passage, Span

from tokenmill.tables import Section

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# The low bit of the marks. The others are the size of the token's text, if that follows the record.
OPENS_WORD = declare(cython.const[uint32_t], 1)
# The id in the record of a word that gave no token.
NO_TOKEN = declare(cython.const[uint32_t], 1 << 31)
# Added to the id of a token whose place runs past its word. Its record keeps that place: see `_Ruler`.
OVERRUNS = declare(cython.const[uint32_t], 1 << 30)
VALUES_IN_RECORD = declare(cython.const[size_t], 4)

# A word, an added token or the end of a document, as `Span.token` tells them apart. A word's
# span counts from `text`.
Item = cython.struct(text=pointer[cython.const[uint8_t]], span=Span)


@cython.final
@cython.cclass
class Locator(Sink):
    """Sends words to a cache, and maps its answers to the caller's text.

    The cache's model is locating, unless `lengths` gives the bytes that each id stands for. That is faster.
    An added token keeps the text that it matched, and so does the token `unknown`.
    """

    cache: WordCache
    unknown: uint32_t
    length_table: object
    lengths: pointer[cython.const[uint32_t]]
    items: Buffer
    output: Output

    def __init__(self, cache: WordCache, unknown: "int | None", lengths: object) -> None:
        self.cache, self.items, self.length_table = cache, Buffer(), lengths
        if lengths is not None:
            self.lengths = cast(pointer[uint32_t], address_of(lengths))
        self.unknown = NO_TOKEN if unknown is None else unknown

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def add_words(self, words: pointer[cython.const[Words]]) -> cython.int:
        items = cast(pointer[Item], self.items.extend(words.count * sizeof(Item)))
        for index in range(words.count):
            items[index] = Item(words.text, Span(words.starts[index], words.ends[index], TEXT, 0))
        return self.cache.add_words(words)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def add_token(self, span: pointer[cython.const[Span]]) -> cython.int:
        cast(pointer[Item], self.items.extend(sizeof(Item))).span = span[0]
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def end_document(self) -> cython.int:
        span = Span(0, 0, DOCUMENT_END, 0)
        return self.add_token(address(span))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def settle(self, passage: pointer[cython.const[Passage]]) -> cython.int:
        self.cache.output.values.size = 0
        self.cache.settle(passage)
        values = cast(pointer[uint32_t], self.cache.output.values.data)
        items = cast(pointer[Item], self.items.data)
        for index in range(self.items.size // sizeof(Item)):
            span = items[index].span
            if span.token == TEXT:
                start = items[index].text - passage.text + span.start
                if self.lengths:
                    values += self.measure_word(passage.origins + start, span.end - span.start, values)
                else:
                    self.record_word(passage, start, span.end - span.start, values + 1, values[0])
                    values += 1 + 3 * values[0]
            elif span.token == DOCUMENT_END:
                store64(self.output.ends.extend(8), self.output.count)
            else:
                self.record(passage, Located(span.token, span.start, span.end, OPENS_WORD), True)
        self.items.size = 0
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def measure_word(
        self, origins: pointer[cython.const[Origin]], size: uint32_t, ids: pointer[cython.const[uint32_t]]
    ) -> cython.Py_ssize_t:
        """Record as many ids as fill a word, and return their number."""
        count: cython.Py_ssize_t = 0
        start: uint32_t = 0
        while start < size:
            end: uint32_t = min(start + self.lengths[ids[count]], size)
            self.append(Located(ids[count], origins[start].start, origins[end - 1].end, count == 0))
            start, count = end, count + 1
        return count

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def record_word(
        self,
        passage: pointer[cython.const[Passage]],
        start: uint32_t,
        size: uint32_t,
        values: pointer[cython.const[uint32_t]],
        count: uint32_t,
    ) -> cython.int:
        for index in range(count):
            token = values + 3 * index
            if unlikely(not token[1] < token[2] <= size):
                self.append(Located(token[0] | OVERRUNS, token[1], token[2], index == 0))
            else:
                found = Located(token[0], start + token[1], start + token[2], index == 0)
                self.record(passage, found, found.token == self.unknown)
        if count == 0:
            self.append(Located(NO_TOKEN, 0, 0, OPENS_WORD))
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def record(self, passage: pointer[cython.const[Passage]], found: Located, keeps_text: bint) -> cython.int:
        """`found` is in bytes of the passage, and is not empty."""
        size: uint32_t = found.end - found.start if keeps_text else 0
        start, end = passage.origins[found.start].start, passage.origins[found.end - 1].end
        self.append(Located(found.token, start, end, found.word | size << 1))
        if unlikely(size):
            count = _records_for(size)
            memcpy(self.output.values.extend(count * sizeof(Located)), passage.text + found.start, size)
            self.output.count += count * VALUES_IN_RECORD
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def append(self, record: Located) -> cython.int:
        self.output.count += VALUES_IN_RECORD
        size = self.output.values.size
        if unlikely(size + sizeof(Located) > self.output.values.capacity):
            self.output.values.reserve(size + sizeof(Located))
        cast(pointer[Located], self.output.values.data + size)[0] = record
        self.output.values.size = size + sizeof(Located)
        return 0


@cython.final
@cython.cclass
class LocatingWorker(Worker):
    """A worker whose output is `Located` records. Its policy must add no tokens around a document."""

    locator: Locator

    def __init__(
        self, front: list[Section], model: Section, cache_bytes: int, unknown: "int | None", lengths: object
    ) -> None:
        super().__init__(front, [], model, cache_bytes, lengths is None)
        self.scanner.tracking = True
        self.locator = Locator(self.cache, unknown, lengths)

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def run(
        self,
        documents: pointer[cython.const[Document]],
        start: Cursor,
        stop: Cursor,
        policy: Policy,
        output: Output,
        is_long: bint,
    ) -> cython.int:
        self.cache.start(self.own_output)
        self.locator.output, self.locator.items.size = output, 0
        try:
            return self.scan(documents, start, stop, policy, self.locator, is_long)
        finally:
            self.locator.output = None


@cython.final
@cython.cclass
class _Ruler:
    """The character that each byte of one document lies in.

    BPE's fallback bytes include a subword prefix or suffix, so their places can run past their word.
    tokenizers then reads such a place as bytes of the whole document, and converts it if it can.
    """

    document: pointer[cython.const[Document]]
    origins: Buffer

    @cython.cfunc
    def convert(self, document: pointer[cython.const[Document]], record: pointer[Located]) -> cython.int:
        if document != self.document:
            self.measure(document)
        origins = cast(pointer[Origin], self.origins.data)
        size = self.origins.size // sizeof(Origin)
        record.token -= OVERRUNS
        if record.start < size:
            record.start = origins[record.start].start
            if record.end < size:
                record.end = origins[record.end].start
            else:
                record.end = origins[size - 1].end if record.end == size else record.start + 2
        return 0

    @cython.cfunc
    def measure(self, document: pointer[cython.const[Document]]) -> cython.int:
        scratch, self.origins, self.document = Buffer(), Buffer(), document
        text = cast(pointer[uint8_t], scratch.reserve(document.length * (document.width + 1)))
        size = write_utf8(document, 0, document.length, text)
        origins = cast(pointer[Origin], self.origins.extend(size * sizeof(Origin)))
        trace_utf8(document, 0, text, size, origins)
        return 0


def number_words(output: Output, documents: pointer[cython.const[Document]], word_counts: "Any") -> "Any":
    """Leave one record for each token, with its word's number, and `ends` that count tokens.

    `word_counts` has, for each sequence, the number of documents that are its words, or -1 if it is one
    document of plain text. Returns the texts that were kept, by the index of their token.
    """
    records = cast(pointer[Located], output.values.reserve(0))
    ends = cast(pointer[uint64_t], output.ends.data) + 1
    texts: dict[int, str] = {}
    ruler: _Ruler = _Ruler()
    at: size_t = 0
    kept: size_t = 0
    word_count: cython.Py_ssize_t
    for word_count in word_counts:
        for document in range(1 if word_count < 0 else word_count):
            opened: uint32_t = 0
            while at < ends[0] // VALUES_IN_RECORD:
                record = records + kept
                record[0] = records[at]
                size: uint32_t = record.word >> 1
                if unlikely(size):
                    text = cast(cython.p_char, records + at + 1)
                    texts[kept] = PyUnicode_DecodeUTF8(text, size, "replace")
                    record.token |= KEEPS_TEXT
                if unlikely(record.token & OVERRUNS):
                    ruler.convert(documents, record)
                opened += record.word & OPENS_WORD
                record.word = opened - 1 if word_count < 0 else document
                kept += record.token != NO_TOKEN
                at += 1 + _records_for(size)
            ends[0] = kept
            ends, documents = ends + 1, documents + 1
    output.count, output.values.size = kept, kept * sizeof(Located)
    return texts


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _records_for(size: size_t) -> size_t:
    return (size + sizeof(Located) - 1) // sizeof(Located)
