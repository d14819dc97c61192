"""Counted words in a temporary file, divided by hash into parts that are summed one at a time."""

import pickle
import tempfile
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from tokenmill.kernels.training.counted import CountedWords
from tokenmill.kernels.training.word_counter import WordCounter

PARTS = 256


class Spill:
    def __init__(self) -> None:
        # The file has no name, so nobody else can write what is unpickled here.
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._places: list[list[int]] = [[] for _ in range(PARTS)]

    def close(self) -> None:
        self._file.close()

    def write(self, words: CountedWords) -> None:
        parts = (np.frombuffer(words.hashes(), np.uint64) % PARTS).astype(np.uint8)
        order = np.argsort(parts, kind="stable")
        bounds = np.searchsorted(parts[order], np.arange(PARTS + 1))
        for places, (start, end) in zip(self._places, pairwise(bounds), strict=True):
            if start < end:
                places.append(self._append(words.select(order[start:end], CountedWords())))

    def commonest(self, budget: int, per_byte: int, per_word: int) -> tuple[CountedWords, int, int]:
        """The words that fit, by falling count and then by part; how many do not, and their total count."""
        classes = []
        for part in range(PARTS):
            words = self._sum(part)
            counts, members = np.unique(_counts(words), return_inverse=True)
            costs = np.bincount(
                members, np.diff(np.frombuffer(words.offsets, np.int64)) * per_byte + per_word
            )
            classes.append(np.column_stack([-counts, np.full(len(counts), part), costs.astype(np.int64)]))
        ranked = np.concatenate(classes)
        ranked = ranked[np.lexsort((ranked[:, 1], ranked[:, 0]))]
        too_many = ranked[ranked[:, 2].cumsum() > budget]
        return self._above(-too_many[0, 0], too_many[0, 1]) if len(too_many) else self._above(0, 0)

    def _above(self, count: int, first_cut_part: int) -> tuple[CountedWords, int, int]:
        kept, dropped, occurrences = CountedWords(), 0, 0
        for part, places in enumerate(self._places):
            words = self._read(places[0])
            rare = _counts(words) < count + (part >= first_cut_part)
            words.select(np.flatnonzero(~rare), kept)
            dropped += int(rare.sum())
            occurrences += sum(_counts(words)[rare].tolist())
        return kept, dropped, occurrences

    def _sum(self, part: int) -> CountedWords:
        """Replace a part's pieces with their sum."""
        counter = WordCounter()
        for place in self._places[part]:
            counter.add(self._read(place))
        words: CountedWords = counter.drain()
        self._places[part] = [self._append(words)]
        return words

    def _append(self, words: CountedWords) -> int:
        place = self._file.seek(0, 2)
        pickle.dump(words, self._file)
        return place

    def _read(self, place: int) -> CountedWords:
        self._file.seek(place)
        words: CountedWords = pickle.load(self._file)
        return words


def _counts(words: CountedWords) -> NDArray[np.int64]:
    return np.frombuffer(words.counts, np.int64)
