"""The tables with which a BPE kernel spells a word as symbols, before any merge."""

from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokenmill.compiler.models.bpe_starts import BYTE_GROUPS, NO_SYMBOL, START, letter_starts, pack_starts
from tokenmill.errors import LimitError
from tokenmill.kernels.base.words import store_words
from tokenmill.limits import AFFIX_BYTES
from tokenmill.spec.byte_level import ALPHABET, unspell
from tokenmill.spec.models import BPE, FALLBACK_TOKENS
from tokenmill.tables import Section, as_part


class Words(NamedTuple):
    """Each token that a word can equal, as the kernels will see it, and their ids."""

    texts: list[bytes]
    ids: NDArray[np.uint32]

    def where(self, chosen: NDArray[np.bool_]) -> "Words":
        return Words(list(compress(self.texts, chosen.tolist())), self.ids[chosen])

    def table(self, name: str) -> Section:
        return as_part(name, store_words(self.texts, self.ids.tolist()))


def words_of(vocab: dict[str, int], byte_level: bool, mark: str | None) -> Words:
    """If there is a `mark`, it and the space have changed places."""
    if byte_level:
        texts = list(map(unspell, vocab))
    elif mark is None:
        texts = list(map(str.encode, vocab))
    else:
        swap = str.maketrans(f" {mark}", f"{mark} ")
        texts = [
            (token.translate(swap) if " " in token else token.replace(mark, " ")).encode() for token in vocab
        ]
    return Words(list(filter(None, texts)), np.fromiter(compress(vocab.values(), texts), np.uint32))


def compile_alphabet(
    model: BPE, vocab: dict[str, int], byte_level: bool, words: Words
) -> tuple[Section, NDArray[np.void]]:
    """The speller's tables, with no shortcut that depends on the merges, and the starts that they hold."""
    prefix = (model.continuing_subword_prefix or "").encode()
    suffix = (model.end_of_word_suffix or "").encode()
    if max(len(prefix), len(suffix)) > AFFIX_BYTES:
        raise LimitError(f"a BPE model's subword prefix and word suffix may have {AFFIX_BYTES} bytes each")
    byte_symbols = np.full(256, NO_SYMBOL, np.uint32)
    if byte_level or model.byte_fallback:
        spellings = ALPHABET if byte_level else FALLBACK_TOKENS
        byte_symbols[:] = [vocab.get(token, NO_SYMBOL) for token in spellings]
    letters = _letters(words, 0 if byte_level else 1 + len(prefix + suffix))
    starts = np.zeros(0, START) if byte_level or prefix + suffix else letter_starts(*letters)
    section = {
        "byte_level": byte_level,
        "byte_symbols": byte_symbols,
        "groups": BYTE_GROUPS,
        **pack_starts(starts),
        **letters.table("letters"),
        "prefix": prefix,
        "suffix": suffix,
        "unknown": NO_SYMBOL if model.unk_token is None else model.vocab.get(model.unk_token, NO_SYMBOL),
        "fuses_unknown": model.fuse_unk,
    }
    if model.unk_token is not None and model.unk_token not in model.vocab:
        section["missing_unknown"] = model.unk_token
    return section, starts


def _letters(words: Words, most_characters: int) -> Words:
    """The words short enough to be one character with its affixes."""
    ends = np.fromiter(map(len, words.texts), np.int64, len(words.texts)).cumsum()
    leads = np.frombuffer(b"".join(words.texts), np.uint8) & 0xC0 != 0x80
    characters = np.diff(leads.cumsum()[ends - 1], prepend=0)
    return words.where((characters > 0) & (characters <= most_characters))
