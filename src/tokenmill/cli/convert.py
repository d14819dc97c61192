"""Write a tokenizer as a tokenizer.json or a tiktoken rank file, if that gives exactly the same ids."""

import argparse
import json

from tokenmill.cli.options import add_loading_options
from tokenmill.cli.terminal import note, say
from tokenmill.conversion import FILE_NAMES, convert


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", help="an encoding name, a tokenizer file, its folder or a Hub id")
    parser.add_argument("--to", required=True, choices=FILE_NAMES, help="the format to write")
    parser.add_argument("--output", required=True, metavar="PATH", help="the file to write, or its folder")
    add_loading_options(parser)
    parser.add_argument(
        "--special_tokens",
        nargs="+",
        type=_token_and_id,
        metavar="TOKEN=ID",
        help="the special tokens of a rank file or a vocab.json",
    )


def run(arguments: argparse.Namespace) -> None:
    written = convert(
        arguments.source,
        arguments.to,
        arguments.output,
        pattern=arguments.pattern,
        special_tokens=arguments.special_tokens and dict(arguments.special_tokens),
        revision=arguments.revision,
    )
    note(f"Wrote {written.path}")
    if written.pattern is not None:
        say("A rank file holds no pattern, special tokens or template. Load it with these, given in JSON:")
        say(json.dumps({"pattern": written.pattern, "special_tokens": written.special_tokens}))


def _token_and_id(word: str) -> tuple[str, int]:
    token, _, number = word.rpartition("=")
    if not (token and number.isdecimal()):
        raise argparse.ArgumentTypeError(f"{word!r} is not a token, '=' and its id")
    return token, int(number)
