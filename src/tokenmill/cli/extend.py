"""Add tokens to a BPE tokenizer by continuing its training. Every old id and merge stays."""

import argparse

from tokenmill.cli.editing import Edit, add_editing_options
from tokenmill.cli.learning import add_frequency_option
from tokenmill.cli.options import positive
from tokenmill.cli.terminal import progress, say
from tokenmill.spec.models import vocab_of
from tokenmill.training.extending import Extender


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--add", type=positive, required=True, metavar="N", help="how many tokens to add")
    add_frequency_option(parser)
    add_editing_options(parser)


def run(arguments: argparse.Namespace) -> None:
    edit = Edit(arguments)
    extender = Extender(edit.original.spec, arguments.add, arguments.min_freq)
    counts = edit.inputs.count(extender.pipeline)
    with progress("Merging", arguments.add, in_bytes=False) as advance:
        spec, pieces = extender.run(counts, arguments.threads, advance)
    tokens = {id: token for token, id in vocab_of(spec.model).items()}
    rows = [{"id": id, "token": tokens[id], "pieces": old_ids} for id, old_ids in pieces.items()]
    edit.save(spec, counts, "new_tokens.json", {"tokens": rows})
    say(f"Added {len(pieces):,} tokens, from id {extender.old_size:,}")
    if len(pieces) < arguments.add:
        say("No pair left occurs --min_freq times")
