"""Models turn one word into ids."""

from decimal import Decimal
from typing import Annotated

from msgspec import Meta

from tokenmill.spec.base import Component, Count, Id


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


Model = BPE | Ranks | WordPiece | WordLevel | Unigram


def vocab_of(model: Model) -> dict[str, int]:
    """Each token of the model, with its id. Callers must not change the result."""
    if isinstance(model, Unigram):
        return {token: index for index, (token, _) in enumerate(model.vocab)}
    return model.vocab


def as_bpe(model: Ranks) -> BPE:
    """The same ids from a list of merges: every way to make a token from two others, in order of id.

    A token's bytes always merge the same way, so only one of its merges applies and their order is moot.
    """
    vocab = model.vocab
    merges = [
        (token[:cut], token[cut:])
        for token in sorted(vocab, key=vocab.__getitem__)
        for cut in range(1, len(token))
        if token[:cut] in vocab and token[cut:] in vocab
    ]
    return BPE(vocab=vocab, merges=merges, ignore_merges=True)
