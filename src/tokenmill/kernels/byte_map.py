"""Spells each byte as one character of the byte-level alphabet."""

import cython
from cython.cimports.libc.stdint import uint8_t, uint32_t
from cython.cimports.tokenmill.kernels.memory import address_of
from cython.cimports.tokenmill.kernels.stage import (
    PASSES,
    UNSAFE,
    Origin,
    Passage,
    Rewriter,
    Seam,
    Span,
    Verdict,
)
from cython.cimports.tokenmill.kernels.utf8 import REPLACEMENT, write_character

from tokenmill.tables import Section

WIDEST_LETTER = cython.declare(cython.const[cython.size_t], 2)


@cython.final
@cython.cclass
class ByteMap(Rewriter):
    alphabet: cython.pointer[cython.const[uint32_t]]

    def __init__(self, tables: Section) -> None:
        super().__init__(tables)
        self.alphabet = cython.cast(cython.pointer[uint32_t], address_of(tables["alphabet"]))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def rewrite(
        self, passage: cython.pointer[cython.const[Passage]], span: cython.pointer[cython.const[Span]]
    ) -> cython.int:
        text, alphabet, size = passage.text, self.alphabet, self.text.size
        room = size + WIDEST_LETTER * (span.end - span.start)
        out = cython.cast(cython.pointer[uint8_t], self.text.reserve(room))
        origins: cython.pointer[Origin] = cython.NULL
        if passage.origins:
            origins = cython.cast(cython.pointer[Origin], self.origins.reserve(room * cython.sizeof(Origin)))
        for position in range(span.start, span.end):
            if origins:
                origins[size] = origins[size + 1] = passage.origins[position]
            size += write_character(out + size, alphabet[text[position]])
        self.text.size = size
        self.origins.size = size * cython.sizeof(Origin) if origins else 0
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def judge(self, seam: cython.pointer[Seam]) -> Verdict:
        if seam.left == REPLACEMENT or seam.right == REPLACEMENT:
            return UNSAFE  # It may stand for any invalid byte.
        spelling = cython.declare(uint8_t[4])
        size = write_character(spelling, seam.left)
        seam.left = self.alphabet[spelling[size - 1]]
        write_character(spelling, seam.right)
        seam.right = self.alphabet[spelling[0]]
        return PASSES
