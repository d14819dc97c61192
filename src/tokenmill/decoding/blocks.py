"""Decoding more ids than memory holds."""

from array import array
from collections.abc import Iterable, Iterator

from tokenmill.kernels.engine.decoder import Decoder


def decode_blocks(decoder: Decoder, blocks: Iterable[memoryview], skip_special: bool) -> Iterator[bytes]:
    """Pieces that join to `decode_bytes` of all the blocks' ids.

    Only the start of a text is spelled differently, so each block is decoded behind the few ids that began
    it. A decoder that needs more context gets all the ids at once.
    """
    can_stream = not (decoder.holds_all or decoder.holds_last or decoder.collapses)
    start, shown = array("I"), 0
    for block in blocks:
        held = len(start)
        start.frombytes(block.cast("B"))
        if can_stream and (text := decoder.decode_bytes(start, skip_special)):
            yield text[shown:]
            while not shown:
                held = 2 * held + 1
                shown = len(decoder.decode_bytes(start[:held], skip_special))
            del start[held:]
    if not can_stream:
        yield decoder.decode_bytes(start, skip_special)
