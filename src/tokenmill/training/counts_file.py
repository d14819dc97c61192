"""Word counts as Parquet: the columns `word` and `count`, and a JSON header in the schema's metadata."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from tokenmill.atomic import replacing
from tokenmill.errors import InputError, UnsupportedError
from tokenmill.kernels.training.counted import CountedWords
from tokenmill.training.counts import Origin

VERSION = 1
HEADER_KEY = b"tokenmill.words"
COLUMNS = pa.schema([pa.field("word", pa.large_binary(), False), pa.field("count", pa.uint64(), False)])
ROWS_AT_ONCE = 1 << 16


class _Versioned(msgspec.Struct):
    version: int


def holds_counts(path: str) -> bool:
    """Whether a file says that it is ours. Reporting on any other file is left to the corpus reader."""
    try:
        return HEADER_KEY in (pq.read_schema(path).metadata or {})
    except (pa.ArrowException, OSError):
        return False


class CountsFile:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = os.fspath(path)
        with self._opened() as file:
            header = (file.schema_arrow.metadata or {}).get(HEADER_KEY)
            if header is None:
                raise InputError("it has no header")
            version = msgspec.json.decode(header, type=_Versioned).version
            if version == VERSION:
                self.origin = msgspec.json.decode(header, type=Origin)
                return
        raise UnsupportedError(
            f"{self.path} has word counts in format {version}; upgrade tokenmill to read it"
        )

    def pieces(self) -> Iterator[CountedWords]:
        with self._opened() as file:
            for batch in file.iter_batches(ROWS_AT_ONCE, columns=COLUMNS.names, use_threads=False):
                words, counts = (batch[field.name].cast(field.type) for field in COLUMNS)
                if words.null_count or counts.null_count:
                    raise InputError("a word or a count is null")
                _, offsets, text = words.buffers()
                yield CountedWords.from_arrays(
                    text or b"",
                    offsets[8 * words.offset :],
                    counts.buffers()[1].slice(8 * counts.offset, 8 * len(counts)),
                )

    @contextmanager
    def _opened(self) -> Iterator[pq.ParquetFile]:
        try:
            with pq.ParquetFile(self.path, page_checksum_verification=True) as file:
                yield file
        except (pa.ArrowException, msgspec.MsgspecError, InputError, KeyError, OSError) as error:
            raise InputError(
                f"cannot read word counts from {self.path}: {error}; `tokenmill words` writes such a file"
            ) from None


def write_counts(words: CountedWords, origin: Origin, path: str | os.PathLike[str]) -> None:
    """Rows are sorted, so equal counts give equal files."""
    offsets, text, counts = map(pa.py_buffer, (words.offsets, words.text, words.counts))
    columns = [
        pa.Array.from_buffers(pa.large_binary(), len(words), [None, offsets, text]),
        pa.Array.from_buffers(pa.uint64(), len(words), [None, counts]),
    ]
    header = msgspec.json.encode({"version": VERSION, **msgspec.structs.asdict(origin)})
    table = pa.table(columns, schema=COLUMNS.with_metadata({HEADER_KEY: header}))
    table = table.sort_by([("count", "descending"), ("word", "ascending")])
    try:
        os.makedirs(os.path.dirname(os.path.abspath(path)), exist_ok=True)
        with replacing(path) as scratch:
            pq.write_table(table, scratch, compression="zstd", use_dictionary=False, write_page_checksum=True)
    except OSError as error:
        raise InputError(f"cannot write {os.fspath(path)}: {error.strerror or error}") from error
