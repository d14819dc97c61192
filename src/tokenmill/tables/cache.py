"""Compiled images on disk, by the hash of what they were compiled from. Any file here may be deleted.

Kernels trust their tables, so a file is read into private memory and must match its checksum.
"""

from __future__ import annotations

import os

from xxhash import xxh3_128

import tokenmill
from tokenmill.kernels.base.memory import Buffer
from tokenmill.tables import Image
from tokenmill.tables.image import flatten, unflatten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

CHECKSUM_BYTES = 16
LARGEST_CACHE = 2 << 30
SUFFIX = ".tables"
STAMPED_PACKAGES = ("compiler", "decoding", "formats", "kernels", "patterns", "spec", "tables", "unicode")


def _build_stamp() -> bytes:
    """Changes whenever code that writes or reads tables does, so no stale layout reaches a kernel."""
    stamp = xxh3_128(tokenmill.__version__.encode())
    for package in STAMPED_PACKAGES:
        stamp.update(repr(sorted(_files_under(os.path.join(tokenmill.__path__[0], package)))).encode())
    return stamp.digest()


def _files_under(folder: str) -> Iterator[tuple[str, int, int]]:
    """The name, size and time of each, less the bytecode that Python writes as it imports."""
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_file():
                yield entry.name, entry.stat().st_size, entry.stat().st_mtime_ns
            elif entry.is_dir() and entry.name != "__pycache__":
                yield from _files_under(entry.path)


BUILD_STAMP = _build_stamp()


def cache_folder() -> str:
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.environ.get("TOKENMILL_CACHE") or os.path.join(user_cache, "tokenmill")


def key_of(*parts: str | bytes | memoryview) -> str:
    digests = (xxh3_128(part.encode() if isinstance(part, str) else part).digest() for part in parts)
    return xxh3_128(b"".join([BUILD_STAMP, *digests])).hexdigest()


def cached(key: str, compile_image: Callable[[], Image]) -> Image:
    """The image with this key, compiled and stored if need be."""
    return fetch(key) or store(key, compile_image())


def fetch(key: str) -> Image | None:
    """None if the file is missing, unreadable or damaged."""
    try:
        with open(os.path.join(cache_folder(), key + SUFFIX), "rb", buffering=0) as file:
            checksum = file.read(CHECKSUM_BYTES)
            size = min(os.fstat(file.fileno()).st_size - len(checksum), LARGEST_CACHE)
            block = memoryview(Buffer.of_size(size))
            file.readinto(block)
    except OSError:
        return None
    return unflatten(block) if checksum == _checksum(key, block) else None


def store(key: str, image: Image) -> Image:
    """Returns the image as `fetch` will. Where nothing can be written, it lives in memory alone."""
    from contextlib import suppress

    from tokenmill.atomic import replacing

    block = flatten(image)
    with suppress(OSError):
        os.makedirs(cache_folder(), mode=0o700, exist_ok=True)
        with replacing(os.path.join(cache_folder(), key + SUFFIX)) as scratch, scratch.open("wb") as file:
            file.write(_checksum(key, block))
            file.write(block)
        _evict()
    return unflatten(block)


def _checksum(key: str, block: memoryview) -> bytes:
    checksum = xxh3_128(key.encode())
    checksum.update(block)
    return checksum.digest()


def _evict() -> None:
    """Delete the oldest files until the rest fit."""
    with os.scandir(cache_folder()) as entries:
        files = [
            (entry.stat().st_mtime, entry.stat().st_size, entry.path)
            for entry in entries
            if entry.name.endswith(SUFFIX)
        ]
    total = 0
    for _, size, path in sorted(files, reverse=True):
        total += size
        if total > LARGEST_CACHE:
            os.unlink(path)
