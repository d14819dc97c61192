"""Texts to word counts: the encoder's own stages, in front of a table for each thread."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, TypeAlias, cast

from tokenmill.corpus import Corpus
from tokenmill.errors import InputError
from tokenmill.formats.packed import pack
from tokenmill.kernels.engine.scanner import Scanner
from tokenmill.kernels.engine.texts import Texts
from tokenmill.kernels.stages.added import MATCH, Policy  # type: ignore[attr-defined]
from tokenmill.kernels.training.counted import CountedWords
from tokenmill.kernels.training.word_counter import WordCounter, take_texts
from tokenmill.spec import Spec
from tokenmill.tables import Image, cache, stages_of
from tokenmill.threads import share_stream, thread_count
from tokenmill.training.counts import Counted, Origin, WordCounts, whole_factors
from tokenmill.training.pipeline import Pipeline, PipelineOptions
from tokenmill.training.totals import Totals

if TYPE_CHECKING:
    from tokenmill.kernels.engine.scanner import Job

Text: TypeAlias = Corpus | Iterable[str | bytes]
Source: TypeAlias = Text | Counted

JOB_SIZE = 1 << 20


class Splitter:
    """A pipeline's stages. With `counts_added`, added tokens are words, and bytes are spelled out."""

    def __init__(self, spec: Spec, *, counts_added: bool = False) -> None:
        self.spec, self.counts_added = spec, counts_added
        key = cache.key_of(pack(spec), f"words to count, {counts_added=}")
        self.stages = stages_of(cache.cached(key, self._compile), "front")

    def scanner(self) -> Scanner:
        scanner = Scanner(self.stages, self.counts_added)
        scanner.follow(Policy(bytes([MATCH]) * len(self.spec.added_tokens)))
        return scanner

    def _compile(self) -> Image:
        from tokenmill.compiler.pipeline import compile_words

        return compile_words(self.spec, spelled=self.counts_added)


def gather(
    sources: Sequence[Source],
    weights: Sequence[float],
    pipeline: Pipeline,
    *,
    max_memory: int | None = None,
    threads: int | None = None,
    ray: str | None = None,
    progress: Callable[[int], None] | None = None,
) -> WordCounts:
    """The weighted sum of the words of texts and of earlier counts."""
    threads = thread_count(threads)
    earlier = [origin_of(source) for source in sources]
    factors, scale = whole_factors(weights, [origin.scale if origin else 1 for origin in earlier])
    total = Origin(pipeline=pipeline, scale=scale)
    for origin, factor in zip(earlier, factors, strict=True):
        total = total.including(origin, factor) if origin else total
    with closing(Totals(max_memory, threads)) as totals:
        for source, factor in zip(sources, factors, strict=True):
            if origin_of(source):
                for piece in cast(Counted, source).pieces():
                    totals.add(piece, factor)
                continue
            text, splitter = cast(Text, source), Splitter(pipeline.spec())
            if ray is None:
                documents = count_text(text, splitter, totals, factor, threads, progress)
            else:
                documents = _count_on_cluster(text, splitter.spec, totals, factor, ray, progress)
            total = total.including(Origin(pipeline=pipeline, documents=documents), factor)
        words, dropped = totals.finish()
    return WordCounts(words, total.including(Origin(pipeline=pipeline, dropped=dropped), 1))


def pipeline_for(sources: Sequence[Source], options: PipelineOptions) -> Pipeline:
    """Options that are not given are those of the first word counts, or else the defaults."""
    origins = filter(None, map(origin_of, sources))
    return next((origin.pipeline for origin in origins), Pipeline()).updated(options)


def origin_of(source: Source) -> Origin | None:
    """None unless the source is word counts."""
    origin = getattr(source, "origin", None)
    return origin if isinstance(origin, Origin) else None


def count_text(
    text: Text,
    splitter: Splitter,
    totals: Totals,
    factor: int,
    threads: int,
    progress: Callable[[int], None] | None = None,
) -> int:
    """Add the words to the totals, and return the number of documents."""
    documents: list[int] = []

    def work(jobs: Iterator[tuple[Texts, "Job"]]) -> None:
        scanner, counter = splitter.scanner(), WordCounter(splitter.counts_added)
        for texts, job in jobs:
            counter.scan(scanner, texts, *job)
            totals.relieve(counter, factor)
        documents.append(counter.documents)
        totals.take(counter, factor)

    planner = splitter.scanner()
    batches = _batches(text, planner, progress)
    share_stream(
        ((texts, job) for texts in batches for job in planner.plan(texts, 2 * JOB_SIZE)), threads, work
    )
    return sum(documents)


def _count_on_cluster(
    text: Text, spec: Spec, totals: Totals, factor: int, address: str, progress: Callable[[int], None] | None
) -> int:
    from tokenmill.cluster import map_corpus

    if not isinstance(text, Corpus):
        raise InputError("a cluster reads files; give it a Corpus, or leave out `ray`")
    documents = 0
    for words, count in map_corpus(address, _count_part, text, spec, progress=progress):
        totals.add(words, factor)
        documents += count
    return documents


def _count_part(part: Corpus, spec: Spec) -> tuple[CountedWords, int]:
    totals = Totals()
    documents = count_text(part, Splitter(spec), totals, factor=1, threads=1)
    return totals.finish()[0], documents


def _batches(text: Text, scanner: Scanner, progress: Callable[[int], None] | None) -> Iterator[Texts]:
    if isinstance(text, Corpus):
        yield from (batch.texts() for batch in text.batches_for(scanner, progress))
        return
    if isinstance(text, str | bytes):
        raise InputError("expected many texts, not one; pass [text], or Corpus(path) to read files")
    remaining = iter(text)
    while taken := take_texts(remaining, JOB_SIZE):
        texts = Texts(taken)
        yield texts
        if progress:
            progress(texts.size)
