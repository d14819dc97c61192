"""A chat template, compiled for one tokenizer."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from jinja2 import TemplateSyntaxError

from tokenmill.chat.marks import BLANK, own
from tokenmill.chat.messages import ROLES, plain, plain_messages, without_nulls
from tokenmill.chat.rendering import Rendering, current
from tokenmill.chat.sandbox import Sandbox
from tokenmill.errors import InputError, LimitError, TokenmillError, UnsupportedError
from tokenmill.limits import CHAT_TEMPLATE_CHARACTERS

LONGEST_REASON = 500


class ChatTemplate:
    """`variables` spell tokens, as `bos_token` does. `spelled` is those of `added` that it can write."""

    def __init__(self, source: str, variables: Mapping[str, str], added: Sequence[str]) -> None:
        if len(source) > CHAT_TEMPLATE_CHARACTERS:
            raise LimitError(f"the chat template is over {CHAT_TEMPLATE_CHARACTERS:,} characters long")
        with _blaming_template():
            self.sandbox = Sandbox(source)
        self.variables = {name: own(token) for name, token in variables.items()}
        literals = self.sandbox.literals
        written = BLANK.join(["", *literals, "".join(literals), *variables.values(), ""])
        self.spelled = [token for token in added if _spells(written, token)]

    def render(self, messages: Iterable[object], variables: Mapping[str, object]) -> str:
        """The text, marked. Nothing in `messages` or `variables` counts as the template's own."""
        with _blaming_template():
            listed, given = plain_messages(messages), self.variables | plain(variables)
            rendering = Rendering(self.spelled)
            rendering.made([listed, given])
        reset = current.set(rendering)
        try:
            return self._render_either(listed, given)
        finally:
            current.reset(reset)

    def _render_either(self, messages: list[dict[str, Any]], variables: Mapping[str, object]) -> str:
        """Most templates want a null field left out, but some look for `content is none`."""
        lean = without_nulls(messages)
        try:
            return self._render(lean, variables)
        except InputError as error:
            if isinstance(error, UnsupportedError) or lean == messages:
                raise
        return self._render(messages, variables)

    def _render(self, messages: list[dict[str, Any]], variables: Mapping[str, object]) -> str:
        with _blaming_template():
            return self.sandbox.template.render(variables, messages=messages)


def _spells(written: str, token: str) -> bool:
    """Whole, in a row of literals, or as the two ends of a role's marker. White space is only layout."""
    if token.isspace():
        return False
    ends = (token.partition(role) for role in ROLES if role in token)
    return token in written or any(
        before and after and before + BLANK in written and BLANK + after in written
        for before, _, after in ends
    )


@contextmanager
def _blaming_template() -> Iterator[None]:
    try:
        yield
    except (TokenmillError, MemoryError):
        raise
    except (RecursionError, SyntaxError) as error:  # Python's compiler limits the nesting of blocks.
        raise LimitError(
            f"the chat or its template nests too deeply, or cannot be compiled: {error}"
        ) from None
    except TemplateSyntaxError as error:
        raise InputError(f"line {error.lineno} of the chat template: {error.message}") from error
    except Exception as error:  # A template can make Python raise anything.
        raise InputError(
            f"the chat template failed on these messages: {str(error)[:LONGEST_REASON]}"
        ) from error
