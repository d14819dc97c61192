"""The caller's documents, read in place without the GIL.

A `str` is transcoded from its own storage, so it never keeps a UTF-8 copy. As in tiktoken, a surrogate pair
is the character that it stands for, and a lone surrogate is U+FFFD.
"""

import cython
from cython import bint, cast, declare, pointer, size_t, sizeof
from cython.cimports.cpython.bytes import PyBytes_AS_STRING, PyBytes_GET_SIZE
from cython.cimports.cpython.unicode import PyUnicode_DATA, PyUnicode_GET_LENGTH, PyUnicode_KIND
from cython.cimports.libc.stdint import INT32_MAX, int32_t, int64_t, uint8_t, uint16_t, uint32_t
from cython.cimports.libc.string import memcpy
from cython.cimports.tokenmill.kernels.base.memory import Buffer, address_of, size_of
from cython.cimports.tokenmill.kernels.base.native import is_ascii, likely, store32, unlikely
from cython.cimports.tokenmill.kernels.base.utf8 import REPLACEMENT, read_character, write_character
from cython.cimports.tokenmill.kernels.stages.stage import Origin, Seam

from tokenmill.errors import InputError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

Unit = cython.fused_type(uint8_t, uint16_t, uint32_t)

# The UTF-8 of each 16-bit character, with its length in the top byte. Filled on first use.
_spellings = declare(uint32_t[0x10000])


@cython.final
@cython.cclass
class Texts:
    """Documents that cannot change or go away. `size` is the bytes that they occupy.

    When one long document comes in parts, cut at seams, `resumes` says that the first text continues an
    earlier one and `leaves_open` that the last will be continued.
    """

    def __init__(
        self, texts: "Iterable[str | bytes]", resumes: bint = False, leaves_open: bint = False
    ) -> None:
        if isinstance(texts, (str, bytes)):
            raise TypeError("expected a list of texts, not one text")
        owned = tuple(texts)
        self.owner: object = owned
        documents = self.allocate(len(owned))
        for index in range(self.count):
            describe(owned[index], documents + index)
        self.finish(resumes, leaves_open)

    @staticmethod
    def from_arrays(data: "Any", offsets: "Any", resumes: bint = False, leaves_open: bint = False) -> Texts:
        """Text `i` is the UTF-8 in `data[offsets[i]:offsets[i + 1]]`. Offsets are 32 or 64 bits wide."""
        texts = Texts(())
        texts.owner = view = memoryview(data)
        bounds = memoryview(offsets)
        width: size_t = bounds.itemsize
        if width not in (4, 8):
            raise InputError("offsets must be 32-bit or 64-bit integers")
        documents = texts.allocate(max(len(bounds) - 1, 0))
        text = cast(pointer[uint8_t], address_of(view))
        table, size = address_of(bounds), size_of(view)
        for index in range(texts.count):
            start, end = _offset_at(table, width, index), _offset_at(table, width, index + 1)
            if not 0 <= start <= end <= size:
                raise InputError(f"the offsets of text {index} lie outside the data")
            documents[index] = Document(text + start, end - start, UTF8, False)
        texts.finish(resumes, leaves_open)
        return texts

    def __len__(self) -> int:
        return self.count

    def allocate(self, count: size_t) -> pointer[Document]:
        self.count = count
        self.table = Buffer()
        documents = cast(pointer[Document], self.table.reserve(count * sizeof(Document)))
        self.documents = documents
        return documents

    def finish(self, resumes: bint, leaves_open: bint) -> cython.int:
        self.size = 0
        for index in range(self.count):
            self.size += self.documents[index].length * max(self.documents[index].width, 1)
        self.end = Cursor(self.count, 0)
        if self.count:
            cast(pointer[Document], self.table.data).resumes = resumes
            if leaves_open:
                self.end = Cursor(self.count - 1, self.documents[self.count - 1].length)
        return 0


@cython.cfunc
@cython.exceptval(check=False)
def _offset_at(offsets: cython.p_const_void, width: size_t, index: size_t) -> int64_t:
    if width == 4:
        return cast(pointer[int32_t], offsets)[index]
    return cast(pointer[int64_t], offsets)[index]


def describe(text: object, document: pointer[Document]) -> cython.int:
    """Point `document` at a text, which the caller keeps alive."""
    if isinstance(text, str):
        width: uint32_t = UTF8 if is_ascii(text) else PyUnicode_KIND(text)
        if width != UTF8 and not _spellings[0]:
            _fill_spellings()
        data = cast(pointer[uint8_t], PyUnicode_DATA(text))
        document[0] = Document(data, PyUnicode_GET_LENGTH(text), width, False)
    elif isinstance(text, bytes):
        data = cast(pointer[uint8_t], PyBytes_AS_STRING(text))
        document[0] = Document(data, PyBytes_GET_SIZE(text), UTF8, False)
    else:
        raise TypeError(f"a text must be str or bytes, not {type(text).__name__}")
    return 0


