"""sentencepiece's normalizer: the longest rule of a character map at each place, then its rules for spaces.

The map is a darts-clone double array, walked as it was saved. Every index read from it is checked here.
"""

import cython
from cython import NULL, bint, cast, declare, pointer, size_t, sizeof
from cython.cimports.libc.stdint import uint8_t, uint32_t, uint64_t
from cython.cimports.libc.string import memcmp, strlen
from cython.cimports.tokenmill.kernels.base.memory import address_of, size_of
from cython.cimports.tokenmill.kernels.base.native import store32
from cython.cimports.tokenmill.kernels.base.trie import ROOT, longest_match
from cython.cimports.tokenmill.kernels.base.utf8 import REPLACEMENT, read_character
from cython.cimports.tokenmill.kernels.stages.stage import (
    PASSES,
    RESUMES,
    UNSAFE,
    Origin,
    Passage,
    Rewriter,
    Seam,
    Span,
    Verdict,
)

from tokenmill.tables import Section

SPACE = declare(uint8_t, 0x20)
LABEL_MASK = declare(uint32_t, 0x800000FF)  # The top bit marks a unit that holds an output.
OUTPUT_MASK = declare(uint32_t, 0x7FFFFFFF)
MOST_MATCHES = declare(size_t, 32)  # sentencepiece looks no further.
REPLACEMENT_TEXT = declare(cython.p_const_uchar, b"\xef\xbf\xbd")

# `used` bytes of the text become `text[:size]`.
Rule = cython.struct(text=cython.p_const_uchar, size=size_t, used=size_t)


