"""A transformers tokenizer with our stand-in for its backend.

transformers' own code still runs, so every method behaves as it did. `Shortcuts` skips only the places where
that code visits each token in Python.
"""

import copy
from functools import cache
from typing import Any

from transformers import AddedToken, TokenizersBackend

from tokenmill.compat.tokenizers import Tokenizer
from tokenmill.compat.tokenizers.added import flags_of
from tokenmill.detailed.batch import field_array
from tokenmill.errors import UnsupportedError
from tokenmill.kernels.detailed.runs import Field  # type: ignore[attr-defined]

# In transformers' order.
FIELDS = {
    "input_ids": Field.IDS,
    "token_type_ids": Field.TYPE_IDS,
    "attention_mask": Field.ATTENTION_MASK,
    "special_tokens_mask": Field.SPECIAL_TOKENS_MASK,
    "offset_mapping": Field.OFFSETS,
}
SHORTENED = ("_encode_plus", "_convert_encoding", "decode", "batch_decode", "convert_tokens_to_string")


class Backend(Tokenizer):
    def get_added_tokens_decoder(self) -> dict[int, Any]:
        """transformers checks for its own class of token."""
        return {token.id: AddedToken(token.content, **flags_of(token)) for token in self._added.tokens()}


class Shortcuts:
    """The first base of a class whose second is the original's."""

    def _encode_plus(self: Any, *arguments: Any, **options: Any) -> Any:
        """Tensors are filled from the encodings, not from lists."""
        encode_plus = super()._encode_plus  # type: ignore[misc]
        if options.get("return_tensors") not in ("np", "pt"):
            return encode_plus(*arguments, **options)
        batch = encode_plus(
            *arguments, **{**options, "return_tensors": None, "return_offsets_mapping": False}
        )
        lengths = set(map(len, batch.encodings or ()))
        if len(lengths) != 1 or 0 in lengths:
            return encode_plus(*arguments, **options)
        keys = {*batch, *["offset_mapping"] * bool(options.get("return_offsets_mapping"))}
        arrays = {key: field_array(batch.encodings, field) for key, field in FIELDS.items() if key in keys}
        batch.data = arrays | {key: value for key, value in batch.items() if key not in arrays}
        return batch.convert_to_tensors(options["return_tensors"])

    def decode(self: Any, token_ids: Any, skip_special_tokens: bool = False, **options: Any) -> Any:
        if _is_list_of(token_ids, int):
            return self._decode(token_ids=token_ids, skip_special_tokens=skip_special_tokens, **options)
        return super().decode(token_ids, skip_special_tokens, **options)  # type: ignore[misc]

    def batch_decode(
        self: Any,
        sequences: Any,
        skip_special_tokens: bool = False,
        clean_up_tokenization_spaces: bool | None = None,
        **options: Any,
    ) -> Any:
        options["clean_up_tokenization_spaces"] = clean_up_tokenization_spaces
        rows = sequences.tolist() if hasattr(sequences, "tolist") else sequences
        if _is_list_of(rows, list):
            return [self.decode(ids, skip_special_tokens, **options) for ids in rows]
        return super().batch_decode(sequences, skip_special_tokens, **options)  # type: ignore[misc]

    def convert_tokens_to_string(self: Any, tokens: list[str]) -> Any:
        """The model's own tokens need no decoder compiled for them."""
        backend = self._tokenizer
        ids = list(map(backend._model_vocab.get, tokens))
        if None in ids or not backend._added.by_id.keys().isdisjoint(ids):
            return super().convert_tokens_to_string(tokens)  # type: ignore[misc]
        return backend.decode(ids, False)

    def __reduce__(self) -> tuple[Any, ...]:
        return _blank, (type(self).__bases__[1],), self.__getstate__()


def accelerated(original: Any) -> Any:
    if not isinstance(original, TokenizersBackend):
        raise UnsupportedError(
            f"{type(original).__name__} is not a transformers tokenizer that runs on tokenizers; "
            "load one with AutoTokenizer, from a folder that has a tokenizer.json"
        )
    theirs = original.backend_tokenizer
    if isinstance(theirs, Backend):
        return copy.deepcopy(original)
    try:
        backend = Backend.from_str(theirs.to_str())
    except Exception as error:  # tokenizers raises a bare Exception for a component written in Python.
        raise UnsupportedError(f"this tokenizer cannot be accelerated: {error}") from error
    backend.encode_special_tokens = theirs.encode_special_tokens
    result = copy.deepcopy(original, {id(theirs): backend})
    kind: Any = type(original)
    result.__class__ = _with_shortcuts(kind)
    return result


@cache
def _with_shortcuts(kind: Any) -> Any:
    """The name is kept, because `save_pretrained` writes it. A class with code of its own keeps that code."""
    if kind._auto_class or any(
        getattr(kind, name) is not getattr(TokenizersBackend, name) for name in SHORTENED
    ):
        return kind
    return type(kind.__name__, (Shortcuts, kind), {})


def _blank(kind: Any) -> Any:
    """Pickles name this function, so it keeps its name and place."""
    return object.__new__(_with_shortcuts(kind))


def _is_list_of(items: Any, kind: type) -> bool:
    return type(items) is list and bool(items) and type(items[0]) is kind
