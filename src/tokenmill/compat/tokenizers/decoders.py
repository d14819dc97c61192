"""Steps that turn tokens back into text."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from tokenmill.compat.tokenizers.component import Component, Regex, Steps
from tokenmill.spec import Spec, decoders
from tokenmill.spec.models import WordLevel
from tokenmill.tables import start_kernel

if TYPE_CHECKING:
    from tokenmill.compat.tokenizers.tokenizer import Tokenizer


class Decoder(Component):
    _field = "decoder"
    _specs = decoders

    def decode(self, tokens: list[str]) -> str:
        """Any strings will do, so the decoder is compiled for a vocabulary of just these."""
        from tokenmill.compiler.decoders import compile_decoder

        vocab = {token: id for id, token in enumerate(dict.fromkeys(tokens))}
        kernel = start_kernel(compile_decoder(Spec(decoder=self._spec, model=WordLevel(vocab=vocab))))
        return str(kernel.decode([vocab[token] for token in tokens], False))


class ByteFallback(Decoder):
    pass


class Fuse(Decoder):
    pass


class ByteLevel(Decoder):
    """The options of the pre-tokenizer are accepted, and have no effect."""

    def __init__(
        self, add_prefix_space: bool = True, trim_offsets: bool = True, use_regex: bool = True
    ) -> None:
        self._define()


class Replace(Decoder):
    def __init__(self, pattern: str | Regex, content: str) -> None:
        self._define(pattern=pattern, content=content)


class Strip(Decoder):
    def __init__(self, content: str = " ", left: int = 0, right: int = 0) -> None:
        self._define(content=content, start=left, stop=right)


class Metaspace(Decoder):
    def __init__(self, replacement: str = "▁", prepend_scheme: str = "always", split: bool = True) -> None:
        self._define(replacement=replacement, prepend_scheme=prepend_scheme, split=split)


class WordPiece(Decoder):
    def __init__(self, prefix: str = "##", cleanup: bool = True) -> None:
        self._define(prefix=prefix, cleanup=cleanup)


class BPEDecoder(Decoder):
    def __init__(self, suffix: str = "</w>") -> None:
        self._define(suffix=suffix)


class CTC(Decoder):
    def __init__(
        self, pad_token: str = "<pad>", word_delimiter_token: str = "|", cleanup: bool = True
    ) -> None:
        self._define(pad_token=pad_token, word_delimiter_token=word_delimiter_token, cleanup=cleanup)


class Sequence(Steps, Decoder):
    def __init__(self, decoders: Iterable[Decoder]) -> None:
        self._set_steps(decoders)


class DecodeStream:
    """Text as ids arrive. `ids` come before the stream, and their text is left out."""

    def __init__(self, ids: Iterable[int] | None = None, skip_special_tokens: bool = False) -> None:
        self._before, self._skips_special = list(ids or ()), skip_special_tokens
        self._stream: Any = None

    def step(self, tokenizer: Tokenizer, id: int | Iterable[int]) -> str | None:
        """The text that these ids complete, or None if there is none yet."""
        if self._stream is None:
            self._stream = tokenizer._engine._decoder.stream(self._skips_special, skip_unknown=True)
            for earlier in self._before:
                self._stream.step(earlier)
        return "".join(map(self._stream.step, id if isinstance(id, Iterable) else [id])) or None
