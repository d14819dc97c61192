"""Arrays of 32-bit ids on their way out and in: as decimal text, or narrowed to 16 bits."""

import cython
from cython import bint, cast, declare, pointer, size_t
from cython.cimports.libc.stdint import int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from cython.cimports.tokenmill.kernels.base.memory import Buffer
from cython.cimports.tokenmill.kernels.base.native import store64, trailing_zeros

from tokenmill.errors import InputError

# Ids have at most seven digits, so one with its space fills a word at most.
ID_LIMIT = declare(uint64_t, 10_000_000)
ZEROS = declare(uint64_t, 0x2030303030303030)  # "0000000 "
LAST_DIGIT = declare(uint64_t, 1 << 48)


def narrowed(ids: cython.const[uint32_t][::1]) -> Buffer:
    """The caller knows that each id fits in 16 bits."""
    result = Buffer()
    out = cast(pointer[uint16_t], result.extend(2 * ids.shape[0]))
    with cython.nogil:
        for index in range(ids.shape[0]):
            out[index] = ids[index]
    return result


def largest(ids: cython.const[uint32_t][::1]) -> int:
    most: uint32_t = 0
    with cython.nogil:
        for index in range(ids.shape[0]):
            most = max(most, ids[index])
    return most


def spell_ids(ids: cython.const[uint32_t][::1], ends: cython.const[int64_t][::1]) -> Buffer:
    """Each id in decimal with a space after it, but with a line end where a document ends."""
    result = Buffer()
    out = cast(pointer[uint8_t], result.reserve(8 * ids.shape[0] + ends.shape[0]))
    size: size_t = 0
    at: cython.Py_ssize_t = 0
    with cython.nogil:
        for document in range(ends.shape[0] + 1):
            end = min(ends[document], ids.shape[0]) if document < ends.shape[0] else ids.shape[0]
            has_ids: bint = at < end
            while at < end:
                size += _spell(ids[at], out + size)
                at += 1
            if document < ends.shape[0]:
                size += not has_ids
                out[size - 1] = ord("\n")
    result.size = size
    return result


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _spell(id: uint32_t, out: pointer[uint8_t]) -> size_t:
    """Divides all the lanes of a word at once: into fours of digits, then twos, then ones."""
    high: uint64_t = id // 10_000
    fours: uint64_t = high | (id - high * 10_000) << 32
    hundreds: uint64_t = (fours * 10_486 >> 20) & cast(uint64_t, 0x0000007F0000007F)
    twos: uint64_t = hundreds | (fours - hundreds * 100) << 16
    tens: uint64_t = (twos * 103 >> 10) & cast(uint64_t, 0x000F000F000F000F)
    digits: uint64_t = (tens | (twos - tens * 10) << 8) >> 8
    leading: size_t = trailing_zeros(digits | LAST_DIGIT) // 8
    store64(out, (digits | ZEROS) >> 8 * leading)
    return 8 - leading


def parse_ids(text: bytes) -> Buffer:
    """Decimal ids between white space, commas and square brackets."""
    result = Buffer()
    size: size_t = len(text)
    characters = cast(pointer[cython.const[uint8_t]], cast(cython.p_const_char, text))
    out = cast(pointer[uint32_t], result.reserve(2 * size + 4))
    count: size_t = 0
    at: size_t = 0
    while at < size:
        start = at
        id: uint64_t = 0
        # A bytes object ends with a zero byte, which stops this loop.
        while ord("0") <= characters[at] <= ord("9") and id < ID_LIMIT:
            id = 10 * id + characters[at] - ord("0")
            at += 1
        if id >= ID_LIMIT or (at < size and not _is_separator(characters[at])):
            word = text[start : start + 20].split(b",")[0].split()[0].decode(errors="replace")
            raise InputError(f"{word!r} is not an id; give whole numbers, with spaces or commas between them")
        out[count] = id
        count += at > start
        at += 1
    result.size = 4 * count
    return result


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _is_separator(byte: uint8_t) -> bint:
    return byte == ord(" ") or ord("\t") <= byte <= ord("\r") or byte in (ord(","), ord("["), ord("]"))
