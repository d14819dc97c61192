"""What `train`, `words`, `extend` and `prune` share: their options and their input."""

import argparse
import os
import re
from collections.abc import Iterable
from pathlib import Path

import tokenmill
from tokenmill.cli.options import add_reader_options, open_corpus, positive
from tokenmill.cli.terminal import progress, say
from tokenmill.corpus import Corpus, Summary
from tokenmill.errors import InputError
from tokenmill.training.counting import Source, gather
from tokenmill.training.counts import WordCounts
from tokenmill.training.pipeline import NORMALIZERS, SPECIAL_TOKENS, STYLES, Pipeline, PipelineOptions
from tokenmill.training.trainer import MIN_FREQUENCY

# Counting is quick enough to feel a block that outgrows the processor's cache.
BLOCK_BYTES = 256 << 10
SIZE_UNITS = {"": 0, "k": 10, "m": 20, "g": 30, "t": 40}


def memory_size(word: str) -> int:
    """An argparse type: bytes, or a number with a unit, such as 4G or 512MB."""
    match = re.fullmatch(r"([0-9]+(?:\.[0-9]+)?) ?([kmgt]?)(?:i?b)?", word.lower())
    if not match:
        raise argparse.ArgumentTypeError(f"{word!r} is not a size such as 512M or 4G")
    return int(float(match[1]) * (1 << SIZE_UNITS[match[2]]))


def add_input_options(parser: argparse.ArgumentParser, output: str) -> None:
    parser.add_argument(
        "--input",
        nargs="+",
        action="extend",
        required=True,
        metavar="PATH",
        help="files, folders, globs or URLs",
    )
    parser.add_argument("--output", required=True, metavar="PATH", help=output)
    parser.add_argument("--weights", nargs="+", type=float, metavar="W", help="how much each input counts")
    parser.add_argument(
        "--max_memory",
        type=memory_size,
        metavar="SIZE",
        help="drop the rarest words to stay under this, as in 4G",
    )
    parser.add_argument("--threads", type=positive, metavar="N", help="(default: all cores)")
    parser.add_argument("--ray", metavar="ADDRESS", help="count the words on this Ray cluster")
    add_reader_options(parser)


def add_frequency_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--min_freq",
        "--min_frequency",
        type=int,
        default=MIN_FREQUENCY,
        metavar="N",
        help=f"the rarest pair to merge (default: {MIN_FREQUENCY})",
    )


def add_pipeline_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("splitting")
    group.add_argument(
        "--special_tokens", nargs="*", metavar="TOKEN", help=f"(default: {' '.join(SPECIAL_TOKENS)})"
    )
    group.add_argument("--pattern", help="gpt2 (default), cl100k, o200k, tekken or a regex")
    group.add_argument(
        "--prefix_space", action="store_true", default=None, help="put a space before the text"
    )
    group.add_argument("--normalizers", nargs="+", type=str.lower, choices=NORMALIZERS, help="in this order")
    group.add_argument("--single_digits", action="store_true", default=None, help="never merge a digit")
    group.add_argument("--style", choices=STYLES, help="(default: byte_level)")
    group.add_argument(
        "--like", metavar="TOKENIZER", help="take the pipeline and special tokens from this one"
    )


def pipeline_options(arguments: argparse.Namespace) -> PipelineOptions:
    options = {name: getattr(arguments, name) for name in PipelineOptions.__annotations__}
    return PipelineOptions(**{**options, "like": arguments.like and tokenmill.load(arguments.like)})  # type: ignore[typeddict-item]


def dropped_facts(arguments: argparse.Namespace, counts: WordCounts) -> dict[str, int]:
    """What a config says of the words that were dropped, if any could have been."""
    dropped = counts.origin.dropped
    if not dropped.words and arguments.max_memory is None:
        return {}
    return {"dropped_words": dropped.words, "dropped_occurrences": dropped.occurrences // counts.origin.scale}


class Inputs:
    """The `--input` of a command: corpora and files of word counts, each with its weight."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments = arguments
        self.sources: list[Source] = []
        self.weights: list[float] = []
        self.corpora: list[Corpus] = []
        self.count_files = 0
        if arguments.weights is None:
            self._open(arguments.input, 1)
        elif len(arguments.weights) == len(arguments.input):
            for name, weight in zip(arguments.input, arguments.weights, strict=True):
                self._open([name], weight)
        else:
            raise InputError(f"give one weight for each of the {len(arguments.input)} inputs")

    def count(self, pipeline: Pipeline) -> WordCounts:
        sizes = [corpus.size for corpus in self.corpora]
        limits = {name: getattr(self.arguments, name) for name in ("max_memory", "threads", "ray")}
        with progress("Counting words", None if None in sizes else sum(filter(None, sizes))) as advance:
            counts = gather(self.sources, self.weights, pipeline, progress=advance, **limits)
        if not len(counts) and not counts.origin.dropped.words:
            losses = "".join(f"; {line.lower()}" for line in self._summary().losses())
            raise InputError(f"there is no text in {', '.join(self.arguments.input)}{losses}")
        return counts

    def check_not_among(self, outputs: Iterable[Path]) -> None:
        existing = {os.path.realpath(path) for path in outputs if path.exists()}
        for source in (source for corpus in self.corpora for source in corpus.sources):
            if existing and os.path.realpath(source.path) in existing:
                raise InputError(f"{source} is both an input and an output; choose another output")

    def report(self, counts: WordCounts) -> None:
        """Say what was read, and what was not."""
        summary, dropped = self._summary(), counts.origin.dropped
        files = sum(len(corpus.sources) for corpus in self.corpora)
        if files:
            say(f"Files: {files:,}")
            say(f"Documents: {summary.documents:,}")
        if self.count_files:
            say(f"Files of word counts: {self.count_files:,}")
        for line in summary.lines():
            say(line)
        say(f"Distinct words: {len(counts):,}")
        if dropped.words:
            occurrences = dropped.occurrences // counts.origin.scale
            say(f"Dropped for --max_memory: {dropped.words:,} rare words, which occur {occurrences:,} times")

    def _open(self, names: list[str], weight: float) -> None:
        corpus = open_corpus(self.arguments, names, all_strings=True)
        corpus.settings.block_bytes = BLOCK_BYTES
        found: list[Source] = []
        if any(source.format == "parquet" for source in corpus.sources):
            from tokenmill.training.counts_file import CountsFile, holds_counts

            counted = {
                source
                for source in corpus.sources
                if source.format == "parquet" and holds_counts(source.name)
            }
            found += [CountsFile(source.name) for source in corpus.sources if source in counted]
            corpus.sources = [source for source in corpus.sources if source not in counted]
        self.count_files += len(found)
        self.corpora.append(corpus)
        if corpus.sources:
            found.append(corpus)
        self.sources += found
        self.weights += [weight] * len(found)

    def _summary(self) -> Summary:
        summary = Summary()
        for corpus in self.corpora:
            summary.add(corpus.summary)
        return summary
