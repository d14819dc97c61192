"""The tables that find added tokens."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tokenmill.compiler.trie import build_trie, check_lengths
from tokenmill.kernels.stages.added import LSTRIP, RSTRIP, SINGLE_WORD  # type: ignore[attr-defined]
from tokenmill.spec import AddedToken
from tokenmill.tables import Section
from tokenmill.unicode import characters

MOST_PROBES = 8
LANES = 16


def compile_added(tokens: Sequence[AddedToken], spellings: dict[int, bytes]) -> Section:
    """A stage that looks for each spelling, and reports the token with that index."""
    check_lengths(spelling.decode(errors="replace") for spelling in spellings.values())
    flags = [
        SINGLE_WORD * token.single_word | LSTRIP * token.lstrip | RSTRIP * token.rstrip for token in tokens
    ]
    present = [(flags[index], spelling) for index, spelling in spellings.items()]
    openings = np.zeros((256, 256), bool)
    for start in {spelling[:2] for _, spelling in present}:
        openings[tuple(start)] = True
    return {
        "kernel": "stages.added.AddedTokens",
        "trie": build_trie(spellings.values(), spellings),
        "added": np.array([(token.id, flag) for token, flag in zip(tokens, flags, strict=True)], np.uint32),
        "probes": np.frombuffer(_probes(openings), np.uint8).repeat(LANES),
        "openings": np.packbits(openings, bitorder="little"),
        "joins": np.packbits(_joins(present), bitorder="little"),
        "word_edges": _edges("rust_word") if any(flag & SINGLE_WORD for flag, _ in present) else b"",
        "space_edges": _edges("white_space") if any(flag & (LSTRIP | RSTRIP) for flag, _ in present) else b"",
    }


def _probes(openings: NDArray[np.bool_]) -> bytes:
    """Masked pairs of bytes that between them cover every opening: first, its mask, second, its mask."""
    firsts = np.flatnonzero(openings.any(axis=1))
    groups = [firsts] if len(firsts) > MOST_PROBES else firsts[:, None]
    return b"".join(_cover(group) + _cover(np.flatnonzero(openings[group].any(axis=0))) for group in groups)


def _cover(values: NDArray[np.intp]) -> bytes:
    """One of the values, and a mask of the bits on which all agree."""
    return bytes([values[0], 0xFF ^ np.bitwise_or.reduce(values ^ values[0])])


def _joins(present: list[tuple[int, bytes]]) -> NDArray[np.bool_]:
    """The pairs of bytes between which text must not be cut.

    Those are the pairs inside a token; any after a token, where the text must not resume; and any before a
    token that looks at what precedes it.
    """
    joins = np.zeros((256, 256), bool)
    text = np.frombuffer(b"".join(spelling for _, spelling in present), np.uint8)
    joins[text[:-1], text[1:]] = True
    joins[list({spelling[-1] for _, spelling in present})] = True
    joins[:, list({spelling[0] for flag, spelling in present if flag & SINGLE_WORD})] = True
    return joins


def _edges(name: str) -> NDArray[np.uint32]:
    return np.array([(first, last + 1) for first, last in characters(name)], np.uint32)
