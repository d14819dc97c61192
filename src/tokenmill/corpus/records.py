"""What the readers of records share: bounded records, batches of them, and the fate of a broken one."""

from collections.abc import Callable, Iterable, Iterator

from tokenmill.corpus.batches import Batch
from tokenmill.corpus.fields import BadRecord, MissingField
from tokenmill.corpus.streams import ENCODING_REMEDY, Stream
from tokenmill.errors import InputError, LimitError
from tokenmill.limits import RECORD_BYTES


class Undecodable(BadRecord):
    def __init__(self) -> None:
        super().__init__(f"the text is not valid utf-8; {ENCODING_REMEDY}")


def reject(stream: Stream, fault: BadRecord, place: Callable[[], str]) -> None:
    """Count a record that cannot be read as skipped, or else stop. Its place may be costly to find."""
    if stream.settings.errors != "skip":
        remedy = "" if isinstance(fault, Undecodable) else "; --errors skip leaves such records out"
        raise InputError(f"{stream.source}, {place()}: {fault}{remedy}") from None
    stream.summary.skipped[
        "records without the field" if isinstance(fault, MissingField) else "broken records"
    ] += 1


def check_size(stream: Stream, size: int) -> None:
    if size > RECORD_BYTES:
        raise LimitError(
            f"{stream.source} has a record of over {RECORD_BYTES >> 20} MiB; "
            "save it as JSON Lines of smaller ones"
        )


def whole_lines(stream: Stream) -> Iterator[bytes]:
    """The text in blocks that end where lines do."""
    held: list[bytes | memoryview] = []
    size = 0
    for block in stream.record_blocks():
        end = block.rfind(b"\n") + 1
        if end:
            yield b"".join([*held, memoryview(block)[:end]])
            held, size = [], 0
        held.append(block[end:])
        size += len(block) - end
        check_size(stream, size)
    if size:
        yield b"".join(held)


def gathered(stream: Stream, texts: Iterable[str]) -> Iterator[Batch]:
    documents: list[str] = []
    room = block_bytes = stream.settings.block_bytes
    for text in texts:
        documents.append(text)
        room -= len(text) + 1
        if room <= 0:
            yield Batch(documents)
            documents, room = [], block_bytes
    yield Batch(documents)
