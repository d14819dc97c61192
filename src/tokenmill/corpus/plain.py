"""Text files: one document, or many between separators. A long document is never held whole."""

import re
from collections.abc import Iterable, Iterator

from tokenmill.corpus.batches import Batch, Regroup
from tokenmill.corpus.streams import Stream
from tokenmill.streaming import placed


def read(stream: Stream, regroup: Regroup) -> Iterator[Batch]:
    settings = stream.settings
    blocks = stream.blocks(with_mark=True) if settings.keeps_bytes else stream.text_blocks()
    if settings.separator:
        return _Separated(stream, blocks).batches(regroup)
    if (
        stream.source.size is not None
        and not stream.source.compression
        and stream.source.size <= settings.block_bytes
    ):
        return iter([Batch([b"".join(blocks)])])
    return _parts(blocks, regroup)


def _parts(blocks: Iterable[bytes], regroup: Regroup) -> Iterator[Batch]:
    return (Batch([part], resumes=resumes, open=open) for part, resumes, open in placed(regroup(blocks)))


class _Separated:
    """`pieces` is the text in hand, divided at separators. The last piece goes on in the next block."""

    def __init__(self, stream: Stream, blocks: Iterable[bytes]) -> None:
        self.stream = stream
        self.divided = _divide(blocks, stream.settings.separator)
        self.pieces = [b""]

    def batches(self, regroup: Regroup) -> Iterator[Batch]:
        for pieces in self.divided:
            self.pieces = [self.pieces[-1] + pieces[0], *pieces[1:]]
            if len(self.pieces) == 1 and len(self.pieces[0].lstrip()) > self.stream.settings.block_bytes:
                yield from _parts(self._long_document(), regroup)
            yield self._whole(self.pieces[:-1])

    def _long_document(self) -> Iterator[bytes]:
        yield self.pieces.pop()
        for pieces in self.divided:
            self.pieces = pieces[1:]
            yield pieces[0]
            if self.pieces:
                return

    def _whole(self, pieces: list[bytes]) -> Batch:
        documents = [piece for piece in pieces if piece and not piece.isspace()]
        self.stream.summary.skipped["blank documents"] += len(pieces) - len(documents)
        return Batch(documents)


def _divide(blocks: Iterable[bytes], separator: bytes) -> Iterator[list[bytes]]:
    """Split each block, holding back an end that may start a separator. A line end may be CRLF."""
    either_line_end = re.compile(rb"\r?\n".join(map(re.escape, re.split(rb"\r?\n", separator))))
    longest = len(separator) + separator.count(b"\n")
    plain = separator.replace(b"\r\n", b"\n")
    held = b""
    for block in blocks:
        text = held + block
        pieces = either_line_end.split(text) if b"\r" in text else text.split(plain)
        pieces[-1], held = pieces[-1][:-longest], pieces[-1][-longest:]
        yield pieces
    # The end of the file ends a document too. After a separator there is none to end.
    if held:
        yield [held, b""]
