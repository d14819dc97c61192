"""Spells each byte as one character of the byte-level alphabet."""

import cython
from cython import NULL, cast, declare, pointer, size_t, sizeof
from cython.cimports.libc.stdint import uint8_t, uint32_t
from cython.cimports.tokenmill.kernels.base.memory import address_of
from cython.cimports.tokenmill.kernels.base.utf8 import REPLACEMENT, write_character
from cython.cimports.tokenmill.kernels.stages.stage import (
    PASSES,
    UNSAFE,
    Origin,
    Passage,
    Rewriter,
    Seam,
    Span,
    Verdict,
)

from tokenmill.tables import Section

WIDEST_LETTER = declare(cython.const[size_t], 2)


@cython.final
@cython.cclass
class ByteMap(Rewriter):
    alphabet: pointer[cython.const[uint32_t]]

    def __init__(self, tables: Section) -> None:
        super().__init__(tables)
        self.alphabet = cast(pointer[uint32_t], address_of(tables["alphabet"]))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def rewrite(
        self, passage: pointer[cython.const[Passage]], span: pointer[cython.const[Span]]
    ) -> cython.int:
        text, alphabet, size = passage.text, self.alphabet, self.text.size
        room = size + WIDEST_LETTER * (span.end - span.start)
        out = cast(pointer[uint8_t], self.text.reserve(room))
        origins: pointer[Origin] = NULL
        if passage.origins:
            origins = cast(pointer[Origin], self.origins.reserve(room * sizeof(Origin)))
        for position in range(span.start, span.end):
            if origins:
                origins[size] = origins[size + 1] = passage.origins[position]
            size += write_character(out + size, alphabet[text[position]])
        self.text.size = size
        self.origins.size = size * sizeof(Origin) if origins else 0
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def judge(self, seam: pointer[Seam]) -> Verdict:
        if seam.left == REPLACEMENT or seam.right == REPLACEMENT:
            return UNSAFE  # It may stand for any invalid byte.
        spelling = declare(uint8_t[4])
        size = write_character(spelling, seam.left)
        seam.left = self.alphabet[spelling[size - 1]]
        write_character(spelling, seam.right)
        seam.right = self.alphabet[spelling[0]]
        return PASSES
