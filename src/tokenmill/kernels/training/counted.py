"""Words with their counts, end to end: what counting gives and what training takes."""

from collections.abc import Iterable, Iterator

import cython
from cython import cast, declare, pointer, size_t
from cython.cimports.libc.stdint import uint8_t, uint64_t
from cython.cimports.libc.string import memcpy
from cython.cimports.tokenmill.kernels.base.memory import Buffer, address_of, size_of
from cython.cimports.tokenmill.kernels.base.native import load64, store64
from cython.cimports.tokenmill.kernels.base.signals import heed_signals
from cython.cimports.tokenmill.kernels.base.words import Key, hash_word
from cython.cimports.tokenmill.kernels.stages.stage import LARGEST_PASSAGE

from tokenmill.errors import InputError

FIXED_SEED = declare(Key, Key(0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F))


@cython.final
@cython.cclass
class CountedWords:
    """Word `i` is `text[offsets[i]:offsets[i + 1]]`. Offsets and counts have 64 bits, as in Arrow."""

    def __init__(self, words: Iterable[tuple[bytes, int]] = ()) -> None:
        self.text, self.offsets, self.counts = Buffer(), Buffer(), Buffer()
        store64(self.offsets.extend(8), 0)
        text: bytes
        for text, count in words:
            self.append(Word(text, len(text), count))

    @staticmethod
    def from_arrays(text: object, offsets: object, counts: object) -> CountedWords:
        """A checked copy of the three buffers."""
        words = CountedWords()
        data, size = cast(pointer[uint8_t], address_of(text)), size_of(text)
        bounds = cast(pointer[uint8_t], address_of(offsets))
        numbers = cast(pointer[uint8_t], address_of(counts))
        length: size_t = size_of(counts) // 8
        if size_of(offsets) // 8 <= cast(cython.Py_ssize_t, length):
            raise InputError("there must be one more offset than counts")
        words.reserve(length, size)
        for index in range(length):
            heed_signals(index)
            start, end = load64(bounds + 8 * index), load64(bounds + 8 * index + 8)
            if not start <= end <= cast(uint64_t, size) or end - start > LARGEST_PASSAGE:
                raise InputError(f"word {index} lies outside the text, or is longer than 2 GiB")
            words.append(Word(data + start, end - start, load64(numbers + 8 * index)))
        return words

    def __reduce__(self) -> tuple[object, ...]:
        return _restore, (bytes(self.text), bytes(self.offsets), bytes(self.counts))

    def __len__(self) -> int:
        return self.length

    def items(self) -> Iterator[tuple[bytes, int]]:
        index: size_t
        for index in range(self.length):
            word = self.at(index)
            yield word.text[: word.size], word.count

    def select(self, indices: object, onto: CountedWords) -> CountedWords:
        """The words at these 64-bit indices, appended to `onto`."""
        places = cast(pointer[uint8_t], address_of(indices))
        for step in range(size_of(indices) // 8):
            heed_signals(step)
            index = load64(places + 8 * step)
            if index >= self.length:
                raise IndexError(index)
            onto.append(self.at(index))
        return onto

    def hashes(self) -> Buffer:
        """A 64-bit hash of each word, the same in every run."""
        hashes = Buffer()
        for index in range(self.length):
            word = self.at(index)
            store64(hashes.extend(8), hash_word(word.text, word.size, FIXED_SEED))
        return hashes

    def characters(self) -> int:
        """How many characters of text the words stand for."""
        total: uint64_t = 0
        for index in range(self.length):
            word = self.at(index)
            starts: size_t = 0
            for at in range(word.size):
                starts += word.text[at] & 0xC0 != 0x80
            total += starts * word.count
        return total

    def reserve(self, length: size_t, size: size_t) -> cython.int:
        """Make room for this many words and bytes in all, so that nothing is copied as the list grows."""
        self.text.reserve(size)
        self.offsets.reserve(8 * length + 8)
        self.counts.reserve(8 * length)
        return 0

    def append(self, word: Word) -> cython.int:
        memcpy(self.text.extend(word.size), word.text, word.size)
        store64(self.offsets.extend(8), self.text.size)
        store64(self.counts.extend(8), word.count)
        self.length += 1
        return 0

    def at(self, index: size_t) -> Word:
        offsets = cast(pointer[uint64_t], self.offsets.data) + index
        count = cast(pointer[uint64_t], self.counts.data)[index]
        return Word(self.text.data + offsets[0], offsets[1] - offsets[0], count)


def _restore(text: bytes, offsets: bytes, counts: bytes) -> CountedWords:
    return CountedWords.from_arrays(text, offsets, counts)
