"""Format 2.0, which tokenizers 1.x saves, respelled as the components of format 1.0.

It tags each regex with its dialect, moves the byte map onto the model and the prefixes into a
`piece_normalizer`, and names a template's tokens by id.
"""

from typing import Any, Literal

import msgspec

from tokenmill.errors import InputError, UnsupportedError
from tokenmill.patterns import translate
from tokenmill.spec import Spec, processors
from tokenmill.spec.base import Character, Count, Frozen, Id, PrependScheme
from tokenmill.spec.models import vocab_of

Json = dict[str, Any]

DEFAULTS: dict[str, Json] = {"Split": {"behavior": "Isolated"}, "Digits": {"individual_digits": False}}
BYTE_MAP = {"type": "ByteLevel", "add_prefix_space": False, "use_regex": False}
NO_LIMIT = msgspec.Raw(b"%d" % ((1 << 32) - 1))


class Regex(Frozen, frozen=True):
    pattern: str
    syntax: Literal["oniguruma", "fancy_regex"]


class PrefixSpace(Frozen, frozen=True, tag=True):
    pass


class Metaspace(Frozen, frozen=True, tag=True):
    replacement: Character
    prepend: PrependScheme
    whitespace_match: Literal["only_space", "any_unicode"]


class Slot(Frozen, frozen=True):
    seq: Literal["A", "B"] | None = None
    ids: tuple[Id, ...] | None = None
    type_id: Count = 0


class TemplateProcessing(Frozen, frozen=True, tag=True):
    single: tuple[Slot, ...]
    pair: tuple[Slot, ...]


def respell(fields: Json) -> Json:
    """The fields of a file in format 1.0, less the post-processor. The model's are `msgspec.Raw`."""
    model = dict(fields["model"])
    if model.get("max_input_chars_per_word") == msgspec.Raw(b"null"):
        model["max_input_chars_per_word"] = NO_LIMIT
    splits = _members(_respelled(fields["pre_tokenizer"]))
    steps = _with_prefix(msgspec.convert(fields["piece_normalizer"], Metaspace | PrefixSpace | None), splits)
    if "merges" in model and "byte_level" not in model:
        raise InputError("a BPE model in format 2.0 needs `byte_level`; set it to true or false")
    if "merges" in model and msgspec.json.decode(model["byte_level"], type=bool):
        steps.append(BYTE_MAP)
    return fields | {
        "version": "1.0",
        "normalizer": _respelled(fields["normalizer"]),
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": steps} if steps else None,
        "post_processor": None,
        "decoder": _respelled(fields["decoder"]),
        "model": model,
    }


def with_template(spec: Spec, post_processor: Any) -> Spec:
    template = msgspec.convert(post_processor, TemplateProcessing | None)
    if template is None:
        return spec
    wanted = {number for slot in (*template.single, *template.pair) for number in slot.ids or ()}
    vocab = vocab_of(spec.model) | {token.content: token.id for token in spec.added_tokens}
    names = {number: token for token, number in vocab.items() if number in wanted}
    if missing := wanted - names.keys():
        raise InputError(f"the template has the id {min(missing)}, which no token has; add that token")
    single, pair = (
        tuple(piece for slot in slots for piece in _pieces(slot, names))
        for slots in (template.single, template.pair)
    )
    tokens = {name: processors.TemplateTokens(name, (number,), (name,)) for number, name in names.items()}
    return msgspec.structs.replace(spec, post_processor=processors.TemplateProcessing(single, pair, tokens))


def _pieces(slot: Slot, names: dict[int, str]) -> list[processors.Piece]:
    if slot.seq:
        return [processors.Piece(sequence=processors.SequenceSlot(slot.seq, slot.type_id))]
    if slot.ids is None:
        raise InputError("a template piece needs `seq` or `ids`")
    return [processors.Piece(special_token=processors.TokenSlot(names[id], slot.type_id)) for id in slot.ids]


def _respelled(part: Any) -> Any:
    if isinstance(part, list):
        return [_respelled(child) for child in part]
    if not isinstance(part, dict):
        return part
    if "Regex" in part:
        regex = msgspec.convert(part["Regex"], Regex)
        if regex.syntax == "oniguruma":
            return part | {"Regex": regex.pattern}
        return part | {"Regex": translate(regex.pattern, "tiktoken", "tokenizers")}
    return DEFAULTS.get(str(part.get("type")), {}) | {key: _respelled(value) for key, value in part.items()}


def _members(step: Any) -> list[Any]:
    if isinstance(step, dict) and step.get("type") == "Sequence":
        return msgspec.convert(step.get("pretokenizers"), list[Any])
    return [] if step is None else [step]


def _with_prefix(prefix: Metaspace | PrefixSpace | None, splits: list[Any]) -> list[Any]:
    if prefix is None:
        return splits
    if isinstance(prefix, PrefixSpace):
        prefix = Metaspace(" ", "always", "only_space")
    at_marks = {"type": "Split", "pattern": {"String": prefix.replacement}, "behavior": "MergedWithNext"}
    divides = splits[:1] in ([at_marks], [at_marks | {"invert": False}])
    metaspace = {"type": "Metaspace", "replacement": prefix.replacement, "prepend_scheme": prefix.prepend}
    steps = [metaspace | {"split": divides}, *splits[divides:]]
    if prefix.whitespace_match == "only_space":
        return steps
    if not divides or prefix.prepend != "always":
        raise UnsupportedError(
            'a Metaspace with "any_unicode" needs `prepend: "always"` and a Split at its mark'
        )
    return [{"type": "WhitespaceSplit"}, *steps]