@cython.final
@cython.cclass
class PieceNormalizer(Rewriter):
    units: pointer[cython.const[uint32_t]]
    unit_count: size_t
    outputs: cython.p_const_uchar  # Strings that each end with a zero.
    output_size: size_t
    protected: pointer[cython.const[uint64_t]]
    steady: cython.p_const_uchar  # By a byte and the next: whether the first is ASCII and in no rule.
    mark: cython.p_const_uchar  # What a space becomes.
    mark_bytes: uint32_t
    mark_size: size_t
    mark_code: uint32_t  # Zero if text cannot be cut before a space.
    prefixes: bint
    suffixes: bint
    squeezes: bint
    skips_space: bint

    def __init__(self, tables: Section) -> None:
        super().__init__(tables)
        self.units = cast(pointer[uint32_t], address_of(tables["units"]))
        self.outputs = cast(cython.p_uchar, address_of(tables["outputs"]))
        self.unit_count, self.output_size = size_of(tables["units"]) // 4, size_of(tables["outputs"])
        self.protected = cast(pointer[uint64_t], address_of(tables["protected"]))
        self.steady = cast(cython.p_uchar, address_of(tables["steady"]))
        self.mark = cast(cython.p_uchar, address_of(tables["mark"]))
        self.mark_size, self.mark_code = size_of(tables["mark"]), tables["mark_code"]
        self.mark_bytes = int.from_bytes(tables["mark"], "little")
        self.prefixes, self.suffixes = tables["prefixes"], tables["suffixes"]
        self.squeezes = tables["squeezes"]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def judge(self, seam: pointer[Seam]) -> Verdict:
        if (
            self.mark_code
            and seam.right == SPACE
            and seam.left != SPACE
            and seam.left < 0x80
            and self.steady[seam.left << 8 | SPACE]
        ):
            seam.right = self.mark_code
            return PASSES
        return UNSAFE

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def rewrite(
        self, passage: pointer[cython.const[Passage]], span: pointer[cython.const[Span]]
    ) -> cython.int:
        first: size_t = self.text.size
        self.skips_space = self.squeezes and not span.flags & RESUMES
        if self.prefixes and not span.flags & RESUMES:
            self.emit(passage, self.mark, self.mark_size, span.start)
        blank = self.map_text(passage, span.start, span.end)
        if self.squeezes:
            self.strip_marks(first, passage.origins != NULL)
        if self.suffixes and not (blank and self.squeezes):
            self.emit(passage, self.mark, self.mark_size, span.end - 1)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def map_text(self, passage: pointer[cython.const[Passage]], at: size_t, end: size_t) -> bint:
        """Returns whether every part of the text became one space."""
        blank: bint = True
        while at < end:
            if not blank and not passage.origins and passage.text[at] < 0x80:
                at += self.copy_steady(passage.text + at, end - at)
            if at < end:
                rule = self.rule_at(passage.text + at, end - at)
                blank = blank and rule.size == 1 and rule.text[0] == SPACE
                self.apply(passage, rule, at)
                at += rule.used
        return blank

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def copy_steady(self, text: cython.p_const_uchar, size: size_t) -> cython.Py_ssize_t:
        """Copy the bytes that start no rule, with no branch on spaces. Returns how many there were."""
        out = cast(cython.p_uchar, self.text.reserve(self.text.size + 3 * size))
        steady, squeezes = self.steady, self.squeezes
        written: size_t = self.text.size
        mark: uint32_t = self.mark_bytes
        mark_size: size_t = self.mark_size
        skips: size_t = self.skips_space
        at: size_t = 0
        while at < size and steady[text[at] << 8 | text[at + 1]]:
            space: size_t = text[at] == SPACE
            store32(out + written, text[at] ^ ((mark ^ SPACE) & -space))
            written += (1 + (mark_size - 1) * space) & ((space & skips) - 1)
            skips = space & squeezes
            at += 1
        self.text.size, self.skips_space = written, skips
        return at

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def rule_at(self, text: cython.p_const_uchar, size: size_t) -> Rule:
        used = longest_match(self.protected, ROOT, text, size).size
        if used:
            return Rule(text, used, used)
        rule = self.mapped(text, size)
        if rule.text:
            return rule
        character = read_character(text, size)
        if character.code == REPLACEMENT:
            return Rule(REPLACEMENT_TEXT, 3, character.size)
        return Rule(text, character.size, character.size)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def mapped(self, text: cython.p_const_uchar, size: size_t) -> Rule:
        """The map's longest match. The compiler has made sure that no walk is long."""
        rule = Rule(NULL, 0, 0)
        node: size_t = _offset(self.units[0])
        matches: size_t = 0
        for index in range(size):
            node ^= text[index]
            if node >= self.unit_count or self.units[node] & LABEL_MASK != text[index]:
                break
            ends_key = self.units[node] >> 8 & 1
            node ^= _offset(self.units[node])
            if ends_key and node < self.unit_count and self.units[node] & OUTPUT_MASK < self.output_size:
                rule = Rule(self.outputs + (self.units[node] & OUTPUT_MASK), 0, index + 1)
            matches += ends_key
            if matches == MOST_MATCHES:
                break
        if rule.text:
            rule.size = strlen(cast(cython.p_const_char, rule.text))
        return rule

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def apply(self, passage: pointer[cython.const[Passage]], rule: Rule, source: size_t) -> cython.int:
        """Only the spaces at the start of a rule's text can be extra."""
        out = cast(cython.p_uchar, self.text.reserve(self.text.size + 3 * rule.size))
        written: size_t = self.text.size
        for index in range(rule.size):
            if rule.text[index] != SPACE:
                self.skips_space = False
                out[written] = rule.text[index]
                written += 1
            elif not self.skips_space:
                store32(out + written, self.mark_bytes)
                written += self.mark_size
        while passage.origins and self.origins.size < written * sizeof(Origin):
            origin = cast(pointer[Origin], self.origins.extend(sizeof(Origin)))
            origin[0] = passage.origins[source]
        self.text.size = written
        if rule.size:
            self.skips_space = self.squeezes and rule.text[rule.size - 1] == SPACE
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def strip_marks(self, first: size_t, tracking: bint) -> cython.void:
        size = self.mark_size
        while self.text.size >= first + size and not memcmp(
            self.text.data + self.text.size - size, self.mark, size
        ):
            self.text.size -= size
            self.origins.size -= size * sizeof(Origin) * tracking


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _offset(unit: uint32_t) -> uint32_t:
    return unit >> 10 << ((unit & 0x200) >> 6)
