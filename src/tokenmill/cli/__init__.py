"""The `tokenmill` command.

A command is a module of this package with `add_arguments(parser)` and `run(arguments)`, and its docstring is
its help. Only the chosen one is imported, because start-up is most of the time of a small job.
"""

import argparse
import atexit
import gc
import importlib
import os
import re
import sys
from collections.abc import Sequence

from tokenmill import SpecialTokenError, TokenmillError, __version__
from tokenmill.cli.terminal import note

COMMANDS = {
    "count": "count the tokens in files, folders or standard input",
    "encode": "print the token ids of text",
    "decode": "print the text of token ids",
    "pack": "tokenize a corpus into training files",
    "convert": "write a tokenizer as a tokenizer.json or a tiktoken rank file",
    "chunk": "cut documents into chunks that fit a number of tokens",
    "show": "colour the tokens of a text",
    "compare": "measure tokenizers on a corpus",
    "train": "train a BPE tokenizer",
    "words": "count the words of a corpus, to train on later",
    "extend": "add tokens to a BPE tokenizer",
    "prune": "shrink a BPE tokenizer",
}

FAILED = 1
MISUSED = 2
# What a shell reports for a process that SIGINT or SIGPIPE ended.
INTERRUPTED = 130
PIPE_CLOSED = 141

# Imports and vocabularies make many objects and no garbage; collecting at the usual pace slows a short job.
OBJECTS_BETWEEN_COLLECTIONS = 200_000

LONG_OPTION = re.compile(r"\A--([a-z][a-z0-9_-]*)(?==|\Z)")


class UsageError(TokenmillError):
    """The command line itself is wrong."""


class Parser(argparse.ArgumentParser):
    def error(self, message: str):  # type: ignore[no-untyped-def]  # NoReturn would import `typing`.
        raise UsageError(f"{message} (see {self.prog} --help)")


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # Nor is there a need to collect on the way out.
    try:
        if sys.stdout is None:
            raise UsageError("standard output is closed; to discard it, send it to the null device")
        _run(_with_underscores(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        _discard_output()
        return PIPE_CLOSED
    except (TokenmillError, OSError, MemoryError) as error:
        note(f"tokenmill: error: {_describe(error)}")
        return MISUSED if isinstance(error, UsageError) else FAILED
    return 0


def _run(words: list[str]) -> None:
    name = words[0] if words and words[0] in COMMANDS else _overview().parse_args(words[:1]).command
    command = importlib.import_module(f"{__name__}.{name}")
    parser = Parser(f"tokenmill {name}", description=command.__doc__, allow_abbrev=False)
    command.add_arguments(parser)
    arguments, rest = parser.parse_known_args(words[1:])
    # Paths may stand on both sides of an option. That way of parsing mishandles `--`, so it comes second.
    arguments = parser.parse_intermixed_args(words[1:]) if rest else arguments
    if getattr(arguments, "output", None) == "":  # As from a shell variable that is not set.
        parser.error("--output is empty; name a path")
    command.run(arguments)


def _overview() -> Parser:
    parser = Parser("tokenmill", epilog="Options may be spelled with underscores or hyphens.")
    parser.add_argument("--version", action="version", version=f"tokenmill {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser


def _with_underscores(words: Sequence[str]) -> list[str]:
    """Respell `--vocab-size` as `--vocab_size`, which is how commands declare their options."""
    end = words.index("--") if "--" in words else len(words)
    options = [LONG_OPTION.sub(lambda name: "--" + name[1].replace("-", "_"), word) for word in words[:end]]
    return [*options, *words[end:]]


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, SpecialTokenError):
        return re.sub(r'special="(\w+)"', r"--special \1", str(error))
    return str(error) or "out of memory"


def _discard_output() -> None:
    """Keep the interpreter's last flush from complaining of the same pipe."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
