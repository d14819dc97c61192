"""tiktoken's `Encoding`, and the encodings that have names."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from tokenmill.batch import Batch
from tokenmill.compat.errors import MissingKeyError, WrongSizeError, check_ids, check_text
from tokenmill.compat.tiktoken.specials import (
    Allowed,
    Disallowed,
    DisallowedTokenError,
    Rule,
    any_of,
    rule_for,
)
from tokenmill.encodings import ENCODING_NAMES
from tokenmill.errors import InputError, SpecialTokenError
from tokenmill.formats.bundled import ENCODINGS
from tokenmill.loading import load
from tokenmill.threads import thread_count
from tokenmill.tokenizer import Tokenizer

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from tokenmill.compat.tiktoken.unstable import Completer

NOTHING: frozenset[str] = frozenset()
CONTINUATION_BYTES = bytes(range(0x80, 0xC0))
_named: dict[str, Encoding] = {}


class Encoding:
    def __init__(
        self,
        name: str,
        *,
        pat_str: str,
        mergeable_ranks: dict[bytes, int],
        special_tokens: dict[str, int],
        explicit_n_vocab: int | None = None,
    ) -> None:
        from tokenmill.formats.rank_file import spec_of_ranks

        tokenizer = Tokenizer.from_spec(spec_of_ranks(mergeable_ranks, pat_str, special_tokens, name))
        self._start(name, tokenizer, pat_str, special_tokens)
        self._mergeable_ranks = mergeable_ranks
        count = len(mergeable_ranks) + len(special_tokens)
        if explicit_n_vocab and not explicit_n_vocab == count == self.n_vocab:
            raise WrongSizeError(
                f"explicit_n_vocab is {explicit_n_vocab}, but {name} has {count} tokens, "
                f"with ids up to {self.max_token_value}"
            )

    def _start(self, name: str, tokenizer: Tokenizer, pattern: str, special_tokens: dict[str, int]) -> None:
        self.name, self._tokenizer, self._pat_str = name, tokenizer, pattern
        self._special_tokens, self._specials = dict(special_tokens), frozenset(special_tokens)
        self._special_token_values = frozenset(special_tokens.values())
        self.max_token_value = tokenizer.vocab_size - 1

    def encode_ordinary(self, text: str) -> list[int]:
        """Special tokens that the text spells are text."""
        check_text(text)
        return self._tokenizer.encode(text, special="text")

    def encode(
        self, text: str, *, allowed_special: Allowed = NOTHING, disallowed_special: Disallowed = "all"
    ) -> list[int]:
        """Allowed special tokens give their ids, disallowed ones raise `ValueError`, and others are text."""
        check_text(text)
        try:
            if allowed_special is NOTHING and disallowed_special == "all":
                return self._tokenizer.encode(text, special="refuse")
            return self._encode(text, rule_for(self._specials, allowed_special, disallowed_special))
        except SpecialTokenError as error:
            raise DisallowedTokenError(error.token) from None

    def encode_to_numpy(
        self, text: str, *, allowed_special: Allowed = NOTHING, disallowed_special: Disallowed = "all"
    ) -> NDArray[np.uint32]:
        import numpy as np

        ids = self._encode_batch([text], None, rule_for(self._specials, allowed_special, disallowed_special))
        return np.asarray(ids.ids if isinstance(ids, Batch) else ids[0], np.uint32)

    def encode_ordinary_batch(self, text: list[str], *, num_threads: int = 8) -> list[list[int]]:
        return list(self._encode_batch(text, num_threads, Rule("text")))

    def encode_batch(
        self,
        text: list[str],
        *,
        num_threads: int = 8,
        allowed_special: Allowed = NOTHING,
        disallowed_special: Disallowed = "all",
    ) -> list[list[int]]:
        return list(
            self._encode_batch(
                text, num_threads, rule_for(self._specials, allowed_special, disallowed_special)
            )
        )

    def encode_with_unstable(
        self, text: str, *, allowed_special: Allowed = NOTHING, disallowed_special: Disallowed = "all"
    ) -> tuple[list[int], list[list[int]]]:
        """The ids that no further text can change, and each way in which the rest could be encoded then."""
        ids = self.encode(text, allowed_special=allowed_special, disallowed_special=disallowed_special)
        allowed = any_of(
            self._specials if allowed_special == "all" else self._specials & set(allowed_special)
        )
        return self._completer.divide(ids, allowed.split(text)[-1] if allowed else text)

    def encode_single_token(self, text_or_bytes: str | bytes) -> int:
        """Special tokens count too. Raises `KeyError` unless this is exactly one token."""
        data = text_or_bytes.encode() if isinstance(text_or_bytes, str) else bytes(text_or_bytes)
        id = self._mergeable_ranks.get(data, self._special_tokens.get(data.decode(errors="surrogateescape")))
        if id is None:
            raise MissingKeyError(data)
        return id

    def decode_bytes(self, tokens: Sequence[int]) -> bytes:
        try:
            return self._tokenizer.decode_bytes(tokens)
        except (InputError, TypeError) as error:
            check_ids(tokens)
            raise MissingKeyError(str(error)) from None

    def decode(self, tokens: Sequence[int], errors: str = "replace") -> str:
        return self.decode_bytes(tokens).decode(errors=errors)

    def decode_single_token_bytes(self, token: int) -> bytes:
        return self.decode_bytes([token])

    def decode_tokens_bytes(self, tokens: Sequence[int]) -> list[bytes]:
        spellings = {id: self.decode_single_token_bytes(id) for id in set(tokens)}
        return list(map(spellings.__getitem__, tokens))

    def decode_with_offsets(self, tokens: Sequence[int]) -> tuple[str, list[int]]:
        """The text, which must be valid, and the first character that has a byte of each token."""
        pieces = self.decode_tokens_bytes(tokens)
        text = b"".join(pieces).decode()
        counts = {piece: len(piece.translate(None, CONTINUATION_BYTES)) for piece in set(pieces)}
        starts = accumulate(map(counts.__getitem__, pieces), initial=0)
        return text, [start - (piece[0] >> 6 == 0b10) for piece, start in zip(pieces, starts, strict=False)]

    def decode_batch(
        self, batch: Sequence[Sequence[int]], *, errors: str = "replace", num_threads: int = 8
    ) -> list[str]:
        return [self.decode(tokens, errors) for tokens in batch]

    def decode_bytes_batch(self, batch: Sequence[Sequence[int]], *, num_threads: int = 8) -> list[bytes]:
        return list(map(self.decode_bytes, batch))

    def token_byte_values(self) -> list[bytes]:
        """Every ordinary token, sorted."""
        return sorted(self._mergeable_ranks)

    @property
    def eot_token(self) -> int:
        return self._special_tokens["<|endoftext|>"]

    @cached_property
    def special_tokens_set(self) -> set[str]:
        return set(self._specials)

    def is_special_token(self, token: int) -> bool:
        return token in self._special_token_values

    @property
    def n_vocab(self) -> int:
        return self.max_token_value + 1

    def __repr__(self) -> str:
        return f"<Encoding {self.name!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        if self is _named.get(self.name):
            return get_encoding, (self.name,)
        return _of_tokenizer, (type(self), self.name, self._tokenizer, self._pat_str, self._special_tokens)

    @cached_property
    def _mergeable_ranks(self) -> dict[bytes, int]:
        """With `_pat_str` and `_special_tokens`, this is tiktoken's documented way to extend an encoding."""
        from tokenmill.spec.byte_level import unspell
        from tokenmill.spec.models import vocab_of

        return {unspell(token) or b"": id for token, id in vocab_of(self._tokenizer.spec.model).items()}

    @cached_property
    def _completer(self) -> Completer:
        from tokenmill.compat.tiktoken.unstable import Completer

        return Completer(self._tokenizer, self._mergeable_ranks)

    def _encode(self, text: str, rule: Rule) -> list[int]:
        parts = rule.split(text)
        if len(parts) == 1:
            return self._tokenizer.encode(text, special=rule.special)
        return self._joined(parts, map(partial(self._tokenizer.encode, special=rule.special), parts[::2]))

    def _encode_batch(self, texts: Iterable[str], threads: int | None, rule: Rule) -> Batch | list[list[int]]:
        texts = list(texts)
        for text in texts:
            check_text(text)
        splits = list(map(rule.split, texts)) if rule.allowed or rule.disallowed else []
        plain = [part for parts in splits for part in parts[::2]] or texts
        threads = min(thread_count(threads), thread_count(None))
        try:
            batch = self._tokenizer.encode_batch(plain, special=rule.special, threads=threads)
        except SpecialTokenError as error:
            raise DisallowedTokenError(error.token) from None
        if len(plain) == len(texts):
            return batch
        encoded = iter(batch)
        return [self._joined(parts, encoded) for parts in splits]

    def _joined(self, parts: list[str], encoded: Iterator[list[int]]) -> list[int]:
        """The ids of one text's parts, taking those of its plain ones from `encoded`."""
        ids = next(encoded)
        for token in parts[1::2]:
            ids.append(self._special_tokens[token])
            ids += next(encoded)
        return ids


def get_encoding(encoding_name: str) -> Encoding:
    if encoding_name not in ENCODING_NAMES:
        raise InputError(f"Unknown encoding {encoding_name!r}; there are: {', '.join(ENCODING_NAMES)}")
    if encoding_name not in _named:
        bundled = ENCODINGS[encoding_name]
        encoding = _of_tokenizer(
            Encoding, encoding_name, load(encoding_name), bundled.pattern, bundled.special_tokens
        )
        _named.setdefault(encoding_name, encoding)
    return _named[encoding_name]


def list_encoding_names() -> list[str]:
    return list(ENCODINGS)


def _of_tokenizer(
    kind: type[Encoding], name: str, tokenizer: Tokenizer, pattern: str, special_tokens: dict[str, int]
) -> Encoding:
    """Pickles name this function, so it keeps its name and place."""
    encoding = kind.__new__(kind)
    encoding._start(name, tokenizer, pattern, special_tokens)
    return encoding
