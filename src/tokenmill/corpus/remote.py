"""Files behind fsspec URLs."""

import glob
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, cast

import fsspec

from tokenmill.corpus.sources import Source
from tokenmill.errors import InputError

# File systems have their own names for what marks a file's version.
VERSION_KEYS = ("ETag", "etag", "md5Hash", "blob_id", "mtime", "LastModified", "last_modified", "created")


def find_remote(url: str) -> Iterator[Source]:
    with _naming(url):
        system, path = fsspec.core.url_to_fs(url)
        if system.isfile(path):
            yield _source(url, system.info(path), named=True)
            return
        named = glob.has_magic(path)
        found = system.glob(path, detail=True) if named else system.find(path, detail=True)
    files = sorted(name for name, details in found.items() if details["type"] == "file")
    if not files:
        raise InputError(f"{url}: no such file or folder")
    _, link, container = url.partition("::")
    for name in files:
        yield _source(system.unstrip_protocol(name) + link + container, found[name], named=named)


def open_remote(url: str) -> BinaryIO:
    with _naming(url):
        system, path = fsspec.core.url_to_fs(url)
        return cast(BinaryIO, system.open(path, "rb"))


def _source(url: str, details: dict[str, Any], *, named: bool) -> Source:
    version = next((str(details[key]) for key in VERSION_KEYS if key in details), "")
    return Source(url, details.get("size"), version, named=named)


@contextmanager
def _naming(url: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Each file system has errors of its own, with no common base.
        raise InputError(f"{url}: {error or type(error).__name__}") from error
