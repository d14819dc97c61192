"""`allowed_special` and `disallowed_special`, in terms of the engine's `special`."""

import re
from collections.abc import Collection, Iterable, Set
from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias

from tokenmill.errors import SpecialTokenError

Allowed: TypeAlias = Literal["all"] | Set[str]
Disallowed: TypeAlias = Literal["all"] | Collection[str]
KEPT_RULES = 128


class DisallowedTokenError(SpecialTokenError):
    def __str__(self) -> str:
        # Callers of tiktoken look for the words "disallowed special token".
        return (
            f"the text has the disallowed special token {self.token!r}; put it in allowed_special to get "
            "its id, or pass disallowed_special=() to encode it as text"
        )


class Rule(NamedTuple):
    """The engine treats all special tokens alike. If only some are allowed, the text is split at those."""

    special: Literal["match", "text", "refuse"]
    allowed: re.Pattern[str] | None = None
    disallowed: re.Pattern[str] | None = None

    def split(self, text: str) -> list[str]:
        """Texts for the engine, with an allowed token between each two."""
        if self.disallowed and (found := self.disallowed.search(text)):
            raise DisallowedTokenError(found[0])
        return self.allowed.split(text) if self.allowed else [text]


def rule_for(tokens: frozenset[str], allowed: Allowed, disallowed: Disallowed) -> Rule:
    return _rule(
        tokens,
        tokens if allowed == "all" else frozenset(allowed),
        None if disallowed == "all" else frozenset(disallowed or ()),
    )


@lru_cache(KEPT_RULES)
def _rule(tokens: frozenset[str], allowed: frozenset[str], disallowed: frozenset[str] | None) -> Rule:
    allowed &= tokens
    disallowed = tokens - allowed if disallowed is None else disallowed
    if disallowed == tokens:
        return Rule("refuse")
    if allowed == tokens:
        return Rule("match", None, any_of(disallowed))
    return Rule("text", any_of(allowed), any_of(disallowed))


def any_of(tokens: Iterable[str]) -> re.Pattern[str] | None:
    """Captures the longest of the tokens that starts first."""
    choices = sorted(tokens, key=len, reverse=True)
    return re.compile(f"({'|'.join(map(re.escape, choices))})") if choices else None
