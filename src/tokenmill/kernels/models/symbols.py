"""A word to the symbols that BPE starts from.

By definition those are its bytes, or its characters. The quick way looks each character up in a table, which
for a byte-level model holds what its own bytes merge into: see `compiler/models/bpe_starts.py`.
"""

import cython
from cython import address, bint, cast, declare, pointer, size_t
from cython.cimports.libc.stdint import uint8_t, uint32_t, uint64_t
from cython.cimports.libc.string import memcpy
from cython.cimports.tokenmill.kernels.base.memory import Buffer, address_of, size_of
from cython.cimports.tokenmill.kernels.base.utf8 import read_character
from cython.cimports.tokenmill.kernels.base.words import Lookup, WordTable
from cython.cimports.tokenmill.kernels.stages.stage import LARGEST_PASSAGE

from tokenmill.errors import InputError, LimitError
from tokenmill.tables import Section, part_of

NO_SYMBOL = declare(cython.const[uint32_t], 0xFFFFFFFF)
EDGE = declare(cython.const[uint32_t], 1)  # The group of a word's ends.


@cython.final
@cython.cclass
class Speller:
    """Appends to `symbols` and, when `locating`, the bytes that each one counts for to `widths`."""

    def __init__(self, tables: Section, locating: bint) -> None:
        self.locating = locating
        self.starts = cast(pointer[uint32_t], address_of(tables["starts"]))
        self.manners = cast(pointer[Manner], address_of(tables["manners"]))
        self.start_count = 0 if locating else size_of(tables["starts"]) // 4
        self.groups = cast(pointer[uint64_t], address_of(tables["groups"]))
        self.byte_symbols = cast(pointer[uint32_t], address_of(tables["byte_symbols"]))
        self.byte_level, self.fuses_unknown = tables["byte_level"], tables["fuses_unknown"]
        self.letters = WordTable(part_of(tables, "letters"))
        self.prefix, self.prefix_size = address_of(tables["prefix"]), size_of(tables["prefix"])
        self.suffix, self.suffix_size = address_of(tables["suffix"]), size_of(tables["suffix"])
        self.unknown, self.missing_unknown = tables["unknown"], tables.get("missing_unknown")
        self.symbols, self.widths, self.letter = Buffer(), Buffer(), Buffer()

    def spell(self, word: pointer[cython.const[uint8_t]], size: size_t) -> cython.int:
        out = cast(pointer[uint32_t], self.symbols.reserve(self.symbols.size + 4 * size))
        starts, manners, groups, start_count = self.starts, self.manners, self.groups, self.start_count
        count: size_t = self.symbols.size // 4
        at: size_t = 0
        previous: uint64_t = EDGE
        while at < size:
            character = read_character(word + at, size - at)
            if character.code >= start_count:
                break
            start, end = starts[character.code], at + character.size
            manner = manners + start % (1 << MANNER_BITS)
            following = groups[word[end]] if end < size else EDGE
            if manner.unsafe_after & previous | manner.unsafe_before & following:
                while at < end and self.byte_symbols[word[at]] != NO_SYMBOL:
                    out[count] = self.byte_symbols[word[at]]
                    count, at = count + 1, at + 1
                if at < end:
                    break
            else:
                out[count], out[count + 1] = start >> MANNER_BITS, manner.second
                count += 1 + (manner.second != NO_SYMBOL)
            previous, at = groups[word[end - 1]], end
        else:
            self.symbols.size = 4 * count
            return 0
        return self.spell_bytes(word, size) if self.byte_level else self.spell_letters(word, size)

    def spell_bytes(self, word: pointer[cython.const[uint8_t]], size: size_t) -> cython.int:
        """A byte that the vocabulary lacks is dropped."""
        if self.locating:
            widths = cast(pointer[uint32_t], self.widths.extend(4 * size))
            for index in range(size):
                widths[index] = 1
        out = cast(pointer[uint32_t], self.symbols.reserve(self.symbols.size + 4 * size))
        count: size_t = self.symbols.size // 4
        for index in range(size):
            out[count] = self.byte_symbols[word[index]]
            count += out[count] != NO_SYMBOL
        self.symbols.size = 4 * count
        return 0

    def spell_letters(self, word: pointer[cython.const[uint8_t]], size: size_t) -> cython.int:
        """Each character with its affixes, or else its bytes, or else the unknown token, or else nothing.

        As in tokenizers, an unknown token waits until the next known character, even past fallback bytes.
        """
        lookup = declare(Lookup)
        waiting: size_t = 0
        at: size_t = 0
        while at < size:
            width = read_character(word + at, size - at).size
            prefix_size: size_t = self.prefix_size if at else 0
            suffix_size: size_t = self.suffix_size if at + width == size else 0
            lookup.size = prefix_size + width + suffix_size
            letter = cast(pointer[uint8_t], self.letter.reserve(lookup.size))
            memcpy(letter, self.prefix, prefix_size)
            memcpy(letter + prefix_size, word + at, width)
            memcpy(letter + prefix_size + width, self.suffix, suffix_size)
            lookup.word = letter
            at += width
            self.letters.find(address(lookup), 1)
            if lookup.values:
                self.add(self.unknown, waiting)
                self.add(lookup.values[0], width)
                waiting = 0
            elif _has_every(self.byte_symbols, letter, lookup.size):
                if self.symbols.size // 4 > LARGEST_PASSAGE:  # Affixes can make far more symbols than bytes.
                    raise LimitError("an undividable run falls back to over 2 billion bytes; divide the text")
                for index in range(lookup.size):
                    self.add(self.byte_symbols[letter[index]], 1)
            elif self.missing_unknown is not None:
                with cython.gil:
                    raise InputError(
                        f"the text needs the unknown token {self.missing_unknown!r}; add it to the vocabulary"
                    )
            elif self.unknown != NO_SYMBOL:
                if not self.fuses_unknown:
                    self.add(self.unknown, waiting)
                    waiting = 0
                waiting += width
        return self.add(self.unknown, waiting)

    def add(self, symbol: uint32_t, width: size_t) -> cython.int:
        if width:
            cast(pointer[uint32_t], self.symbols.extend(4))[0] = symbol
            if self.locating:
                cast(pointer[uint32_t], self.widths.extend(4))[0] = width
        return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _has_every(
    byte_symbols: pointer[cython.const[uint32_t]], text: pointer[cython.const[uint8_t]], size: size_t
) -> bint:
    for index in range(size):
        if byte_symbols[text[index]] == NO_SYMBOL:
            return False
    return True
