"""Shrink a BPE tokenizer to the tokens that a corpus needs most. Every text can still be encoded."""

import argparse

from tokenmill.cli.editing import Edit, add_editing_options
from tokenmill.cli.options import positive
from tokenmill.cli.terminal import say
from tokenmill.training.pruning import Pruner


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--vocab_size", type=positive, required=True, metavar="N", help="how many tokens to keep"
    )
    add_editing_options(parser)


def run(arguments: argparse.Namespace) -> None:
    edit = Edit(arguments)
    pruner = Pruner(edit.original.spec, arguments.vocab_size)
    counts = edit.inputs.count(pruner.pipeline)
    spec, ids = pruner.run(counts, arguments.threads)
    edit.save(spec, counts, "id_map.json", {"old_to_new": ids})
    say(f"Kept {len(ids):,} of {len(pruner.vocab):,} tokens")
