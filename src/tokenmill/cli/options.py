"""Options that several commands share."""

import argparse
import re

import tokenmill
from tokenmill.corpus import ERRORS, FORMATS, Corpus

DEFAULT_TOKENIZER = "cl100k_base"
ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "f": "\f", "0": "\0", "\\": "\\"}


def positive(word: str) -> int:
    """An argparse type: a whole number above zero."""
    if not re.fullmatch(r"[0-9]+(_[0-9]+)*", word) or not int(word):
        raise argparse.ArgumentTypeError(f"{word!r} is not a whole number above zero")
    return int(word)


def add_tokenizer_options(parser: argparse.ArgumentParser, default: str | None = DEFAULT_TOKENIZER) -> None:
    """Add `--tokenizer`, which is required if it has no default, and the options of loading."""
    parser.add_argument(
        "--tokenizer",
        default=default,
        required=default is None,
        help="an encoding name, a tokenizer file, its folder or a Hub id"
        + (f" (default: {default})" if default else ""),
    )
    add_loading_options(parser)


def add_loading_options(parser: argparse.ArgumentParser) -> None:
    """For commands that take tokenizers as positional arguments."""
    parser.add_argument("--pattern", help="the splitting pattern of a rank file")
    parser.add_argument("--revision", help="the branch, tag or commit of a Hub id")


def load_tokenizer(arguments: argparse.Namespace, source: str | None = None) -> "tokenmill.Tokenizer":
    """The tokenizer that `source`, or else `--tokenizer`, names."""
    source = arguments.tokenizer if source is None else source
    return tokenmill.load(source, pattern=arguments.pattern, revision=arguments.revision)


def add_threads_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--threads", "--workers", type=positive, metavar="N", help="(default: all cores)")


def add_special_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--special",
        choices=("text", "match", "refuse"),
        default="text",
        help="what to do with special tokens that the input spells (default: text)",
    )
    parser.add_argument("--add_special_tokens", action="store_true", help="apply the tokenizer's template")


def add_reader_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading")
    group.add_argument(
        "--text_field", metavar="NAME", help="the field of a record to read, such as meta.body"
    )
    group.add_argument(
        "--separator", type=_unescaped, help=r"what divides the documents of a text file, such as '\n\n'"
    )
    group.add_argument("--input_format", choices=FORMATS, help="(default: by each file's suffix)")
    group.add_argument("--encoding", help="of the files (default: UTF-8, or as a byte-order mark says)")
    group.add_argument(
        "--errors",
        choices=ERRORS,
        default="strict",
        help="stop at undecodable bytes and broken records (default), replace the bytes, or skip both",
    )


def open_corpus(
    arguments: argparse.Namespace, inputs: list[str], *, all_strings: bool = False, verbatim: bool = False
) -> Corpus:
    """The corpus that the reader's options describe. A command's `--output` is never part of its input."""
    return Corpus(
        inputs,
        text_field=arguments.text_field,
        separator=arguments.separator,
        format=arguments.input_format,
        encoding=arguments.encoding,
        errors=arguments.errors,
        all_strings=all_strings,
        verbatim=verbatim,
        exclude=getattr(arguments, "output", None),
    )


def _unescaped(word: str) -> str:
    return re.sub(r"\\(.)", lambda escape: ESCAPES.get(escape[1], escape[0]), word)
