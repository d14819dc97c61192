"""Parquet and Arrow. Only the text's column is read, and its buffers go to the kernels as they are."""

from collections.abc import Iterator
from typing import Any

import pyarrow
from pyarrow import types

from tokenmill.corpus.batches import Batch, Column
from tokenmill.corpus.fields import NULLS, BadRecord, MissingField, find_key
from tokenmill.corpus.records import Undecodable, reject
from tokenmill.corpus.streams import Stream
from tokenmill.corpus.summary import ALL_STRINGS
from tokenmill.errors import InputError

ARROW_FILE_MARK = b"ARROW1"
# A dictionary-coded column may be far larger than its metadata says, so few rows are decoded at a time.
MOST_ROWS = 4096
TEXT_TYPES = ("string", "large_string", "string_view", "binary", "large_binary", "binary_view", "null")

Keys = tuple[str, ...]


def read(stream: Stream) -> Iterator[Batch]:
    source = stream.source
    if source.compression or source.size is None:
        raise InputError(f"{source}: a table must be a file of its own, not piped or compressed again")
    try:
        stream.file.seek(0)
        yield from _parquet(stream) if source.format == "parquet" else _arrow(stream)
    except BadRecord as fault:
        raise InputError(f"{source}: {fault}") from None
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{source}: the file is damaged, or is not {source.format} ({error})") from error


def _parquet(stream: Stream) -> Iterator[Batch]:
    """A row group belongs to the range of bytes in which its share of the rows starts."""
    from pyarrow import parquet

    file = parquet.ParquetFile(stream.file, buffer_size=stream.settings.block_bytes, pre_buffer=False)
    picker = _Picker(stream, file.schema_arrow)
    columns = list(dict.fromkeys(keys[0] for keys in picker.paths))
    source, rows = stream.source, max(file.metadata.num_rows, 1)
    size = source.size or 0
    for number in range(file.num_row_groups):
        group = file.metadata.row_group(number)
        if not source.start <= picker.row * size // rows < source.start + source.length:
            picker.row += group.num_rows
            continue
        step = group.num_rows * stream.settings.block_bytes // max(group.total_byte_size, 1)
        for table in file.iter_batches(min(step + 1, MOST_ROWS), [number], columns, use_threads=False):
            stream.delivered = min((picker.row + len(table)) * size // rows - source.start, source.length)
            yield from picker.batches(table)


def _arrow(stream: Stream) -> Iterator[Batch]:
    if stream.head.startswith(ARROW_FILE_MARK):
        file = pyarrow.ipc.open_file(stream.file)
        tables = map(file.get_batch, range(file.num_record_batches))
    else:
        tables = file = pyarrow.ipc.open_stream(stream.file)
    picker = _Picker(stream, file.schema)
    for table in tables:
        stream.delivered = stream.file.tell()
        yield from picker.batches(table)


class _Picker:
    """`paths` lead to the columns of text, and `row` counts the rows gone by."""

    def __init__(self, stream: Stream, schema: Any) -> None:
        self.stream = stream
        self.row = 0
        settings, record = stream.settings, pyarrow.struct(schema)
        leaves = dict(_leaves(record, ()))
        keys = _follow(record, settings.field)
        if keys in leaves:
            self.paths, self.field = [keys], ".".join(keys)
            if str(leaves[keys]) not in TEXT_TYPES:
                raise BadRecord(f"the field {self.field!r} holds {leaves[keys]}, which is not text")
        elif settings.all_strings:
            self.paths = [keys for keys, kind in leaves.items() if "string" in str(kind)]
            self.field = ALL_STRINGS
        else:
            raise MissingField(settings.field, map(".".join, leaves))

    def batches(self, table: Any) -> Iterator[Batch]:
        step = len(table) * self.stream.settings.block_bytes // max(table.nbytes, 1) + 1
        for start in range(0, len(table), step):
            rows = table.slice(start, step)
            for keys in self.paths:
                batch = Batch(self._documents(_values(rows.column(keys[0]), keys[1:])))
                self.stream.summary.fields[self.field] += len(batch.documents)
                yield batch
            self.row += len(rows)

    def _documents(self, values: Any) -> Column | list[str]:
        self.stream.summary.skipped[NULLS] += values.null_count
        present = values.drop_null() if values.null_count else values
        if not len(present):
            return []
        if self.stream.settings.encoding is not None or not _is_utf8(present):
            return list(self._decoded(values))
        _, offsets, data = present.buffers()
        bounds = memoryview(offsets).cast("B")[: (present.offset + len(present) + 1) * 8].cast("q")
        return Column(memoryview(data or b""), bounds[present.offset :])

    def _decoded(self, values: Any) -> Iterator[str]:
        encoding = self.stream.settings.encoding or "utf-8"
        for number, value in enumerate(values.to_pylist(), self.row + 1):
            try:
                if value is not None:
                    yield value.decode(encoding)
            except UnicodeError:
                if self.stream.settings.errors == "replace":
                    yield self.stream.replaced(value, encoding)
                else:
                    reject(self.stream, Undecodable(), f"row {number:,}".__str__)


def _is_utf8(values: Any) -> bool:
    try:
        values.view(pyarrow.large_string()).validate(full=True)
    except pyarrow.ArrowInvalid:
        return False
    return True


def _content(kind: Any) -> Any:
    """The type inside any lists and dictionary coding."""
    return _content(kind.value_type) if hasattr(kind, "value_type") else kind


def _leaves(kind: Any, keys: Keys) -> Iterator[tuple[Keys, Any]]:
    kind = _content(kind)
    if types.is_struct(kind):
        for field in kind:
            yield from _leaves(field.type, (*keys, field.name))
    elif not types.is_map(kind):
        yield keys, kind


def _follow(kind: Any, path: str) -> Keys:
    """The keys of a dotted path as the table spells them, or none."""
    keys: Keys = ()
    while path:
        kind = _content(kind)
        fields = {field.name: field.type for field in kind} if types.is_struct(kind) else {}
        if not (found := find_key(fields, path)):
            return ()
        key, path = found
        kind, keys = fields[key], (*keys, key)
    return keys


def _values(column: Any, keys: Keys) -> Any:
    """What the keys lead to, as one flat array of bytes."""
    if types.is_dictionary(column.type):
        return _values(column.dictionary_decode(), keys)
    if hasattr(column.type, "value_type"):
        return _values(column.flatten(), keys)
    if keys:
        return _values(column.flatten()[column.type.get_field_index(keys[0])], keys[1:])
    return column.cast(pyarrow.large_binary())
