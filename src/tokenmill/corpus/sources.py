"""From paths, folders, globs and URLs to a list of files, always in the same order."""

import os
import re
import stat
from collections.abc import Iterable, Iterator

from tokenmill.corpus.summary import Summary
from tokenmill.errors import InputError

STANDARD_INPUT = "-"
FORMATS = {
    "text": (".txt", ".md", ".markdown", ".text"),
    "json": (".json",),
    "jsonl": (".jsonl", ".ndjson"),
    "csv": (".csv",),
    "tsv": (".tsv",),
    "unquoted_tsv": (),
    "parquet": (".parquet", ".pq"),
    "arrow": (".arrow", ".feather"),
}
TABLES = ("parquet", "arrow")
COMPRESSIONS = {".gz": "gzip", ".zst": "zstd", ".zstd": "zstd", ".bz2": "bz2", ".xz": "lzma"}
FORMAT_OF_SUFFIX = {suffix: name for name, suffixes in FORMATS.items() for suffix in suffixes}

Path = str | os.PathLike[str]


class Source:
    """A file, or the records that begin in `length` bytes of it from `start`. A pipe has no `size`.

    `version` changes when the file does. A file that is not `named` was found in a folder.
    """

    def __init__(self, name: str, size: int | None, version: str = "", *, named: bool = True) -> None:
        self.name = name
        self.size = size
        self.version = version
        self.named = named
        self.path = name if is_url(name) else os.path.join(os.getcwd(), name)
        self.start = 0
        self.length = size or 0
        stem, suffix = os.path.splitext(_file_name(name).lower())
        self.compression = COMPRESSIONS.get(suffix)
        self.format = FORMAT_OF_SUFFIX.get(os.path.splitext(stem)[1] if self.compression else suffix)

    @property
    def is_range(self) -> bool:
        return self.size is not None and self.length < self.size

    def has_changed(self) -> bool:
        """Whether a local file is no longer the one that was found."""
        if self.size is None or is_url(self.name):
            return False
        now = _local(self.path, named=True) if os.path.exists(self.path) else None
        return now is None or (now.size, now.version) != (self.size, self.version)

    def between(self, start: int, stop: int) -> "Source":
        import copy

        piece = copy.copy(self)
        piece.start, piece.length = start, stop - start
        return piece

    def __str__(self) -> str:
        return "standard input" if self.name == STANDARD_INPUT else self.name


def is_url(name: str) -> bool:
    return "://" in name


def _file_name(name: str) -> str:
    """A URL may go on with a query, or with `::` and the archive that holds the file."""
    return name.partition("::")[0].partition("?")[0] if is_url(name) else name


def find_sources(inputs: Iterable[Path], exclude: Path | None, summary: Summary) -> Iterator[Source]:
    """Every file that the inputs name or hold, except the file or folder `exclude`, which is an output."""
    excluded = set() if exclude is None else {os.path.realpath(exclude)}
    for name in (os.fspath(path) for path in inputs):
        if name == STANDARD_INPUT:
            yield Source(name, None)
        elif is_url(name):
            from tokenmill.corpus.remote import find_remote

            yield from find_remote(name)
        else:
            for path in _matches(name, excluded):
                if os.path.realpath(path) in excluded:
                    raise InputError(f"{path} is both an input and the output; choose another output")
                if os.path.isdir(path):
                    yield from _walk(path, excluded, summary)
                else:
                    yield _local(path, named=True)


def _matches(name: str, excluded: set[str]) -> list[str]:
    if os.path.exists(name):
        return [name]
    import glob

    paths = sorted(glob.glob(name, recursive=True))
    if not paths:
        raise InputError(f"{name}: no such file or folder")
    # `**` matches a folder and also what it holds, which must not be read twice.
    parents = {os.path.dirname(path.rstrip(os.sep)) for path in paths}
    # A pattern that starts in an excluded folder asks for its files.
    root = os.path.realpath(os.path.dirname(re.split(r"[*?[]", name)[0])) + os.sep
    left_out = tuple(folder + os.sep for folder in excluded if not root.startswith(folder + os.sep))
    return [
        path
        for path in paths
        if path.rstrip(os.sep) not in parents and not (os.path.realpath(path) + os.sep).startswith(left_out)
    ]


def _walk(folder: str, closed: set[str], summary: Summary) -> Iterator[Source]:
    """Links are followed, but not into the `closed` folders, among which are all those above this one."""
    real = os.path.realpath(folder)
    closed = closed | {real}
    with os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    for entry in entries:
        if entry.is_symlink() and not os.path.exists(entry):
            summary.skipped["broken links"] += 1
        elif entry.is_dir():
            if entry.name.startswith("."):
                summary.skipped["hidden folders"] += 1
            elif os.path.realpath(entry) not in closed:
                yield from _walk(entry.path, closed, summary)
        elif entry.is_file() and not entry.name.startswith("._"):  # macOS keeps metadata under such names.
            if os.path.join(real, entry.name) not in closed:
                yield _local(entry.path, named=False)
        else:
            summary.skipped["files of other kinds"] += 1


def _local(path: str, *, named: bool) -> Source:
    status = os.stat(path)
    size = status.st_size if stat.S_ISREG(status.st_mode) else None
    return Source(path, size, str(status.st_mtime_ns), named=named)
