"""How a corpus is to be read."""

import os

from tokenmill.errors import InputError

ERRORS = ("strict", "replace", "skip")
DEFAULT_FIELD = "text"
# Large enough to hide the interpreter's work on a block, and small enough to stay in the processor's cache.
BLOCK_BYTES = 1 << 20


class Settings:
    """The options of `Corpus` that every format's reader sees."""

    def __init__(
        self,
        text_field: str | None,
        separator: str | None,
        encoding: str | None,
        errors: str,
        all_strings: bool,
        verbatim: bool,
        block_bytes: int,
    ) -> None:
        if errors not in ERRORS:
            raise InputError(f"errors is {errors!r}, but must be one of {', '.join(ERRORS)}")
        if separator == "" or text_field == "":
            raise InputError("neither --separator nor --text_field can be empty")
        if encoding is not None:
            _check_encoding(encoding)
        self.text_field = text_field
        self.field = text_field or DEFAULT_FIELD
        self.separator = os.fsencode(separator) if separator else b""
        self.encoding = encoding
        self.errors = errors
        self.all_strings = all_strings and text_field is None
        self.verbatim = verbatim
        self.keeps_bytes = verbatim and encoding is None and errors == "strict"
        self.block_bytes = block_bytes

    def describe(self) -> dict[str, str | bool | None]:
        """The options that decide which documents are read."""
        names = ("text_field", "encoding", "errors", "all_strings", "verbatim")
        return {name: getattr(self, name) for name in names} | {
            "separator": os.fsdecode(self.separator) or None
        }


def _check_encoding(encoding: str) -> None:
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise InputError(f"unknown encoding {encoding!r}; examples are utf-8, utf-16, cp1252, gbk") from None
