"""Which reader a file needs."""

import codecs
import re
from collections.abc import Mapping
from itertools import permutations

from tokenmill.errors import InputError, naming
from tokenmill.formats import rank_file, tokenizer_json, vocab_merges
from tokenmill.formats.bundled import ENCODINGS
from tokenmill.spec import Spec

# A SentencePiece model opens with the tag of a piece, and soon has a byte that no text file has.
PROTOBUF = re.compile(rb"\n.{0,4096}?[\x00-\x08\x0e-\x1f]", re.DOTALL)


def read_files(
    files: Mapping[str, bytes], pattern: str | None, special_tokens: Mapping[str, int] | None
) -> Spec:
    """The tokenizer in these files, given as contents by path."""
    if len(files) > 1:
        return vocab_merges.read(files, pattern, special_tokens or {})
    ((name, data),) = files.items()
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise InputError(f"{name} is in UTF-16; save it as UTF-8")
    for own, partner in permutations(("vocab.json", "merges.txt")):
        if name.endswith(own):
            raise InputError(f"{name} needs its {partner}; put the two in one folder")
    is_protobuf = PROTOBUF.match(data)
    is_json = name.endswith(".json") or data[:4096].removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{")
    if not (data and (is_protobuf or is_json)):  # The reader of rank files also reports an empty file.
        return rank_file.read(data, name, pattern, special_tokens)
    if pattern is not None or special_tokens is not None:
        raise InputError(f"{name} has its own pattern and special tokens; those options are for rank files")
    if not is_protobuf:
        return tokenizer_json.read(data, name)
    from tokenmill.formats import sentencepiece

    with naming(name):
        return sentencepiece.read(data)


def read_bundled(name: str, pattern: str | None, special_tokens: Mapping[str, int] | None) -> Spec:
    encoding = ENCODINGS[name]
    special_tokens = {**encoding.special_tokens, **(special_tokens or {})}
    return rank_file.read(encoding.rank_file(), name, pattern or encoding.pattern, special_tokens)
