"""Truncation and padding as `tokenizer.json` spells them."""

from typing import Any, Literal, TypeVar

import msgspec

from tokenmill.detailed.options import Padding, Side, Strategy, Truncation
from tokenmill.errors import InputError

STRATEGIES: dict[str, Strategy] = {
    "LongestFirst": "longest_first",
    "OnlyFirst": "only_first",
    "OnlySecond": "only_second",
}
SIDES: dict[str, Side] = {"Left": "left", "Right": "right"}
Saved = TypeVar("Saved")


class _SavedTruncation(msgspec.Struct, kw_only=True):
    direction: Literal["Left", "Right"] = "Right"
    max_length: int
    strategy: Literal["LongestFirst", "OnlyFirst", "OnlySecond"]
    stride: int


class _Fixed(msgspec.Struct, rename="pascal"):
    fixed: int


class _SavedPadding(msgspec.Struct, kw_only=True):
    strategy: Literal["BatchLongest"] | _Fixed
    direction: Literal["Left", "Right"]
    pad_to_multiple_of: int | None = None
    pad_id: int
    pad_type_id: int
    pad_token: str


def read_truncation(fields: dict[str, Any]) -> Truncation:
    saved = _convert(fields, _SavedTruncation, "truncation")
    return Truncation(saved.max_length, saved.stride, STRATEGIES[saved.strategy], SIDES[saved.direction])


def read_padding(fields: dict[str, Any]) -> Padding:
    saved = _convert(fields, _SavedPadding, "padding")
    length = saved.strategy.fixed if isinstance(saved.strategy, _Fixed) else None
    return Padding(
        length,
        saved.pad_to_multiple_of,
        SIDES[saved.direction],
        saved.pad_token,
        saved.pad_id,
        saved.pad_type_id,
    )


def write_truncation(truncation: Truncation) -> dict[str, Any]:
    return {
        "direction": truncation.side.title(),
        "max_length": truncation.max_length,
        "strategy": truncation.strategy.title().replace("_", ""),
        "stride": truncation.stride,
    }


def write_padding(padding: Padding) -> dict[str, Any]:
    strategy = "BatchLongest" if padding.length is None else {"Fixed": padding.length}
    return {"strategy": strategy, "direction": padding.side.title(), **pad_options(padding)}


def pad_options(padding: Padding) -> dict[str, Any]:
    """The fields that a file and `Tokenizer.padding` spell alike."""
    return {
        "pad_to_multiple_of": padding.multiple,
        "pad_id": padding.id,
        "pad_type_id": padding.type_id,
        "pad_token": padding.token,
    }


def _convert(fields: dict[str, Any], kind: type[Saved], name: str) -> Saved:
    try:
        return msgspec.convert(fields, kind)
    except msgspec.ValidationError as error:
        raise InputError(f"the file's `{name}`: {error}; correct it, or make it null") from None
