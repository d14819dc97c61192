"""Count the words of a corpus into a Parquet file, to train on later. Files of counts add up."""

import argparse
from pathlib import Path

from tokenmill.cli.learning import Inputs, add_input_options, add_pipeline_options, pipeline_options
from tokenmill.cli.terminal import say
from tokenmill.errors import InputError
from tokenmill.training.counting import pipeline_for
from tokenmill.training.files import check_folder
from tokenmill.training.trainer import check_has_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_options(parser, "the file to write, such as words.parquet")
    add_pipeline_options(parser)


def run(arguments: argparse.Namespace) -> None:
    output = Path(arguments.output)
    if output.is_dir() or output.suffix.lower() != ".parquet":
        raise InputError(f"--output must name a .parquet file, such as {output / 'words.parquet'}")
    check_folder(output.parent)
    inputs = Inputs(arguments)
    counts = inputs.count(pipeline_for(inputs.sources, pipeline_options(arguments)))
    check_has_text(counts)
    counts.save(output)
    inputs.report(counts)
    say(f"Wrote {output}")
