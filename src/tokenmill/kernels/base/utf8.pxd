# One character in or out of UTF-8. Both may touch four bytes, which a buffer's padding allows.

from libc.stdint cimport uint8_t, uint32_t

from tokenmill.kernels.base.native cimport load32, store32

cdef enum:
    REPLACEMENT = 0xFFFD

cdef struct Character:
    uint32_t code
    uint32_t size

cdef inline Character read_character(const uint8_t* text, size_t available) noexcept nogil:
    # A byte that starts no valid character reads as REPLACEMENT with a size of 1.
    cdef uint32_t word = load32(text), code
    if word & 0x80 == 0:
        return Character(word & 0x7F, 1)
    if word & 0xC0E0 == 0x80C0:
        if word & 0x1E and available >= 2:
            return Character((word & 0x1F) << 6 | word >> 8 & 0x3F, 2)
    elif word & 0xC0C0F0 == 0x8080E0:
        code = (word & 0x0F) << 12 | word >> 2 & 0xFC0 | word >> 16 & 0x3F
        if code >= 0x800 and code >> 11 != 0x1B and available >= 3:
            return Character(code, 3)
    elif word & 0xC0C0C0F8U == 0x808080F0U:
        code = (word & 7) << 18 | word << 4 & 0x3F000 | word >> 10 & 0xFC0 | word >> 24 & 0x3F
        if 0x10000 <= code < 0x110000 and available >= 4:
            return Character(code, 4)
    return Character(REPLACEMENT, 1)

cdef inline uint32_t write_character(uint8_t* out, uint32_t code) noexcept nogil:
    if code < 0x80:
        out[0] = code
        return 1
    if code < 0x800:
        store32(out, 0x80C0 | code >> 6 | (code & 0x3F) << 8)
        return 2
    if code < 0x10000:
        store32(out, 0x8080E0 | code >> 12 | (code & 0xFC0) << 2 | (code & 0x3F) << 16)
        return 3
    store32(out, 0x808080F0U | code >> 18 | code >> 4 & 0x3F00 | (code & 0xFC0) << 10 | (code & 0x3F) << 24)
    return 4
