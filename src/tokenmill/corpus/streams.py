"""An open file: its blocks, decompressed and decoded, and the places in it."""

import codecs
import importlib
import os
import sys
from collections.abc import Iterator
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
HEAD_BYTES = 64 << 10
ENCODING_REMEDY = "name the file's encoding with --encoding, or pass --errors replace or --errors skip"

# Undecodable bytes first become this lone surrogate, which no decoded text holds.
UNDECODABLE = "\udfff"
MARK_UNDECODABLE = "tokenmill.mark"
codecs.register_error(MARK_UNDECODABLE, lambda error: (UNDECODABLE, error.end))


class Stream:
    """One pass over a source, by one of the `blocks` methods. `head` is the file's first bytes.

    The text starts at the byte `origin`, and `delivered` counts the bytes since.
    """

    def __init__(self, source: Source, settings: Settings, summary: Summary) -> None:
        self.source = source
        self.settings = settings
        self.summary = summary
        self.stored = _open(source)
        self.file = _decompressed(self.stored, source.compression)
        self.origin = self.delivered = 0

    def __enter__(self) -> "Stream":
        try:
            self.head = self._read(HEAD_BYTES)
        except BaseException:
            self.stored.close()
            raise
        self.mark = next(filter(self.head.startswith, BYTE_ORDER_MARKS), b"")
        encoding = BYTE_ORDER_MARKS.get(self.mark) or self.settings.encoding or "utf-8"
        self.encoding = codecs.lookup(encoding).name.removesuffix("-sig")
        return self

    def __exit__(self, *details: object) -> None:
        self.file.close()
        self.stored.close()

    def position(self) -> int:
        """About how many of the source's stored bytes have been read."""
        if self.source.size is None:
            return self.delivered
        return self.stored.tell() if self.source.compression else min(self.delivered, self.source.length)

    def blocks(self, *, with_mark: bool = False) -> Iterator[bytes]:
        """The bytes, decompressed and otherwise unchanged."""
        self.origin = 0 if with_mark else len(self.mark)
        for block in self._range() if self.source.is_range else self._whole():
            self.delivered += len(block)
            yield block

    def text_blocks(self) -> Iterator[bytes]:
        """Valid UTF-8, cut anywhere. Skipping drops just the undecodable bytes."""
        if self.encoding == "utf-8" and self.settings.errors == "strict":
            return (block for block, _ in self._decoding())
        return (text.encode(errors="replace") for text in self.decoded_blocks())

    def decoded_blocks(self) -> Iterator[str]:
        return (self._mended(text) for _, text in self._decoding())

    def record_blocks(self) -> Iterator[bytes]:
        """UTF-8 for a parser that checks it. Skipping leaves the faults in, to drop their whole records."""
        if self.settings.errors == "replace":
            return self.text_blocks()
        if self.encoding == "utf-8":
            return self.blocks()
        return (text.encode(errors="surrogatepass") for _, text in self._decoding())

    def replaced(self, data: bytes, encoding: str) -> str:
        return self._mended(data.decode(encoding, MARK_UNDECODABLE))

    def place(self, offset: int) -> str:
        """Name an offset into the text's UTF-8. Lines are counted only now, in a second pass."""
        if self.source.size is None:
            return f"byte {self.origin + offset + 1:,}"
        line, offset = 1, offset + self.origin - len(self.mark)
        with Stream(self.source.between(0, self.source.size), self.settings, Summary()) as again:
            for block in again.blocks() if self.encoding == "utf-8" else again.record_blocks():
                line += block.count(b"\n", 0, offset)
                offset -= len(block)
                if offset <= 0:
                    break
        return f"line {line:,}"

    def _whole(self) -> Iterator[bytes]:
        size = self.settings.block_bytes
        head = self.head[self.origin :]
        if len(self.head) == HEAD_BYTES:
            head += self._read(max(size - len(head), 0))
        yield from (head[start : start + size] for start in range(0, len(head), size))
        if len(self.head) == HEAD_BYTES:  # A terminal says only once that its input has ended.
            yield from iter(lambda: self._read(size), b"")

    def _range(self) -> Iterator[bytes]:
        """The lines that start in the source's range."""
        stop = self._line_start(self.source.start + self.source.length)
        self.origin = max(self._line_start(self.source.start), self.origin)
        self.file.seek(self.origin)
        for start in range(self.origin, stop, self.settings.block_bytes):
            yield self._read(min(self.settings.block_bytes, stop - start))

    def _line_start(self, offset: int) -> int:
        if offset == 0:
            return 0
        self.file.seek(offset - 1)
        return offset - 1 + len(self.file.readline())

    def _decoding(self) -> Iterator[tuple[bytes, str]]:
        errors = "strict" if self.settings.errors == "strict" else MARK_UNDECODABLE
        decoder = codecs.getincrementaldecoder(self.encoding)(errors)
        for block in chain(self.blocks(), [b""]):
            try:
                yield block, decoder.decode(block, final=not block)
            except UnicodeError as error:
                raise self._undecodable(error) from None

    def _mended(self, text: str) -> str:
        if self.settings.errors == "replace":
            self.summary.replaced += text.count(UNDECODABLE)
            return text.replace(UNDECODABLE, "\ufffd")
        self.summary.skipped["undecodable sequences"] += text.count(UNDECODABLE)
        return text.replace(UNDECODABLE, "")

    def _undecodable(self, error: UnicodeError) -> InputError:
        unread = len(error.object) - error.start if isinstance(error, UnicodeDecodeError) else self.delivered
        offset = self.delivered - unread
        place = self.place(offset) if self.encoding == "utf-8" else f"byte {self.origin + offset + 1:,}"
        return InputError(f"{self.source}, {place}: the text is not valid {self.encoding}; {ENCODING_REMEDY}")

    def _read(self, size: int) -> bytes:
        try:
            is_pipe = self.source.size is None and self.file is self.stored and not is_url(self.source.name)
            return _read_pipe(self.file.fileno(), size) if is_pipe else self.file.read(size)
        except MemoryError:
            raise
        except Exception as error:  # Each decompressor and file system has errors of its own.
            raise InputError(f"{self.source}: the file is damaged or cannot be read ({error})") from error


def _read_pipe(descriptor: int, size: int) -> bytes:
    """A buffered read would wait for its full size even after a Ctrl-C."""
    pieces = []
    while size and (piece := os.read(descriptor, size)):
        pieces.append(piece)
        size -= len(piece)
    return b"".join(pieces)


def _open(source: Source) -> "BinaryIO":
    if is_url(source.name):
        from tokenmill.corpus.remote import open_remote

        return open_remote(source.name)
    try:
        if source.name == STANDARD_INPUT:
            if sys.stdin is None:
                raise InputError("standard input is closed; name a file")
            return open(sys.stdin.fileno(), "rb", closefd=False)
        return open(source.path, "rb")
    except OSError as error:
        raise InputError(f"{source}: {error.strerror}") from None


def _decompressed(file: "BinaryIO", compression: str | None) -> "BinaryIO":
    if compression == "zstd":
        import pyarrow

        file = pyarrow.CompressedInputStream(file, compression)
    elif compression:
        file = importlib.import_module(compression).open(file)
    return file
