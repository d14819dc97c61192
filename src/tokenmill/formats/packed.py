"""A spec as MessagePack, for pickles and for the table cache. It can hold any spec."""

from typing import TypeVar

import msgspec

from tokenmill.errors import UnsupportedError
from tokenmill.spec import Spec

VERSION = 1
Fields = TypeVar("Fields")


def pack(spec: Spec) -> bytes:
    return msgspec.msgpack.encode((VERSION, spec))


def unpack(data: bytes | memoryview) -> Spec:
    return unpack_fields(data, Spec)


def unpack_fields(data: bytes | memoryview, kind: type[Fields]) -> Fields:
    """Only the fields that `kind` has. Skipping the model saves nearly all of the time."""
    version, body = msgspec.msgpack.decode(data, type=tuple[int, msgspec.Raw])
    if version != VERSION:
        raise UnsupportedError(
            f"this tokenizer was pickled in format {version}; upgrade tokenmill to open it"
        )
    return msgspec.msgpack.decode(body, type=kind)
