"""CSV and TSV, with any common delimiter and with titles above the header."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice

from tokenmill.corpus.batches import Batch
from tokenmill.corpus.fields import NULLS, BadRecord, MissingField, find_key
from tokenmill.corpus.records import Undecodable, gathered, reject, whole_lines
from tokenmill.corpus.streams import Stream
from tokenmill.corpus.summary import ALL_STRINGS
from tokenmill.errors import InputError
from tokenmill.limits import RECORD_BYTES

DELIMITERS = {"csv": ",;\t|", "tsv": "\t,;|", "unquoted_tsv": "\t"}
UNQUOTED_REMEDY = "if quotes in this file are only text, pass --input_format unquoted_tsv"
SAMPLE_LINES = 200
# How the bytes that are not UTF-8 are spelled until their row is rejected.
ESCAPED_BYTE = re.compile("[\udc80-\udcff]")


def read(stream: Stream) -> Iterator[Batch]:
    csv.field_size_limit(max(csv.field_size_limit(), RECORD_BYTES))
    return gathered(stream, _Table(stream).texts())


class _Table:
    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self.has_bad_bytes = False
        lines = chain.from_iterable(map(self._lines_of, whole_lines(stream)))
        sample = list(islice(lines, SAMPLE_LINES))
        self.format = stream.source.format or "csv"
        self.quote = None if self.format == "unquoted_tsv" else '"'
        layouts = [
            _Layout(sample, delimiter, self.quote, stream.settings.field)
            for delimiter in DELIMITERS[self.format]
        ]
        self.layout = max(layouts, key=_Layout.merit)
        self.rows = csv.reader(
            chain(sample, lines),
            delimiter=self.layout.delimiter,
            quotechar=self.quote,
            skipinitialspace=self.layout.is_spaced,
            strict=True,
        )

    def texts(self) -> Iterator[str]:
        header, column, summary = self.layout.header, self.layout.column, self.stream.summary
        if not header:
            return
        if column is None and not self.stream.settings.all_strings:
            raise InputError(f"{self.stream.source}: {MissingField(self.stream.settings.field, header)}")
        while self.rows.line_num < self.layout.header_end:
            with suppress(csv.Error):
                next(self.rows)
        summary.skipped["rows above the header"] += self.layout.titles
        summary.skipped["first rows, taken as headers"] += column is None
        field = ALL_STRINGS if column is None else header[column].strip()
        for row in self._checked_rows(len(header)):
            texts = list(filter(None, row if column is None else row[column : column + 1]))
            summary.fields[field] += len(texts)
            summary.skipped[NULLS] += not texts
            yield from texts

    def _checked_rows(self, width: int) -> Iterator[list[str]]:
        while True:
            line = self.rows.line_num + 1
            try:
                row = self._next_row(width, line)
            except StopIteration:
                return
            except BadRecord as fault:
                reject(self.stream, fault, f"line {line:,}".__str__)
            else:
                if row:
                    yield row

    def _next_row(self, width: int, first_line: int) -> list[str]:
        try:
            row = next(self.rows)
        except csv.Error as error:
            remedy = f"; {UNQUOTED_REMEDY}" if self.format == "tsv" else ""
            raise BadRecord(f"the quotes of this row are broken ({error}){remedy}") from None
        if self.format == "tsv" and self.rows.line_num > first_line and _may_be_several_rows(row):
            raise BadRecord(
                f"a quoted cell spans lines that could each be a row; {UNQUOTED_REMEDY}, "
                "or else --input_format csv"
            )
        if not any(map(str.strip, row)):
            return []
        if self.has_bad_bytes and any(map(ESCAPED_BYTE.search, row)):
            raise Undecodable
        if any(row[width:]) or len(row) <= (self.layout.column or 0):
            raise BadRecord(
                f"the row has {len(row)} cells and the header {width}; "
                f"a cell that holds {self.layout.delimiter!r} must be in quotes"
            )
        return row

    def _lines_of(self, block: bytes) -> Iterable[str]:
        try:
            text = block.decode()
        except UnicodeDecodeError:
            text, self.has_bad_bytes = block.decode(errors="surrogateescape"), True
        return io.StringIO(text, newline="")


class _Layout:
    """The first lines as one delimiter divides them. The header is the first row that is not a title."""

    def __init__(self, sample: list[str], delimiter: str, quote: str | None, field: str) -> None:
        self.delimiter = delimiter
        rows = list(_filled_rows(sample, delimiter, quote))
        widths = Counter(len(row) for row, _ in rows)
        self.width = max(widths, key=lambda width: (widths[width], width), default=0)
        self.titles = self._count_titles([row for row, _ in rows], field)
        self.header, self.header_end = rows[self.titles] if rows else ([], 0)
        self.column = _column_of(self.header, field)
        # If every delimiter has a space after it, the space is not part of the cell. Quotes may replace it.
        quoted = {delimiter, '"', "\n"}
        plain = [row for row, _ in rows[self.titles :] if quoted.isdisjoint("".join(row[1:2]))]
        self.is_spaced = bool(plain) and all(len(row) > 1 and row[1].startswith(" ") for row in plain)

    def merit(self) -> tuple[bool, bool, int]:
        return self.column is not None, len(self.header) == self.width, len(self.header)

    def _count_titles(self, rows: list[list[str]], field: str) -> int:
        """A title fills fewer cells than the header. With one column, only the name tells them apart."""
        filled = [sum(map(bool, row)) for row in rows]
        most_above = 0
        for number, row in enumerate(rows):
            if _column_of(row, field) is not None and (filled[number] > most_above or self.width == 1):
                return number
            # A comma with a space after it is the punctuation of a title.
            most_above = max(most_above, sum(not cell.startswith(" ") for cell in row if cell))
        full = (n for n, row in enumerate(rows) if len(row) >= self.width and filled[n] >= min(self.width, 2))
        return next(full, 0)


def _may_be_several_rows(row: list[str]) -> bool:
    """Much TSV is written without quoting. Two stray quotes in it would join the rows between them."""
    tabs = [line.count("\t") for line in "\t".join(row).split("\n") if line.strip()]
    return len(tabs) > 1 and min(tabs) == max(tabs) == len(row) - 1 > 0


def _filled_rows(lines: list[str], delimiter: str, quote: str | None) -> Iterator[tuple[list[str], int]]:
    """Each with the number of its last line."""
    rows = csv.reader(lines, delimiter=delimiter, quotechar=quote)
    return ((row, rows.line_num) for row in rows if any(map(str.strip, row)))


def _column_of(header: list[str], field: str) -> int | None:
    found = find_key(header, field)
    return header.index(found[0]) if found and not found[1] else None
