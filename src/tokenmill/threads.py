"""Work on all cores. Threads last for one call, so a fork finds none."""

from __future__ import annotations

import os

from tokenmill.errors import InputError

TYPE_CHECKING = False
if TYPE_CHECKING:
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


def share_jobs(job_count: int, threads: int | None, work: Callable[[Iterator[int]], None]) -> None:
    """Call `work` once in each thread, this one included, with one shared iterator over the jobs' numbers.

    After an error or Ctrl-C no further job starts. The first error is raised.
    """
    jobs = iter(range(job_count))
    helper_count = min(thread_count(threads), job_count) - 1
    if helper_count < 1:
        work(jobs)
        return
    from threading import Thread

    errors: list[BaseException] = []

    def work_or_stop() -> None:
        try:
            work(jobs)
        except BaseException as error:
            errors.append(error)
            max(jobs, default=0)  # Takes all that are left.

    helpers = [Thread(target=work_or_stop, daemon=True) for _ in range(helper_count)]
    for helper in helpers:
        helper.start()
    work_or_stop()
    for helper in helpers:
        # Signals reach only the main thread, so a helper may be deep in a long job. It will end by itself.
        if not any(isinstance(error, KeyboardInterrupt) for error in errors):
            helper.join()
    if errors:
        raise errors[0]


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
    from threading import Thread

    waiting: SimpleQueue[Item | None] = SimpleQueue()
    helpers: list[Thread] = []
    errors: list[BaseException] = []
    most_helpers = thread_count(threads) - 1

    def work_or_stop(share: Iterator[Item]) -> None:
        try:
            work(share)
        except BaseException as error:
            errors.append(error)

    def helpers_share() -> Iterator[Item]:
        while (job := waiting.get()) is not None and not errors:
            yield job

    def own_share() -> Iterator[Item]:
        for job in jobs:
            if errors:
                return
            if waiting.qsize() >= 2 * most_helpers:
                yield job
                continue
            waiting.put(job)
            if waiting.qsize() > 1 and len(helpers) < most_helpers:
                helpers.append(Thread(target=work_or_stop, args=[helpers_share()], daemon=True))
                helpers[-1].start()
        try:
            while not errors and (left := waiting.get_nowait()) is not None:
                yield left
        except Empty:
            return

    work_or_stop(own_share())
    for _ in helpers:
        waiting.put(None)
    for helper in helpers:
        helper.join()
    if errors:
        raise errors[0]
