"""How to truncate and pad."""

from collections.abc import Collection
from dataclasses import dataclass
from operator import index
from typing import Literal, TypedDict, get_args

from tokenmill.compiler.template import special_run
from tokenmill.errors import InputError
from tokenmill.kernels.detailed.runs import Run

Side = Literal["left", "right"]
Strategy = Literal["longest_first", "only_first", "only_second"]
LARGEST_NUMBER = (1 << 32) - 1


class Options(TypedDict, total=False):
    """The further keywords of `encode_detailed`, which docs/offsets.md describes."""

    truncation: Strategy
    truncation_side: Side
    padding: bool | int | Literal["longest", "max_length"]
    padding_side: Side
    pad_to_multiple_of: int | None
    pad_token: str
    pad_id: int
    pad_type_id: int


@dataclass(frozen=True)
class Truncation:
    """`max_length` includes the template's tokens. Windows overlap by `stride` tokens."""

    max_length: int
    stride: int = 0
    strategy: Strategy = "longest_first"
    side: Side = "right"

    def __post_init__(self) -> None:
        if index(self.max_length) < 0:
            raise InputError(f"max_length must be at least 0, not {self.max_length}")
        _check_number("stride", self.stride)
        check_choice("the truncation strategy", self.strategy, get_args(Strategy))
        check_choice("the truncation side", self.side, get_args(Side))


@dataclass(frozen=True)
class Padding:
    """To `length`, or else to the longest row of the batch, and then up to a `multiple`."""

    length: int | None = None
    multiple: int | None = None
    side: Side = "right"
    token: str = "[PAD]"
    id: int = 0
    type_id: int = 0

    def __post_init__(self) -> None:
        _check_number("the length to pad to", self.length or 0)
        _check_number("pad_to_multiple_of", self.multiple or 0)
        _check_number("pad_id", self.id)
        _check_number("pad_type_id", self.type_id)
        check_choice("the padding side", self.side, get_args(Side))

    def run(self) -> Run:
        return special_run([(self.token, self.id)], self.type_id, padding=True)


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}; it is {value!r}")


def _check_number(name: str, value: int) -> None:
    if not 0 <= index(value) <= LARGEST_NUMBER:
        raise InputError(f"{name} must be from 0 to {LARGEST_NUMBER:,}, not {value}")
