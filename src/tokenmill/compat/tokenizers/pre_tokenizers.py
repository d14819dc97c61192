"""Steps that divide text into the words that a model sees."""

from collections.abc import Iterable
from typing import Any

from tokenmill.compat.tokenizers.component import Component, Regex, Steps
from tokenmill.kernels.stages.chain import Chain
from tokenmill.spec import Spec, pre_tokenizers
from tokenmill.spec.byte_level import ALPHABET
from tokenmill.spec.models import WordLevel


class PreTokenizer(Component):
    _field = "pre_tokenizer"
    _specs = pre_tokenizers

    def pre_tokenize_str(self, sequence: str) -> list[tuple[str, tuple[int, int]]]:
        """Each word, with where it starts and ends."""
        if "stages" not in self._memo:
            from tokenmill.compiler.stages import compile_steps
            from tokenmill.compiler.steps import lower

            _, steps = lower(Spec(pre_tokenizer=self._spec, model=WordLevel(vocab={})))
            self._memo["stages"] = compile_steps(steps)
        pieces = Chain(self._memo["stages"]).apply(sequence.encode())
        return [(piece.decode(), (origins[0][0], origins[-1][1])) for piece, origins in pieces]

    @property
    def behavior(self) -> str:
        return str(self._spec.behavior).lower()

    def _to_spec(self, name: str, value: Any) -> Any:
        """A file spells `merged_with_next` as `MergedWithNext`."""
        if name == "behavior" and str(value).islower():
            return value.title().replace("_", "")
        return super()._to_spec(name, value)


class Whitespace(PreTokenizer):
    pass


class WhitespaceSplit(PreTokenizer):
    pass


class BertPreTokenizer(PreTokenizer):
    pass


class UnicodeScripts(PreTokenizer):
    pass


class ByteLevel(PreTokenizer):
    def __init__(
        self, add_prefix_space: bool = True, trim_offsets: bool = True, use_regex: bool = True
    ) -> None:
        self._define(add_prefix_space=add_prefix_space, trim_offsets=trim_offsets, use_regex=use_regex)

    @staticmethod
    def alphabet() -> list[str]:
        return list(ALPHABET)


class Split(PreTokenizer):
    def __init__(self, pattern: str | Regex, behavior: str, invert: bool = False) -> None:
        self._define(pattern=pattern, behavior=behavior, invert=invert)


class Metaspace(PreTokenizer):
    def __init__(self, replacement: str = "▁", prepend_scheme: str = "always", split: bool = True) -> None:
        self._define(replacement=replacement, prepend_scheme=prepend_scheme, split=split)


class Digits(PreTokenizer):
    def __init__(self, individual_digits: bool = False) -> None:
        self._define(individual_digits=individual_digits)


class Punctuation(PreTokenizer):
    def __init__(self, behavior: str = "isolated") -> None:
        self._define(behavior=behavior)


class CharDelimiterSplit(PreTokenizer):
    def __init__(self, delimiter: str) -> None:
        self._define(delimiter=delimiter)


class FixedLength(PreTokenizer):
    def __init__(self, length: int = 5) -> None:
        self._define(length=length)


class Sequence(Steps, PreTokenizer):
    def __init__(self, pretokenizers: Iterable[PreTokenizer]) -> None:
        self._set_steps(pretokenizers)
