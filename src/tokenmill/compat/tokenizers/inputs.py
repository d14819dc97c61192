"""What `encode` and `encode_batch` accept, as sequences for the engine."""

from collections.abc import Iterable
from typing import Any

from tokenmill.compat.errors import WrongTypeError, check_text


def as_sequence(sequence: Any, is_pretokenized: bool) -> Any:
    if not is_pretokenized:
        check_text(sequence)
        return sequence
    if isinstance(sequence, Iterable) and not isinstance(sequence, str):
        words = list(sequence)
        if _are_texts(words):
            return words
    raise WrongTypeError("with is_pretokenized, a sequence must be a list of str")


def as_batch(inputs: Iterable[Any], is_pretokenized: bool) -> tuple[tuple[Any, ...], bytes]:
    """All the sequences, and for each input whether it is a pair."""
    if isinstance(inputs, str):
        raise WrongTypeError("expected a list of inputs, not one text")
    items = tuple(inputs)
    if not is_pretokenized and _are_texts(items):
        return items, bytes(len(items))
    paired = bytes(_is_pair(item, is_pretokenized) for item in items)
    groups = (item if is_pair else [item] for item, is_pair in zip(items, paired, strict=True))
    return tuple(as_sequence(sequence, is_pretokenized) for group in groups for sequence in group), paired


def _is_pair(item: Any, is_pretokenized: bool) -> bool:
    if isinstance(item, str) or not hasattr(item, "__len__") or len(item) != 2:
        return False
    return not (is_pretokenized and _are_texts(item))


def _are_texts(items: Iterable[object]) -> bool:
    return all(issubclass(kind, str) for kind in set(map(type, items)))
