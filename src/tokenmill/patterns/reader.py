"""A place in the text of a regex, and the errors that name it."""

import re

from tokenmill import limits
from tokenmill.errors import InputError, UnsupportedError
from tokenmill.patterns.budget import Budget, quoted

STEPS_IN_A_MATCH = 8


class Reader:
    def __init__(self, regex: str, budget: Budget) -> None:
        self.regex = regex
        self.budget = budget
        self.place = 0
        self.depth = 0
        budget.subject = f"the regex {quoted(regex)}"
        if len(regex) > limits.PATTERN_LENGTH:
            raise budget.refusal(f"is longer than {limits.PATTERN_LENGTH:,} characters")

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
        self.budget.spend(STEPS_IN_A_MATCH)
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
            raise self.budget.refusal(f"nests more than {limits.PATTERN_DEPTH} deep")

    def invalid(self, reason: str) -> InputError:
        return InputError(f"{self.budget.subject} is not valid at character {self.place}: {reason}")

    def unsupported(self, feature: str) -> UnsupportedError:
        return UnsupportedError(
            f"{self.budget.subject} uses {feature} at character {self.place}, "
            "which tokenmill cannot run exactly; write the regex without it"
        )
