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
    work: Callable[[Item], Result], items: Iterator[Item], threads: int | None
) -> Iterator[Result]:
    """`map`, with the work done by threads while this one makes the next items and uses the results."""
    from itertools import chain, islice

    threads = thread_count(threads)
    first = list(islice(items, 2))
    if threads == 1 or len(first) < 2:
        yield from map(work, chain(first, items))
        return
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(threads)
    try:
        running = [pool.submit(work, first.pop(0)) for _ in range(len(first))]
        for item in items:
            running.append(pool.submit(work, item))
            if len(running) > 3 * threads:
                yield running.pop(0).result()
        while running:
            yield running.pop(0).result()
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
