"""The check of saved files: they read back as what was trained, and text survives a trip through them.

The trip merges in the plainest way. Compiling the vocabulary for the kernels would take longer than training.
"""

from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path

from tokenmill.errors import TokenmillError
from tokenmill.formats import tokenizer_json
from tokenmill.kernels.engine.word_list import list_words
from tokenmill.kernels.stages.added import Policy
from tokenmill.spec import Spec
from tokenmill.spec.byte_level import spell, unspell
from tokenmill.spec.models import BPE, FALLBACK_TOKENS
from tokenmill.training.counting import Splitter
from tokenmill.training.pipeline import SPACE_MARK, Pipeline
from tokenmill.training.trainer import reads_bytes

SAMPLE = (
    "The quick brown fox doesn't jump over 1,234.5 lazy dogs.\r\n\n"
    "\tif (a != b) {  return [BOS]x; }  \x00\x7f\n"
    " Ünïcödé, русский, العربية, हिन्दी, 日本語のテキスト, 한국어 🙂\U0010ffff "
)

Ranks = Mapping[tuple[str, str], int]


def merged(pieces: list[str], ranks: Ranks, least: int = 1) -> list[str]:
    """Apply merges, the lowest rank first, while there are more than `least` pieces."""
    while len(pieces) > least:
        found = [(ranks[pair], at) for at, pair in enumerate(pairwise(pieces)) if pair in ranks]
        if not found:
            break
        _, at = min(found)
        pieces[at : at + 2] = [pieces[at] + pieces[at + 1]]
    return pieces


def check_saved(
    saved: Mapping[Path, Path], files: Mapping[Path, bytes], spec: Spec, pipeline: Pipeline
) -> None:
    """`saved` says where each of the `files` of this spec now is."""
    for path, data in files.items():
        if saved[path].read_bytes() != data:
            raise TokenmillError(f"{path} does not read back as it was written; check the disk")
    whole = next((data for path, data in files.items() if path.name.endswith("tokenizer.json")), None)
    if whole is not None and tokenizer_json.read(whole, "tokenizer.json") != spec:
        raise TokenmillError("tokenizer.json does not hold the trained tokenizer, so nothing was saved")
    assert isinstance(spec.model, BPE)
    words = list_words(Splitter(pipeline.spec()).stages, Policy(), SAMPLE)
    bytewise = reads_bytes(spec)
    if not (bytewise or spec.model.byte_fallback):
        # Such a model loses the characters that it never saw.
        words = [word for word in words if spec.model.vocab.keys() >= set(word)]
    expected = SAMPLE if pipeline.lossless else "".join(words).replace(SPACE_MARK, " ")
    if _round_trip(words, spec.model, bytewise).replace(SPACE_MARK, " ") != expected:
        raise TokenmillError("the trained tokenizer fails the round trip, so nothing was saved")


def _round_trip(words: list[str], model: BPE, bytewise: bool) -> str:
    """The words to ids, and the ids to text."""
    ranks = dict(zip(model.merges, range(len(model.merges)), strict=True))
    pieces = [
        piece for word in words for piece in merged(list(spell(word.encode()) if bytewise else word), ranks)
    ]
    ids = [model.vocab[token] for piece in pieces for token in _with_fallback(piece, model)]
    tokens = list(model.vocab)
    return b"".join(_bytes_of(tokens[id], bytewise) for id in ids).decode(errors="replace")


def _with_fallback(piece: str, model: BPE) -> list[str]:
    return [piece] if piece in model.vocab else [FALLBACK_TOKENS[byte] for byte in piece.encode()]


def _bytes_of(token: str, bytewise: bool) -> bytes:
    if bytewise:
        return unspell(token) or b""
    return bytes([FALLBACK_TOKENS.index(token)]) if token in FALLBACK_TOKENS else token.encode()
