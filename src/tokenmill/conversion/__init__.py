"""From any format that `load` reads to `tokenizer.json` or a rank file, checked before it is written."""

import os
import random
from collections.abc import Mapping
from typing import Literal, NamedTuple

from tokenmill.conversion.ranks import to_rank_file
from tokenmill.errors import InputError, UnsupportedError, naming
from tokenmill.formats import rank_file, tokenizer_json
from tokenmill.formats.writing import file_at, write_file
from tokenmill.loading import check_not_source, load
from tokenmill.tokenizer import Tokenizer

Target = Literal["tokenizer.json", "tiktoken"]
FILE_NAMES = {"tokenizer.json": "tokenizer.json", "tiktoken": "tokenizer.tiktoken"}

PROBES = (
    "Hello, world! I'M sure it's 1234567 or 3.14; they'LL see.\r\n\r\n",
    "def f(x):\n\tif x:\n        return {'a': [1, 22, 333]}  # done  \n\n\n",
    "  two  spaces,\u00a0a\u2003gap\u200b and an end   ",
    "naïve cafe\u0301 ﬁn Ａ①Ⅷ İı ſß Привет, мир! مرحبا नमस्ते สวัสดี",
    "你好，世界。こんにちは 안녕하세요 👩\u200d👩\u200d👧 🇫🇷 \x00\x1f\U0010ffff▁",
    " " * 40 + "a" * 40 + "0" * 40 + "=" * 40 + "\n" * 40,
)
RANDOM_PROBES, TOKENS_PER_PROBE = 1000, 20


class Conversion(NamedTuple):
    """What was written. A rank file does not hold its pattern and special tokens, so keep them with it."""

    path: str
    pattern: str | None
    special_tokens: dict[str, int] | None


def convert(
    source: Tokenizer | str | os.PathLike[str],
    to: Target,
    output: str | os.PathLike[str],
    *,
    pattern: str | None = None,
    special_tokens: Mapping[str, int] | None = None,
    revision: str | None = None,
) -> Conversion:
    """Write a tokenizer, or whatever `load` opens with these options, at `output` or in that folder.

    Raises `UnsupportedError`, and writes nothing, if the target cannot give the same ids.
    """
    if to not in FILE_NAMES:
        raise InputError(f"`to` must be one of {', '.join(FILE_NAMES)}, not {to!r}")
    name = None if isinstance(source, Tokenizer) else os.fspath(source)
    if not isinstance(source, Tokenizer):
        check_not_source(source, file_at(output, FILE_NAMES[to]))
        source = load(source, pattern=pattern, special_tokens=special_tokens, revision=revision)
    with naming(name):
        if to == "tiktoken":
            data, pattern, specials = to_rank_file(source.spec)
            copy = rank_file.read(data, "the result", pattern, specials)
        else:
            data, pattern, specials = tokenizer_json.write(source.spec), None, None
            copy = tokenizer_json.read(data, "the result")
        _verify(source, Tokenizer.from_spec(copy), with_template=to != "tiktoken")
    return Conversion(write_file(data, output, FILE_NAMES[to]), pattern, specials)


def _verify(source: Tokenizer, copy: Tokenizer, with_template: bool) -> None:
    for text in _probes(source):
        try:
            expected = source.encode(text, with_template, special="match", seed=0)
        except InputError:
            continue  # This text needs an unknown token that the source lacks.
        if copy.encode(text, with_template, special="match", seed=0) != expected:
            raise UnsupportedError(f"the result gives other ids for {text!r}, so it was not written")


def _probes(tokenizer: Tokenizer) -> list[str]:
    """Fixed texts, each added token in a sentence, and random strings of the tokenizer's own tokens."""
    ids = sorted(set(tokenizer.get_vocab().values()))
    choices = random.Random(0).choices
    strings = [tokenizer.decode(choices(ids, k=TOKENS_PER_PROBE)) for _ in range(RANDOM_PROBES if ids else 0)]
    return [*PROBES, *(f"a {token.content} b" for token in tokenizer.spec.added_tokens), *strings]
