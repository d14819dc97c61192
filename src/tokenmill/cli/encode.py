"""Print token ids, with a line for each document."""

import argparse
import sys

from tokenmill.cli.options import load_tokenizer
from tokenmill.cli.terminal import note
from tokenmill.cli.texts import add_text_options, open_texts
from tokenmill.corpus import Batch
from tokenmill.errors import naming
from tokenmill.kernels.engine.id_lists import spell_ids
from tokenmill.threads import map_in_order


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_text_options(parser)


def run(arguments: argparse.Namespace) -> None:
    corpus, tokenizer = open_texts(arguments), load_tokenizer(arguments)

    def spell(batch: Batch) -> memoryview:
        with naming(batch.name):
            encoded = tokenizer.encode_batch(
                batch.texts(), arguments.add_special_tokens, special=arguments.special, threads=1
            )
        return memoryview(spell_ids(encoded.ids, encoded.offsets[1:]))

    # The space after a part's last id is held back, as the next part may have nothing but the line end.
    space = b""
    batches = corpus.batches_for(tokenizer._scanner())
    for text in map_in_order(spell, batches, arguments.threads, lambda batch: batch.size):
        if text:
            lead = b"" if text[0] == ord("\n") else space
            space = b" " if text[-1] == ord(" ") else b""
            sys.stdout.buffer.writelines([lead, text[: len(text) - len(space)]])
    for line in corpus.summary.lines():
        note(line)
