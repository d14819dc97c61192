"""The tables of sentencepiece's normalizer."""

import numpy as np
from numpy.typing import NDArray

from tokenmill.compiler.normalizing.charsmap import UNIT_BYTES, Trie, divide, trie_size
from tokenmill.compiler.trie import build_trie, check_lengths
from tokenmill.errors import InputError, LimitError
from tokenmill.limits import CHARSMAP_RULE_BYTES, NESTED_PIECES
from tokenmill.spec.normalizers import SentencePiece
from tokenmill.tables import Section

SPACE = ord(" ")
UNIT_BLOCK = 1024
# A map with no rules: one unit that leads nowhere.
NO_UNITS = b"\xff" * UNIT_BYTES


def compile_piece_normalizer(step: SentencePiece) -> Section:
    _check_nesting(step.protected)
    units, outputs = _checked_parts(step.charsmap) if step.charsmap else (NO_UNITS, b"")
    protected = [piece.encode() for piece in step.protected]
    pairs, opens_with_space = _pairs_in_keys(Trie(units))
    for key in protected:
        pairs[list(key[:-1]), list(key[1:])] = pairs[list(key[-1:])] = True
        opens_with_space |= key.startswith(b" ")
    pairs[0x80:] = True
    mark = "▁" if step.escape_whitespaces else " "
    return {
        "kernel": "stages.piece_normalizer.PieceNormalizer",
        "units": units,
        "outputs": outputs,
        "protected": build_trie(protected, [0] * len(protected)),
        "steady": (~pairs).tobytes(),
        "mark": mark.encode(),
        "mark_code": 0 if opens_with_space or step.dummy_space == "end" else ord(mark),
        "prefixes": step.dummy_space == "start",
        "suffixes": step.dummy_space == "end",
        "squeezes": step.remove_extra_whitespaces,
    }


def _check_nesting(pieces: tuple[str, ...]) -> None:
    """sentencepiece overlooks a user-defined piece that starts with too many others."""
    check_lengths(pieces)
    nest: list[str] = []
    for piece in sorted(pieces):
        while nest and not piece.startswith(nest[-1]):
            nest.pop()
        nest.append(piece)
        if len(nest) > NESTED_PIECES:
            raise LimitError(f"over {NESTED_PIECES} user-defined pieces start {piece!r}; remove some")


def _checked_parts(charsmap: bytes) -> tuple[bytes, bytes]:
    size = trie_size(charsmap)
    units, outputs = divide(charsmap, size)
    if not size or size % UNIT_BLOCK or not outputs.endswith(b"\0"):
        raise InputError("the normalizer's character map is damaged; get the file again")
    if max(map(len, outputs.split(b"\0"))) > CHARSMAP_RULE_BYTES:
        raise LimitError(f"a rule of the character map gives over {CHARSMAP_RULE_BYTES} bytes")
    return units, outputs


def _pairs_in_keys(trie: Trie) -> tuple[NDArray[np.bool_], bool]:
    """Which bytes follow each in some key (all, if it ends one), and whether a key starts with a space."""
    bases = np.minimum(trie.bases, len(trie.bases))  # A wild base must not enlarge the tables of `isin`.
    labels, ends_key = trie.labels[trie.is_node], trie.ends_key[trie.is_node]
    parents, children = trie.parent_bases[trie.is_node], bases[trie.is_node]
    reached = np.zeros(len(labels), bool)
    level = first_level = parents == bases[0]
    for _ in range(CHARSMAP_RULE_BYTES):
        reached |= level
        level = np.isin(parents, children[level], kind="table")
    if level.any():
        raise LimitError(f"a rule of the character map reads over {CHARSMAP_RULE_BYTES} bytes")
    pairs = np.zeros((256, 256), bool)
    for label in np.unique(labels[reached & (labels < 0x80)]):
        pairs[label, labels[np.isin(parents, children[reached & (labels == label)], kind="table")]] = True
    pairs[labels[reached & ends_key]] = True
    return pairs, SPACE in labels[first_level]
