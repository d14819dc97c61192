"""SentencePiece `.model` files, as sentencepiece 0.2 reads them."""

import re
from collections import Counter
from typing import Any, Literal

from google.protobuf.message import DecodeError

from tokenmill.errors import InputError, LimitError, UnsupportedError
from tokenmill.formats.sentencepiece_proto import model_class
from tokenmill.limits import LARGEST_ID, LARGEST_SCORE
from tokenmill.spec import Spec, as_special, decoders
from tokenmill.spec.base import Pattern
from tokenmill.spec.models import FALLBACK_TOKENS, PieceKind, Pieces
from tokenmill.spec.normalizers import SentencePiece
from tokenmill.spec.pre_tokenizers import Split

ALGORITHMS: dict[int, Literal["unigram", "bpe"]] = {1: "unigram", 2: "bpe"}
OTHER_ALGORITHMS = {3: "word", 4: "char"}
KINDS: dict[int, PieceKind] = {
    1: "normal",
    2: "unknown",
    3: "control",
    4: "user_defined",
    5: "unused",
    6: "byte",
}
MARK_INSIDE = re.compile("[^▁]▁")
BEFORE_MARKS = Split(Pattern(regex="(?<=[^▁])(?=▁)"), "Isolated")


def read(data: bytes) -> Spec:
    """Control pieces become special tokens, which text matches only on request."""
    try:
        file = model_class().FromString(data)
    except DecodeError:
        raise InputError("this SentencePiece model is damaged or cut short; get the file again") from None
    if not file.HasField("normalizer"):
        raise InputError("this SentencePiece model has no normalizer, so it is cut short; get the file again")
    if file.denormalizer.charsmap:
        raise UnsupportedError("SentencePiece denormalization rules are not supported; train without them")
    model = _read_model(file)
    return Spec(
        added_tokens=as_special(model.ids_of("control", "unknown")),
        normalizer=_read_normalizer(file, model),
        pre_tokenizer=BEFORE_MARKS if _has_words(model) else None,
        decoder=_decoder(file.normalizer),
        model=model,
    )


def _read_model(file: Any) -> Pieces:
    if (number := file.trainer.model_type) not in ALGORITHMS:
        name = OTHER_ALGORITHMS.get(number, number)
        raise UnsupportedError(f"SentencePiece model type {name!r} is not supported; use 'unigram' or 'bpe'")
    if len(file.pieces) > LARGEST_ID:
        raise LimitError(f"the model has over {LARGEST_ID:,} pieces")
    fallback = file.trainer.byte_fallback
    model = Pieces(ALGORITHMS[number], [_read_piece(*entry, fallback) for entry in enumerate(file.pieces)])
    for piece, count in Counter(piece for piece, _, _ in model.pieces).most_common(1):
        if count > 1:
            raise InputError(f"the piece {piece!r} is listed twice; remove one")
    if len(model.ids_of("unknown")) != 1:
        raise InputError("a SentencePiece model needs exactly one unknown piece")
    if model.ids_of("byte").keys() != set(FALLBACK_TOKENS if fallback else ()):
        raise InputError(
            "a SentencePiece model needs all 256 byte pieces with `byte_fallback`, and else none"
        )
    if not model.ids_of("normal"):
        raise InputError("the SentencePiece model has no normal piece")
    return model


def _read_piece(number: int, piece: Any, byte_fallback: bool) -> tuple[str, float, PieceKind]:
    """sentencepiece allows a zero byte only as an unused piece of its own."""
    try:
        text, kind = piece.text.decode(), KINDS[piece.kind]
    except (UnicodeDecodeError, KeyError):
        raise InputError(f"piece {number} is not UTF-8, or has no known type; get the file again") from None
    if text == "\0" and (byte_fallback or kind == "unused"):
        return text, 0.0, "unused"
    if not text or "\0" in text:
        raise InputError(f"piece {number} is empty or holds a zero byte; remove it")
    if not abs(piece.score) <= LARGEST_SCORE:
        raise LimitError(
            f"piece {number} has the score {piece.score}; scores must be within ±{LARGEST_SCORE}"
        )
    return text, piece.score, kind


def _read_normalizer(file: Any, model: Pieces) -> SentencePiece:
    side: Literal["start", "end"] = "end" if file.trainer.treat_whitespace_as_suffix else "start"
    return SentencePiece(
        charsmap=file.normalizer.charsmap,
        protected=tuple(model.ids_of("user_defined")),
        dummy_space=side if file.normalizer.add_dummy_prefix else None,
        remove_extra_whitespaces=file.normalizer.remove_extra_whitespaces,
        escape_whitespaces=file.normalizer.escape_whitespaces,
    )


def _has_words(model: Pieces) -> bool:
    """Whether text may be cut before each run of marks. Unigram's totals round differently if it is."""
    return (
        model.algorithm == "bpe"
        and "▁" in model.ids_of("normal")
        and not any(MARK_INSIDE.search(piece) for piece, _, _ in model.pieces)
    )


def _decoder(normalizer: Any) -> decoders.Decoder:
    steps = (decoders.Replace(Pattern(string="▁"), " "), decoders.ByteFallback(), decoders.Fuse())
    strips = normalizer.add_dummy_prefix or normalizer.remove_extra_whitespaces
    return decoders.Sequence((*steps, decoders.Strip(" ", 1, 0)) if strips else steps)
