"""tiktoken's rank files: a token in base64 and its id on each line."""

import codecs
import hashlib
from binascii import a2b_base64
from collections.abc import Mapping

from tokenmill.errors import InputError, LimitError, UnsupportedError
from tokenmill.formats.bundled import ENCODINGS
from tokenmill.limits import LARGEST_ID
from tokenmill.spec import Spec, as_special, decoders, pre_tokenizers
from tokenmill.spec.byte_level import ALPHABET, spell
from tokenmill.spec.models import Ranks
from tokenmill.spec.named_patterns import NAMED_PATTERNS


def read(data: bytes, name: str, pattern: str | None, special_tokens: Mapping[str, int] | None) -> Spec:
    """One of OpenAI's own files brings its pattern and special tokens; any other needs a pattern."""
    ranks = parse_ranks(data, name)
    if pattern is None:
        digest = hashlib.sha256(data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")).hexdigest()
        known = next((encoding for encoding in ENCODINGS.values() if encoding.sha256 == digest), None)
        if known is None:
            names = ", ".join(NAMED_PATTERNS)
            raise InputError(
                f"{name}: a rank file does not say how to split text; give its pattern: a regex, or {names}"
            )
        pattern, special_tokens = known.pattern, {**known.special_tokens, **(special_tokens or {})}
    return spec_of_ranks(ranks, NAMED_PATTERNS.get(pattern, pattern), special_tokens or {}, name)


def parse_ranks(data: bytes, name: str) -> dict[bytes, int]:
    ranks = {}
    for number, line in enumerate(data.removeprefix(codecs.BOM_UTF8).splitlines(), 1):
        if fields := line.split():
            try:
                token, rank = fields
                ranks[a2b_base64(token, strict_mode=True)] = int(rank)
            except ValueError:
                raise InputError(
                    f"{name}, line {number}: expected a token in base64 and its id; is this a tokenizer file?"
                ) from None
    if not ranks:
        raise InputError(f"{name} is empty; give a tokenizer file")
    return ranks


def spec_of_ranks(
    ranks: Mapping[bytes, int], pattern: str, special_tokens: Mapping[str, int], name: str
) -> Spec:
    vocab = {spell(token): rank for token, rank in ranks.items()}
    ids = {*vocab.values()}
    if len(ids) < len(vocab):
        raise InputError(f"{name}: two tokens have the same id; give each its own")
    if missing := [byte for byte, letter in enumerate(ALPHABET) if letter not in vocab]:
        raise UnsupportedError(f"{name}: byte {missing[0]:#04x} has no token; a rank file needs all 256")
    for token, rank in special_tokens.items():
        if not token or rank in ids:
            raise InputError(
                f"{name}: special token {token!r} needs some text, and an id that no ordinary token has"
            )
    ids.update(special_tokens.values())
    if min(ids) < 0 or max(ids) > LARGEST_ID:
        raise LimitError(f"{name}: ids must be from 0 to {LARGEST_ID:,}")
    to_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    return Spec(
        added_tokens=as_special(special_tokens),
        pre_tokenizer=pre_tokenizers.Sequence((pre_tokenizers.RankSplit(pattern), to_bytes)),
        decoder=decoders.ByteLevel(),
        model=Ranks(vocab),
    )
