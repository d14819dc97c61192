"""A whole spec to images."""

from array import array
from typing import NamedTuple

from tokenmill.compiler.decoders import compile_decoder
from tokenmill.compiler.models.bpe import compile_bpe, has_affixes, is_regular
from tokenmill.compiler.models.pieces import compile_pieces
from tokenmill.compiler.models.unigram import compile_unigram
from tokenmill.compiler.models.word_cuts import word_cuts
from tokenmill.compiler.models.wordpiece import compile_wordlevel, compile_wordpiece
from tokenmill.compiler.shortcuts import cache_point, keep_spaces, leave_marks, split_first
from tokenmill.compiler.stages import compile_front, compile_steps
from tokenmill.compiler.steps import BYTE_MAP, Step, is_split, lower
from tokenmill.compiler.template import wrapping
from tokenmill.errors import LimitError
from tokenmill.formats.packed import pack
from tokenmill.limits import LARGEST_ID
from tokenmill.spec import Spec
from tokenmill.spec.byte_level import ALPHABET
from tokenmill.spec.models import (
    BPE,
    FALLBACK_TOKENS,
    Model,
    Pieces,
    Ranks,
    Unigram,
    WordPiece,
    as_bpe,
    vocab_of,
)
from tokenmill.tables import Image, Section, as_stages

# Valid UTF-8 has no other bytes.
TEXT_BYTES = ALPHABET[:0xC0] + ALPHABET[0xC2:0xF5]


class View(NamedTuple):
    """How a model sees words: as raw bytes, or as text in which a `mark` and the space change places."""

    byte_level: bool
    mark: str | None = None


def compile_tokenizer(spec: Spec) -> Image:
    """Everything that `encode` and `decode` need."""
    opening, closing = wrapping(spec.post_processor)
    ids = [*vocab_of(spec.model).values(), *(token.id for token in spec.added_tokens)]
    size = max(ids, default=-1) + 1
    if size > LARGEST_ID + 1:
        raise LimitError(f"ids must be at most {LARGEST_ID:,}")
    facts = {
        "vocab_size": size,
        "default_special": "text" if isinstance(spec.model, Ranks | Pieces) else "match",
        "is_special": bytes(token.special for token in spec.added_tokens),
        "spells_special": _may_spell(spec.model, _special_ids(spec)),
        "opening": array("I", opening),
        "closing": array("I", closing),
        "spec": pack(spec),
    }
    return {
        "facts": facts,
        **compile_encoder(spec, literal=False, hiding=False),
        "decoder": compile_decoder(spec),
    }


def compile_encoder(spec: Spec, *, literal: bool, hiding: bool) -> Image:
    """The stages "front" and "back" of the word cache, and the "model".

    A `literal` pipeline takes no shortcut that moves a word or an offset. It has no "model" if the other
    pipeline's serves. When `hiding`, the model produces no special token.
    """
    early, late = lower(spec)
    steps, view = _model_view(spec, early, late, literal)
    early, late = steps[: len(early)], list(filter(None, steps[len(early) :]))
    wordless = not (literal or view.byte_level or any(map(is_split, late)))
    if wordless and isinstance(spec.model, BPE) and is_regular(spec.model):
        late += word_cuts(spec.model, view.mark)
    late = split_first(late) if literal else late
    point = len(late) if literal else cache_point(late)
    image = as_stages("front", compile_front(spec.added_tokens, early, late[:point]))
    back, marking = leave_marks(late[point:]) if isinstance(spec.model, Unigram) else (late[point:], {})
    image |= as_stages("back", compile_steps(back))
    if not literal or view != _model_view(spec, *lower(spec), literal=False)[1]:
        image["model"] = _compile_model(spec.model, _special_ids(spec) if hiding else frozenset(), view)
        image["model"] |= marking
    return image


def compile_words(spec: Spec, *, spelled: bool = False) -> Image:
    """The literal stages. Unless `spelled`, they omit a last mapping of bytes, so that words are text."""
    early, late = lower(spec)
    if late[-1:] == [BYTE_MAP] and not spelled:
        late.pop()
    return as_stages("front", compile_front(spec.added_tokens, early, late))


def _model_view(spec: Spec, early: list[Step], late: list[Step], literal: bool) -> tuple[list[Step], View]:
    """Move into the vocabulary the steps that can be done there, and return the rest."""
    model, steps = spec.model, [*early, *late]
    if isinstance(model, Ranks):
        return steps[:-1], View(True)
    if not isinstance(model, BPE) or has_affixes(model):
        return steps, View(False)
    if late[-1:] == [BYTE_MAP]:
        # A missing byte is dropped unless it has a stand-in, and that shifts tokenizers' offsets too.
        drops = model.unk_token is None and not model.byte_fallback
        needed = ALPHABET if not drops else TEXT_BYTES if literal else ""
        if model.vocab.keys() >= set(needed):
            return steps[:-1], View(True)
    if literal or any(token.normalized for token in spec.added_tokens):
        return steps, View(False)
    steps, mark = keep_spaces(steps, model.vocab)
    return steps, View(False, mark)


def _compile_model(model: Model, hidden: frozenset[int], view: View) -> Section:
    if isinstance(model, BPE | Ranks):
        return compile_bpe(as_bpe(model) if isinstance(model, Ranks) else model, hidden, *view)
    if isinstance(model, Pieces):
        return compile_pieces(model, hidden)
    if isinstance(model, Unigram):
        return compile_unigram(model, hidden)
    if isinstance(model, WordPiece):
        return compile_wordpiece(model, hidden)
    return compile_wordlevel(model, hidden)


def _special_ids(spec: Spec) -> frozenset[int]:
    return frozenset(token.id for token in spec.added_tokens if token.special)


def _may_spell(model: Model, ids: frozenset[int]) -> bool:
    """False only if no text can make the model produce one of these ids, except as its unknown token."""
    vocab = model.ids_of("normal", "user_defined") if isinstance(model, Pieces) else vocab_of(model)
    tokens = [token for token, id in vocab.items() if id in ids]
    if not isinstance(model, BPE) or model.ignore_merges or has_affixes(model):
        return bool(tokens)
    return any(
        len(token) == 1
        or token in FALLBACK_TOKENS
        or any(token[:cut] in vocab and token[cut:] in vocab for cut in range(len(token)))
        for token in tokens
    )
