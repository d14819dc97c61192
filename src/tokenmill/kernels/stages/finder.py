"""The ranges that a machine marks in a text, in two table passes (docs/patterns.md).

The right automaton writes a step for every four bytes or, if the machine is large, for every byte. The left
automaton turns the steps into marks. Neither pass has a branch that depends on the text.
"""

import cython
from cython import address, bint, cast, declare, pointer, size_t
from cython.cimports.libc.stdint import uint8_t, uint16_t, uint32_t, uint64_t
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.tokenmill.kernels.base.memory import PADDING, Buffer, address_of
from cython.cimports.tokenmill.kernels.base.native import (
    likely,
    load16,
    load32,
    load64,
    store16,
    trailing_zeros,
    uint128_t,
)
from cython.cimports.tokenmill.kernels.base.utf8 import read_character
from cython.cimports.tokenmill.kernels.stages.stage import Seam

from tokenmill.tables import Section

PLACES = declare(Places[16])


@cython.cfunc
def _fill_places() -> cython.void:
    for marks in range(16):
        for offset in range(4):
            if marks >> offset & 1:
                PLACES[marks].offsets[PLACES[marks].count] = offset
                PLACES[marks].count += 1


_fill_places()


@cython.final
@cython.cclass
class Finder:
    """Serves one thread. `starts` and `ends` last until the next `find`."""

    def __init__(self, tables: Section) -> None:
        self.tables = tables
        self.gaps, self.filler = tables["gaps"], tables["filler"]
        self.blocks = cast(pointer[uint16_t], address_of(tables["blocks"]))
        self.classes = cast(pointer[uint16_t], address_of(tables["classes"]))
        self.seams = cast(pointer[uint8_t], address_of(tables["seams"]))
        self.back = cast(pointer[uint32_t], address_of(tables["back"]))
        if "packed_forth" in tables:
            self.packed_forth = cast(pointer[uint64_t], address_of(tables["packed_forth"]))
        else:
            self.forth = cast(pointer[uint32_t], address_of(tables["forth"]))
        if "quads" in tables:
            self.pair_count = tables["pair_count"]
            self.leading = cast(pointer[uint16_t], address_of(tables["leading"]))
            self.pairs = cast(pointer[uint16_t], address_of(tables["pairs"]))
            self.quads = cast(pointer[uint16_t], address_of(tables["quads"]))
        self.codes, self.steps, self.opens, self.closes = Buffer(), Buffer(), Buffer(), Buffer()

    def find(self, text: pointer[cython.const[uint8_t]], size: size_t) -> cython.Py_ssize_t:
        """Set `starts` and `ends`, and return how many ranges there are."""
        # Whole strides of steps, which reach past the text to the end that follows it.
        count: size_t = ((size // 4 if self.quads else size) // STRIDE + 1) * STRIDE
        steps = cast(pointer[uint32_t], self.steps.reserve(4 * count))
        if self.quads:
            codes = cast(pointer[uint8_t], self.codes.reserve(size))
            self.write_codes(text, size, codes)
            self.read_quads(codes, count, steps)
        else:
            self.read_bytes(text, size, count, steps)
        self.starts = cast(pointer[uint32_t], self.opens.reserve(4 * size))
        if self.gaps:
            self.ends = cast(pointer[uint32_t], self.closes.reserve(4 * size))
        else:
            self.starts[0], self.ends = 0, self.starts + 1
        # Constant arguments give each common case a loop of its own.
        if not self.packed_forth:
            return self.mark(steps, count, False, self.gaps)
        return self.mark(steps, count, True, True) if self.gaps else self.mark(steps, count, True, False)

    def seam_cell(self, seam: pointer[cython.const[Seam]]) -> uint8_t:
        return self.seams[self.class_of(seam.left) * self.filler + self.class_of(seam.right)]

    def class_of(self, code: uint32_t) -> uint32_t:
        return self.classes[self.blocks[code >> 6] << 6 | code & 63]

    def read_bytes(
        self, text: pointer[cython.const[uint8_t]], size: size_t, count: size_t, steps: pointer[uint32_t]
    ) -> cython.void:
        at: size_t = 0
        while at < size:
            character = read_character(text + at, size - at)
            steps[at] = self.class_of(character.code)
            steps[at + 1] = steps[at + 2] = steps[at + 3] = self.filler
            at += character.size
        memset(steps + size, 0, 4 * STRIDE)
        step: uint32_t = 0
        while count:
            count -= 1
            steps[count] = step = _step(self.back, steps[count], step)

    def write_codes(
        self, text: pointer[cython.const[uint8_t]], size: size_t, codes: pointer[uint8_t]
    ) -> cython.void:
        """Copy the text, writing each character that is not ASCII as its class and fillers."""
        memcpy(codes, text, PADDING)
        if size > PADDING:
            memcpy(codes, text, size)
        memset(codes + size, FIRST_CLASS, 4 * STRIDE)  # The end of a text is class 0.
        leading, classes = self.leading, self.classes
        fillers: uint16_t = (FIRST_CLASS + self.filler) * 0x0101
        block: size_t = 0
        while block < size:
            leads = _lead_bytes(text + block, size - block)
            first = codes + block
            while leads:
                character = first + cast(cython.uint, trailing_zeros(leads))
                leads &= leads - 1
                word = load32(character)
                entry: size_t = leading[word & 0x3F3F]
                if word & 0xC0E0 == 0x80C0:  # 110xxxxx 10xxxxxx
                    store16(character, entry)
                elif likely(word & 0xC0C0F0 == 0x8080E0 and entry != NO_BLOCK):  # 1110xxxx, then two more
                    character[0] = FIRST_CLASS + classes[entry << 6 | word >> 16 & 63]
                    store16(character + 1, fillers)
                else:
                    self.write_rare_code(character)
            block += 64

    def write_rare_code(self, codes: pointer[uint8_t]) -> cython.void:
        """For a character of four bytes, or an invalid byte. The end of the text continues no character."""
        character = read_character(codes, 4)
        codes[0] = FIRST_CLASS + self.class_of(character.code)
        memset(codes + 1, FIRST_CLASS + self.filler, character.size - 1)

    def read_quads(
        self, codes: pointer[cython.const[uint8_t]], count: size_t, steps: pointer[uint32_t]
    ) -> cython.void:
        """Each step waits for the last, so the two halves go side by side, the first from a guessed state."""
        half = count // 2
        early: uint32_t = 0
        late: uint32_t = 0
        at = half
        while at:
            at -= 1
            steps[at] = early = self.quad_step(codes + 4 * at, early)
            steps[half + at] = late = self.quad_step(codes + 4 * (half + at), late)
        # Go on from the true state until the guess has made no difference, which is nearly always at once.
        at, early = half, 0
        while at and early >> STATE_SHIFT != late >> STATE_SHIFT:
            at -= 1
            early = steps[at]
            steps[at] = late = self.quad_step(codes + 4 * at, late)

    def quad_step(self, codes: pointer[cython.const[uint8_t]], last: uint32_t) -> uint32_t:
        quad = self.quads[self.pairs[load16(codes)] * self.pair_count + self.pairs[load16(codes + 2)]]
        return _step(self.back, quad, last)

    def mark(self, steps: pointer[cython.const[uint32_t]], count: size_t, packed: bint, gaps: bint) -> size_t:
        starts, ends, forth, packed_forth = self.starts, self.ends, self.forth, self.packed_forth
        width: uint32_t = 4 if self.quads else 1
        place: Four = cast(Four, cast(uint128_t, 0))
        step: uint64_t = 0
        for stride in range(count // STRIDE):
            for index in range(STRIDE):
                symbol = cast(uint16_t, steps[STRIDE * stride + index])
                step = packed_forth[symbol] >> (step & 63) if packed else _step(forth, symbol, step)
                if gaps:
                    starts = _write_places(starts, place, step >> OPENS_SHIFT & 15)
                ends = _write_places(ends, place, step >> CLOSES_SHIFT & 15)
                place += width
        return ends - self.ends


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _step(table: pointer[cython.const[uint32_t]], column: size_t, last: uint32_t) -> uint32_t:
    return table[column + cast(size_t, last >> STATE_SHIFT) * ROW_UNIT]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _write_places(out: pointer[uint32_t], place: Four, marks: size_t) -> pointer[uint32_t]:
    """Write four places, and move past those that are marked."""
    places = declare(Four)
    memcpy(address(places), PLACES[marks].offsets, 16)
    places += place
    memcpy(out, address(places), 16)
    return out + PLACES[marks].count


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _lead_bytes(text: pointer[cython.const[uint8_t]], available: size_t) -> uint64_t:
    """A bit for each of the next 64 bytes that is 0xC0 or more."""
    high_bits: uint64_t = 0x8080808080808080
    gathering: uint64_t = 0x0002040810204081  # Multiplying by this moves the high bits into the top byte.
    seen: uint64_t = 0
    for index in range(8):
        seen |= load64(text + 8 * index)
    if not seen & high_bits:
        return 0
    leads: uint64_t = 0
    for index in range(8):
        word = load64(text + 8 * index)
        leads |= (word & word << 1 & high_bits) * gathering >> 56 << 8 * index
    return leads if available >= 64 else leads & ~(~cast(uint64_t, 0) << available)
