"""Count the tokens in files, folders or standard input."""

import argparse
from contextlib import nullcontext

from tokenmill.cli.options import load_tokenizer
from tokenmill.cli.terminal import note, progress, say
from tokenmill.cli.texts import add_text_options, open_texts
from tokenmill.corpus.counting import count_files

# Less than this is counted sooner than a progress bar could be drawn.
PROGRESS_FROM_BYTES = 256 << 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_text_options(parser)
    parser.add_argument("--json", action="store_true", help="print the counts as one JSON object")
    parser.add_argument("--ray", metavar="ADDRESS", help="count on this Ray cluster")


def run(arguments: argparse.Namespace) -> None:
    corpus, tokenizer = open_texts(arguments), load_tokenizer(arguments)
    corpus.sources = list({source.name: source for source in corpus.sources}.values())
    size = corpus.size or 0
    with progress("Counting", size) if size >= PROGRESS_FROM_BYTES else nullcontext() as advance:
        options = arguments.add_special_tokens, arguments.special, arguments.threads
        counts = count_files(corpus, tokenizer, *options, ray=arguments.ray, progress=advance)
    total = sum(counts.values())
    if arguments.json:
        import json

        files = [{"path": name, "tokens": tokens} for name, tokens in counts.items()]
        say(json.dumps({"total": total, "files": files, "skipped": +corpus.summary.skipped}))
    elif len(corpus.sources) == 1 and corpus.sources[0].named:
        say(str(total))
    else:
        for name, tokens in [*counts.items(), ("total", total)]:
            say(f"{tokens:>{len(str(total))}} {name}")
    for line in corpus.summary.lines():
        note(line)
