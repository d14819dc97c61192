"""Rank files, for the `mergeable_ranks` of an `Encoding`."""

import hashlib

import fsspec

from tokenmill.errors import InputError
from tokenmill.formats.rank_file import parse_ranks


def load_tiktoken_bpe(tiktoken_bpe_file: str, expected_hash: str | None = None) -> dict[bytes, int]:
    """Read a path or an fsspec URL. `expected_hash` is its SHA-256."""
    with fsspec.open(tiktoken_bpe_file, "rb") as file:
        data = file.read()
    if expected_hash and hashlib.sha256(data).hexdigest() != expected_hash:
        raise InputError(f"{tiktoken_bpe_file} does not have the SHA-256 {expected_hash}; fetch it again")
    return parse_ranks(data, str(tiktoken_bpe_file))
