"""Train a BPE tokenizer on text, records or word counts."""

import argparse
from pathlib import Path
from typing import Any

from tokenmill.cli.learning import (
    Inputs,
    add_frequency_option,
    add_input_options,
    add_pipeline_options,
    dropped_facts,
    pipeline_options,
)
from tokenmill.cli.options import positive
from tokenmill.cli.terminal import progress, say
from tokenmill.errors import InputError
from tokenmill.loading import check_not_source
from tokenmill.spec.byte_level import unspell
from tokenmill.spec.models import vocab_of
from tokenmill.training import files
from tokenmill.training.checking import check_saved
from tokenmill.training.counting import pipeline_for
from tokenmill.training.counts import WordCounts
from tokenmill.training.trainer import VOCAB_SIZE, Trained, Trainer, is_byte_level

TOKENS_SHOWN = 10
LONGEST_SHOWN = 40


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_options(parser, "the folder to write; with several sizes, it gets a folder for each")
    parser.add_argument(
        "--vocab_size",
        nargs="+",
        type=positive,
        default=[VOCAB_SIZE],
        metavar="N",
        help=f"(default: {VOCAB_SIZE})",
    )
    add_frequency_option(parser)
    parser.add_argument("--max_token_length", type=positive, metavar="N", help="learn only shorter tokens")
    parser.add_argument("--limit_alphabet", type=positive, metavar="N", help="the most characters to keep")
    parser.add_argument("--reserved_tokens", type=int, default=0, metavar="N", help="spare special tokens")
    parser.add_argument("--formats", nargs="+", choices=files.FORMATS, help="(default: all but tiktoken)")
    parser.add_argument("--no_test", action="store_true", help="skip the round trip through the saved files")
    parser.add_argument("--no_stats", action="store_true", help="skip the statistics")
    add_pipeline_options(parser)


def run(arguments: argparse.Namespace) -> None:
    files.check_folder(arguments.output)
    inputs, options = Inputs(arguments), pipeline_options(arguments)
    pipeline = pipeline_for(inputs.sources, options)
    trainer = Trainer(
        pipeline,
        sorted(set(arguments.vocab_size)),
        min_frequency=arguments.min_freq,
        max_token_length=arguments.max_token_length,
        limit_alphabet=arguments.limit_alphabet,
        reserved_tokens=arguments.reserved_tokens,
    )
    inherited = files.inherited_facts(options.get("like"), trainer.spec)
    if "tiktoken" in (arguments.formats or ()):
        files.render(trainer.untrained(), ["tiktoken"], {})  # Refuses now what it would refuse later.
    counts = inputs.count(pipeline)
    with progress("Merging", max(trainer.sizes), in_bytes=False) as advance:
        results = trainer.run(counts, advance)
    facts = {"min_frequency": arguments.min_freq, **inherited, **dropped_facts(arguments, counts)}
    outputs = [_Output(arguments, trained, facts, len(results)) for trained in results]
    contents = {path: data for output in outputs for path, data in output.files.items()}
    inputs.check_not_among(contents)
    for path in contents if arguments.like else ():
        check_not_source(arguments.like, path)
    with files.writing(contents) as saved:
        for output in () if arguments.no_test else outputs:
            check_saved(saved, output.files, output.trained.spec, pipeline)
    inputs.report(counts)
    for output in outputs:
        output.report()
        if not arguments.no_stats:
            _print_statistics(output.trained, counts)


class _Output:
    """The files of one vocabulary size."""

    def __init__(
        self, arguments: argparse.Namespace, trained: Trained, facts: dict[str, Any], count: int
    ) -> None:
        self.trained, self.tested = trained, not arguments.no_test
        self.folder = Path(arguments.output, str(trained.target_size) if count > 1 else "")
        facts = {"target_vocab_size": trained.target_size, **facts}
        rendered = files.render(trained.spec, arguments.formats or files.DEFAULT_FORMATS, facts)
        self.files = {self.folder / name: data for name, data in rendered.items() if data is not None}
        self.unwritable = " and ".join(name for name, data in rendered.items() if data is None)
        if self.unwritable and arguments.formats:
            raise InputError(
                f"{self.unwritable} cannot hold tokens with line ends or spaces; choose other --formats"
            )

    def report(self) -> None:
        say()
        say(f"Wrote to {self.folder}: {', '.join(path.name for path in self.files)}")
        if self.unwritable:
            say(f"Left out {self.unwritable}, which cannot hold tokens with line ends or spaces")
        others = [self.folder / name for name in files.NAMES if self.folder / name not in self.files]
        if stale := [path.name for path in others if path.exists()]:
            say(f"Not rewritten, and so of an earlier tokenizer: {', '.join(stale)}")
        if self.tested:
            say("Round trip: passed")
        size, target = len(vocab_of(self.trained.spec.model)), self.trained.target_size
        if size < target:
            say(f"Stopped at {size:,} of {target:,} entries: no pair left occurs --min_freq times")


def _print_statistics(trained: Trained, counts: WordCounts) -> None:
    tokens = list(vocab_of(trained.spec.model))
    learned = tokens[trained.first_learned :]
    say(f"Vocabulary size: {len(tokens):,}")
    say(f"Tokens per document: {trained.corpus_tokens / max(counts.origin.documents, 1):,.1f}")
    say(f"Characters per token: {counts.words.characters() / max(trained.corpus_tokens, 1):.2f}")
    byte_level = is_byte_level(trained.spec)
    for title, shown in (("First", learned[:TOKENS_SHOWN]), ("Last", learned[-TOKENS_SHOWN:])):
        say(f"{title} learned tokens: {' '.join(_quoted(token, byte_level) for token in shown) or 'none'}")


def _quoted(token: str, byte_level: bool) -> str:
    data = unspell(token) if byte_level else None
    text = token if data is None else data.decode(errors="backslashreplace")
    return f'"{text[:LONGEST_SHOWN]}"' + "..." * (len(text) > LONGEST_SHOWN)
