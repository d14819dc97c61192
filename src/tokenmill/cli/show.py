"""Colour the tokens of a text. Without colours, as in a pipe, a bar divides them."""

import argparse
import os
import sys
from itertools import cycle

from rich.console import Console
from rich.text import Text

from tokenmill.cli import options
from tokenmill.cli.terminal import say
from tokenmill.printable import printable
from tokenmill.seeing.pieces import Piece, pieces_of

# Black on these reads well in both dark and light terminals.
STYLES = [f"color(16) on color({number})" for number in (153, 223, 157, 218, 183)]
DROPPED = "dim strike"
BAR = "|"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", nargs="*", metavar="TEXT", help="(default: standard input)")
    options.add_tokenizer_options(parser)
    options.add_special_options(parser)
    parser.add_argument(
        "--table", action="store_true", help="a line for each token, with its id and spelling"
    )


def run(arguments: argparse.Namespace) -> None:
    data = os.fsencode(" ".join(arguments.text)) if arguments.text else sys.stdin.buffer.read()
    text = data.decode(errors="replace")
    pieces = pieces_of(
        options.load_tokenizer(arguments),
        text,
        add_special_tokens=arguments.add_special_tokens,
        special=arguments.special,
    )
    console = Console(soft_wrap=True, highlight=False)
    if arguments.table:
        _print_table(pieces)
    elif console.color_system and not console.no_color:
        _print_coloured(console, pieces)
    else:
        say(BAR.join(map(_label, pieces)))
        say(" ".join(str(id) for piece in pieces for id in piece.ids))
    count = sum(len(piece.ids) for piece in pieces)
    say(f"{count:,} token{'s' * (count != 1)}, {len(text):,} character{'s' * (len(text) != 1)}")


def _label(piece: Piece) -> str:
    """A token that was added has only its own spelling."""
    return piece.text or "".join(piece.tokens)


def _print_coloured(console: Console, pieces: list[Piece]) -> None:
    text, ids, styles = Text(), Text(), cycle(STYLES)
    for piece in pieces:
        style = next(styles) if piece.ids else DROPPED
        *lines, rest = _label(piece).split("\n")
        for line in lines:
            text.append(printable(line + "\n"), style).append("\n")
        text.append(printable(rest), style)
        if piece.ids:
            ids.append(" ".join(map(str, piece.ids)), style).append(" ")
    text.remove_suffix("\n")
    console.print(text, ids, sep="\n\n")


def _print_table(pieces: list[Piece]) -> None:
    from rich.cells import cell_len

    rows = [("Id", "Token", "Text")]
    for piece in pieces:
        texts = [f'"{piece.text}"', *[""] * len(piece.ids)]
        rows += zip(
            [*map(str, piece.ids)] or ["-"], map(printable, piece.tokens or [""]), texts, strict=False
        )
    width = max(cell_len(token) for _, token, _ in rows)
    for id, token, text in rows:
        say(f"{id:>7}  {token}{' ' * (width - cell_len(token))}  {text}".rstrip())
