"""An open file: its blocks, decompressed and as UTF-8, and what to do about a fault in it."""

import codecs
import importlib
import sys
from collections.abc import Iterable, Iterator
from itertools import chain

from tokenmill.corpus.settings import Settings
from tokenmill.corpus.sources import STANDARD_INPUT, Source, is_url
from tokenmill.corpus.summary import Summary
from tokenmill.errors import InputError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO

# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
HEAD_BYTES = 8192
ENCODING_REMEDY = "name the file's encoding with --encoding, or pass --errors replace or --errors skip"

# Undecodable bytes first become this lone surrogate, which no decoded text holds.
UNDECODABLE = "\udfff"
MARK_UNDECODABLE = "tokenmill.mark"
codecs.register_error(MARK_UNDECODABLE, lambda error: (UNDECODABLE, error.end))


class Stream:
    """One pass over a source. `head` is its first bytes, for telling what it holds."""

    def __init__(self, source: Source, settings: Settings, summary: Summary) -> None:
        self.source = source
        self.settings = settings
        self.summary = summary
        self.stored = _open(source.name)
        self.file = _decompressed(self.stored, source.compression)
        self.delivered = 0

    def __enter__(self) -> "Stream":
        try:
            self.head = self._read(HEAD_BYTES)
        except BaseException:
            self.stored.close()
            raise
        self.mark = next((mark for mark in BYTE_ORDER_MARKS if self.head.startswith(mark)), b"")
        encoding = BYTE_ORDER_MARKS.get(self.mark) or self.settings.encoding or "utf-8"
        self.encoding = codecs.lookup(encoding).name
        return self

    def __exit__(self, *details: object) -> None:
        self.file.close()
        self.stored.close()

    def position(self) -> int:
        """How many of the source's stored bytes have been read."""
        return self.stored.tell() if self.source.compression and self.source.size else self.delivered

    def blocks(self, *, with_mark: bool = False) -> Iterator[bytes]:
        """The bytes, decompressed and otherwise unchanged."""
        size = self.settings.block_bytes
        skipped = 0 if with_mark else len(self.mark)
        head = self.head[skipped:] + self._read(max(size - len(self.head), 0))
        self.delivered = skipped
        first = (head[start : start + size] for start in range(0, len(head), size))
        for block in chain(first, iter(lambda: self._read(size), b"")):
            self.delivered += len(block)
            yield block

    def text_blocks(self) -> Iterator[bytes]:
        """Valid UTF-8, cut anywhere. Skipping drops just the undecodable bytes."""
        return self._decoded(self.blocks(), stand_in="")

    def record_blocks(self, blocks: Iterable[bytes]) -> Iterable[bytes]:
        """UTF-8 for a parser that checks it. Skipping leaves the faults in, to drop their whole records."""
        if self.encoding == "utf-8" and self.settings.errors != "replace":
            return blocks
        return self._decoded(blocks, stand_in=UNDECODABLE)

    def _decoded(self, blocks: Iterable[bytes], stand_in: str) -> Iterator[bytes]:
        errors = self.settings.errors
        decoder = codecs.getincrementaldecoder(self.encoding)(
            errors if errors == "strict" else MARK_UNDECODABLE
        )
        for block in chain(blocks, [b""]):
            try:
                text = decoder.decode(block, final=not block)
            except UnicodeError as error:
                raise self._undecodable(error) from None
            if errors == "strict" and self.encoding == "utf-8":
                yield block
                continue
            if errors == "replace":
                self.summary.replaced += text.count(UNDECODABLE)
            elif not stand_in:
                self.summary.skipped["undecodable sequences"] += text.count(UNDECODABLE)
            text = text.replace(UNDECODABLE, "\ufffd" if errors == "replace" else stand_in)
            yield text.encode("utf-8", "surrogatepass")

    def _undecodable(self, error: UnicodeError) -> InputError:
        unread = len(error.object) - error.start if isinstance(error, UnicodeDecodeError) else self.delivered
        offset = self.source.start + self.delivered - unread
        place = self.place(offset - len(self.mark)) if self.encoding == "utf-8" else f"byte {offset:,}"
        return InputError(f"{self.source}, {place}: the text is not valid {self.encoding}; {ENCODING_REMEDY}")

    def place(self, offset: int) -> str:
        """Name an offset into the text. Lines are counted only now, which takes a second pass."""
        if self.source.size is None:
            return f"byte {offset:,}"
        line = 1
        with Stream(Source(self.source.name, self.source.size), self.settings, Summary()) as again:
            for block in again.record_blocks(again.blocks()):
                line += block.count(b"\n", 0, offset)
                offset -= len(block)
                if offset <= 0:
                    break
        return f"line {line:,}"

    def _read(self, size: int) -> bytes:
        try:
            return self.file.read(size)
        except MemoryError:
            raise
        except Exception as error:  # Each decompressor and file system has errors of its own.
            raise InputError(f"{self.source}: the file is damaged or cannot be read ({error})") from error


def _open(name: str) -> "BinaryIO":
    if is_url(name):
        from tokenmill.corpus.remote import open_remote

        return open_remote(name)
    try:
        if name == STANDARD_INPUT:
            return open(sys.stdin.fileno(), "rb", closefd=False)
        return open(name, "rb")
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}") from None


def _decompressed(file: "BinaryIO", compression: str | None) -> "BinaryIO":
    if compression == "zstd":
        import pyarrow

        file = pyarrow.CompressedInputStream(file, compression)
    elif compression:
        file = importlib.import_module(compression).open(file)
    return file
