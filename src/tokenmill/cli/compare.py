"""Measure tokenizers on a corpus, by file and by script."""

import argparse
import json
from pathlib import Path

from rich.cells import cell_len

from tokenmill.cli import options
from tokenmill.cli.terminal import note, progress, say
from tokenmill.formats.writing import write_file
from tokenmill.printable import printable
from tokenmill.seeing.comparison import Comparison, Group, compare
from tokenmill.seeing.figures import HEADINGS, extent, figures


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "tokenizers", nargs="+", metavar="TOKENIZER", help="encoding names, files, folders or Hub ids"
    )
    parser.add_argument("--input", nargs="+", action="extend", required=True, metavar="PATH")
    parser.add_argument(
        "--html", dest="output", metavar="FILE", help="also write a page with charts and samples"
    )
    parser.add_argument("--json", action="store_true", help="print JSON instead of tables")
    options.add_loading_options(parser)
    options.add_reader_options(parser)


def run(arguments: argparse.Namespace) -> None:
    corpus = options.open_corpus(arguments, arguments.input)
    tokenizers = {
        name: options.load_tokenizer(arguments, it) for name, it in _named(arguments.tokenizers).items()
    }
    with progress("Comparing", corpus.size) as advance:
        comparison = compare(tokenizers, corpus, advance)
    if arguments.output:
        from tokenmill.seeing.page import render_page

        note(f"Wrote {write_file(render_page(comparison).encode(), arguments.output, 'comparison.html')}")
    if arguments.json:
        say(json.dumps(_as_json(comparison)))
    else:
        _print_tables(comparison)
    for line in corpus.summary.losses():
        note(line)


def _named(sources: list[str]) -> dict[str, str]:
    """By the name of a tokenizer's file or folder, if that tells them all apart."""
    paths = map(Path, sources)
    names = [path.parent.name if path.stem == "tokenizer" else path.name for path in paths]
    return dict(zip(names if len({*filter(None, names)}) == len(names) else sources, sources, strict=True))


def _print_tables(comparison: Comparison) -> None:
    sections = {"": [comparison.total], "File ": comparison.files, "Script ": comparison.scripts}
    rows = {
        f"{kind}{group.name}: {extent(group)}": [
            (f"  {printable(name)}", *figures(comparison, group, name)) for name in comparison.tokenizers
        ]
        for kind, groups in sections.items()
        for group in groups
    }
    header: list[tuple[str, ...]] = [*zip(*(it.partition(" ")[::2] for it in ("", *HEADINGS)), strict=True)]
    every: list[tuple[str, ...]] = [*header, *(row for group in rows.values() for row in group)]
    widths = [max(map(cell_len, column)) for column in zip(*every, strict=True)]
    for title, group in {"": header, **rows}.items():
        if title:
            say()
            say(title)
        for name, *cells in group:
            padded = [cell.rjust(width) for cell, width in zip(cells, widths[1:], strict=True)]
            say("  ".join([name + " " * (widths[0] - cell_len(name)), *padded]))


def _as_json(comparison: Comparison) -> dict[str, object]:
    def described(group: Group) -> dict[str, object]:
        scores = {
            name: {
                "tokens": score.tokens,
                "bytes_per_token": group.bytes_per_token(name),
                "tokens_per_word": group.tokens_per_word(name),
                "distinct_tokens": score.used,
                "vocabulary_use": comparison.vocabulary_use(group, name),
                "round_trip_failures": score.failures,
            }
            for name, score in group.scores.items()
        }
        sizes = {"documents": group.documents, "bytes": group.bytes, "words": group.words}
        return {"name": group.name, **sizes, "tokenizers": scores}

    return {
        "total": described(comparison.total),
        "files": [*map(described, comparison.files)],
        "scripts": [*map(described, comparison.scripts)],
    }
