"""`vocab.json` with `merges.txt`, which say nothing of the pipeline. It is taken to be GPT-2's."""

from collections.abc import Mapping

import msgspec

from tokenmill.errors import InputError, LimitError, UnsupportedError, naming
from tokenmill.formats.tokenizer_json import parse_merges
from tokenmill.limits import LARGEST_ID
from tokenmill.patterns import translate
from tokenmill.spec import Spec, as_special, decoders, pre_tokenizers
from tokenmill.spec.base import Id, Pattern
from tokenmill.spec.byte_level import ALPHABET, unspell
from tokenmill.spec.models import BPE
from tokenmill.spec.named_patterns import NAMED_PATTERNS

WORD_END = "</w>"


def read(files: Mapping[str, bytes], pattern: str | None, special_tokens: Mapping[str, int]) -> Spec:
    """`files` holds the vocabulary and then the merges, by path. `pattern` replaces GPT-2's."""
    (vocab_name, vocab_data), (merges_name, merges_data) = files.items()
    with naming(vocab_name):
        vocab = _read_vocab(vocab_data)
        for token, number in special_tokens.items():
            if not 0 <= number <= LARGEST_ID:
                raise LimitError(f"the id of special token {token!r} must be from 0 to {LARGEST_ID:,}")
            if vocab.get(token) != number and (not token or token in vocab or number in vocab.values()):
                raise InputError(f"special token {token!r} needs its own id in the vocabulary, or a new one")
    with naming(merges_name):
        merges = _read_merges(merges_data, vocab)
    splitter: pre_tokenizers.PreTokenizer = pre_tokenizers.ByteLevel(False, use_regex=pattern is None)
    if pattern is not None:
        regex = translate(NAMED_PATTERNS.get(pattern, pattern), "tiktoken", "tokenizers")
        splitter = pre_tokenizers.Sequence((pre_tokenizers.Split(Pattern(regex=regex), "Isolated"), splitter))
    return Spec(
        added_tokens=as_special(special_tokens),
        pre_tokenizer=splitter,
        decoder=decoders.ByteLevel(),
        model=BPE(vocab={**vocab, **special_tokens}, merges=merges),
    )


def parse_vocab(data: bytes) -> dict[str, int]:
    try:
        return msgspec.json.decode(decode_text(data), type=dict[str, Id])
    except msgspec.DecodeError as error:
        raise InputError(f"{error}; the file must be one JSON object of tokens and their ids") from None


def parse_merge_lines(data: bytes) -> list[tuple[str, str]]:
    return parse_merges(filter(None, map(str.strip, decode_text(data).splitlines())))


def _read_vocab(data: bytes) -> dict[str, int]:
    vocab = parse_vocab(data)
    if not vocab.keys() >= set(ALPHABET[:0x80]) or "a" + WORD_END in vocab:
        raise UnsupportedError("this is not a GPT-2 style byte-level vocabulary; load its tokenizer.json")
    return vocab


def _read_merges(data: bytes, vocab: dict[str, int]) -> list[tuple[str, str]]:
    merges = parse_merge_lines(data)
    for left, right in merges:
        if not (left in vocab and right in vocab and left + right in vocab) or unspell(left + right) is None:
            raise InputError(f"the merge {left!r} {right!r} does not fit the vocabulary; do the files match?")
    if not merges and any(len(token) == 2 for token in vocab):
        raise InputError("there are no merges, though the vocabulary was made with some; get the file again")
    return merges


def decode_text(data: bytes) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"byte {error.start} is not UTF-8; save the file as UTF-8") from None
