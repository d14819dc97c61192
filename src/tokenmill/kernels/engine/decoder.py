"""Ids back to text.

The compiler has worked out the bytes of every token, in each place where they differ. They lie end to end
in one blob: token `i` runs from entry `i` to entry `i + 1`, less their low bits, which hold its kind.
"""

import cython
from cython import address, bint, cast, declare, pointer, size_t, sizeof
from cython.cimports.cpython.buffer import (
    PyBUF_RECORDS_RO,
    PyBuffer_Release,
    PyObject_CheckBuffer,
    PyObject_GetBuffer,
)
from cython.cimports.cpython.exc import PyErr_CheckSignals
from cython.cimports.cpython.list import PyList_GET_ITEM
from cython.cimports.cpython.number import PyNumber_Index
from cython.cimports.cpython.sequence import PySequence_Fast_ITEMS
from cython.cimports.cpython.unicode import PyUnicode_DecodeUTF8
from cython.cimports.libc.stdint import int64_t, uint8_t, uint32_t, uint64_t
from cython.cimports.libc.string import memcmp, memcpy
from cython.cimports.tokenmill.kernels.base.memory import Buffer, address_of, size_of
from cython.cimports.tokenmill.kernels.base.native import load16, load32, load64, prefetch, unlikely
from cython.cimports.tokenmill.kernels.base.utf8 import REPLACEMENT, read_character, write_character

from tokenmill.errors import UnknownIdError
from tokenmill.tables import Section

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from tokenmill.decoding.stream import DecodeStream

INTEGER_FORMATS = tuple(bytes([letter]) for letter in b"bBhHiIlLqQnN")
USUAL_TOKEN_BYTES = declare(cython.const[size_t], 6)


@cython.final
@cython.cclass
class Decoder:
    """Immutable, so threads share one. With `skip_unknown`, an id that has no token is left out."""

    tables: dict  # type: ignore[type-arg]
    entries: pointer[cython.const[uint32_t]][PLACES]
    blobs: pointer[cython.const[uint8_t]][PLACES]
    count: uint64_t
    joins: bint  # Whether the steps left for Python take the whole text, and not its tokens.
    has_bytes: bint
    collapses = declare(bint, visibility="readonly")  # A repeated id counts once.
    holds_last = declare(bint, visibility="readonly")  # The last token is spelled otherwise.
    holds_all = declare(bint, visibility="readonly")  # Steps are left for Python.
    stripped = declare(bytes, visibility="readonly")  # A character to drop from the start.
    strip_count = declare(size_t, visibility="readonly")
    steps: object

    def __init__(self, tables: Section) -> None:
        self.tables = tables
        for place in range(PLACES):
            name = tables["places"][place]
            self.entries[place] = cast(pointer[uint32_t], address_of(tables[f"entries{name}"]))
            self.blobs[place] = cast(pointer[uint8_t], address_of(tables[f"blob{name}"]))
        self.count = size_of(tables["entries0"]) // sizeof(uint32_t) - 1
        self.joins, self.has_bytes, self.collapses = tables["joins"], tables["has_bytes"], tables["collapses"]
        self.holds_last = tables["places"][:LAST] != tables["places"][LAST:]
        self.holds_all = size_of(tables["steps"]) > 0
        self.stripped, self.strip_count = bytes(tables["stripped"]), tables["strip_count"]

    def decode(self, ids: "Any", skip_special_tokens: bint, skip_unknown: bint = False) -> str:
        if self.holds_all and not self.joins:
            kept = [kept for id in ids for kept in self.select(id, skip_special_tokens, skip_unknown)]
            return self.interpret([self.piece(id, 0)[0].decode() for id in kept])
        spool = _spool(self, ids, _skipped(skip_special_tokens, skip_unknown), False)
        text = PyUnicode_DecodeUTF8(spool.start(), spool.size(), "replace")
        # If the whole is valid, so is each run of byte tokens, unless only an empty token divides two.
        if self.has_bytes and (spool.has_empty or "\ufffd" in text):
            spool = _spool(self, spool.ids, spool.skipped, True)
            text = PyUnicode_DecodeUTF8(spool.start(), spool.size(), "replace")
        return self.interpret([text]) if self.holds_all else text

    def decode_bytes(self, ids: "Any", skip_special_tokens: bint, skip_unknown: bint = False) -> bytes:
        """Bytes that are not UTF-8 stay as they are, unless steps that need text follow."""
        if self.holds_all:
            return self.decode(ids, skip_special_tokens, skip_unknown).encode()
        spool = _spool(self, ids, _skipped(skip_special_tokens, skip_unknown), False)
        return spool.start()[: spool.size()]

    def stream(self, skip_special_tokens: bint, skip_unknown: bint = False) -> "DecodeStream":
        from tokenmill.decoding.stream import DecodeStream

        return DecodeStream(self, skip_special_tokens, skip_unknown)

    def select(self, id: object, skip_special_tokens: bint, skip_unknown: bint) -> tuple[int, ...]:
        """The id as an int, or nothing if it is skipped."""
        number = PyNumber_Index(id)
        kind = self.entries[0][number if 0 <= number < self.count else self.count]
        if kind & _skipped(skip_special_tokens, skip_unknown):
            return ()
        if kind & ABSENT:
            raise _unknown(number)
        return (number,)

    def piece(self, id: uint64_t, place: cython.uint) -> tuple[bytes, int]:
        """The bytes of a token in a place, and its kind."""
        if id >= self.count:
            raise _unknown(id)
        entries, blob = self.entries[place % PLACES] + id, self.blobs[place % PLACES]
        return blob[entries[0] >> KIND_BITS : entries[1] >> KIND_BITS], entries[0] % (1 << KIND_BITS)

    def mend(self, run: bytes) -> bytes:
        """What a run of byte tokens decodes to."""
        text = Buffer()
        memcpy(text.extend(len(run)), cast(cython.p_char, run), len(run))
        _mend(text, 0)
        return text.data[: text.size]

    @cython.cfunc
    def interpret(self, tokens: list[str]) -> str:
        from tokenmill.decoding import steps

        if self.steps is None:
            self.steps = steps.unpack(bytes(self.tables["steps"]))
        return steps.run(self.steps, tokens)  # type: ignore[arg-type]


