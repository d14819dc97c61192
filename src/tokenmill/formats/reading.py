"""Which reader a file needs."""

import codecs
from collections.abc import Mapping

from tokenmill.errors import InputError
from tokenmill.formats import rank_file, tokenizer_json
from tokenmill.formats.bundled import ENCODINGS
from tokenmill.spec import Spec


def read_files(
    files: Mapping[str, bytes], pattern: str | None, special_tokens: Mapping[str, int] | None
) -> Spec:
    """The tokenizer in these files, given as contents by path."""
    ((name, data),) = files.items()
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise InputError(f"{name} is in UTF-16; save it as UTF-8")
    if not data[:4096].removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{"):
        return rank_file.read(data, name, pattern, special_tokens)
    if pattern is not None or special_tokens is not None:
        raise InputError(f"{name} has its own pattern and special tokens; those options are for rank files")
    return tokenizer_json.read(data, name)


def read_bundled(name: str, pattern: str | None, special_tokens: Mapping[str, int] | None) -> Spec:
    encoding = ENCODINGS[name]
    special_tokens = {**encoding.special_tokens, **(special_tokens or {})}
    return rank_file.read(encoding.rank_file(), name, pattern or encoding.pattern, special_tokens)
