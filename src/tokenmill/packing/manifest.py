"""What `manifest.json` holds. The journal of an unfinished job holds the same records, one a line."""

import json
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from xxhash import xxh3_128

from tokenmill.corpus import Summary

FORMAT_VERSION = 1
# Only a file with such a name is ever replaced or deleted, whatever a manifest says.
SHARD_NAME = r"\Ashard-[0-9]{5,}\.(tokens\.npy|offsets\.npy|bin|idx|parquet)\Z"

Format = Literal["npy", "megatron", "parquet"]


class Input(msgspec.Struct, frozen=True):
    """`version` is a file's time of change, or a remote one's tag. A pipe has no size."""

    path: str
    bytes: int | None
    version: str
    format: str | None


class Job(msgspec.Struct, frozen=True, kw_only=True, tag="job"):
    """Everything that the bytes of the shards depend on."""

    format_version: int = FORMAT_VERSION
    format: Format
    dtype: str
    tokenizer_hash: str
    vocab_size: int
    bos: int | None
    eos: int | None
    shard_tokens: int
    part_bytes: int
    allow_dropped: bool
    reading: dict[str, str | bool | None]
    inputs: list[Input]


class File(msgspec.Struct, frozen=True):
    name: Annotated[str, msgspec.Meta(pattern=SHARD_NAME)]
    bytes: int
    xxh3_128: str

    @classmethod
    def describe(cls, path: Path, name: str) -> "File":
        checksum, block = xxh3_128(), memoryview(bytearray(1 << 20))
        with path.open("rb", buffering=0) as file:
            while size := file.readinto(block):
                checksum.update(block[:size])
            return cls(name, file.tell(), checksum.hexdigest())


class Shard(msgspec.Struct, frozen=True, tag="shard"):
    """`part` is the number of the part of the corpus that the documents came from."""

    part: int
    documents: int
    tokens: int
    files: list[File]


class Part(msgspec.Struct, frozen=True, tag="part"):
    """What the reader reported of a finished part."""

    replaced: int
    skipped: dict[str, int]
    fields: dict[str, int]

    @classmethod
    def of(cls, summary: Summary) -> "Part":
        return cls(summary.replaced, dict(sorted((+summary.skipped).items())), dict(+summary.fields))

    def add_to(self, summary: Summary) -> None:
        summary.replaced += self.replaced
        summary.skipped.update(self.skipped)
        summary.fields.update(self.fields)


class Manifest(Job, frozen=True, kw_only=True, tag="manifest"):
    """A finished job: its options, then its results."""

    documents: int
    tokens: int
    replaced: int
    skipped: dict[str, int]
    shards: list[Shard]
    parts: list[Part]

    @property
    def job(self) -> Job:
        return Job(**{name: getattr(self, name) for name in Job.__struct_fields__})


def to_json(record: msgspec.Struct, indent: int | None = None) -> bytes:
    """The standard encoder, because it can spell file names that are not UTF-8."""
    return json.dumps(msgspec.to_builtins(record), indent=indent).encode() + b"\n"
