"""One part of a corpus to its shards. One machine and every node of a cluster run this same function."""

import os
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import NamedTuple

from tokenmill.corpus import Batch, Corpus
from tokenmill.packing.encoding import DocumentEncoder, Ids
from tokenmill.packing.layouts import LAYOUTS
from tokenmill.packing.manifest import File, Job, Part, Shard
from tokenmill.threads import map_in_order

# A shard's offsets are held in memory until it is finished.
MOST_SHARD_DOCUMENTS = 1 << 24
SPOOL_BYTES = 16 << 20


class Task(NamedTuple):
    """The part with this number, of which the first `done` documents are in shards already."""

    number: int
    corpus: Corpus
    done: int


class Staged(NamedTuple):
    """A finished shard whose files are still at `paths`. It gets its number when its turn comes."""

    shard: Shard
    paths: list[Path]


def pack_part(
    task: Task,
    encoder: DocumentEncoder,
    staging: Path,
    threads: int | None,
    progress: Callable[[int], None] | None = None,
) -> Iterator[Staged | Part]:
    """Each shard as it fills, and then the reader's report."""

    def encode(job: tuple[int, Batch, int]) -> Ids:
        seed, batch, done = job
        ids = encoder.encode(batch, seed)
        return ids._replace(offsets=ids.offsets[done:])

    batches = task.corpus.batches_for(encoder.tokenizer._scanner(), progress)
    with closing(_Filler(encoder.job, task.number, staging)) as filler:
        for ids in map_in_order(encode, _after(batches, task.done), threads, lambda job: job[1].size):
            yield from filler.add(ids)
        yield from filler.finish_shard()
    yield Part.of(task.corpus.summary)


def _after(batches: Iterator[Batch], done: int) -> Iterator[tuple[int, Batch, int]]:
    """The batches with documents still to pack, each with its number and how many it has that are not."""
    for number, batch in enumerate(batches):
        if done < len(batch.documents):
            yield number, batch, done
        done = max(done - (len(batch.documents) - batch.open), 0)


class _Filler:
    """Puts each document in the current shard if it fits, and else starts a new one."""

    def __init__(self, job: Job, part: int, staging: Path) -> None:
        self.job, self.part, self.layout = job, part, LAYOUTS[job.format]
        # A worker that the cluster gave up on may still be writing, so each attempt has its own names.
        self.stem = staging / os.urandom(8).hex()
        self.number = 0
        # A document that comes in parts waits here, as its length decides its shard.
        self.spool = SpooledTemporaryFile(SPOOL_BYTES, dir=str(staging))  # noqa: SIM115
        self._start_shard()

    def add(self, ids: Ids) -> Iterator[Staged]:
        if len(ids.offsets) == 1 or ids.resumes:
            self.spool.write(ids.values)
            if len(ids.offsets) > 1:
                yield from self._add_spooled(self.spool.tell() // ids.values.itemsize)
            return
        offsets = ids.offsets
        while len(offsets) > 1:
            count = self._fitting(offsets)
            if not count:
                yield from self.finish_shard()
                continue
            self.file.write(ids.values[offsets[0] : offsets[count]])
            self.offsets.extend(map((self.offsets[-1] - offsets[0]).__add__, offsets[1 : count + 1]))
            offsets = offsets[count:]

    def finish_shard(self) -> Iterator[Staged]:
        if len(self.offsets) == 1:
            return
        self.file.close()
        paths = [Path(f"{self.stem}-{self.number}{suffix}") for suffix in self.layout.suffixes]
        self.layout.finish(self.stem, paths, self.offsets, self.job.dtype)
        files = list(map(File.describe, paths, self.layout.suffixes))
        yield Staged(Shard(self.part, len(self.offsets) - 1, self.offsets[-1], files), paths)
        self.number += 1
        self._start_shard()

    def close(self) -> None:
        self.spool.close()
        self.file.close()

    def _start_shard(self) -> None:
        self.file = self.stem.open("wb")
        self.file.seek(self.layout.room)
        self.offsets = array("q", [0])

    def _fitting(self, offsets: "memoryview | list[int]") -> int:
        """How many of these documents the shard has room for. An empty shard takes one of any length."""
        count = bisect_right(offsets, offsets[0] + self.job.shard_tokens - self.offsets[-1], 1) - 1
        held = len(self.offsets) - 1
        return min(count, MOST_SHARD_DOCUMENTS - held) if held else min(max(count, 1), MOST_SHARD_DOCUMENTS)

    def _add_spooled(self, length: int) -> Iterator[Staged]:
        if not self._fitting([0, length]):
            yield from self.finish_shard()
        self.spool.seek(0)
        self.file.writelines(iter(lambda: self.spool.read(SPOOL_BYTES), b""))
        self.offsets.append(self.offsets[-1] + length)
        self.spool.seek(0)
        self.spool.truncate()
