"""Many texts at once, on all cores."""

from __future__ import annotations

from _thread import allocate_lock

from tokenmill.errors import UnsupportedError
from tokenmill.kernels.engine.output import Output
from tokenmill.threads import share_jobs, thread_count

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from tokenmill.kernels.engine.texts import Texts
    from tokenmill.kernels.engine.worker import Pool
    from tokenmill.kernels.stages.added import Policy

PICKLE_VERSION = 1
SMALLEST_JOB = 64 << 10
LARGEST_JOB = 256 << 10
# Room is set aside for this many ids at most; pages cost nothing until they are written.
MOST_EXPECTED_IDS = 1 << 29


class Batch:
    """The ids of many texts, end to end. Text `i` has `ids[offsets[i]:offsets[i + 1]]`.

    `ids` (uint32) and `offsets` (int64) are memoryviews, which `numpy.asarray` takes without a copy.
    Indexing gives one text's ids as a list.
    """

    def __init__(self, output: Output) -> None:
        self._output = output
        self.ids = memoryview(output.values).cast("I")
        self.offsets = memoryview(output.ends).cast("q")

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> list[int]:
        index = range(len(self))[index]
        if isinstance(index, range):
            return [self[each] for each in index]
        return self._output.to_list(self.offsets[index], self.offsets[index + 1])

    def __iter__(self) -> Iterator[list[int]]:
        return map(self.__getitem__, range(len(self)))

    def tolist(self) -> list[list[int]]:
        return list(self)

    def __repr__(self) -> str:
        return f"<Batch of {len(self):,} texts, {len(self.ids):,} ids>"

    def __reduce__(self) -> tuple[object, ...]:
        return _restore_batch, (PICKLE_VERSION, self.ids.tobytes(), self.offsets.tobytes())


def _restore_batch(version: int, ids: bytes, offsets: bytes) -> Batch:
    """Pickles name this function, so it keeps its name and place."""
    from tokenmill.kernels.base.memory import Buffer

    if version != PICKLE_VERSION:
        raise UnsupportedError(f"this batch was pickled in format {version}; upgrade tokenmill to open it")
    output = Output(False)
    output.values, output.ends = Buffer.of_size(len(ids)), Buffer.of_size(len(offsets))
    memoryview(output.values)[:], memoryview(output.ends)[:] = ids, offsets
    return Batch(output)


def encode_all(
    pool: Pool, policy: Policy, texts: Texts, threads: int | None, counting: bool, seed: int | None
) -> Output:
    """The result's `ends` start with 0, and have one more entry for each text that ended."""
    threads = 1 if pool.random else thread_count(threads)
    whole = Output(counting, min(texts.size, MOST_EXPECTED_IDS))
    whole.mark_end()
    planner = pool.take()
    jobs = planner.scanner.plan(texts, min(max(texts.size // (4 * threads), SMALLEST_JOB), LARGEST_JOB))
    pool.give_back(planner)
    collector = _Collector(whole, counting)

    def work(numbers: Iterator[int]) -> None:
        worker = pool.take()
        try:
            if pool.random:
                worker.seed(seed)
            for number in numbers:
                output = collector.output_for(number)
                worker.encode(policy, texts, jobs[number], output)
                collector.finish(number, output)
        finally:
            pool.give_back(worker)

    share_jobs(len(jobs), threads, work)
    return whole


class _Collector:
    """Joins outputs in order. The job whose turn it is writes in place, and no job waits for another."""

    def __init__(self, whole: Output, counting: bool) -> None:
        self.whole, self.counting = whole, counting
        self.turn = 0
        self.early: dict[int, Output] = {}
        self.spare: list[Output] = []
        self.lock = allocate_lock()

    def output_for(self, number: int) -> Output:
        with self.lock:
            if number == self.turn:
                return self.whole
            return self.spare.pop() if self.spare else Output(self.counting)

    def finish(self, number: int, output: Output) -> None:
        with self.lock:
            self.early[number] = output
            while (ready := self.early.pop(self.turn, None)) is not None:
                if ready is not self.whole:
                    self.whole.take(ready)
                    self.spare.append(ready)
                self.turn += 1
