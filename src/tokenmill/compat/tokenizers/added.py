"""Tokens that are matched before the model runs."""

from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from tokenmill import spec
from tokenmill.compat.errors import WrongTypeError
from tokenmill.compat.tokenizers.models import Model

FLAGS = ("single_word", "lstrip", "rstrip", "normalized", "special")


class AddedToken:
    """Unless it is given, `normalized` is the opposite of `special`."""

    def __init__(
        self,
        content: str | None = None,
        single_word: bool = False,
        lstrip: bool = False,
        rstrip: bool = False,
        normalized: bool | None = None,
        special: bool = False,
    ) -> None:
        self.content, self.single_word, self.lstrip, self.rstrip = content or "", single_word, lstrip, rstrip
        self._normalized, self.special = normalized, special

    @property
    def normalized(self) -> bool:
        return not self.special if self._normalized is None else self._normalized

    def __getstate__(self) -> dict[str, Any]:
        return {"content": self.content, **flags_of(self)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        AddedToken.__init__(self, **state)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, AddedToken) and self.__getstate__() == other.__getstate__()

    def __hash__(self) -> int:
        return hash(self.content)

    def __str__(self) -> str:
        return self.content

    def __repr__(self) -> str:
        order = ("rstrip", "lstrip", "single_word", "normalized", "special")
        return f'AddedToken("{self.content}", {", ".join(f"{flag}={getattr(self, flag)}" for flag in order)})'


class AddedVocabulary:
    """A tokenizer's added tokens, by content and by id. Adding one takes constant time."""

    def __init__(self, tokens: Iterable[spec.AddedToken]) -> None:
        self.by_content = {token.content: token for token in tokens}
        self.by_id = {token.id: token for token in self.by_content.values()}
        self.next_id = 1 + max(self.by_id, default=-1)

    def add(self, token: Any, model: Model) -> bool:
        """False if the token is empty, or is there already with the same flags."""
        earlier = self.by_content.get(token.content)
        if not token.content or (earlier and flags_of(earlier) == flags_of(token)):
            return False
        id = earlier.id if earlier else model.token_to_id(token.content)
        id = max(self.next_id, len(model._spec.vocab)) if id is None else id
        added = spec.AddedToken(id, token.content, **flags_of(token))
        if earlier and earlier.special:
            added = replace(added, special=True)
        if rival := self.by_id.get(id):
            del self.by_content[rival.content]
        self.by_content[added.content] = self.by_id[id] = added
        self.next_id = max(self.next_id, id + 1)
        return True

    def tokens(self) -> tuple[spec.AddedToken, ...]:
        return tuple(token for _, token in sorted(self.by_id.items()))


def flags_of(token: Any) -> dict[str, bool]:
    return {flag: bool(getattr(token, flag)) for flag in FLAGS}


def as_added(tokens: Iterable[Any], special: bool) -> list[Any]:
    """Strings become tokens. Ours and the real library's are marked special in place, as they are there."""
    if isinstance(tokens, str):
        raise WrongTypeError("expected a list of tokens, not one token")
    added = [AddedToken(token) if isinstance(token, str) else token for token in tokens]
    for token in added:
        if not hasattr(token, "single_word"):
            raise WrongTypeError(f"a token must be a str or an AddedToken, not {type(token).__name__}")
        token.special |= special
    return added
