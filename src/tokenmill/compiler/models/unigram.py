"""The tables of Unigram. Its trie steps by characters, numbered from the commonest to pack tightly."""

from collections.abc import Mapping, Sequence
from decimal import Decimal

import numpy as np

from tokenmill.compiler.trie import build_symbol_trie, check_lengths
from tokenmill.errors import InputError, LimitError
from tokenmill.limits import LARGEST_ID, LARGEST_SCORE, UNIGRAM_ALPHABET
from tokenmill.spec.models import FALLBACK_TOKENS, Unigram, vocab_of
from tokenmill.tables import Section

NO_TOKEN = LARGEST_ID + 1
UNKNOWN_PENALTY = 10
SEPARATOR_SYMBOL, UNKNOWN_SYMBOL, FIRST_SYMBOL = 1, 2, 3
SAFE_DIGITS = 19  # So many always fit in 64 bits.
POWERS_OF_TEN = [float(f"1e{exponent}") for exponent in range(309)]


def compile_unigram(model: Unigram, hidden: frozenset[int]) -> Section:
    """`hidden` are ids that no text may match."""
    if model.unk_id is not None and model.unk_id >= len(model.vocab):
        raise InputError(f"`model.unk_id` is {model.unk_id}, but there are only {len(model.vocab)} tokens")
    scores = [read_score(score) for _, score in model.vocab]
    visible = {token: number for token, number in vocab_of(model).items() if number not in hidden}
    return {
        "kernel": "models.unigram.Unigram",
        "unknown": NO_TOKEN if model.unk_id is None else model.unk_id,
        "byte_tokens": byte_tokens(visible if model.byte_fallback else {}),
        **lattice_tables(visible, scores, min(scores, default=0) - UNKNOWN_PENALTY),
    }


def read_score(score: Decimal) -> float:
    """The float that tokenizers' JSON parser makes of a number, which is often not the nearest.

    It rounds twice: the digits that fit in 64 bits become a float, which a power of ten then scales.
    """
    text = str(score)
    whole, point, fraction = text.partition(".")
    if point and len(text) <= SAFE_DIGITS + 1 and "E" not in fraction:
        return int(whole + fraction) / POWERS_OF_TEN[len(fraction)]
    if not score.is_finite() or score.adjusted() >= len(POWERS_OF_TEN):
        raise InputError(f"the Unigram score {score:.3e} is out of range; use a finite float")
    negative, numerals, _ = score.as_tuple()
    digits = "".join(map(str, numerals[: SAFE_DIGITS + 1]))
    digits = digits if int(digits) < 1 << 64 else digits[:-1]
    value, exponent = float(digits), score.adjusted() + 1 - len(digits)
    while -exponent >= len(POWERS_OF_TEN):
        value = value / POWERS_OF_TEN[-1]
        exponent = exponent + len(POWERS_OF_TEN) - 1 if value else 0
    value = value * POWERS_OF_TEN[exponent] if exponent > 0 else value / POWERS_OF_TEN[-exponent]
    return -value if negative else value


def byte_tokens(vocab: Mapping[str, int]) -> bytes:
    return np.array([vocab.get(token, NO_TOKEN) for token in FALLBACK_TOKENS], np.uint32).tobytes()


def lattice_tables(vocab: Mapping[str, int], scores: Sequence[float], unknown_score: float) -> Section:
    """The trie, alphabet and scores. Two more tokens stand for an unknown character and the separator."""
    check_lengths(vocab)
    stand_in, separator = len(scores), len(scores) + 1
    if separator + 1 > LARGEST_ID:  # The kernel links a separator inside a word as one more token.
        raise LimitError(f"a Unigram model may have {LARGEST_ID - 2:,} tokens, not {len(scores):,}")
    if max(scores, default=0) > LARGEST_SCORE:
        raise LimitError(f"a Unigram score is above {LARGEST_SCORE}, so totals could overflow")
    codes = np.frombuffer("".join(vocab).encode("utf-32-le"), np.uint32)
    uses = np.append(np.bincount(codes), 0)
    characters = np.argsort(-uses, kind="stable")[: np.count_nonzero(uses)]
    if len(characters) > UNIGRAM_ALPHABET:
        raise LimitError(f"the Unigram tokens use over {UNIGRAM_ALPHABET:,} different characters")
    size = FIRST_SYMBOL + len(characters)
    alphabet = np.full(len(uses), UNKNOWN_SYMBOL, np.uint32)
    alphabet[characters] = range(FIRST_SYMBOL, size)
    # Every symbol first gets a key of its own, which a real token of that one character then replaces.
    singles = np.arange(SEPARATOR_SYMBOL, size, dtype=np.uint32)
    trie = build_symbol_trie(
        np.concatenate([singles, alphabet[codes]]),
        size,
        [*" " * len(singles), *vocab],
        [separator, *[stand_in] * (len(singles) - 1), *vocab.values()],
    )
    return {"trie": trie, "alphabet": alphabet, "scores": np.array([*scores, unknown_score, -np.inf])}
