"""The tables of a BPE model."""

from itertools import compress
from operator import add, itemgetter

import numpy as np
from numpy.typing import NDArray

from tokenmill.compiler.bpe_starts import (
    BYTE_GROUPS,
    NO_SYMBOL,
    START,
    byte_level_starts,
    letter_starts,
    pack_starts,
)
from tokenmill.errors import InputError, LimitError
from tokenmill.kernels.bpe import BPE as BPEKernel
from tokenmill.kernels.bpe import JOIN_BITS, JOIN_MULTIPLIER, store_outlines
from tokenmill.kernels.lanes import PLACE_BITS  # type: ignore[attr-defined]
from tokenmill.kernels.pairs import store_pairs
from tokenmill.kernels.words import store_words
from tokenmill.limits import MOST_MERGES
from tokenmill.spec.byte_level import ALPHABET, unspell
from tokenmill.spec.models import BPE, FALLBACK_TOKENS
from tokenmill.tables import Section, as_part

# The layout of the kernels' `Merge`.
MERGE = np.dtype([("right", "u4"), ("left", "u4"), ("rank", "u4"), ("product", "u4")])


def compile_bpe(
    model: BPE,
    hidden: frozenset[int],
    byte_level: bool,
    respelling: dict[int, int],
    ranks: list[int] | None = None,
) -> Section:
    """`hidden` ids are never produced. The model reads bytes if `byte_level`, or else respelled text.

    A merge's rank is its place in the list unless `ranks` are given. Of equal ranks the leftmost pair merges.
    """
    merges = _merge_rows(model, hidden, ranks)
    vocab = {token: id for token, id in model.vocab.items() if id not in hidden} if hidden else model.vocab
    words, ids = _words(vocab, byte_level, respelling)
    section, starts = _alphabet(model, vocab, byte_level, words, ids)
    reachable = np.zeros(len(ids), bool)
    if is_regular(model):
        merges, reachable = _survey(section, merges, words, ids)
    if model.ignore_merges:
        reachable[:] = True
    if model.dropout:
        reachable[:] = False
    elif byte_level:
        starts = byte_level_starts(merges, section["byte_symbols"])
        section |= pack_starts(starts)
    whole_words = list(compress(words, reachable.tolist()))
    return {
        **section,
        **store_pairs(merges),
        **_whole_words(whole_words, ids[reachable].tolist()),
        "joins": _joins(merges, starts) if is_regular(model) else section["joins"],
        **(_openers(merges, starts, section["byte_symbols"]) if len(starts) and not model.dropout else {}),
    }


def is_regular(model: BPE) -> bool:
    """Whether a token's text always merges the same way, and nothing else can merge into it."""
    if model.dropout or model.continuing_subword_prefix or model.end_of_word_suffix:
        return False
    stand_ins = {model.unk_token, *(FALLBACK_TOKENS if model.byte_fallback else ())} & model.vocab.keys()
    if stand_ins and not all(stand_ins.isdisjoint(map(itemgetter(side), model.merges)) for side in (0, 1)):
        return False
    return len(set(model.vocab.values())) == len(model.vocab)


def _merge_rows(model: BPE, hidden: frozenset[int], ranks: list[int] | None) -> NDArray[np.void]:
    if len(model.merges) > MOST_MERGES:
        raise LimitError(f"the model has more than {MOST_MERGES:,} merges")
    lefts, rights = list(map(itemgetter(0), model.merges)), list(map(itemgetter(1), model.merges))
    skip = len((model.continuing_subword_prefix or "").encode())
    tails = [right.encode()[skip:].decode(errors="replace") for right in rights] if skip else rights
    rows = np.empty(len(lefts), MERGE)
    rows["rank"] = np.arange(len(rows)) if ranks is None else ranks
    try:
        for column, tokens in (("left", lefts), ("right", rights), ("product", map(add, lefts, tails))):
            rows[column] = np.fromiter(map(model.vocab.__getitem__, tokens), np.uint32, len(rows))
    except KeyError as error:
        raise InputError(f"a merge needs the token {error}, which is not in the vocabulary; add it") from None
    # A repeated merge keeps its last rank.
    _, last = np.unique(rows.view(np.uint64)[-2::-2], return_index=True)
    rows = rows[::-1][last]
    return rows[~np.isin(rows["product"], list(hidden))]


def _words(
    vocab: dict[str, int], byte_level: bool, respelling: dict[int, int]
) -> tuple[list[bytes], NDArray[np.uint32]]:
    """Each token that a word can equal, as the kernels will see it, and their ids."""
    if byte_level:
        spellings = list(map(unspell, vocab))
    else:
        spellings = [
            token.translate(respelling).encode() if respelling else token.encode() for token in vocab
        ]
    return list(filter(None, spellings)), np.fromiter(compress(vocab.values(), spellings), np.uint32)


