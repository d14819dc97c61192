"""A caller's messages and variables as the plain data that a template may see."""

from collections.abc import Iterable, Mapping
from typing import Any

import msgspec

from tokenmill.chat.marks import own
from tokenmill.errors import InputError

# Some templates build a token around the role, as `'<|' + role + '|>'`. Only these roles can complete one.
ROLES = ("system", "developer", "user", "assistant", "tool", "function", "ipython", "model")
# Clients have three names for a message's reasoning. Templates read the first two.
REASONING = ("reasoning_content", "thinking", "reasoning")

Message = dict[str, Any]


def plain(value: object) -> Any:
    """A copy with no object of the caller's, whose methods a template could call."""
    return msgspec.to_builtins(value, enc_hook=_simplified)


def plain_messages(messages: Iterable[object]) -> list[Message]:
    listed = plain([messages] if isinstance(messages, str | Mapping) else list(messages))
    if isinstance(messages, Mapping) or not listed or not all(isinstance(each, dict) for each in listed):
        raise InputError('messages must be a list of one or more like {"role": "user", "content": "Hello"}')
    for message in listed:
        if message.get("role") in ROLES:
            message["role"] = own(message["role"])
    return [_with_reasoning(message) for message in listed]


def without_nulls(messages: list[Message]) -> list[Message]:
    return [{key: value for key, value in message.items() if value is not None} for message in messages]


def _with_reasoning(message: Message) -> Message:
    given = [message[name] for name in REASONING if message.get(name) is not None]
    if not given:
        return message
    thinking = given[0] if message.get("thinking") is None else message["thinking"]
    return {"thinking": thinking} | message | {"thinking": thinking, "reasoning_content": given[0]}


def _simplified(value: Any) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, str):
        return str.__str__(value)
    if hasattr(value, "model_dump"):
        return value.model_dump()
    raise InputError(
        f"a chat holds JSON data, not a {type(value).__name__}; give a tool as its JSON schema, in a dict"
    )
