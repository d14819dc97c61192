"""Steps that turn tokens back into text."""

from __future__ import annotations

from msgspec import field

from tokenmill.spec.base import Character, Component, Count, Pattern, PrependScheme


class ByteLevel(Component, frozen=True):
    add_prefix_space: bool = True
    trim_offsets: bool = True
    use_regex: bool = True


class ByteFallback(Component, frozen=True):
    pass


class Fuse(Component, frozen=True):
    pass


class Replace(Component, frozen=True):
    pattern: Pattern
    content: str


class Strip(Component, frozen=True):
    content: Character
    start: Count
    stop: Count


class Metaspace(Component, frozen=True):
    replacement: Character = "▁"
    prepend_scheme: PrependScheme = "always"
    split: bool = True


class WordPiece(Component, frozen=True):
    prefix: str
    cleanup: bool


class BPEDecoder(Component, frozen=True):
    suffix: str


class CTC(Component, frozen=True):
    pad_token: str
    word_delimiter_token: str
    cleanup: bool


class Sequence(Component, frozen=True):
    steps: tuple[Decoder, ...] = field(name="decoders")


Decoder = (
    ByteLevel | ByteFallback | Fuse | Replace | Strip | Metaspace | WordPiece | BPEDecoder | CTC | Sequence
)
