"""From the keywords of `encode_detailed` to the kernel that carries them out."""

from __future__ import annotations

from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

from tokenmill.compiler.template import lay_out
from tokenmill.detailed.encoding import Encoding
from tokenmill.detailed.options import Options, Padding, Truncation, check_choice
from tokenmill.detailed.source import open_source
from tokenmill.errors import InputError
from tokenmill.formats.packed import unpack_fields
from tokenmill.kernels.detailed.framer import Frame, Framer
from tokenmill.spec import AddedToken
from tokenmill.spec.base import Frozen
from tokenmill.spec.processors import Processor

if TYPE_CHECKING:
    from tokenmill.kernels.engine.encoder import Special
    from tokenmill.tokenizer import Tokenizer

KEPT_LAYOUTS = 4


class Trimmings(Frozen, frozen=True):
    """The fields of a spec that matter after the model has run."""

    padding: dict[str, Any] | None
    added_tokens: tuple[AddedToken, ...]
    post_processor: Processor | None


def framer_for(
    tokenizer: Tokenizer,
    add_special_tokens: bool,
    special: Special,
    max_length: int | None,
    stride: int,
    options: Options,
) -> Framer:
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unknown option {min(unknown)!r}; there are: {', '.join(Options.__annotations__)}")
    memo, program = tokenizer._memo, tokenizer._program
    if "layouts" not in memo:
        memo["trimmings"] = unpack_fields(program.facts["spec"], Trimmings)
        memo["layouts"] = lru_cache(KEPT_LAYOUTS)(partial(lay_out, memo["trimmings"].post_processor))
    mode, layouts = tokenizer._mode(special), memo["layouts"]
    if mode not in memo:
        hiding = (special or program.facts["default_special"]) != "match"
        memo[mode] = open_source(program, mode, hiding, tokenizer._cache_bytes)
    truncation = _truncation(max_length, stride, options)

    def make_frame(paired: bool) -> Frame:
        layout = layouts(paired, bool(add_special_tokens))
        if truncation and truncation.max_length < layout.added:
            raise InputError(f"max_length must be at least {layout.added}, for the template's tokens")
        return Frame(layout, truncation)

    return Framer(
        memo[mode], Encoding, make_frame, _padding(tokenizer, memo["trimmings"], max_length, options)
    )


def _truncation(max_length: int | None, stride: int, options: Options) -> Truncation | None:
    if max_length is not None:
        strategy, side = options.get("truncation", "longest_first"), options.get("truncation_side", "right")
        return Truncation(max_length, stride, strategy, side)
    if stride or "truncation" in options or options.get("padding") == "max_length":
        raise InputError('stride, truncation and padding="max_length" need a max_length; give one')
    return None


def _padding(
    tokenizer: Tokenizer, trimmings: Trimmings, max_length: int | None, options: Options
) -> Padding | None:
    multiple = options.get("pad_to_multiple_of")
    padding = options.get("padding", multiple is not None)
    if padding is False:
        return None
    if isinstance(padding, str):
        check_choice("padding", padding, ("longest", "max_length"))
        length = max_length if padding == "max_length" else None
    else:
        length = None if padding is True else padding
    token, id = _pad_token(tokenizer, trimmings, options)
    return Padding(
        length, multiple, options.get("padding_side", "right"), token, id, options.get("pad_type_id", 0)
    )


def _pad_token(tokenizer: Tokenizer, trimmings: Trimmings, options: Options) -> tuple[str, int]:
    """The one asked for, or the file's, or a special token named for padding, or tokenizers' default."""
    if "pad_id" in options:
        id = options["pad_id"]
        return options.get("pad_token") or tokenizer.id_to_token(id) or Padding.token, id
    if "pad_token" in options:
        if (found := tokenizer.token_to_id(options["pad_token"])) is None:
            raise InputError(f"pad_token {options['pad_token']!r} is not in the vocabulary; give pad_id too")
        return options["pad_token"], found
    if saved := trimmings.padding:
        return saved.get("pad_token", Padding.token), saved.get("pad_id", Padding.id)
    for token in trimmings.added_tokens:
        if token.special and token.content.lower().strip("[]<>|") in ("pad", "padding"):
            return token.content, token.id
    return Padding.token, Padding.id
