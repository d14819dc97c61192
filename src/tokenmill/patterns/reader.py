"""A place in the text of a regex, and the errors that name it."""

import re

from tokenmill import limits
from tokenmill.errors import InputError, LimitError, UnsupportedError

QUOTED_LENGTH = 60


def quoted(regex: str) -> str:
    return repr(regex if len(regex) <= QUOTED_LENGTH else regex[:QUOTED_LENGTH] + "…")


class Reader:
    def __init__(self, regex: str) -> None:
        self.regex = regex
        self.place = 0
        self.depth = 0
        self.steps = 0
        if len(regex) > limits.PATTERN_LENGTH:
            raise self.too_large(f"is longer than {limits.PATTERN_LENGTH:,} characters")

    def at_end(self) -> bool:
        return self.place == len(self.regex)

    def sees(self, *texts: str) -> bool:
        return self.regex.startswith(texts, self.place)

    def takes(self, text: str) -> bool:
        """Move past `text` if it comes next."""
        found = self.sees(text)
        self.place += len(text) * found
        return found

    def match(self, syntax: str) -> re.Match[str] | None:
        """Move past `syntax`, a Python regex, if it comes next."""
        found = re.compile(syntax, re.ASCII | re.DOTALL).match(self.regex, self.place)
        if found:
            self.place = found.end()
        return found

    def take(self) -> str:
        if self.at_end():
            raise self.invalid("it ends too soon")
        self.place += 1
        return self.regex[self.place - 1]

    def descend(self) -> None:
        self.depth += 1
        if self.depth > limits.PATTERN_DEPTH:
            raise self.too_large(f"nests more than {limits.PATTERN_DEPTH} deep")

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > limits.PATTERN_READING_STEPS:
            raise self.too_large("has too many parts and classes")

    def invalid(self, reason: str) -> InputError:
        return InputError(f"the regex {quoted(self.regex)} is not valid at character {self.place}: {reason}")

    def unsupported(self, feature: str) -> UnsupportedError:
        return UnsupportedError(
            f"the regex {quoted(self.regex)} uses {feature} at character {self.place}, "
            "which tokenmill cannot run exactly; write the regex without it"
        )

    def too_large(self, fault: str) -> LimitError:
        return LimitError(f"the regex {quoted(self.regex)} {fault}; simplify it")
