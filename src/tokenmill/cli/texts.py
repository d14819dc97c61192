"""The options of `count` and `encode`, which take files verbatim unless asked for records."""

import argparse

from tokenmill.cli.options import (
    add_reader_options,
    add_special_options,
    add_threads_option,
    add_tokenizer_options,
    open_corpus,
)
from tokenmill.corpus import Corpus
from tokenmill.corpus.sources import STANDARD_INPUT


def add_text_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="*", metavar="PATH", help="files, folders, globs or URLs (default: standard input)"
    )
    add_tokenizer_options(parser)
    add_special_options(parser)
    parser.add_argument(
        "--records", action="store_true", help="read the documents in each file, not its bytes"
    )
    add_threads_option(parser)
    add_reader_options(parser)


def open_texts(arguments: argparse.Namespace) -> Corpus:
    records = arguments.records or arguments.text_field or arguments.input_format
    return open_corpus(arguments, arguments.paths or [STANDARD_INPUT], all_strings=True, verbatim=not records)
