"""Steps that rewrite text before it is split."""

from collections.abc import Iterable
from typing import ClassVar

from tokenmill.compat.tokenizers.component import Component, Regex, Steps
from tokenmill.kernels.stages.chain import Chain
from tokenmill.spec import normalizers
from tokenmill.spec.base import steps_of


class Normalizer(Component):
    _field = "normalizer"
    _specs = normalizers

    def normalize_str(self, sequence: str) -> str:
        if "stages" not in self._memo:
            from tokenmill.compiler.stages import compile_steps

            self._memo["stages"] = compile_steps(steps_of(self._spec))
        return b"".join(piece for piece, _ in Chain(self._memo["stages"]).apply(sequence.encode())).decode()


class NFC(Normalizer):
    pass


class NFD(Normalizer):
    pass


class NFKC(Normalizer):
    pass


class NFKD(Normalizer):
    pass


class Lowercase(Normalizer):
    pass


class StripAccents(Normalizer):
    pass


class Nmt(Normalizer):
    pass


class ByteLevel(Normalizer):
    pass


class Strip(Normalizer):
    _renamed: ClassVar = {"left": "strip_left", "right": "strip_right"}

    def __init__(self, left: bool = True, right: bool = True) -> None:
        self._define(strip_left=left, strip_right=right)


class Prepend(Normalizer):
    def __init__(self, prepend: str = "▁") -> None:
        self._define(prepend=prepend)


class Replace(Normalizer):
    def __init__(self, pattern: str | Regex, content: str) -> None:
        self._define(pattern=pattern, content=content)


class Precompiled(Normalizer):
    def __init__(self, precompiled_charsmap: bytes) -> None:
        self._define(precompiled_charsmap=precompiled_charsmap)


class BertNormalizer(Normalizer):
    def __init__(
        self,
        clean_text: bool = True,
        handle_chinese_chars: bool = True,
        strip_accents: bool | None = None,
        lowercase: bool = True,
    ) -> None:
        self._define(
            clean_text=clean_text,
            handle_chinese_chars=handle_chinese_chars,
            strip_accents=strip_accents,
            lowercase=lowercase,
        )


class Sequence(Steps, Normalizer):
    def __init__(self, normalizers: Iterable[Normalizer]) -> None:
        self._set_steps(normalizers)
