"""What `extend` and `prune` share: a tokenizer comes in, and goes out with a note of the change."""

import argparse
from pathlib import Path
from typing import Any

from tokenmill.cli.learning import Inputs, add_input_options, dropped_facts
from tokenmill.cli.options import add_loading_options, load_tokenizer
from tokenmill.cli.terminal import say
from tokenmill.errors import InputError
from tokenmill.loading import check_not_source
from tokenmill.spec import Spec
from tokenmill.training import files
from tokenmill.training.counting import origin_of
from tokenmill.training.counts import WordCounts


def add_editing_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("tokenizer", help="an encoding name, a tokenizer file, its folder or a Hub id")
    add_loading_options(parser)
    add_input_options(parser, "the folder to write")


class Edit:
    def __init__(self, arguments: argparse.Namespace) -> None:
        files.check_folder(arguments.output)
        self.arguments, self.folder = arguments, Path(arguments.output)
        check_not_source(arguments.tokenizer, self.folder / "tokenizer.json")
        self.original = load_tokenizer(arguments)
        self.facts = files.inherited_facts(self.original, self.original.spec)
        self.inputs = Inputs(arguments)
        if any(map(origin_of, self.inputs.sources)):
            raise InputError("this command splits text as its tokenizer does; give it text, not word counts")

    def save(self, spec: Spec, counts: WordCounts, note_name: str, note: dict[str, Any]) -> None:
        rendered = files.render(spec, ["json", "config"], self.facts | dropped_facts(self.arguments, counts))
        rendered[note_name] = files.as_json({"version": files.NOTE_VERSION, **note})
        with files.writing({self.folder / name: data for name, data in rendered.items() if data}):
            self.inputs.report(counts)
        say(f"Wrote to {self.folder}: {', '.join(rendered)}")
