"""Steps that rewrite text before it is split."""

from __future__ import annotations

from typing import Literal

from msgspec import field

from tokenmill.spec.base import Component, Pattern


class NFC(Component, frozen=True):
    pass


class NFD(Component, frozen=True):
    pass


class NFKC(Component, frozen=True):
    pass


class NFKD(Component, frozen=True):
    pass


class Lowercase(Component, frozen=True):
    pass


class StripAccents(Component, frozen=True):
    pass


class Nmt(Component, frozen=True):
    pass


class ByteLevel(Component, frozen=True):
    pass


class Strip(Component, frozen=True):
    strip_left: bool
    strip_right: bool


class Prepend(Component, frozen=True):
    prepend: str


class Replace(Component, frozen=True):
    pattern: Pattern
    content: str


class Precompiled(Component, frozen=True):
    precompiled_charsmap: bytes


class BertNormalizer(Component, frozen=True):
    clean_text: bool
    handle_chinese_chars: bool
    lowercase: bool
    strip_accents: bool | None = None


class SentencePiece(Component, frozen=True, kw_only=True):
    """Ours: sentencepiece's normalizer. Unlike `Precompiled`, it takes the longest match at each place.

    `protected` pieces are never mapped. `dummy_space` says at which end of the text a space is added.
    """

    charsmap: bytes
    protected: tuple[str, ...]
    dummy_space: Literal["start", "end"] | None
    remove_extra_whitespaces: bool
    escape_whitespaces: bool


class Sequence(Component, frozen=True):
    steps: tuple[Normalizer, ...] = field(name="normalizers")


Normalizer = (
    NFC
    | NFD
    | NFKC
    | NFKD
    | Lowercase
    | StripAccents
    | Nmt
    | ByteLevel
    | Strip
    | Prepend
    | Replace
    | Precompiled
    | BertNormalizer
    | SentencePiece
    | Sequence
)
