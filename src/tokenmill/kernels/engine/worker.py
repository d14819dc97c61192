"""Everything that one thread needs to encode, kept between calls so that its word cache stays warm."""

import cython
from cython import bint, cast, declare, pointer, size_t
from cython.cimports.tokenmill.kernels.base.words import random_seed
from cython.cimports.tokenmill.kernels.engine.output import Output
from cython.cimports.tokenmill.kernels.engine.scanner import Scanner
from cython.cimports.tokenmill.kernels.engine.sink import Sink
from cython.cimports.tokenmill.kernels.engine.texts import Cursor, Document, Texts
from cython.cimports.tokenmill.kernels.engine.word_cache import WordCache
from cython.cimports.tokenmill.kernels.stages.added import Policy
from cython.cimports.tokenmill.kernels.stages.chain import Chain

from tokenmill.tables import Section, start_kernel

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from tokenmill.kernels.engine.scanner import Job

# A worker whose window grew past this has scratch memory to match, and is not kept.
LARGEST_KEPT = declare(size_t, 4 << 20)


@cython.cclass
class Worker:
    """`front` is the stages before the word cache, and `back` those behind it."""

    def __init__(
        self,
        front: list[Section],
        back: list[Section],
        model: Section,
        cache_bytes: int,
        locating: bool = False,
    ) -> None:
        self.scanner = Scanner(front, locating)
        self.cache = WordCache(start_kernel(model, locating), Chain(back), cache_bytes)
        self.own_output = Output(False)

    def run(
        self,
        documents: pointer[cython.const[Document]],
        start: Cursor,
        stop: Cursor,
        policy: Policy,
        output: Output,
        is_long: bint,
    ) -> cython.int:
        self.cache.start(output)
        try:
            return self.scan(documents, start, stop, policy, self.cache, is_long)
        finally:
            self.cache.output = None

    def scan(
        self,
        documents: pointer[cython.const[Document]],
        start: Cursor,
        stop: Cursor,
        policy: Policy,
        sink: Sink,
        is_long: bint,
    ) -> cython.int:
        """Letting go of the GIL is worth its cost only if the work is long."""
        self.scanner.follow(policy)
        if is_long:
            with cython.nogil:
                return self.scanner.scan(documents, start, stop, sink)
        return self.scanner.scan(documents, start, stop, sink)

    def encode(self, policy: Policy, texts: Texts, job: "Job", output: Output) -> None:
        """Append one job of `Scanner.plan` to `output`."""
        self.run(texts.documents, job[0], job[1], policy, output, True)

    def seed(self, seed: "int | None") -> None:
        """Fix the choices of dropout, or with None leave them to chance."""
        self.cache.model.seed(random_seed().low if seed is None else seed % 2**64)


@cython.final
@cython.cclass
class Pool:
    """Idle workers. Taking and giving back hold the GIL, so there is no lock for a fork to break."""

    def __init__(self, make_worker: "Callable[[], Worker]", random: bint = False) -> None:
        self.idle, self.make_worker, self.random = [], make_worker, random

    def take(self) -> Worker:
        if self.latest is not None:
            worker = self.latest
            self.latest = cast(Worker, None)
            return worker
        return self.idle.pop() if self.idle else self.make_worker()

    def give_back(self, worker: Worker) -> cython.int:
        if worker.scanner.text.capacity <= LARGEST_KEPT:
            if self.latest is None:
                self.latest = worker
            else:
                self.idle.append(worker)
        return 0
