"""Decoding one id at a time."""

from __future__ import annotations

from codecs import utf_8_decode

from tokenmill.kernels.engine.decoder import BYTE, FIRST, LAST  # type: ignore[attr-defined]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tokenmill.kernels.engine.decoder import Decoder


class DecodeStream:
    """Gives text as soon as no later id can change it. The pieces join to what `decode` gives."""

    _previous: int

    def __init__(self, decoder: Decoder, skip_special_tokens: bool, skip_unknown: bool) -> None:
        self._decoder = decoder
        self._skipping = skip_special_tokens, skip_unknown
        self._restart()

    def step(self, id: int) -> str:
        """The text that this id completes, which may be empty."""
        decoder = self._decoder
        for kept in decoder.select(id, *self._skipping):
            if decoder.collapses and kept == self._previous:
                break
            self._previous = kept
            self._held.append(kept)
        if decoder.holds_all or len(self._held) <= decoder.holds_last:
            return ""
        return self._text(self._bytes(self._held.pop(0), 0), final=False)

    def finish(self) -> str:
        """The text held back so far. The stream then starts again."""
        if self._decoder.holds_all:
            text = self._decoder.decode(self._held, False)
        else:
            data = b"".join(self._bytes(id, LAST) for id in self._held)
            text = self._text(data + self._end_run(), final=True)
        self._restart()
        return text

    def _restart(self) -> None:
        self._held: list[int] = []
        self._previous = -1
        self._place = FIRST
        self._run = bytearray()  # Of byte tokens. A bad one spoils them all, so they wait for its end.
        self._partial = b""
        self._to_strip: int = self._decoder.strip_count

    def _bytes(self, id: int, place: int) -> bytes:
        data, kind = self._decoder.piece(id, self._place | place)
        self._place = 0
        if kind & BYTE:
            self._run += data
            return b""
        return self._end_run() + data if self._run else data

    def _end_run(self) -> bytes:
        data, self._run = bytes(self._run), bytearray()
        return self._decoder.mend(data)

    def _text(self, data: bytes, final: bool) -> str:
        data = self._partial + data
        text, used = utf_8_decode(data, "replace", final)
        self._partial = data[used:]
        if self._to_strip and text:
            count = min(self._to_strip, len(text) - len(text.lstrip(self._decoder.stripped.decode())))
            text = text[count:]
            self._to_strip = 0 if text else self._to_strip - count
        return text
