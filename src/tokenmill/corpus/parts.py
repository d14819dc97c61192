"""Dividing a corpus into parts that separate machines can read. The division depends on the files alone."""

import copy
from collections import Counter
from collections.abc import Iterator

from tokenmill.corpus.reader import Corpus
from tokenmill.corpus.sources import Source
from tokenmill.corpus.streams import Stream
from tokenmill.corpus.summary import Summary


def divide(corpus: Corpus, part_bytes: int) -> list[Corpus]:
    """Small files share a part, and large ones are cut if their format allows. Each has its own summary."""
    groups: list[list[Source]] = []
    room = 0
    for source in corpus.sources:
        for piece in _pieces(corpus, source, part_bytes):
            if piece.length > room or not groups:
                groups.append([])
                room = part_bytes
            groups[-1].append(piece)
            room -= piece.length
    return [_part(corpus, sources) for sources in groups]


def _pieces(corpus: Corpus, source: Source, part_bytes: int) -> Iterator[Source]:
    if source.length <= part_bytes or not _can_be_cut(corpus, source):
        yield source
        return
    count = -(-source.length // part_bytes)
    for number in range(count):
        yield source.between(number * source.length // count, (number + 1) * source.length // count)


def _can_be_cut(corpus: Corpus, source: Source) -> bool:
    if corpus.settings.verbatim or source.compression or source.format not in ("jsonl", "parquet"):
        return False
    with Stream(source, corpus.settings, Summary()) as stream:
        return stream.encoding == "utf-8"


def _part(corpus: Corpus, sources: list[Source]) -> Corpus:
    part = copy.copy(corpus)
    part.sources, part.skipped_files = sources, Counter()
    part.restart()
    return part
