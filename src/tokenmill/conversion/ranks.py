"""A byte-level BPE tokenizer as a rank file, if tiktoken would then give the same ids for every text."""

from base64 import b64encode
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from tokenmill.compiler.models.bpe import compile_bpe
from tokenmill.compiler.models.bpe_merges import slots_of, stored_merges
from tokenmill.errors import UnsupportedError
from tokenmill.kernels.models.bpe import BPE as BPEKernel
from tokenmill.patterns import leaves_gaps, translate
from tokenmill.spec import Spec
from tokenmill.spec.base import Pattern, steps_of
from tokenmill.spec.byte_level import ALPHABET, unspell
from tokenmill.spec.models import BPE, Pieces, Ranks
from tokenmill.spec.named_patterns import NAMED_PATTERNS
from tokenmill.spec.pre_tokenizers import ByteLevel, RankSplit, Split


class RankFile(NamedTuple):
    """The file, and the two things that its reader must be told."""

    data: bytes
    pattern: str
    special_tokens: dict[str, int]


def to_rank_file(spec: Spec) -> RankFile:
    """A rank file has no template, so its ids are those of `add_special_tokens=False`."""
    model = spec.model
    if not isinstance(model, BPE | Ranks):
        raise _refusal(f"a {'SentencePiece' if isinstance(model, Pieces) else type(model).__name__} model")
    if steps := steps_of(spec.normalizer):
        raise _refusal(f"the normalizer {type(steps[0]).__name__}")
    pattern, special_tokens = _pattern(spec), _special_tokens(spec)
    special_ids = set(special_tokens.values())
    vocab = {token: number for token, number in model.vocab.items() if number not in special_ids}
    tokens = _tokens(vocab)
    if isinstance(model, BPE):
        _check_merges(model, frozenset(special_ids), tokens)
    lines = (b"%b %d\n" % (b64encode(tokens[number]), number) for number in sorted(tokens))
    return RankFile(b"".join(lines), pattern, special_tokens)


def _refusal(what: str) -> UnsupportedError:
    return UnsupportedError(f"a rank file cannot express {what}; keep the tokenizer in its own format")


def _pattern(spec: Spec) -> str:
    match steps := steps_of(spec.pre_tokenizer):
        case [*_, ByteLevel(add_prefix_space=True)]:
            raise _refusal("`add_prefix_space`")
        case [ByteLevel(use_regex=use_regex)]:
            return NAMED_PATTERNS["gpt2"] if use_regex else r"[\s\S]+"
        case [RankSplit(regex), ByteLevel(use_regex=False)]:
            return regex
        case [Split(Pattern(regex=str(regex)), "Removed", invert=True), ByteLevel(use_regex=False)]:
            return translate(regex, "tokenizers", "tiktoken")
        case [Split(Pattern(regex=str(regex)), "Isolated"), ByteLevel(use_regex=False)]:
            if leaves_gaps(regex, "tokenizers"):
                raise _refusal("a pattern with gaps, because tiktoken drops the text between matches")
            return translate(regex, "tokenizers", "tiktoken")
    names = " then ".join(type(step).__name__ for step in steps) or "none"
    raise _refusal(f"this pre-tokenizer ({names}), only one regex and then ByteLevel")


def _special_tokens(spec: Spec) -> dict[str, int]:
    for token in spec.added_tokens:
        if not token.special:
            raise _refusal(f"the added token {token.content!r}, which is not special")
        if token.lstrip or token.rstrip or token.single_word:
            raise _refusal(f"`lstrip`, `rstrip` or `single_word` on the token {token.content!r}")
    return {token.content: token.id for token in spec.added_tokens}


def _tokens(vocab: dict[str, int]) -> dict[int, bytes]:
    if missing := set(ALPHABET) - vocab.keys():
        raise _refusal(f"a vocabulary with no token for the byte {ALPHABET.index(min(missing)):#04x}")
    tokens: dict[int, bytes] = {}
    for token, number in vocab.items():
        if not (data := unspell(token)):
            raise _refusal(f"the token {token!r}, which spells no bytes")
        if tokens.setdefault(number, data) != data:
            raise _refusal(f"two tokens with the id {number}")
    return tokens


def _check_merges(model: BPE, special_ids: frozenset[int], tokens: dict[int, bytes]) -> None:
    """tiktoken merges any pair that spells a token, lowest id first, and takes a whole word that is one.

    Inside a token, any text merges as the token's own does. So it is enough to merge each token's text.
    """
    for option in ("dropout", "continuing_subword_prefix", "end_of_word_suffix"):
        if getattr(model, option):
            raise _refusal(f"`{option}`")
    merging = replace(model, ignore_merges=False, unk_token=None, byte_fallback=False)
    tables = compile_bpe(merging, special_ids, True)
    _, totals = BPEKernel(tables, False).survey(list(tokens.values()), np.zeros(len(slots_of(tables)), bool))
    counts = np.diff(np.frombuffer(totals, np.uint32), prepend=0)
    for token, parts in zip(tokens.values(), counts, strict=True):
        if parts == 2 or (parts > 2 and not model.ignore_merges):
            raise _refusal(f"the token {token!r}, which no merge makes")
    products = np.sort(stored_merges(tables), order="rank")["product"]
    if len(early := products[:-1][products[:-1] > products[1:]]):
        raise _refusal(f"ids that are not in the order of the merges, such as {early[0]}")
