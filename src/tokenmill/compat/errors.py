"""Errors that are ours, and also of the type that the replaced library raises."""

from collections.abc import Iterable

from tokenmill.errors import TokenmillError


class WrongTypeError(TokenmillError, TypeError):
    pass


class MissingKeyError(TokenmillError, KeyError):
    pass


class OutOfRangeError(TokenmillError, OverflowError):
    pass


class WrongSizeError(TokenmillError, AssertionError):
    pass


def check_text(text: object) -> None:
    """The engine takes bytes too, and lists of words; the replaced libraries do not."""
    if not isinstance(text, str):
        raise WrongTypeError(f"a text must be a str, not {type(text).__name__}")


def check_id(id: int) -> None:
    """Raise what the replaced libraries do for a value that no vocabulary could have."""
    if not hasattr(id, "__index__") or getattr(id, "ndim", None):
        raise WrongTypeError(f"an id must be an integer, not {type(id).__name__}")
    if not 0 <= id < 1 << 32:
        raise OutOfRangeError(f"{id} cannot be an id, which is an unsigned 32-bit number")


def check_ids(ids: Iterable[int]) -> None:
    if not isinstance(ids, Iterable):
        raise WrongTypeError(f"expected a list of ids, not {type(ids).__name__}")
    for id in ids:
        check_id(id)