@cython.final
@cython.no_gc
@cython.cclass
class Spool:
    """The bytes of one call, as they gather."""

    decoder: Decoder
    ids: object  # In a form that can be read again.
    text: Buffer
    has_empty: bint
    skipped: uint32_t  # The kinds to leave out.
    watched: uint32_t  # The kinds that need more than a copy.
    written: size_t  # How many tokens.
    last: uint64_t
    run: size_t  # How many byte tokens end the text.
    stripped: size_t

    @cython.cfunc
    def start(self) -> cython.p_char:
        return cast(cython.p_char, self.text.data + self.stripped)

    @cython.cfunc
    def size(self) -> cython.Py_ssize_t:
        return self.text.size - self.stripped

    @cython.cfunc
    def add_list(self, ids: list) -> cython.int:  # type: ignore[type-arg]
        """Converting an item can run code that changes the list, so its length is read each time."""
        chunk = declare(int64_t[CHUNK])
        done: cython.Py_ssize_t = 0
        self.text.reserve(len(ids) * USUAL_TOKEN_BYTES + SHORT_COPY)
        while done < len(ids):
            count: cython.Py_ssize_t = 0
            for index in range(done, min(len(ids), done + CHUNK)):
                prefetch(PyList_GET_ITEM(ids, index))
            # The next chunk's pointers, eight to a cache line.
            for index in range(done + CHUNK, min(len(ids), done + 2 * CHUNK), 8):
                prefetch(PySequence_Fast_ITEMS(ids) + index)
            try:
                while count < CHUNK and done + count < len(ids):
                    number: cython.Py_ssize_t = cast(object, PyList_GET_ITEM(ids, done + count))
                    chunk[count] = number
                    count += 1
            except OverflowError:
                if not self.skipped & ABSENT:
                    raise _unknown(PyNumber_Index(next(iter(ids[done + count :]), -1))) from None
                done += 1
            self.add(chunk, count)
            done += count
        return 0

    @cython.cfunc
    def add_array(self, ids: object) -> bint:
        """False if `ids` is not a row of native integers."""
        view = declare(Py_buffer)
        chunk = declare(int64_t[CHUNK])
        if not PyObject_CheckBuffer(ids):
            return False
        PyObject_GetBuffer(ids, address(view), PyBUF_RECORDS_RO)
        try:
            if view.ndim != 1 or not view.strides or cast(bytes, view.format) not in INTEGER_FORMATS:
                return False
            length: cython.Py_ssize_t = view.shape[0]
            done: cython.Py_ssize_t = 0
            self.text.reserve(length * USUAL_TOKEN_BYTES + SHORT_COPY)
            while done < length:
                count: cython.Py_ssize_t = min(CHUNK, length - done)
                for index in range(count):
                    chunk[index] = _item(address(view), done + index)
                self.add(chunk, count)
                done += count
            return True
        finally:
            PyBuffer_Release(address(view))

    @cython.cfunc
    def add(self, ids: pointer[int64_t], count: size_t) -> cython.int:
        entries, known = self.decoder.entries[0], self.decoder.count
        for ahead in range(count):
            prefetch(self.decoder.blobs[0] + (entries[min(cast(uint64_t, ids[ahead]), known)] >> KIND_BITS))
        index: size_t = 0
        while index < count:
            if self.written and not self.run and not self.decoder.collapses:
                index += self.add_plain(ids + index, count - index)
            if index < count:
                self.add_one(ids[index])
                index += 1
        return PyErr_CheckSignals()

    @cython.cfunc
    @cython.exceptval(check=False)
    def add_plain(self, ids: pointer[int64_t], count: size_t) -> size_t:
        """Copy tokens until one needs care or room, and return how many."""
        entries, blob, known = self.decoder.entries[0], self.decoder.blobs[0], self.decoder.count
        out, end, watched = self.text.data + self.text.size, self.text.data + self.text.capacity, self.watched
        index: size_t = 0
        while index < count:
            id: uint64_t = ids[index]
            if unlikely(id >= known or entries[id] & watched):
                break
            start: size_t = entries[id] >> KIND_BITS
            size: size_t = (entries[id + 1] >> KIND_BITS) - start
            if unlikely(size - 1 >= SHORT_COPY or out + size > end):
                break
            memcpy(out, blob + start, SHORT_COPY)
            out += size
            index += 1
        if index:
            self.text.size, self.written, self.last = (
                out - self.text.data,
                self.written + index,
                ids[index - 1],
            )
        return index

    @cython.cfunc
    def add_one(self, number: int64_t) -> cython.int:
        id: uint64_t = min(cast(uint64_t, number), self.decoder.count)
        place: cython.int = 0 if self.written else FIRST
        kind = self.decoder.entries[place][id]
        if kind & self.skipped or (self.decoder.collapses and self.written and id == self.last):
            return 0
        if kind & ABSENT:
            raise _unknown(number)
        if kind & self.watched & BYTE:
            self.run += 1
        else:
            self.end_run()
        self.written, self.last = self.written + 1, id
        self.has_empty |= place != FIRST and self.last_size(place) == 0
        return self.write(place)

    @cython.cfunc
    def write(self, place: cython.int) -> cython.int:
        start = self.decoder.entries[place][self.last] >> KIND_BITS
        memcpy(
            self.text.extend(self.last_size(place)), self.decoder.blobs[place] + start, self.last_size(place)
        )
        return 0

    @cython.cfunc
    @cython.exceptval(check=False)
    def last_size(self, place: cython.int) -> size_t:
        entries = self.decoder.entries[place] + self.last
        return (entries[1] >> KIND_BITS) - (entries[0] >> KIND_BITS)

    @cython.cfunc
    def end_run(self) -> cython.int:
        if self.run:
            _mend(self.text, self.text.size - self.run)
            self.run = 0
        return 0

    @cython.cfunc
    def finish(self) -> cython.int:
        """The compiler never gives byte tokens a spelling for the last place."""
        self.end_run()
        if self.decoder.holds_last and self.written:
            place: cython.int = FIRST if self.written == 1 else 0
            self.text.size -= self.last_size(place)
            self.write(place | LAST)
        mark = self.decoder.stripped
        for _ in range(self.decoder.strip_count):
            if self.size() < len(mark) or memcmp(self.start(), cast(cython.p_char, mark), len(mark)):
                break
            self.stripped += len(mark)
        return 0


