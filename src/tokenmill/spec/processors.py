"""Steps that wrap encoded sequences in special tokens."""

from __future__ import annotations

from typing import Literal

from msgspec import field

from tokenmill.spec.base import Component, Count, Frozen, Id


class SequenceSlot(Frozen, frozen=True):
    id: Literal["A", "B"]
    type_id: Count


class TokenSlot(Frozen, frozen=True):
    id: str
    type_id: Count


class Piece(Frozen, frozen=True, omit_defaults=True, rename="pascal"):
    sequence: SequenceSlot | None = None
    special_token: TokenSlot | None = None

    def __post_init__(self) -> None:
        if (self.sequence is None) == (self.special_token is None):
            raise ValueError("a template piece needs one of `Sequence` and `SpecialToken`")


class TemplateTokens(Frozen, frozen=True):
    id: str
    ids: tuple[Id, ...]
    tokens: tuple[str, ...]


class TemplateProcessing(Component, frozen=True):
    single: tuple[Piece, ...]
    pair: tuple[Piece, ...]
    special_tokens: dict[str, TemplateTokens]


class BertProcessing(Component, frozen=True):
    sep: tuple[str, Id]
    cls: tuple[str, Id]


class RobertaProcessing(Component, frozen=True):
    sep: tuple[str, Id]
    cls: tuple[str, Id]
    trim_offsets: bool = True
    add_prefix_space: bool = True


class ByteLevel(Component, frozen=True):
    add_prefix_space: bool
    trim_offsets: bool
    use_regex: bool = True


class Sequence(Component, frozen=True):
    steps: tuple[Processor, ...] = field(name="processors")


Processor = TemplateProcessing | BertProcessing | RobertaProcessing | ByteLevel | Sequence
