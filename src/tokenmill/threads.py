"""Work on all cores. Threads last for one call, so a fork finds none.

In `share_jobs` and `share_stream`, each thread keeps its own state through all of its jobs, and returns
nothing. `map_in_order` is for jobs that stand alone, and whose results are needed in order.
"""

from __future__ import annotations

import os
from _thread import allocate_lock, start_new_thread

from tokenmill.errors import InputError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _thread import LockType
    from collections.abc import Callable, Iterator
    from typing import TypeVar

    Item = TypeVar("Item")
    Result = TypeVar("Result")

# Fewer bytes than this take less time to tokenize than to hand to another thread.
SMALLEST_HANDED_OVER = 32 << 10


def thread_count(threads: int | None) -> int:
    """The number asked for, or else the cores that this process may use."""
    if threads is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if threads < 1:
        raise InputError(f"threads must be at least 1, not {threads}")
    return threads


class _Crew:
    """The threads that help the calling one, and the errors of them all.

    Importing `threading` takes as long as encoding 2 MB, so a helper is a bare thread that holds a lock.
    """

    def __init__(self) -> None:
        self.helpers: list[LockType] = []
        self.errors: list[BaseException] = []

    def attempt(self, work: Callable[[Item], None], share: Item) -> None:
        try:
            work(share)
        except BaseException as error:
            self.errors.append(error)

    def hire(self, work: Callable[[Item], None], share: Item) -> None:
        def help_out() -> None:
            self.attempt(work, share)
            busy.release()

        busy = allocate_lock()
        busy.acquire()
        start_new_thread(help_out, ())
        self.helpers.append(busy)

    def until_error(self, jobs: Iterator[Item]) -> Iterator[Item]:
        for job in jobs:
            if self.errors:
                return
            yield job

    def finish(self, *, leave_if_interrupted: bool) -> None:
        """Wait for the helpers, then raise the first error."""
        if not (leave_if_interrupted and any(isinstance(error, KeyboardInterrupt) for error in self.errors)):
            for busy in self.helpers:
                busy.acquire()
        if self.errors:
            raise self.errors[0]


def share_jobs(job_count: int, threads: int | None, work: Callable[[Iterator[int]], None]) -> None:
    """Call `work` once in each thread, this one included, with one shared iterator over the jobs' numbers.

    After an error or Ctrl-C no further job starts. The first error is raised.
    """
    jobs = iter(range(job_count))
    helper_count = min(thread_count(threads), job_count) - 1
    if helper_count < 1:
        work(jobs)
        return
    crew = _Crew()
    for _ in range(helper_count):
        crew.hire(work, crew.until_error(jobs))
    crew.attempt(work, crew.until_error(jobs))
    # Signals reach only the main thread, so a helper may be deep in a long job. It will end by itself.
    crew.finish(leave_if_interrupted=True)


def map_in_order(
    work: Callable[[Item], Result], items: Iterator[Item], threads: int | None, size: Callable[[Item], int]
) -> Iterator[Result]:
    """`map`, with the work done by threads while this one makes the next items and uses the results."""
    threads = thread_count(threads)
    for item in items:
        if threads > 1 and size(item) >= SMALLEST_HANDED_OVER:
            break
        yield work(item)
    else:
        return
    from concurrent.futures import ThreadPoolExecutor
    from functools import partial

    pool = ThreadPoolExecutor(threads)
    try:
        waiting: list[Callable[[], Result]] = [pool.submit(work, item).result]
        for item in items:
            is_small = size(item) < SMALLEST_HANDED_OVER
            waiting.append(partial(work, item) if is_small else pool.submit(work, item).result)
            if len(waiting) > 3 * threads:
                yield waiting.pop(0)()
        yield from (result() for result in waiting)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def share_stream(jobs: Iterator[Item], threads: int | None, work: Callable[[Iterator[Item]], None]) -> None:
    """Like `share_jobs`, for jobs that are made as they are needed. Only this thread draws from `jobs`."""
    from queue import Empty, SimpleQueue

    waiting: SimpleQueue[Item | None] = SimpleQueue()
    crew, most_helpers = _Crew(), thread_count(threads) - 1

    def helpers_share() -> Iterator[Item]:
        while (job := waiting.get()) is not None:
            yield job

    def own_share() -> Iterator[Item]:
        for job in crew.until_error(jobs):
            if waiting.qsize() >= 2 * most_helpers:
                yield job
                continue
            waiting.put(job)
            if waiting.qsize() > 1 and len(crew.helpers) < most_helpers:
                crew.hire(work, crew.until_error(helpers_share()))
        try:
            while not crew.errors and (left := waiting.get_nowait()) is not None:
                yield left
        except Empty:
            return

    crew.attempt(work, own_share())
    for _ in crew.helpers:
        waiting.put(None)
    crew.finish(leave_if_interrupted=False)
