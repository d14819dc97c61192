"""The ranges that a machine marks in a text, in two table passes. docs/patterns.md explains the machine."""

import cython
from cython.cimports.libc.stdint import uint8_t, uint16_t, uint32_t, uint64_t
from cython.cimports.libc.string import memcpy
from cython.cimports.tokenmill.kernels.memory import Buffer, address_of
from cython.cimports.tokenmill.kernels.native import count_ones, load32, load64, store32
from cython.cimports.tokenmill.kernels.stage import Seam
from cython.cimports.tokenmill.kernels.utf8 import read_character

from tokenmill.tables import Section

FIRST_CLASS = cython.declare(cython.uint, 128)
PLACES = cython.declare(
    uint32_t[64],
    [([at for at in range(4) if bits >> at & 1] + [0] * 4)[i] for bits in range(16) for i in range(4)],
)


@cython.final
@cython.cclass
class Finder:
    def __init__(self, tables: Section) -> None:
        self.tables = tables
        self.gaps, self.width, self.filler = tables["gaps"], tables["width"], tables["filler"]
        self.right_count = tables["right_count"]
        self.blocks = cython.cast(cython.pointer[uint16_t], address_of(tables["blocks"]))
        self.classes = cython.cast(cython.pointer[uint16_t], address_of(tables["classes"]))
        self.back = cython.cast(cython.pointer[Back], address_of(tables["back"]))
        self.forth = cython.cast(cython.pointer[Forth], address_of(tables["forth"]))
        self.seams = cython.cast(cython.pointer[uint8_t], address_of(tables["seams"]))
        if self.width > 1:
            self.pair_count = tables["pair_count"]
            self.pairs = cython.cast(cython.pointer[uint16_t], address_of(tables["pairs"]))
            self.quads = cython.cast(cython.pointer[uint32_t], address_of(tables["quads"]))
        self.codes, self.symbols, self.opens, self.closes = Buffer(), Buffer(), Buffer(), Buffer()

    def find(self, text: cython.pointer[cython.const[uint8_t]], size: cython.size_t) -> cython.Py_ssize_t:
        """Set `starts` and `ends`, and return how many ranges there are."""
        steps = (size if self.width == 1 else size // 4) + 1
        symbols = cython.cast(cython.pointer[uint32_t], self.symbols.reserve(4 * steps))
        self.starts = cython.cast(cython.pointer[uint32_t], self.opens.reserve(4 * size))
        self.ends = (
            cython.cast(cython.pointer[uint32_t], self.closes.reserve(4 * size))
            if self.gaps
            else self.starts + 1
        )
        if self.width == 1:
            self.read_bytes(text, size, symbols)
        else:
            self.write_codes(text, size, cython.cast(cython.pointer[uint8_t], self.codes.reserve(size)))
            self.read_quads(self.codes.data, steps, symbols)
        return self.mark(symbols, steps)

    def seam_cell(self, seam: cython.pointer[cython.const[Seam]]) -> uint8_t:
        return self.seams[self.class_of(seam.left) * self.filler + self.class_of(seam.right)]

    def class_of(self, code: uint32_t) -> uint32_t:
        return self.classes[self.blocks[code >> 6] << 6 | code & 63]

    def read_bytes(
        self,
        text: cython.pointer[cython.const[uint8_t]],
        size: cython.size_t,
        symbols: cython.pointer[uint32_t],
    ) -> cython.void:
        at: cython.size_t = 0
        while at < size:
            character = read_character(text + at, size - at)
            symbols[at] = self.class_of(character.code)
            symbols[at + 1] = symbols[at + 2] = symbols[at + 3] = self.filler
            at += character.size
        symbols[size] = 0
        state: cython.size_t = 0
        for at in range(size + 1):
            step = self.back[symbols[size - at] * self.right_count + state]
            state, symbols[size - at] = step.state, step.symbol

    def write_codes(
        self, text: cython.pointer[cython.const[uint8_t]], size: cython.size_t, codes: cython.pointer[uint8_t]
    ) -> cython.void:
        fillers: uint32_t = (FIRST_CLASS + self.filler) * 0x01010100
        at: cython.size_t = 0
        while at < size:
            if load64(text + at) & cython.cast(uint64_t, 0x8080808080808080) == 0:
                memcpy(codes + at, text + at, 8)
                at += 8
            else:
                character = read_character(text + at, size - at)
                store32(codes + at, fillers | FIRST_CLASS + self.class_of(character.code))
                at += character.size
        store32(codes + size, FIRST_CLASS * 0x01010101)

    def read_quads(
        self,
        codes: cython.pointer[cython.const[uint8_t]],
        steps: cython.size_t,
        symbols: cython.pointer[uint32_t],
    ) -> cython.void:
        pairs, quads, back, pair_count = self.pairs, self.quads, self.back, self.pair_count
        state: cython.size_t = 0
        while steps:
            steps -= 1
            word = load32(codes + 4 * steps)
            row = back + quads[pairs[word & 0xFFFF] * pair_count + pairs[word >> 16]]
            symbols[steps] = row[state].symbol
            state = row[state].state

    def mark(self, symbols: cython.pointer[cython.const[uint32_t]], steps: cython.size_t) -> cython.size_t:
        starts, ends, forth, gaps, width = self.starts, self.ends, self.forth, self.gaps, self.width
        state: cython.size_t = 0
        place: uint32_t = 0
        starts[0] = 0
        for index in range(steps):
            step = (forth + symbols[index])[state]
            state = step.state
            if gaps:
                for k in range(4):
                    starts[k] = place + PLACES[4 * (step.marks & 15) + k]
                starts += count_ones(step.marks & 15)
            for k in range(4):
                ends[k] = place + PLACES[4 * (step.marks >> 4) + k]
            ends += count_ones(step.marks >> 4)
            place += width
        return ends - self.ends