@cython.cfunc
def _spool(decoder: Decoder, ids: "Any", skipped: uint32_t, mending: bint) -> Spool:
    spool: Spool = Spool.__new__(Spool)
    spool.decoder, spool.text, spool.skipped = decoder, Buffer.__new__(Buffer), skipped
    spool.watched = skipped | ABSENT | (BYTE if mending else 0)
    if type(ids) is list or not spool.add_array(ids):
        ids = ids if type(ids) is list else list(ids)
        spool.add_list(ids)
    spool.ids = ids
    spool.finish()
    return spool


@cython.cfunc
def _mend(text: Buffer, start: size_t) -> cython.int:
    """Unless the bytes from `start` are all valid, each becomes U+FFFD."""
    position, end = start, text.size
    while position < end:
        character = read_character(text.data + position, end - position)
        if character.size == 1 and character.code == REPLACEMENT:
            text.reserve(start + 3 * (end - start))
            text.size = start
            for _ in range(end - start):
                text.size += write_character(text.data + text.size, REPLACEMENT)
            break
        position += character.size
    return 0


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _skipped(special: bint, unknown: bint) -> uint32_t:
    return (SPECIAL if special else 0) | (ABSENT if unknown else 0)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _item(view: pointer[Py_buffer], index: cython.Py_ssize_t) -> int64_t:
    item = cast(pointer[uint8_t], view.buf) + index * view.strides[0]
    size = view.itemsize
    bits: uint64_t = (
        load32(item) if size == 4 else load64(item) if size == 8 else load16(item) if size == 2 else item[0]
    )
    sign: uint64_t = cast(uint64_t, view.format[0] >= ord("a")) << 8 * size - 1
    return (bits ^ sign) - sign


def _unknown(id: "Any") -> UnknownIdError:
    name = f"the id {id}" if abs(id) < 2**128 else "an id of over 128 bits"
    return UnknownIdError(f"{name} belongs to no token; check that this tokenizer made the ids")
