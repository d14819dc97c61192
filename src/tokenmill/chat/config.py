"""What a tokenizer's companion files say about chat."""

import json
from typing import NamedTuple

import msgspec

from tokenmill.errors import InputError, LimitError
from tokenmill.formats.companions import CONFIG, TEMPLATE, Companions
from tokenmill.limits import COMPANION_FILE_BYTES

DEFAULT = "default"
WITH_TOOLS = "tool_use"


class _Named(msgspec.Struct):
    name: str
    template: str


class Config(NamedTuple):
    """Templates by name, and the variables that spell tokens, such as `bos_token`."""

    templates: dict[str, str]
    tokens: dict[str, str]

    def choose(self, template: str | None, with_tools: bool) -> str:
        """The source of the template that an argument names or spells, or else of the usual one."""
        if template is not None:
            return self.templates.get(template, template)
        name = WITH_TOOLS if with_tools and WITH_TOOLS in self.templates else DEFAULT
        if name in self.templates:
            return self.templates[name]
        if self.templates:
            raise InputError(f"no chat template is the default; pass one of {[*self.templates]} as template=")
        raise InputError(
            f"this tokenizer has no chat template: it was not loaded from beside a readable {TEMPLATE}, "
            f"or a {CONFIG} with one; pass the template's source as template="
        )


def read_config(companions: Companions) -> Config:
    for name, data in companions.items():
        if len(data) > COMPANION_FILE_BYTES:
            raise LimitError(f"{name} is over {COMPANION_FILE_BYTES >> 20} MiB")
    name = CONFIG
    try:
        # Python writes `Infinity` into these files, which only its own parser reads.
        fields = msgspec.convert(json.loads(companions.get(CONFIG, b"{}")), dict[str, object])
        listed = msgspec.convert(fields.get("chat_template"), str | list[_Named] | dict[str, str] | None)
        if TEMPLATE in companions:
            name = TEMPLATE
            listed = companions[TEMPLATE].decode("utf-8-sig")
    except (ValueError, RecursionError) as error:
        raise InputError(f"cannot read the chat template in {name}: {error}; repair the file") from error
    if isinstance(listed, list):
        listed = {entry.name: entry.template for entry in listed}
    return Config({DEFAULT: listed} if isinstance(listed, str) else listed or {}, _tokens(fields))


def _tokens(fields: dict[str, object]) -> dict[str, str]:
    extra = fields.get("extra_special_tokens")
    named = {name: value for name, value in fields.items() if name.endswith("_token")}
    named |= extra if isinstance(extra, dict) else {}
    contents = {name: it.get("content") if isinstance(it, dict) else it for name, it in named.items()}
    return {name: content for name, content in contents.items() if isinstance(content, str)}
