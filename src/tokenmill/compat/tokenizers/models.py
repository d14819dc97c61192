"""Models turn one word into ids."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from tokenmill.compat.tokenizers.component import JSON, Component
from tokenmill.errors import InputError, UnsupportedError, naming
from tokenmill.formats import vocab_merges
from tokenmill.formats.writing import write_file
from tokenmill.spec import Spec, models
from tokenmill.tokenizer import Tokenizer

if TYPE_CHECKING:
    from tokenmill.compat.tokenizers.trainers import BpeTrainer

FilePath = str | os.PathLike[str]
Parsed = TypeVar("Parsed")


class Token(NamedTuple):
    """`offsets` are in bytes."""

    id: int
    value: str
    offsets: tuple[int, int]

    def as_tuple(self) -> tuple[int, str, tuple[int, int]]:
        return self


class Model(Component):
    _field = "model"
    _specs = models

    def tokenize(self, sequence: str) -> list[Token]:
        if "engine" not in self._memo:
            self._memo["engine"] = Tokenizer.from_spec(Spec(model=self._spec))
        word = self._memo["engine"].encode_detailed(sequence.encode())
        return list(map(Token, word.ids, word.tokens, word.offsets))

    def token_to_id(self, token: str) -> int | None:
        return self._vocab().get(token)

    def id_to_token(self, id: int) -> str | None:
        return self._tokens().get(id)

    def get_trainer(self) -> BpeTrainer:
        raise UnsupportedError(f"training a {type(self).__name__} model is not supported; only BPE is")

    def save(self, folder: FilePath, prefix: str | None = None) -> list[str]:
        """Write the model's own files, and return their paths."""
        start = f"{prefix}-" if prefix else ""
        return [
            write_file(data, os.path.join(folder, ""), start + name) for name, data in self._files().items()
        ]

    def _files(self) -> dict[str, bytes]:
        return {"vocab.json": JSON.encode(self._ordered_vocab())}

    def _vocab(self) -> dict[str, int]:
        if "vocab" not in self._memo:
            self._memo["vocab"] = models.vocab_of(self._spec)
        vocab: dict[str, int] = self._memo["vocab"]
        return vocab

    def _tokens(self) -> dict[int, str]:
        if "tokens" not in self._memo:
            self._memo["tokens"] = {id: token for token, id in self._vocab().items()}
        tokens: dict[int, str] = self._memo["tokens"]
        return tokens

    def _ordered_vocab(self) -> dict[str, int]:
        return dict(sorted(self._vocab().items(), key=lambda entry: entry[1]))


class BPE(Model):
    """`cache_capacity` has no effect."""

    def __init__(
        self,
        vocab: Mapping[str, int] | FilePath | None = None,
        merges: Iterable[tuple[str, str]] | FilePath | None = None,
        cache_capacity: int | None = None,
        dropout: float | None = None,
        unk_token: str | None = None,
        continuing_subword_prefix: str | None = None,
        end_of_word_suffix: str | None = None,
        fuse_unk: bool | None = None,
        byte_fallback: bool = False,
        ignore_merges: bool = False,
    ) -> None:
        if (vocab is None) != (merges is None):
            raise InputError("give both `vocab` and `merges`, or neither")
        if isinstance(vocab, str | os.PathLike) and isinstance(merges, str | os.PathLike):
            vocab, merges = self.read_file(vocab, merges)
        self._define(
            vocab=vocab or {},
            merges=merges or [],
            dropout=dropout,
            unk_token=unk_token,
            continuing_subword_prefix=continuing_subword_prefix,
            end_of_word_suffix=end_of_word_suffix,
            fuse_unk=bool(fuse_unk),
            byte_fallback=byte_fallback,
            ignore_merges=ignore_merges,
        )

    @staticmethod
    def read_file(vocab: FilePath, merges: FilePath) -> tuple[dict[str, int], list[tuple[str, str]]]:
        return WordLevel.read_file(vocab), _read(merges, vocab_merges.parse_merge_lines)

    @classmethod
    def from_file(cls, vocab: FilePath, merges: FilePath, **options: Any) -> BPE:
        return cls(vocab, merges, **options)

    def get_trainer(self) -> BpeTrainer:
        from tokenmill.compat.tokenizers.trainers import BpeTrainer

        return BpeTrainer()

    def _files(self) -> dict[str, bytes]:
        return {
            **super()._files(),
            "merges.txt": _lines(["#version: 0.2", *map(" ".join, self._spec.merges)]),
        }


class WordPiece(Model):
    def __init__(
        self,
        vocab: Mapping[str, int] | FilePath | None = None,
        unk_token: str = "[UNK]",
        max_input_chars_per_word: int = 100,
        continuing_subword_prefix: str = "##",
    ) -> None:
        self._define(
            vocab=self.read_file(vocab) if isinstance(vocab, str | os.PathLike) else vocab or {},
            unk_token=unk_token,
            max_input_chars_per_word=max_input_chars_per_word,
            continuing_subword_prefix=continuing_subword_prefix,
        )

    @staticmethod
    def read_file(vocab: FilePath) -> dict[str, int]:
        # Unlike text, bytes end a line only at CR or LF.
        lines = _read(vocab, vocab_merges.decode_text).rstrip().encode().splitlines()
        return {line.decode().rstrip(): id for id, line in enumerate(lines)}

    @classmethod
    def from_file(cls, vocab: FilePath, **options: Any) -> WordPiece:
        return cls(vocab, **options)

    def _files(self) -> dict[str, bytes]:
        return {"vocab.txt": _lines(self._ordered_vocab())}


class WordLevel(Model):
    def __init__(
        self, vocab: Mapping[str, int] | FilePath | None = None, unk_token: str | None = None
    ) -> None:
        self._define(
            vocab=self.read_file(vocab) if isinstance(vocab, str | os.PathLike) else vocab or {},
            unk_token="<unk>" if unk_token is None else unk_token,
        )

    @staticmethod
    def read_file(vocab: FilePath) -> dict[str, int]:
        return _read(vocab, vocab_merges.parse_vocab)

    @classmethod
    def from_file(cls, vocab: FilePath, unk_token: str | None = None) -> WordLevel:
        return cls(vocab, unk_token)


class Unigram(Model):
    def __init__(
        self,
        vocab: list[tuple[str, float]] | None = None,
        unk_id: int | None = None,
        byte_fallback: bool | None = None,
    ) -> None:
        if vocab is None:
            vocab, unk_id = [("<unk>", 0.0)], 0
        self._define(vocab=vocab, unk_id=unk_id, byte_fallback=bool(byte_fallback))

    def _files(self) -> dict[str, bytes]:
        return {"unigram.json": self.__getstate__()}


def _read(path: FilePath, parse: Callable[[bytes], Parsed]) -> Parsed:
    try:
        with naming(os.fspath(path)):
            return parse(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def _lines(lines: Iterable[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()
