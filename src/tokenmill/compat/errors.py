"""Errors that are ours, and also of the type that the replaced library raises."""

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


def check_id_range(id: int) -> None:
    if not 0 <= id < 1 << 32:
        raise OutOfRangeError(f"{id} cannot be an id, which is an unsigned 32-bit number")
