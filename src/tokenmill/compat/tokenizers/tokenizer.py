"""tokenizers' `Tokenizer`: loading, encoding, decoding, training and saving."""

from __future__ import annotations

from collections.abc import Callable, Coroutine, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, ParamSpec, Self, TypeVar

import msgspec
from msgspec.structs import replace

from tokenmill.compat.errors import WrongTypeError, check_id, check_ids
from tokenmill.compat.tokenizers.encoding import Encoding, post_process
from tokenmill.compat.tokenizers.inputs import as_batch, as_sequence
from tokenmill.compat.tokenizers.models import FilePath
from tokenmill.compat.tokenizers.pipeline import Pipeline
from tokenmill.compat.tokenizers.trainers import BpeTrainer
from tokenmill.errors import InputError
from tokenmill.formats import tokenizer_json
from tokenmill.formats.writing import write_file
from tokenmill.loading import load
from tokenmill.tokenizer import Tokenizer as Engine

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def _in_thread(method: Callable[Arguments, Result]) -> Callable[Arguments, Coroutine[Any, Any, Result]]:
    async def wait(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        import asyncio

        return await asyncio.to_thread(method, *arguments, **options)

    return wait


class Tokenizer(Pipeline):
    """Unlike `tokenmill.Tokenizer`, it can be changed, and the truncation and padding of its file apply."""

    @classmethod
    def from_file(cls, path: FilePath) -> Self:
        return cls._of_engine(load(Path(path)))

    @classmethod
    def from_str(cls, json: str) -> Self:
        return cls.from_buffer(json.encode())

    @classmethod
    def from_buffer(cls, buffer: bytes) -> Self:
        return cls._of_engine(Engine.from_spec(tokenizer_json.read(bytes(buffer), "the tokenizer's JSON")))

    @classmethod
    def from_pretrained(cls, identifier: str, revision: str = "main", token: str | None = None) -> Self:
        from tokenmill.formats.hub import download

        return cls.from_file(download(identifier, revision, [["tokenizer.json"]], token)[0])

    def to_str(self, pretty: bool = False) -> str:
        data = tokenizer_json.write(self._spec())
        return (data if pretty else msgspec.json.format(data, indent=-1)).decode()

    def save(self, path: FilePath, pretty: bool = True) -> None:
        write_file(self.to_str(pretty).encode(), path, "tokenizer.json")

    def encode(
        self, sequence: Any, pair: Any = None, is_pretokenized: bool = False, add_special_tokens: bool = True
    ) -> Encoding:
        sequence = as_sequence(sequence, is_pretokenized)
        pair = None if pair is None else as_sequence(pair, is_pretokenized)
        return self._framer(add_special_tokens).encode(sequence, pair)  # type: ignore[no-any-return]

    def encode_batch(
        self, input: Iterable[Any], is_pretokenized: bool = False, add_special_tokens: bool = True
    ) -> list[Encoding]:
        return self._framer(add_special_tokens).encode_batch(*as_batch(input, is_pretokenized), None, None)

    def post_process(
        self, encoding: Encoding, pair: Encoding | None = None, add_special_tokens: bool = True
    ) -> Encoding:
        return post_process(encoding, pair, self._frames(add_special_tokens), self._padding)

    def decode(self, ids: Sequence[int], skip_special_tokens: bool = True) -> str:
        """Ids that belong to no token are left out."""
        try:
            return self._engine.decode(ids, skip_special_tokens=skip_special_tokens)
        except (InputError, TypeError):
            check_ids(ids)
            return self._engine._decoder.decode(ids, skip_special_tokens, skip_unknown=True)

    def decode_batch(self, sequences: Iterable[Sequence[int]], skip_special_tokens: bool = True) -> list[str]:
        return [self.decode(ids, skip_special_tokens) for ids in sequences]

    # Offsets cost nothing until they are read, so there is nothing to leave out.
    encode_batch_fast = encode_batch
    async_encode = _in_thread(encode)
    async_encode_batch = async_encode_batch_fast = _in_thread(encode_batch)
    async_decode_batch = _in_thread(decode_batch)

    def get_vocab(self, with_added_tokens: bool = True) -> dict[str, int]:
        added = self._added.tokens() if with_added_tokens else ()
        return self._model_vocab | {token.content: token.id for token in added}

    def get_vocab_size(self, with_added_tokens: bool = True) -> int:
        vocab = self._model_vocab
        added = self._added.by_content if with_added_tokens else ()
        return len(self.model._spec.vocab) + len(added) - sum(map(vocab.__contains__, added))

    def token_to_id(self, token: str) -> int | None:
        added = self._added.by_content.get(token)
        return added.id if added else self._model_vocab.get(token)

    def id_to_token(self, id: int) -> str | None:
        """An added token that is matched after normalizing comes back normalized."""
        added = self._added.by_id.get(id)
        if added is None:
            if (token := self._model_tokens.get(id)) is None:
                check_id(id)
            return token
        if added.normalized and self.normalizer is not None:
            return self.normalizer.normalize_str(added.content)
        return added.content

    def train(self, files: Iterable[FilePath], trainer: BpeTrainer | None = None) -> None:
        """Each line of the files, with its end, is one text."""
        if isinstance(files, str):
            raise WrongTypeError("expected a list of files, not one file")
        self._train(chain.from_iterable(map(_lines_of, files)), trainer)

    def train_from_iterator(
        self,
        iterator: Iterable[str | Iterable[str]],
        trainer: BpeTrainer | None = None,
        length: int | None = None,
    ) -> None:
        """An item is a text, or a batch of texts."""
        self._train(
            chain.from_iterable([item] if isinstance(item, str) else item for item in iterator), trainer
        )

    def __repr__(self) -> str:
        return f"Tokenizer({', '.join(f'{field}={held!r}' for field, held in self._components.items())})"

    def _train(self, texts: Iterable[str | bytes], trainer: BpeTrainer | None) -> None:
        default = self.model.get_trainer()
        trainer = trainer or default
        if not isinstance(trainer, BpeTrainer):
            raise WrongTypeError(f"expected tokenmill's BpeTrainer, not {type(trainer)}; change its import")
        learned = trainer._train(self._spec(), texts)
        fields = ("vocab", "merges", "continuing_subword_prefix", "end_of_word_suffix")
        self.model._hold(replace(self.model._spec, **{field: getattr(learned, field) for field in fields}))
        self.add_special_tokens(trainer.special_tokens)


def _lines_of(path: FilePath) -> Iterator[str]:
    try:
        with open(path, encoding="utf-8-sig", newline="\n") as file:
            yield from file
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 ({error.reason}); save it as UTF-8") from None
