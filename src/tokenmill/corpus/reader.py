"""The corpus: which files it has, and their documents in order."""

import importlib
import os
import re
from collections.abc import Callable, Iterable, Iterator

from tokenmill.corpus import plain
from tokenmill.corpus.batches import Batch, Regroup
from tokenmill.corpus.settings import BLOCK_BYTES, Settings
from tokenmill.corpus.sources import FORMATS, TABLES, Path, Source, find_sources
from tokenmill.corpus.streams import Stream
from tokenmill.corpus.summary import Summary
from tokenmill.errors import InputError
from tokenmill.streaming import cut_at_seams

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tokenmill.kernels.engine.scanner import Scanner

# The module that reads each format of records. It is imported when a file needs it.
RECORD_READERS = {
    "json": "json_values",
    "jsonl": "json_lines",
    "csv": "delimited",
    "tsv": "delimited",
    "unquoted_tsv": "delimited",
    "parquet": "columnar",
    "arrow": "columnar",
}
FIRST_RECORD = re.compile(rb'\s*(?:\[\s*)?\{\s*"')


def undivided(blocks: Iterable[bytes]) -> list[bytes]:
    return [b"".join(blocks)]


class Corpus:
    """The documents in files, folders, globs, URLs and standard input (`-`).

        for text in Corpus(["data/", "more/*.jsonl.gz"], text_field="meta.body"):
            ...

    A record with no text field gives all its string values if `all_strings`, and is an error if not.
    `verbatim` takes every text file as one document of unchanged bytes, whatever its suffix.
    Nothing is read from the folder `exclude`.
    """

    def __init__(
        self,
        inputs: Path | Iterable[Path],
        *,
        text_field: str | None = None,
        separator: str | None = None,
        format: str | None = None,
        encoding: str | None = None,
        errors: str = "strict",
        all_strings: bool = False,
        verbatim: bool = False,
        exclude: Path | None = None,
        block_bytes: int = BLOCK_BYTES,
    ) -> None:
        if format not in (None, *FORMATS):
            raise InputError(f"format is {format!r}, but must be one of {', '.join(FORMATS)}")
        self.settings = Settings(text_field, separator, encoding, errors, all_strings, verbatim, block_bytes)
        self.summary = Summary()
        self.sources: list[Source] = []
        paths = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
        for source in find_sources(paths, exclude, self.summary):
            source.format = format or source.format
            if source.named or source.format or verbatim:
                self.sources.append(source)
            else:
                self.summary.skipped["files of other kinds"] += 1
        self.skipped_files = self.summary.skipped.copy()

    def restart(self) -> Summary:
        """Begin the summary of a new pass."""
        self.summary = Summary()
        self.summary.skipped += self.skipped_files
        return self.summary

    @property
    def size(self) -> int | None:
        """The stored bytes of all files, if they are known."""
        sizes = [source.length for source in self.sources if source.size is not None]
        return sum(sizes) if len(sizes) == len(self.sources) else None

    def __iter__(self) -> Iterator[str]:
        """Whole documents. This takes the interpreter's time for each one, which `batches` does not."""
        for batch in self.batches():
            yield from batch.strings()

    def batches(
        self, regroup: Regroup = undivided, progress: Callable[[int], None] | None = None
    ) -> Iterator[Batch]:
        """Every document, in order. `progress` is told of the stored bytes of each batch."""
        self.restart()
        for number, source in enumerate(self.sources):
            for batch in self._measured(source, regroup):
                batch.source, batch.name = number, source.name
                self.summary.documents += len(batch.documents) - batch.resumes
                if batch.documents:
                    yield batch
                if progress:
                    progress(batch.size)

    def batches_for(
        self, scanner: "Scanner", progress: Callable[[int], None] | None = None
    ) -> Iterator[Batch]:
        """`batches` in flat memory: a long document comes in parts, cut at the scanner's seams."""
        return self.batches(lambda blocks: cut_at_seams(blocks, scanner), progress)

    def _measured(self, source: Source, regroup: Regroup) -> Iterator[Batch]:
        """A source's batches, with sizes that add up to its own."""
        done = 0
        with Stream(source, self.settings, self.summary) as stream:
            for batch in self._read(stream, regroup):
                batch.size = stream.position() - done
                done += batch.size
                yield batch
        if done < source.length:
            rest = Batch([])
            rest.size = source.length - done
            yield rest

    def _read(self, stream: Stream, regroup: Regroup) -> Iterable[Batch]:
        source = stream.source
        if self.settings.verbatim:
            return self._read_verbatim(stream, regroup)
        format = source.format or self._format_of(stream)
        if format == "text":
            return plain.read(stream, regroup)
        batches: Iterable[Batch] = importlib.import_module(f"{__package__}.{RECORD_READERS[format]}").read(
            stream
        )
        return batches

    def _read_verbatim(self, stream: Stream, regroup: Regroup) -> Iterable[Batch]:
        source = stream.source
        is_wide = stream.encoding.startswith(("utf-16", "utf-32"))
        if is_wide and self.settings.keeps_bytes:
            if not source.named:
                self.summary.skipped["UTF-16 or UTF-32 files (pass --encoding to read them)"] += 1
                return ()
            self.summary.undecoded += 1
        if not source.named and ((b"\0" in stream.head and not is_wide) or source.format in TABLES):
            self.summary.skipped["binary files"] += 1
            return ()
        if source.format in TABLES:
            raise InputError(f"{source} is a table, not text; pass --records or --text_field")
        return plain.read(stream, regroup)

    def _format_of(self, stream: Stream) -> str:
        """For a name that does not tell: JSON if a field was asked for, or if it starts with a record."""
        has_records = FIRST_RECORD.match(stream.head, len(stream.mark)) and not self.settings.separator
        return "json" if self.settings.text_field or has_records else "text"
