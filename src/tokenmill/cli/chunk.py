"""Cut documents into chunks that fit a number of tokens, and write one JSON object a line."""

import argparse
import json
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import groupby

from tokenmill import Tokenizer
from tokenmill.atomic import replacing
from tokenmill.budgets.chunking import Chunker, check_budget
from tokenmill.cli import options
from tokenmill.cli.terminal import Advance, note, progress
from tokenmill.corpus import Corpus
from tokenmill.errors import naming


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="files or folders (default: standard input)")
    parser.add_argument("--input", nargs="+", action="extend", default=[], metavar="PATH", help="likewise")
    parser.add_argument(
        "--max_tokens", type=options.positive, default=512, metavar="N", help="in a chunk (default: 512)"
    )
    parser.add_argument(
        "--overlap", type=int, default=0, metavar="N", help="the most tokens to repeat from the chunk before"
    )
    parser.add_argument("--output", metavar="FILE", help="(default: standard output)")
    options.add_tokenizer_options(parser)
    options.add_reader_options(parser)


def run(arguments: argparse.Namespace) -> None:
    check_budget(arguments.max_tokens, arguments.overlap)
    corpus = options.open_corpus(arguments, arguments.paths + arguments.input or ["-"])
    tokenizer = options.load_tokenizer(arguments)
    with ExitStack() as stack:
        output = sys.stdout.buffer
        if arguments.output:
            output = stack.enter_context(stack.enter_context(replacing(arguments.output)).open("wb"))
        on_terminal = output.isatty()
        advance = None if on_terminal else stack.enter_context(progress("Chunking", corpus.size))
        # JSON lets some control characters through, unless it is ASCII.
        encode = json.JSONEncoder(ensure_ascii=on_terminal).encode
        for record in _records(tokenizer, corpus, arguments, advance):
            output.write(f"{encode(record)}\n".encode())
    for line in corpus.summary.losses():
        note(line)


def _records(
    tokenizer: Tokenizer, corpus: Corpus, arguments: argparse.Namespace, advance: Advance | None
) -> Iterator[dict[str, object]]:
    for source, batches in groupby(corpus.batches(progress=advance), lambda batch: batch.source):
        name = str(corpus.sources[source]).encode(errors="backslashreplace").decode()
        for number, text in enumerate(text for batch in batches for text in batch.strings()):
            with naming(f"{name}, document {number}"):
                for chunk in Chunker(tokenizer, text, arguments.max_tokens, arguments.overlap):
                    yield {"source": name, "document": number, **chunk._asdict()}
