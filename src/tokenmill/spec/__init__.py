"""What a tokenizer is, as frozen values. Names and fields are those of `tokenizer.json`.

A class marked "Ours" has no spelling in that format: `formats/` translates it or refuses to write it.
"""

from collections.abc import Mapping
from typing import Any

from tokenmill.spec.base import Frozen
from tokenmill.spec.decoders import Decoder
from tokenmill.spec.models import Model
from tokenmill.spec.normalizers import Normalizer
from tokenmill.spec.pre_tokenizers import PreTokenizer
from tokenmill.spec.processors import Processor


class AddedToken(Frozen, frozen=True):
    id: int
    content: str
    single_word: bool = False
    lstrip: bool = False
    rstrip: bool = False
    normalized: bool = False
    special: bool = False


def as_special(ids: Mapping[str, int]) -> tuple[AddedToken, ...]:
    return tuple(AddedToken(id, content, special=True) for content, id in ids.items())


class Spec(Frozen, frozen=True, kw_only=True):
    """A whole tokenizer. The ids of its added tokens are final, whatever the file claimed."""

    truncation: dict[str, Any] | None = None
    padding: dict[str, Any] | None = None
    added_tokens: tuple[AddedToken, ...] = ()
    normalizer: Normalizer | None = None
    pre_tokenizer: PreTokenizer | None = None
    post_processor: Processor | None = None
    decoder: Decoder | None = None
    model: Model
