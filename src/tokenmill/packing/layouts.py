"""The three layouts of a shard. Each is made from a file of bare ids and the offsets of its documents."""

import struct
from array import array
from bisect import bisect_right
from collections.abc import Callable
from operator import sub
from pathlib import Path
from typing import NamedTuple

from tokenmill.errors import LimitError
from tokenmill.limits import DOCUMENT_TOKENS

WIDTHS = {"uint16": 2, "uint32": 4, "int32": 4}

NPY_MAGIC = b"\x93NUMPY\x01\x00"
NPY_HEADER_BYTES = 128
NPY_TYPES = {"uint16": "<u2", "uint32": "<u4", "int64": "<i8"}

MEGATRON_MAGIC = b"MMIDIDX\x00\x00"
MEGATRON_VERSION = 1
MEGATRON_TYPES = {"int32": 4, "uint16": 8}

ROW_GROUP_TOKENS = 1 << 20
ROW_GROUP_DOCUMENTS = 1 << 16


class Layout(NamedTuple):
    """`finish(ids, paths, offsets, dtype)` writes a path for each suffix. `room` bytes precede the ids."""

    suffixes: tuple[str, ...]
    room: int
    wide_dtype: str
    finish: Callable[[Path, list[Path], "array[int]", str], None]

    def dtype_for(self, vocab_size: int) -> str:
        return "uint16" if vocab_size <= 1 << 16 else self.wide_dtype


def _finish_npy(ids: Path, paths: list[Path], offsets: "array[int]", dtype: str) -> None:
    with ids.open("r+b") as file:
        file.write(_npy_header(dtype, offsets[-1]))
    ids.replace(paths[0])
    with paths[1].open("wb") as file:
        file.write(_npy_header("int64", len(offsets)))
        file.write(offsets)


def _npy_header(dtype: str, count: int) -> bytes:
    """Always of one size, so that it can be written after the ids. NumPy would take longer to import."""
    size = NPY_HEADER_BYTES - len(NPY_MAGIC) - 2
    fields = repr({"descr": NPY_TYPES[dtype], "fortran_order": False, "shape": (count,)})
    return NPY_MAGIC + struct.pack("<H", size) + fields.ljust(size - 1).encode() + b"\n"


def _finish_megatron(ids: Path, paths: list[Path], offsets: "array[int]", dtype: str) -> None:
    """The index has each sequence's length, then its first byte, then each document's first sequence."""
    count, view = len(offsets) - 1, memoryview(offsets)
    lengths = _lengths(view)
    ids.replace(paths[0])
    with paths[1].open("wb") as file:
        file.write(MEGATRON_MAGIC)
        file.write(struct.pack("<QBQQ", MEGATRON_VERSION, MEGATRON_TYPES[dtype], count, count + 1))
        file.write(lengths)
        file.write(array("q", map(WIDTHS[dtype].__mul__, view[:-1])))
        file.write(array("q", range(count + 1)))


def _lengths(offsets: memoryview) -> "array[int]":
    try:
        return array("i", map(sub, offsets[1:], offsets))
    except OverflowError:
        raise LimitError(
            f"a document has over {DOCUMENT_TOKENS:,} tokens; divide it with --separator, or use --format npy"
        ) from None


def _finish_parquet(ids: Path, paths: list[Path], offsets: "array[int]", dtype: str) -> None:
    import numpy
    import pyarrow
    from pyarrow import parquet

    schema = pyarrow.schema({"input_ids": pyarrow.list_(pyarrow.type_for_alias(dtype))})
    view, start = memoryview(offsets), 0
    options = {"compression": "zstd", "use_dictionary": False, "write_statistics": False}
    with ids.open("rb") as bare, parquet.ParquetWriter(paths[0], schema, **options) as writer:
        while start < len(offsets) - 1:
            stop = bisect_right(offsets, offsets[start] + ROW_GROUP_TOKENS) - 1
            stop = min(max(stop, start + 1), start + ROW_GROUP_DOCUMENTS)
            bounds = numpy.cumsum([0, *_lengths(view[start : stop + 1])], dtype="int32")
            values = numpy.fromfile(bare, dtype, bounds[-1])
            writer.write_table(pyarrow.table([pyarrow.ListArray.from_arrays(bounds, values)], schema=schema))
            start = stop
    ids.unlink()


LAYOUTS = {
    "npy": Layout((".tokens.npy", ".offsets.npy"), NPY_HEADER_BYTES, "uint32", _finish_npy),
    "megatron": Layout((".bin", ".idx"), 0, "int32", _finish_megatron),
    "parquet": Layout((".parquet",), 0, "uint32", _finish_parquet),
}
