"""Running one function over the parts of a corpus on a Ray cluster."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from tokenmill.corpus import Corpus, Summary
from tokenmill.corpus.parts import divide
from tokenmill.errors import InputError, TokenmillError

Result = TypeVar("Result")

# For jobs whose result does not depend on the division: about a second of work.
PART_BYTES = 256 << 20
# Only the loss of a worker or a node is retried. An error in the input would only happen again.
RETRIES = 5
TASKS_PER_CORE = 3


def map_corpus(
    address: str,
    function: Callable[..., Result],
    corpus: Corpus,
    *shared: object,
    progress: Callable[[int], None] | None = None,
) -> Iterator[Result]:
    """`function(part, *shared)` for each part of a corpus, in order. The corpus's summary is kept up."""
    check_reachable(corpus)
    corpus.restart()
    parts = divide(corpus, PART_BYTES)
    results = map_tasks(address, _summarized, parts, function, *shared)
    for (result, summary), part in zip(results, parts, strict=True):
        corpus.summary.add(summary)
        if progress:
            progress(part.size or 0)
        yield result


def check_reachable(corpus: Corpus) -> None:
    for source in corpus.sources:
        if source.size is None:
            raise InputError(f"a cluster cannot read {source}; give it files that every node can open")


def map_tasks(
    address: str, function: Callable[..., Result], tasks: Sequence[object], *shared: object
) -> Iterator[Result]:
    """`function(task, *shared)` for each task, in order. It gets one core, and may be run more than once."""
    with _connected(address) as ray:
        remote = ray.remote(num_cpus=1, max_retries=RETRIES)(_attempt)
        stored = [ray.put(value) for value in shared]
        running: deque[object] = deque()
        try:
            for task in tasks:
                running.append(remote.remote(function, task, *stored))
                while len(running) > TASKS_PER_CORE * max(ray.cluster_resources().get("CPU", 1), 1):
                    yield _outcome(ray, running)
            while running:
                yield _outcome(ray, running)
        finally:
            for reference in running:
                ray.cancel(reference, force=True)


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    """A connection that the caller already has is used, and left open."""
    try:
        import ray
    except ImportError:
        raise TokenmillError("--ray needs Ray; install it with: pip install 'tokenmill[ray]'") from None
    is_ours = not ray.is_initialized()
    if is_ours:
        try:
            ray.init(address=address, logging_level="error", log_to_driver=False)
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(f"cannot join a Ray cluster at {address}: {error}") from error
    try:
        yield ray
    except ray.exceptions.RayError as error:
        raise TokenmillError(f"the Ray cluster at {address} failed: {str(error).strip()}") from error
    finally:
        if is_ours:
            ray.shutdown()


def _summarized(part: Corpus, function: Callable[..., Result], *shared: object) -> tuple[Result, Summary]:
    return function(part, *shared), part.summary


def _attempt(function: Callable[..., Result], *arguments: object) -> Result | Exception:
    """Expected errors travel as values, so that Ray does not wrap them in a traceback."""
    try:
        return function(*arguments)
    except (TokenmillError, OSError) as error:
        return error


def _outcome(ray: Any, running: deque[object]) -> Any:
    outcome = ray.get(running[0])
    running.popleft()
    if isinstance(outcome, Exception):
        raise outcome
    return outcome
