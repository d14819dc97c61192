"""`tokenizer.json`, as tokenizers 0.23.3 reads format 1.0. Format 2.0 is first respelled as that."""

import codecs
import re
from collections.abc import Iterable
from itertools import repeat
from typing import Any, get_type_hints

import msgspec
from msgspec.structs import replace

from tokenmill.errors import InputError, LimitError, UnsupportedError, naming
from tokenmill.formats.portable import portable
from tokenmill.spec import AddedToken, Spec
from tokenmill.spec.base import steps_of
from tokenmill.spec.models import BPE, Model, Unigram, WordLevel, WordPiece, vocab_of
from tokenmill.spec.normalizers import SentencePiece
from tokenmill.spec.pre_tokenizers import RankSplit

MODELS: dict[str, type[Model]] = {model.__name__: model for model in (BPE, WordPiece, WordLevel, Unigram)}
LIST_OF_STRINGS = re.compile(rb'\[\s*"')


class _File(msgspec.Struct):
    """The model's large fields stay unparsed until its type is known."""

    model: dict[str, msgspec.Raw]
    version: str = "1.0"
    truncation: Any = None
    padding: Any = None
    added_tokens: Any = ()
    normalizer: Any = None
    piece_normalizer: Any = None
    pre_tokenizer: Any = None
    post_processor: Any = None
    decoder: Any = None


def read(data: bytes, name: str) -> Spec:
    with naming(name):
        try:
            return _read(msgspec.json.decode(data.removeprefix(codecs.BOM_UTF8), type=_File))
        except msgspec.ValidationError as error:
            raise UnsupportedError(
                f"{error}; docs/compatibility.md lists what a tokenizer.json may hold"
            ) from None
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise InputError(f"{error}; the file must be whole JSON in UTF-8") from None
        except RecursionError:
            raise LimitError("the JSON is nested too deeply") from None


def write(spec: Spec) -> bytes:
    """Raises `UnsupportedError` if no file in format 1.0 gives the same ids."""
    spec = portable(spec)
    if moved := set(spec.added_tokens) - set(number_added_tokens(spec.added_tokens, spec.model)):
        token = min(moved, key=lambda token: token.id)
        raise UnsupportedError(
            f"tokenizer.json cannot give the added token {token.content!r} the id {token.id}; "
            "put the token in the model's vocabulary"
        )
    encoder = msgspec.json.Encoder(decimal_format="number")
    return msgspec.json.format(encoder.encode({"version": "1.0", **msgspec.structs.asdict(spec)}))


def number_added_tokens(tokens: Iterable[AddedToken], model: Model) -> tuple[AddedToken, ...]:
    """The ids that 0.23.3 gives, whatever the file says: the model's own, or else the next after its size."""
    vocab = vocab_of(model)
    next_id = len(model.vocab if isinstance(model, Unigram) else vocab)
    numbered: dict[str, AddedToken] = {}
    for token in filter(lambda token: token.content, tokens):
        if earlier := numbered.get(token.content):
            token = replace(token, id=earlier.id, special=token.special or earlier.special)
        elif token.content in vocab:
            token = replace(token, id=vocab[token.content])
        else:
            token, next_id = replace(token, id=next_id), next_id + 1
        numbered[token.content] = token
    return tuple(numbered.values())


def _read(file: _File) -> Spec:
    if file.version == "2.0":
        from tokenmill.formats import format_two

        older = _File(**format_two.respell(msgspec.structs.asdict(file)))
        return format_two.with_template(_read(older), file.post_processor)
    if file.version != "1.0":
        raise UnsupportedError(f"format version {file.version!r} is not supported; 1.0 and 2.0 are")
    fields = msgspec.structs.asdict(file) | {"model": {"type": "WordLevel", "vocab": {}}}
    fields["pre_tokenizer"], fields["decoder"] = _modernized(file.pre_tokenizer), _modernized(file.decoder)
    spec = msgspec.convert(fields, Spec)
    for step in (*steps_of(spec.normalizer), *steps_of(spec.pre_tokenizer)):
        if isinstance(step, RankSplit | SentencePiece):
            raise UnsupportedError(f"{type(step).__name__!r} is not part of this format")
    model = _read_model(file.model)
    return replace(spec, model=model, added_tokens=number_added_tokens(spec.added_tokens, model))


def _modernized(step: Any) -> Any:
    """Metaspace once said `add_prefix_space: false` for `prepend_scheme: never`."""
    if isinstance(step, list):
        return [_modernized(child) for child in step]
    if not isinstance(step, dict):
        return step
    if step.get("type") == "Metaspace":
        step = {key: value for key, value in step.items() if value is not None}
        if step.get("add_prefix_space") is False and step.setdefault("prepend_scheme", "never") != "never":
            raise InputError("Metaspace's `add_prefix_space` contradicts its `prepend_scheme`; remove one")
    return {key: _modernized(value) for key, value in step.items()}


def _read_model(raw: dict[str, msgspec.Raw]) -> Model:
    kind = msgspec.json.decode(raw["type"], type=str) if "type" in raw else _guess_model(raw)
    if kind not in MODELS:
        raise UnsupportedError(f"model {kind!r} is not supported; those that are: {', '.join(MODELS)}")
    types = get_type_hints(MODELS[kind], include_extras=True)
    fields = {}
    for field in msgspec.structs.fields(MODELS[kind]):
        if field.name in raw and raw[field.name] != msgspec.Raw(b"null"):
            try:
                fields[field.name] = _read_field(raw[field.name], field.name, types[field.name])
            except msgspec.ValidationError as error:
                raise InputError(f"`model.{field.name}`: {error}") from None
        elif field.required:
            raise InputError(f"the {kind} model has no `{field.name}`")
    return MODELS[kind](**fields)


def _read_field(raw: msgspec.Raw, name: str, kind: Any) -> Any:
    if name == "merges" and LIST_OF_STRINGS.match(memoryview(raw)):
        return parse_merges(msgspec.json.decode(raw, type=list[str]))
    return msgspec.json.decode(raw, type=kind)


def parse_merges(lines: Iterable[str]) -> list[tuple[str, str]]:
    """Merges in their older spelling, `"left right"`."""
    lines = [line for line in lines if line[:8] != "#version"]
    spaces = list(map(str.count, lines, repeat(" ")))
    if spaces.count(1) < len(lines):
        at = next(at for at, count in enumerate(spaces) if count != 1)
        raise InputError(f"merge {at + 1}, {lines[at]!r}, must be two tokens with one space between")
    tokens = " ".join(lines).split(" ")
    return list(zip(tokens[::2], tokens[1::2], strict=False))


def _guess_model(raw: dict[str, msgspec.Raw]) -> str:
    if "merges" in raw:
        return "BPE"
    if "max_input_chars_per_word" in raw:
        return "WordPiece"
    return "Unigram" if "vocab" in raw and bytes(raw["vocab"])[:1] == b"[" else "WordLevel"
