"""Which characters of a string the template wrote itself.

A string's shadow is the string with a blank for each character that came from anywhere else. A plain `str` is
all blanks, so an operation that this module does not follow can lose a control token, and never forge one.
The text is always computed by the real operation, so a template sees and prints what it would anywhere.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from jinja2 import TemplateError

BLANK = "\0"

# These lay out their operands by length alone, so running them on shadows gives the result's shadow.
LAYOUTS = frozenset(
    {"%", "*", "format", "format_map", "join", "center", "ljust", "rjust", "zfill", "reverse"}
    | {"upper", "lower", "capitalize", "title"}
)
# These return a part of their first operand, or parts. What else they are given is only searched for.
STRIPS = frozenset({"trim", "strip", "lstrip", "rstrip", "removeprefix", "removesuffix"})
SPLITS = frozenset({"split", "rsplit", "splitlines", "partition", "rpartition"})


class Marked(str):
    """The sandbox hides names that start with an underscore."""

    _shadow: str

    def __new__(cls, text: str, shadow: str | None = None) -> str:  # type: ignore[misc]
        """Jinja makes a string of the type of another, and that is a plain one."""
        if shadow is None:
            return text
        self = super().__new__(cls, text)
        self._shadow = shadow
        return self

    def __str__(self) -> str:
        return self

    def __getitem__(self, key: Any) -> str:
        return Marked(super().__getitem__(key), self._shadow[key])


def own(text: str) -> str:
    """Text that the template wrote."""
    return Marked(text, text)


def shadow_of(text: str) -> str:
    return text._shadow if isinstance(text, Marked) else BLANK * len(text)


def joined(parts: Sequence[str]) -> str:
    return Marked("".join(parts), "".join(map(shadow_of, parts)))


def guard_mask(text: str) -> bytes:
    """A 1 for each character that the template did not write."""
    real, shadow = (
        np.frombuffer(each.encode("utf-32-le", "surrogatepass"), np.uint32)
        for each in (text, shadow_of(text))
    )
    return bytes(((real != shadow) | (shadow == ord(BLANK))).data)


def shadows_in(value: object) -> Iterator[str]:
    """The shadows of the marked strings at any depth of a value."""
    if isinstance(value, Marked):
        yield value._shadow
    elif isinstance(value, dict | list | tuple):
        for item in value.items() if isinstance(value, dict) else value:
            yield from shadows_in(item)


def follow(
    name: str, operation: Callable[..., Any], operands: Sequence[Any], options: Mapping[str, Any], result: Any
) -> Any:
    """The result of an operation, marked if its operands were and it is one that can be followed."""
    first = operands[0]
    if name in SPLITS and isinstance(first, Marked):
        separator = [*operands[1:2], options.get("sep")][0]
        skipped = len(separator) if isinstance(separator, str) and name.endswith("split") else 0
        return type(result)(_located(first, result, skipped))
    if type(result) is not str:
        return result
    if name == "+":
        return joined(operands)
    if name in STRIPS and isinstance(first, Marked):
        start = len(first) - len(result) if name in ("lstrip", "removeprefix") else first.find(result)
        return first[start : start + len(result)]
    if name == "replace" and len(operands) > 2 and _are_text(operands[:3]) and operands[1]:
        return _replaced(*operands, **options)
    if name in LAYOUTS and any(shadows_in([operands, [*options.values()]])):
        # A format string from a message, or a key of one, does not survive being blanked.
        with suppress(TypeError, ValueError, LookupError, TemplateError):
            shadow = operation(*_blanked(operands), **{key: _blanked(options[key]) for key in options})
            if len(shadow) == len(result):
                return Marked(result, shadow)
    return result


def _are_text(values: Iterable[object]) -> bool:
    return all(isinstance(value, str) for value in values)


def _located(text: str, pieces: Iterable[str], skipped: int) -> Iterator[str]:
    """Pieces of a text, which are in order and at least `skipped` apart."""
    position = 0
    for piece in pieces:
        start = text.find(piece, position)
        yield text[start : start + len(piece)]
        position = start + len(piece) + skipped


def _replaced(text: str, old: str, new: str, count: int | None = None) -> str:
    pieces = _located(text, text.split(old, -1 if count is None else count), len(old))
    return joined([part for piece in pieces for part in (new, piece)][1:])


def _blanked(value: Any) -> Any:
    if isinstance(value, str):
        return shadow_of(value)
    if isinstance(value, dict):
        return {_blanked(key): _blanked(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(_blanked, value))
    return value if isinstance(value, int | float) else None