@cython.cfunc
@cython.exceptval(check=False)
def _fill_spellings() -> cython.void:
    code: uint32_t
    for code in range(0x10000):
        size = write_character(cast(pointer[uint8_t], _spellings + code), code)
        _spellings[code] |= size << 24


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_surrogate(code: uint32_t) -> bint:
    return code >> 11 == 0xD800 >> 11


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _unit_at(document: pointer[cython.const[Document]], position: size_t) -> uint32_t:
    if document.width == 4:
        return cast(pointer[uint32_t], document.data)[position]
    if document.width == 2:
        return cast(pointer[uint16_t], document.data)[position]
    return document.data[position]


def read_seam(document: pointer[cython.const[Document]], position: size_t, seam: pointer[Seam]) -> bint:
    """The characters around a place inside a document. False unless two valid ones meet there."""
    if document.width != UTF8:
        seam[0] = Seam(_unit_at(document, position - 1), _unit_at(document, position))
        return not _is_surrogate(seam.left) and not _is_surrogate(seam.right)
    around = declare(uint8_t[12])
    before: size_t = min(position, 4)
    after: size_t = min(document.length - position, 4)
    memcpy(around, document.data + position - before, before + after)
    start = before - 1
    while start and around[start] & 0xC0 == 0x80:
        start -= 1
    left, right = read_character(around + start, before - start), read_character(around + before, after)
    seam[0] = Seam(left.code, right.code)
    return left.code != REPLACEMENT and right.code != REPLACEMENT and start + left.size == before


def write_utf8(
    document: pointer[cython.const[Document]], start: size_t, end: size_t, out: pointer[uint8_t]
) -> size_t:
    """Write part of a document, in at most `width + 1` bytes a unit, and return the size."""
    if document.width == UTF8:
        memcpy(out, document.data + start, end - start)
        return end - start
    if document.width == 1:
        return _transcode(cast(pointer[uint8_t], document.data) + start, end - start, out)
    if document.width == 2:
        return _transcode(cast(pointer[uint16_t], document.data) + start, end - start, out)
    return _transcode(cast(pointer[uint32_t], document.data) + start, end - start, out)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _transcode(units: pointer[Unit], count: size_t, out: pointer[uint8_t]) -> size_t:
    """Sixteen units at a time: narrowed if they are ASCII, by table if none is wide or a surrogate."""
    narrow = declare(uint8_t[16])
    size: size_t = 0
    at: size_t = 0
    while at < count:
        if at + 16 <= count:
            union: Unit = 0
            awkward: Unit = 0
            for index in range(16):
                union |= units[at + index]
                awkward |= _is_surrogate(units[at + index]) | (units[at + index] > 0xFFFF)
            if union < 0x80:
                for index in range(16):
                    narrow[index] = units[at + index]
                memcpy(out + size, narrow, 16)
                size, at = size + 16, at + 16
                continue
            if not awkward:
                for index in range(16):
                    spelling = _spellings[units[at + index]]
                    store32(out + size, spelling)
                    size += spelling >> 24
                at += 16
                continue
        end = min(at + 16, count)
        while at < end:
            code: uint32_t = units[at]
            at += 1
            if likely(code <= 0xFFFF and not _is_surrogate(code)):
                store32(out + size, _spellings[code])
                size += _spellings[code] >> 24
                continue
            if code < 0xDC00 and at < count and units[at] >> 10 == 0xDC00 >> 10:
                code = 0x10000 + ((code & 0x3FF) << 10 | units[at] & 0x3FF)
                at += 1
            size += write_character(out + size, REPLACEMENT if _is_surrogate(code) else code)
    return size


def trace_utf8(
    document: pointer[cython.const[Document]],
    start: size_t,
    text: pointer[cython.const[uint8_t]],
    size: size_t,
    origins: pointer[Origin],
) -> cython.void:
    """Give each byte that `write_utf8` wrote from `start` the units of the document that it came from."""
    # Only the very start of a document is at 0, even when that start went by in another call. Nothing else
    # is asked of the origins in a text too long for offsets, so those stay below 2^32 instead of wrapping.
    shift: int64_t = document.resumes + min(start, INT32_MAX) - start
    origin = Origin(start + shift, start + shift)
    for index in range(size):
        if document.width == UTF8 or text[index] & 0xC0 != 0x80:
            origin = Origin(origin.end, origin.end + 1)
            if unlikely(text[index] >= 0xF0):
                origin.end += _is_surrogate(_unit_at(document, origin.start - shift))
        origins[index] = origin
