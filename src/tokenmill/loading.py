"""From what a user names to a tokenizer. A file that was loaded before is only hashed, not parsed."""

from __future__ import annotations

import os

from xxhash import xxh3_128

from tokenmill.encodings import ENCODING_NAMES
from tokenmill.errors import InputError, LimitError
from tokenmill.formats.companions import read_companions
from tokenmill.limits import TOKENIZER_FILE_BYTES
from tokenmill.program import Program
from tokenmill.tables import cache
from tokenmill.tokenizer import DEFAULT_CACHE_BYTES, Tokenizer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from tokenmill.spec import Spec

# The sets of files that a folder or a Hub repository may hold a tokenizer in, best first.
VOCAB_AND_MERGES = ("vocab.json", "merges.txt")
LAYOUTS = (
    ("tokenizer.json",),
    ("tokenizer.model",),
    ("spiece.model",),
    ("sentencepiece.bpe.model",),
    ("sentencepiece.model",),
    ("spm.model",),
    VOCAB_AND_MERGES,
)
FILE_SUFFIXES = (".json", ".tiktoken", ".model", ".txt")


def load(
    source: str | os.PathLike[str],
    *,
    pattern: str | None = None,
    special_tokens: Mapping[str, int] | None = None,
    revision: str | None = None,
    cache_bytes: int = DEFAULT_CACHE_BYTES,
) -> Tokenizer:
    """Open a bundled encoding, a tokenizer file, a folder that holds one, or a Hugging Face Hub id.

    `pattern` and `special_tokens` complete a rank file, and `revision` picks a version on the Hub.
    `cache_bytes` bounds each thread's cache of words.

    >>> load("cl100k_base").count("hello world")
    2
    """
    if special_tokens is not None and not hasattr(special_tokens, "items"):
        raise TypeError('special_tokens must map each token to its id, as in {"<|end|>": 50000}')
    options = repr((pattern, special_tokens and [*special_tokens.items()]))
    if isinstance(source, str) and source in ENCODING_NAMES:
        return Tokenizer(_open_bundled(source, options, pattern, special_tokens), cache_bytes=cache_bytes)
    paths = _locate(source, revision)
    try:
        # A pipe can be read only once.
        key = cache.key_of(*map(_digest, paths), options) if all(map(os.path.isfile, paths)) else None
        image = key and cache.fetch(key)
        program = Program(key, image) if key and image else _compile(paths, options, pattern, special_tokens)
        companions = read_companions(os.path.dirname(paths[0]))
    except OSError as error:
        raise InputError(f"cannot read {error.filename or paths[0]}: {error.strerror}") from error
    return Tokenizer(program, cache_bytes=cache_bytes, companions=companions)


def check_not_source(source: str | os.PathLike[str], target: str | os.PathLike[str]) -> None:
    """Refuse an output that would replace a file that `load` reads for `source`."""
    is_local = source not in ENCODING_NAMES and os.path.exists(os.path.expanduser(source))
    if is_local and os.path.realpath(target) in map(os.path.realpath, _locate(source, None)):
        raise InputError(f"{target} is both the source and the output; choose another output")


def _open_bundled(
    name: str, options: str, pattern: str | None, special_tokens: Mapping[str, int] | None
) -> Program:
    def read_spec() -> Spec:
        from tokenmill.formats.reading import read_bundled

        return read_bundled(name, pattern, special_tokens)

    return Program.open(cache.key_of(name, options), read_spec, name)


def _locate(source: str | os.PathLike[str], revision: str | None) -> list[str]:
    path = os.path.expanduser(source)
    if os.path.isdir(path):
        for layout in LAYOUTS:
            paths = [os.path.join(path, name) for name in layout]
            if all(map(os.path.exists, paths)):
                return paths
        raise InputError(
            f"{path} has no tokenizer.json, tokenizer.model, or vocab.json with merges.txt; "
            "name the tokenizer's file or its folder"
        )
    if os.path.exists(path):
        return _with_partner(path)
    if not isinstance(source, str) or _looks_like_a_path(source):
        raise InputError(
            f"{path} does not exist; name a tokenizer file, its folder, or one of {', '.join(ENCODING_NAMES)}"
        )
    from tokenmill.formats.hub import download

    return download(source, revision, LAYOUTS)


def _with_partner(path: str) -> list[str]:
    """Either of `vocab.json` and `merges.txt` stands for both, also with a prefix such as `gpt2-`."""
    for name in VOCAB_AND_MERGES:
        if path.endswith(name):
            paths = [path.removesuffix(name) + partner for partner in VOCAB_AND_MERGES]
            if all(map(os.path.exists, paths)):
                return paths
    return [path]


def _looks_like_a_path(source: str) -> bool:
    owner, _, name = source.partition("/")
    return (
        not owner[:1].isalnum()
        or source.lower().endswith((*FILE_SUFFIXES, "/"))
        or any(mark in source for mark in "\\: ")
        or "/" in name
        or os.path.exists(owner)
    )


def _digest(path: str) -> bytes:
    digest, block = xxh3_128(), memoryview(bytearray(256 << 10))
    with open(path, "rb", buffering=0) as file:
        _check_size(path, os.fstat(file.fileno()).st_size)
        while size := file.readinto(block):
            digest.update(block[:size])
    return digest.digest()


def _check_size(path: str, size: int) -> None:
    if size > TOKENIZER_FILE_BYTES:
        raise LimitError(f"{path} is over {TOKENIZER_FILE_BYTES >> 20} MiB, too large for a tokenizer file")


def _compile(
    paths: list[str], options: str, pattern: str | None, special_tokens: Mapping[str, int] | None
) -> Program:
    """The key comes from the very bytes that are compiled, in case a file changed since it was hashed."""
    from tokenmill.formats.reading import read_files

    files = {}
    for path in paths:
        with open(path, "rb") as file:
            files[path] = file.read(os.fstat(file.fileno()).st_size or TOKENIZER_FILE_BYTES + 1)
        _check_size(path, len(files[path]))
    key = cache.key_of(*(xxh3_128(data).digest() for data in files.values()), options)
    return Program.open(key, lambda: read_files(files, pattern, special_tokens), paths[0])
