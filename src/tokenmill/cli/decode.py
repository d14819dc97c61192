"""Print the text of token ids, which are written between spaces, line ends or commas."""

import argparse
import codecs
import sys
from collections.abc import Iterable, Iterator
from functools import partial

from tokenmill.cli.options import add_tokenizer_options, load_tokenizer
from tokenmill.cli.terminal import say
from tokenmill.corpus import Corpus
from tokenmill.corpus.sources import STANDARD_INPUT
from tokenmill.corpus.streams import Stream
from tokenmill.decoding.blocks import decode_blocks
from tokenmill.errors import naming
from tokenmill.kernels.engine.id_lists import parse_ids
from tokenmill.printable import printable
from tokenmill.tokenizer import Tokenizer

DIGITS = b"0123456789"
# No id has this many digits, so a longer run need not be held to be refused.
LONGEST_HELD = 32


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="files of ids (default: standard input)")
    add_tokenizer_options(parser)
    parser.add_argument("--skip_special_tokens", action="store_true", help="leave special tokens out")
    parser.add_argument(
        "--records", action="store_true", help="take each line as a document; print JSON Lines"
    )


def run(arguments: argparse.Namespace) -> None:
    corpus, tokenizer = Corpus(arguments.paths or STANDARD_INPUT, verbatim=True), load_tokenizer(arguments)
    write = _write_records if arguments.records else _write_text
    for source in corpus.sources:
        with Stream(source, corpus.settings, corpus.summary) as stream:
            write(stream, tokenizer, arguments.skip_special_tokens)


def _write_text(stream: Stream, tokenizer: Tokenizer, skip_special_tokens: bool) -> None:
    blocks = map(_ids_of, _whole_numbers(stream.record_blocks()))
    with naming(str(stream.source)):
        texts = decode_blocks(tokenizer._decoder, blocks, skip_special_tokens)
        sys.stdout.buffer.writelines(_for_terminal(texts) if sys.stdout.isatty() else texts)


def _write_records(stream: Stream, tokenizer: Tokenizer, skip_special_tokens: bool) -> None:
    import json

    from tokenmill.corpus.records import whole_lines

    decode = partial(tokenizer.decode, skip_special_tokens=skip_special_tokens)
    lines = (line for block in whole_lines(stream) for line in block.splitlines())
    for number, line in enumerate(lines, 1):
        with naming(f"{stream.source}, line {number:,}"):
            say(json.dumps({"text": decode(_ids_of(line))}))


def _ids_of(text: bytes) -> memoryview:
    return memoryview(parse_ids(text)).cast("I")


def _whole_numbers(blocks: Iterable[bytes]) -> Iterator[bytes]:
    held = b""
    for block in blocks:
        text = held + block
        end = len(text.rstrip(DIGITS))
        if len(text) - end > LONGEST_HELD:
            end = len(text)
        yield text[:end]
        held = text[end:]
    yield held


def _for_terminal(blocks: Iterable[bytes]) -> Iterator[bytes]:
    for text in codecs.iterdecode(blocks, "utf-8", "backslashreplace"):
        yield "\n".join("\t".join(map(printable, line.split("\t"))) for line in text.split("\n")).encode()
