"""JSON Lines. A block of like records is parsed in one call, and any other block a line at a time."""

import json
from collections.abc import Iterator
from functools import lru_cache, partial
from operator import attrgetter
from typing import Any

import msgspec

from tokenmill.corpus.batches import Batch
from tokenmill.corpus.fields import BadRecord, Picker
from tokenmill.corpus.records import Undecodable, reject, whole_lines
from tokenmill.corpus.streams import Stream


def read(stream: Stream) -> Iterator[Batch]:
    picker = Picker(stream)
    offset = 0
    for block in whole_lines(stream):
        try:
            texts = _all_at_once(block, picker.keys)
            stream.summary.fields[".".join(picker.keys)] += len(texts)
        except (ValueError, RecursionError):
            texts = list(_line_by_line(stream, picker, block, offset))
        offset += len(block)
        yield Batch(texts)


def _all_at_once(block: bytes, keys: tuple[str, ...]) -> list[str]:
    text_of = attrgetter(".".join(["value"] * len(keys)))
    return list(map(text_of, _decoder_for(keys).decode_lines(block)))


@lru_cache
def _decoder_for(keys: tuple[str, ...]) -> msgspec.json.Decoder[Any]:
    """Builds nothing but the string at the end of the keys."""
    kind: type = str
    for key in reversed(keys):
        kind = msgspec.defstruct("Record", [("value", kind)], rename={"value": key}, gc=False)
    return msgspec.json.Decoder(kind)


def _line_by_line(stream: Stream, picker: Picker, block: bytes, offset: int) -> Iterator[str]:
    for line in block.splitlines(keepends=True):
        try:
            if not line.isspace():
                yield from _texts(picker, line)
        except BadRecord as fault:
            reject(stream, fault, partial(stream.place, offset))
        offset += len(line)


def _texts(picker: Picker, line: bytes) -> list[str]:
    """The standard parser also takes what Python itself writes: NaN, and lone surrogates."""
    try:
        # Files that were joined end to end keep their byte-order marks.
        return picker.texts(json.loads(line.decode().removeprefix("\ufeff")))
    except UnicodeDecodeError:
        raise Undecodable from None
    except json.JSONDecodeError as error:
        raise BadRecord(f"this is not JSON ({error.msg}: column {error.pos + 1})") from None
    except (ValueError, RecursionError):
        raise BadRecord("the record is nested too deeply, or has a number of thousands of digits") from None
