"""Every error that tokenmill raises on purpose. A message names the file, the place and the remedy."""


class TokenmillError(Exception):
    """The base of all of them."""


class InputError(TokenmillError, ValueError):
    """A file, text, id or option is wrong."""


class UnsupportedError(InputError):
    """A tokenizer asks for something that cannot be run, or written, exactly."""


class LimitError(UnsupportedError):
    """An input is past one of the limits in docs/limits.md."""


class SpecialTokenError(InputError):
    """The text spells a special token, and the call refuses those."""

    def __init__(self, token: str) -> None:
        super().__init__(
            f"the text spells the special token {token!r}; "
            'pass special="text" to encode it as text, or special="match" to get its id'
        )
        self.token = token

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.token,), {"args": self.args}


class UnknownIdError(InputError):
    """An id belongs to no token."""


class naming:
    """Puts the name of a file before the message of any `InputError` raised in the block."""

    def __init__(self, name: str | None) -> None:
        self.name = name

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if self.name and isinstance(error, InputError):
            error.args = (f"{self.name}: {error}",)
