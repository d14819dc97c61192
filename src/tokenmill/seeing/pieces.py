"""A text, divided where its tokens divide it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tokenmill.kernels.engine.encoder import Special
    from tokenmill.tokenizer import Tokenizer

# How vocabularies spell a space. Some tokenizers leave it out of a token's offsets.
SPACES = ("Ġ", "▁", " ")


@dataclass
class Piece:
    """Some characters and their tokens. Tokens that share a character share a piece.

    Text that the tokenizer drops has no tokens, and a token that it adds has no text.
    """

    text: str
    ids: list[int]
    tokens: list[str]


def pieces_of(
    tokenizer: Tokenizer, text: str, *, add_special_tokens: bool = False, special: Special = "text"
) -> list[Piece]:
    """The pieces' texts join to `text`, and their ids to what `encode` gives."""
    encoding = tokenizer.encode_detailed(text, add_special_tokens=add_special_tokens, special=special)
    pieces: list[Piece] = []
    done = 0
    for id, token, (start, end) in zip(encoding.ids, encoding.tokens, encoding.offsets, strict=True):
        if start > done and not (token.startswith(SPACES) and text[done:start].isspace()):
            pieces.append(Piece(text[done:start], [], []))
            done = start
        if start >= done or start == end:
            pieces.append(Piece("", [], []))
        pieces[-1].text += text[done:end]
        pieces[-1].ids.append(id)
        pieces[-1].tokens.append(token)
        done = max(done, end)
    if done < len(text):
        pieces.append(Piece(text[done:], [], []))
    return pieces
