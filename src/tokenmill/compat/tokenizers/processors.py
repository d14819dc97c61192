"""Steps that wrap encoded sequences in special tokens."""

import re
from collections.abc import Iterable
from typing import Any

from tokenmill.compat.tokenizers.component import Component, Steps
from tokenmill.compat.tokenizers.encoding import Encoding, post_process
from tokenmill.compiler.template import check_template, lay_out
from tokenmill.errors import InputError
from tokenmill.kernels.detailed.framer import Frame
from tokenmill.spec import processors

PIECE = re.compile(
    r"(?:\$(?:(?P<sequence>[ABab]?)|(?P<number>\d+))|(?P<token>(?!\$)[^:]*))(?::(?P<type>\d+))?"
)


class PostProcessor(Component):
    _field = "post_processor"
    _specs = processors

    def num_special_tokens_to_add(self, is_pair: bool) -> int:
        return lay_out(self._spec, bool(is_pair), True).added

    def process(
        self, encoding: Encoding, pair: Encoding | None = None, add_special_tokens: bool = True
    ) -> Encoding:
        return post_process(
            encoding, pair, lambda paired: Frame(lay_out(self._spec, paired, add_special_tokens), None), None
        )


class BertProcessing(PostProcessor):
    def __init__(self, sep: tuple[str, int], cls_token: tuple[str, int]) -> None:
        self._define(sep=sep, cls=cls_token)


class RobertaProcessing(PostProcessor):
    def __init__(
        self,
        sep: tuple[str, int],
        cls_token: tuple[str, int],
        trim_offsets: bool = True,
        add_prefix_space: bool = True,
    ) -> None:
        self._define(sep=sep, cls=cls_token, trim_offsets=trim_offsets, add_prefix_space=add_prefix_space)


class ByteLevel(PostProcessor):
    def __init__(
        self,
        add_prefix_space: bool | None = None,
        trim_offsets: bool | None = None,
        use_regex: bool | None = None,
    ) -> None:
        flags = {"add_prefix_space": add_prefix_space, "trim_offsets": trim_offsets, "use_regex": use_regex}
        self._define(**{name: flag is None or flag for name, flag in flags.items()})


class TemplateProcessing(PostProcessor):
    """A template is pieces such as `[CLS]:0`, `$A` and `$B:1`, in a list or between spaces."""

    def __init__(
        self,
        single: str | list[str] | None = None,
        pair: str | list[str] | None = None,
        special_tokens: Iterable[tuple[str, int] | tuple[int, str] | dict[str, Any]] | None = None,
    ) -> None:
        tokens = {token["id"]: token for token in map(_special_token, special_tokens or ())}
        self._define(single=single or "$A", pair=pair or "$A $B:1", special_tokens=tokens)

    def _to_spec(self, name: str, value: Any) -> Any:
        if name == "special_tokens":
            return value
        pieces = value.split(" ") if isinstance(value, str) else value
        return [_piece(piece) if isinstance(piece, str) else piece for piece in pieces]

    def _hold(self, spec: Any) -> None:
        check_template(spec)
        super()._hold(spec)


class Sequence(Steps, PostProcessor):
    def __init__(self, processors: Iterable[PostProcessor]) -> None:
        self._set_steps(processors)


def _piece(text: str) -> dict[str, Any]:
    found = PIECE.fullmatch(text)
    if not found:
        raise InputError(f"{text!r} is not a piece of a template; write $A, $B or a token, then maybe :TYPE")
    type_id = int(found["type"] or found["number"] or 0)
    if found["token"] is not None:
        return {"SpecialToken": {"id": found["token"], "type_id": type_id}}
    return {"Sequence": {"id": (found["sequence"] or "A").upper(), "type_id": type_id}}


def _special_token(token: Any) -> dict[str, Any]:
    if isinstance(token, dict):
        return token
    text, id = token if isinstance(token[0], str) else token[::-1]
    return {"id": text, "ids": [id], "tokens": [text]}
