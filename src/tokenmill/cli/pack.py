"""Tokenize a corpus into training files. After an interruption, the same command resumes."""

import argparse

from tokenmill.cli.options import (
    add_reader_options,
    add_threads_option,
    add_tokenizer_options,
    load_tokenizer,
    open_corpus,
    positive,
)
from tokenmill.cli.terminal import progress, say
from tokenmill.packing.api import PART_BYTES, SHARD_TOKENS, pack
from tokenmill.packing.layouts import LAYOUTS

PASSED_ON = (
    "format",
    "eos",
    "bos",
    "shard_tokens",
    "part_bytes",
    "allow_dropped",
    "overwrite",
    "threads",
    "ray",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_tokenizer_options(parser, default=None)
    add(
        "--input",
        nargs="+",
        action="extend",
        required=True,
        metavar="PATH",
        help="files, folders, globs, URLs or -",
    )
    add("--output", required=True, metavar="DIR", help="the folder for the shards and manifest.json")
    add("--format", choices=LAYOUTS, default="npy", help="(default: npy)")
    add("--eos", metavar="TOKEN", help="a token to put after each document")
    add("--bos", metavar="TOKEN", help="a token to put before each document")
    add(
        "--shard_tokens",
        type=positive,
        default=SHARD_TOKENS,
        metavar="N",
        help="at most (default: %(default)s)",
    )
    add(
        "--part_bytes",
        type=positive,
        default=PART_BYTES,
        metavar="N",
        help="the input of one task (default: 1 GiB)",
    )
    add("--allow_dropped", action="store_true", help="go on if the tokenizer drops characters")
    add("--overwrite", action="store_true", help="delete the shards of an earlier job and start again")
    add("--ray", metavar="ADDRESS", help="pack on this Ray cluster")
    add_threads_option(parser)
    add_reader_options(parser)


def run(arguments: argparse.Namespace) -> None:
    corpus, tokenizer = open_corpus(arguments, arguments.input), load_tokenizer(arguments)
    options = {name: getattr(arguments, name) for name in PASSED_ON}
    with progress("Packing", corpus.size) as advance:
        manifest = pack(tokenizer, corpus, arguments.output, progress=advance, **options)
    say(f"Documents: {manifest.documents:,}")
    say(f"Tokens: {manifest.tokens:,} ({manifest.dtype})")
    say(f"Shards: {len(manifest.shards):,} in {arguments.output}")
    for line in corpus.summary.lines():
        say(line)
