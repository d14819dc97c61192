"""The files of a trained tokenizer. Either all are written or none is."""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from tokenmill.atomic import replacing
from tokenmill.errors import InputError
from tokenmill.formats import tokenizer_json
from tokenmill.formats.companions import CONFIG
from tokenmill.spec import Spec
from tokenmill.spec.base import Component, steps_of
from tokenmill.spec.models import BPE
from tokenmill.spec.normalizers import Lowercase

if TYPE_CHECKING:
    from tokenmill.tokenizer import Tokenizer

DEFAULT_FORMATS = ("json", "vocab", "merges", "config", "zdx")
FORMATS = (*DEFAULT_FORMATS, "tiktoken")
NAMES = (
    "tokenizer.json",
    "zdx_tokenizer.json",
    "vocab.txt",
    "vocab.json",
    "merges.txt",
    "tokenizer.tiktoken",
    "tiktoken.json",
    CONFIG,
)
LAYOUT_VERSION = "1.0.1"
NOTE_VERSION = 1
ROLES = {
    "bos_token": "[BOS]",
    "eos_token": "[EOS]",
    "unk_token": "[UNK]",
    "pad_token": "[PAD]",
    "mask_token": "[MASK]",
    "sep_token": "[SEP]",
    "cls_token": "[CLS]",
}


def render(spec: Spec, formats: Collection[str], facts: Mapping[str, Any]) -> dict[str, bytes | None]:
    """Each file's name and contents: None for a list of lines that cannot hold some token.

    `facts` go into the config, and win over what it would say.
    """
    model = spec.model
    assert isinstance(model, BPE)
    files: dict[str, bytes | None] = {}
    if "json" in formats or "zdx" in formats:
        data = tokenizer_json.write(spec)
        names = {"json": "tokenizer.json", "zdx": "zdx_tokenizer.json"}
        files |= {name: data for format, name in names.items() if format in formats}
    if "vocab" in formats:
        files |= {"vocab.txt": _lines(model.vocab), "vocab.json": msgspec.json.encode(model.vocab)}
    if "merges" in formats:
        text = _lines(["#version: 0.2", *map(" ".join, model.merges)])
        files["merges.txt"] = text if text and text.count(b" ") == len(model.merges) + 1 else None
    if "tiktoken" in formats:
        from tokenmill.conversion.ranks import to_rank_file

        files["tokenizer.tiktoken"], pattern, special_tokens = to_rank_file(spec)
        files["tiktoken.json"] = as_json(
            {"version": NOTE_VERSION, "pattern": pattern, "special_tokens": special_tokens}
        )
    if "config" in formats:
        files[CONFIG] = as_json(_config(spec, model, facts))
    return files


def as_json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value)) + b"\n"


def inherited_facts(original: "Tokenizer | None", spec: Spec) -> dict[str, Any]:
    """The chat template of the tokenizer that `spec` came from, and its roles for added tokens."""
    if original is None:
        return {}
    from tokenmill.chat.config import DEFAULT, read_config

    config, added = read_config(original._companions), {token.content for token in spec.added_tokens}
    facts: dict[str, Any] = {role: token for role, token in config.tokens.items() if token in added}
    if config.templates:
        named = [{"name": name, "template": template} for name, template in config.templates.items()]
        facts["chat_template"] = config.templates[DEFAULT] if [*config.templates] == [DEFAULT] else named
    return facts


def check_folder(folder: str | os.PathLike[str]) -> None:
    """Fail before a long job rather than after it."""
    nearest = next(path for path in (Path(folder), *Path(folder).absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"cannot write to {folder}, as {nearest} is not a writable folder; choose another")


@contextmanager
def writing(files: Mapping[Path, bytes]) -> Iterator[dict[Path, Path]]:
    """Yield a scratch copy of each file, to check. They take their places if the block succeeds."""
    with ExitStack() as stack:
        scratches = {}
        for path, data in files.items():
            if path.is_dir():
                raise InputError(f"cannot write {path}, which is a folder; move it or choose another output")
            path.parent.mkdir(parents=True, exist_ok=True)
            scratches[path] = stack.enter_context(replacing(path))
            scratches[path].write_bytes(data)
        yield scratches


def _lines(lines: Collection[str]) -> bytes | None:
    data = ("\n".join(lines) + "\n").encode()
    return data if data.count(b"\n") == len(lines) and b"\r" not in data else None


def _config(spec: Spec, model: BPE, facts: Mapping[str, Any]) -> dict[str, Any]:
    special = {token.content: token.id for token in spec.added_tokens if token.special}
    return {
        "tokenizer_class": "PreTrainedTokenizerFast",
        "model_type": "BPE",
        "vocab_size": max(model.vocab.values()) + 1,
        "special_tokens": special,
        "do_lower_case": Lowercase() in steps_of(spec.normalizer),
        "pre_tokenizer": _name(spec.pre_tokenizer),
        "decoder": _name(spec.decoder),
        "zdx_version": LAYOUT_VERSION,
        "clean_up_tokenization_spaces": False,
        **{role: token for role, token in ROLES.items() if token in special},
        **facts,
    }


def _name(component: Component | None) -> str | None:
    return None if component is None else type(component).__name__
