"""Models turn one word into ids."""

from collections.abc import Collection, Iterable
from decimal import Decimal
from math import copysign
from typing import Annotated, Literal

from msgspec import Meta

from tokenmill.spec.base import Component, Count, Id

# What `byte_fallback` spells each byte as.
FALLBACK_TOKENS = [f"<0x{byte:02X}>" for byte in range(256)]


class BPE(Component, frozen=True, kw_only=True):
    dropout: Annotated[float, Meta(ge=0, le=1)] | None = None
    unk_token: str | None = None
    continuing_subword_prefix: str | None = None
    end_of_word_suffix: str | None = None
    fuse_unk: bool = False
    byte_fallback: bool = False
    ignore_merges: bool = False
    vocab: dict[str, Id]
    merges: list[tuple[str, str]]


class Ranks(Component, frozen=True):
    """Ours: a rank file. The adjacent pair whose joined token has the lowest id merges first.

    Tokens are spelled in the byte-level alphabet, and the pre-tokenizer ends with `ByteLevel`.
    """

    vocab: dict[str, Id]


class WordPiece(Component, frozen=True, kw_only=True):
    unk_token: str = "[UNK]"
    continuing_subword_prefix: str = "##"
    max_input_chars_per_word: Count = 100
    vocab: dict[str, Id]


class WordLevel(Component, frozen=True, kw_only=True):
    vocab: dict[str, Id]
    unk_token: str = "<unk>"


class Unigram(Component, frozen=True, kw_only=True):
    """Scores keep the file's digits, because the way they round decides ties."""

    unk_id: Id | None = None
    vocab: list[tuple[str, Decimal]]
    byte_fallback: bool = False


PieceKind = Literal["normal", "unknown", "control", "user_defined", "unused", "byte"]


class Pieces(Component, frozen=True):
    """Ours: a SentencePiece model, by that library's rules. A piece's id is its place in the list."""

    algorithm: Literal["unigram", "bpe"]
    pieces: list[tuple[str, float, PieceKind]]

    def ids_of(self, *kinds: str) -> dict[str, int]:
        return {piece: index for index, (piece, _, kind) in enumerate(self.pieces) if kind in kinds}

    @property
    def unknown_id(self) -> int:
        return next(index for index, (_, _, kind) in enumerate(self.pieces) if kind == "unknown")

    def ranks(self) -> list[int]:
        """When BPE makes each piece: higher scores first, 0.0 before -0.0, and equal scores at once."""
        keys = [(-score, -copysign(1, score)) for _, score, _ in self.pieces]
        order = {key: rank for rank, key in enumerate(sorted(set(keys)))}
        return [order[key] for key in keys]


Model = BPE | Ranks | WordPiece | WordLevel | Unigram | Pieces


def vocab_of(model: Model) -> dict[str, int]:
    """Each token of the model, with its id. Callers must not change the result."""
    if isinstance(model, Unigram):
        return {token: index for index, (token, _) in enumerate(model.vocab)}
    if isinstance(model, Pieces):
        return {piece: index for index, (piece, _, _) in enumerate(model.pieces)}
    return model.vocab


def as_bpe(model: Ranks) -> BPE:
    """The same ids from a list of merges: every way to make a token from two others, in order of id.

    A token's bytes always merge the same way, so only one of its merges applies and their order is moot.
    """
    vocab = model.vocab
    return BPE(vocab=vocab, merges=splits_of(sorted(vocab, key=vocab.__getitem__), vocab), ignore_merges=True)


def splits_of(tokens: Iterable[str], vocab: Collection[str]) -> list[tuple[str, str]]:
    """Every way to make each of the tokens, in turn, from two in the vocabulary."""
    lengths = set(map(len, vocab))  # Without this, one huge token would cost its length squared.
    return [
        (token[:cut], token[cut:])
        for token in tokens
        for cut in range(1, len(token))
        if cut in lengths and token[:cut] in vocab and token[cut:] in vocab
    ]