def _alphabet(
    model: BPE, vocab: dict[str, int], byte_level: bool, words: list[bytes], ids: NDArray[np.uint32]
) -> tuple[Section, NDArray[np.void]]:
    """What the kernel needs to spell a word, with no shortcut that depends on the merges, and its starts."""
    prefix, suffix = model.continuing_subword_prefix or "", model.end_of_word_suffix or ""
    byte_tokens = ALPHABET if byte_level else FALLBACK_TOKENS if model.byte_fallback else [None] * 256
    byte_symbols = np.array([vocab.get(token, NO_SYMBOL) for token in byte_tokens], np.uint32)  # type: ignore[arg-type]
    letters = {}
    if not byte_level:
        longest = 4 + len((prefix + suffix).encode())
        letters = {word: id for word, id in zip(words, ids.tolist(), strict=True) if len(word) <= longest}
        if not prefix + suffix:
            letters = {word: id for word, id in letters.items() if len(word.decode()) == 1}
    unknown = model.vocab.get(model.unk_token, NO_SYMBOL) if model.unk_token is not None else NO_SYMBOL
    starts = np.zeros(0, START) if byte_level or prefix + suffix else letter_starts(letters)
    return {
        "kernel": "bpe.BPE",
        "byte_level": byte_level,
        "byte_symbols": byte_symbols,
        "groups": BYTE_GROUPS,
        **pack_starts(starts),
        **as_part("letters", store_words(list(letters), list(letters.values()))),
        "prefix": prefix.encode(),
        "suffix": suffix.encode(),
        "unknown": unknown,
        **(
            {"missing_unknown": model.unk_token}
            if model.unk_token is not None and unknown == NO_SYMBOL
            else {}
        ),
        "fuses_unknown": model.fuse_unk,
        "dropout": repr(model.dropout or 0.0),
        "random": bool(model.dropout),
        "joins": b"\xff" * (1 << JOIN_BITS >> 3),
    }, starts


def _openers(merges: NDArray[np.void], starts: NDArray[np.void], byte_symbols: NDArray[np.uint32]) -> Section:
    """The symbol of each ASCII character, and the kernels' `Opener` for each two."""
    symbols = np.where(starts["first"][:0x80] == NO_SYMBOL, byte_symbols[:0x80], starts["first"][:0x80])
    openers = np.full((0x80, 0x80, 2), NO_SYMBOL, np.uint32)
    rows = merges[np.isin(merges["left"], symbols) & np.isin(merges["right"], symbols)]
    found, lefts = np.nonzero(rows["left"][:, None] == symbols)
    again, rights = np.nonzero(rows["right"][found, None] == symbols)
    rows = rows[found[again]]
    openers[lefts[again], rights] = np.column_stack([rows["rank"] << PLACE_BITS, rows["product"]])
    return {"ascii_symbols": symbols, "openers": openers}


def _whole_words(words: list[bytes], ids: list[int]) -> Section:
    return {**as_part("words", store_words(words, ids)), "outlines": store_outlines(words)}


def _survey(
    alphabet: Section, merges: NDArray[np.void], words: list[bytes], ids: NDArray[np.uint32]
) -> tuple[NDArray[np.void], NDArray[np.bool_]]:
    """Merge the text of every token. Returns the merges that this used, and which tokens came out whole.

    In any word, the merges inside a token are those of its text alone. So no other merge can ever apply, and
    each token is the product of at most one that does.
    """
    tables = {**alphabet, **store_pairs(merges), **_whole_words([], [])}
    tables.pop("missing_unknown", None)
    slots = np.frombuffer(tables["merges"], MERGE)
    used = np.zeros(len(slots), bool)
    results, totals = (
        np.frombuffer(buffer, np.uint32) for buffer in BPEKernel(tables, False).survey(words, used)
    )
    whole = np.diff(totals, prepend=0) == 1
    whole[whole] = results[totals[whole] - 1] == ids[whole]
    return slots[used], whole


def _joins(merges: NDArray[np.void], starts: NDArray[np.void]) -> NDArray[np.uint8]:
    """A Bloom filter of the pairs of starting symbols that can lie on the two sides of a merge."""
    size = 1 + max(int(merges[column].max(initial=0)) for column in ("left", "right", "product"))
    starting = np.zeros(size + 1, bool)
    for column in ("first", "second"):
        starting[np.minimum(starts[column], size)] = True
    edges = []
    for operand, inner in (("left", "right"), ("right", "left")):
        child = np.arange(size)
        child[merges["product"]] = merges[inner]
        # The top starting symbol on a token's edge, by pointer doubling. At most two lie below it.
        top = np.where(starting[:size], np.arange(size), child)
        while not np.array_equal(top, deeper := top[top]):
            top = deeper
        edge = top[merges[operand]]
        edges.append([symbols.astype(np.uint64) for symbols in (edge, child[edge], child[child[edge]])])
    bits = np.zeros(1 << JOIN_BITS, bool)
    for left in edges[0]:
        for right in edges[1]:
            bits[
                (left << np.uint64(32) | right) * np.uint64(JOIN_MULTIPLIER) >> np.uint64(64 - JOIN_BITS)
            ] = True
    return np.packbits(bits, bitorder="little")
