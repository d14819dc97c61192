"""The tables of a BPE model."""

from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from tokenmill.compiler.models.bpe_alphabet import Words, compile_alphabet, words_of
from tokenmill.compiler.models.bpe_merges import (
    Merges,
    merge_rows,
    rank_by_product,
    slots_of,
    stored_merges,
)
from tokenmill.compiler.models.bpe_starts import NO_SYMBOL, byte_level_starts, chain_ends, pack_starts
from tokenmill.compiler.models.preloads import preloads
from tokenmill.kernels.models.bpe import BPE as BPEKernel
from tokenmill.kernels.models.bpe import JOIN_BITS, JOIN_MULTIPLIER, store_outlines
from tokenmill.kernels.models.lanes import PLACE_BITS  # type: ignore[attr-defined]
from tokenmill.kernels.models.pairs import store_pairs
from tokenmill.spec.models import BPE, FALLBACK_TOKENS
from tokenmill.tables import Section


def compile_bpe(
    model: BPE,
    hidden: frozenset[int],
    byte_level: bool,
    mark: str | None = None,
    ranks: list[int] | None = None,
) -> Section:
    """`hidden` ids are never produced. `byte_level` and `mark` say how the model sees words: see `words_of`.

    A merge's rank is its place in the list unless `ranks` are given. Of equal ranks the leftmost pair merges.
    """
    merges = merge_rows(model, hidden, ranks)
    vocab = {token: id for token, id in model.vocab.items() if id not in hidden} if hidden else model.vocab
    words = words_of(vocab, byte_level, mark)
    section, starts = compile_alphabet(model, vocab, byte_level, words)
    section |= {
        "kernel": "models.bpe.BPE",
        "dropout": repr(model.dropout or 0.0),
        "random": bool(model.dropout),
    }
    section["joins"] = b"\xff" * (1 << JOIN_BITS >> 3)
    whole = np.zeros(len(words.ids), bool)
    if regular := is_regular(model):
        merges, whole = _survey(section, merges, words)
    rank_by_product(merges)
    if not model.dropout:
        section |= preloads(*words, whole | model.ignore_merges)
        section |= _whole_words(words.where(~whole & model.ignore_merges))
        if byte_level and regular:
            starts = byte_level_starts(merges, section["byte_symbols"])
            section |= pack_starts(starts)
        if len(starts):
            section |= _openers(merges, starts, section["byte_symbols"])
    if regular:
        section["joins"] = _joins(merges, starts)
    return section | store_pairs(merges)


def has_affixes(model: BPE) -> bool:
    return bool(model.continuing_subword_prefix or model.end_of_word_suffix)


def is_regular(model: BPE) -> bool:
    """Whether a token's text always merges the same way, and nothing else can merge into it."""
    if model.dropout or has_affixes(model):
        return False
    stand_ins = {model.unk_token, *(FALLBACK_TOKENS if model.byte_fallback else ())} & model.vocab.keys()
    if stand_ins and not all(stand_ins.isdisjoint(map(itemgetter(side), model.merges)) for side in (0, 1)):
        return False
    return len(set(model.vocab.values())) == len(model.vocab)


def _openers(merges: Merges, starts: NDArray[np.void], byte_symbols: NDArray[np.uint32]) -> Section:
    """The symbol of each ASCII character, and the kernels' `Opener` for each two."""
    symbols = np.where(starts["first"][:0x80] == NO_SYMBOL, byte_symbols[:0x80], starts["first"][:0x80])
    openers = np.full((0x80, 0x80, 2), NO_SYMBOL, np.uint32)
    rows = merges[np.isin(merges["left"], symbols) & np.isin(merges["right"], symbols)]
    found, lefts = np.nonzero(rows["left"][:, None] == symbols)
    again, rights = np.nonzero(rows["right"][found, None] == symbols)
    rows = rows[found[again]]
    openers[lefts[again], rights] = np.column_stack([rows["rank"] << PLACE_BITS, rows["product"]])
    return {"ascii_symbols": symbols, "openers": openers}


def _whole_words(words: Words) -> Section:
    """The words that `ignore_merges` makes one token, though merging would not."""
    return {**words.table("words"), "outlines": store_outlines(words.texts)} if words.texts else {}


def _survey(alphabet: Section, merges: Merges, words: Words) -> tuple[Merges, NDArray[np.bool_]]:
    """Merge the text of every token. Returns the merges that this used, and which tokens came out whole.

    In any word, the merges inside a token are those of its text alone. So no other merge can ever apply, and
    each token is the product of at most one that does.
    """
    tables = {**alphabet, **store_pairs(merges)}
    tables.pop("missing_unknown", None)
    used = np.zeros(len(slots_of(tables)), bool)
    buffers = BPEKernel(tables, False).survey(words.texts, used)
    results, totals = (np.frombuffer(buffer, np.uint32) for buffer in buffers)
    whole = np.diff(totals, prepend=0) == 1
    whole[whole] = results[totals[whole] - 1] == words.ids[whole]
    return stored_merges(tables, used), whole


def _joins(merges: Merges, starts: NDArray[np.void]) -> NDArray[np.uint8]:
    """A Bloom filter of the pairs of starting symbols that can lie on the two sides of a merge."""
    size = 1 + max(int(merges[column].max(initial=0)) for column in ("left", "right", "product"))
    starting = np.zeros(size + 1, bool)
    for column in ("first", "second"):
        starting[np.minimum(starts[column], size)] = True
    edges = []
    for operand, inner in (("left", "right"), ("right", "left")):
        child = np.arange(size)
        child[merges["product"]] = merges[inner]
        # The top starting symbol on a token's edge. At most two lie below it.
        top = chain_ends(np.where(starting[:size], np.arange(size), child))
        edge = top[merges[operand]]
        edges.append([symbols.astype(np.uint64) for symbols in (edge, child[edge], child[child[edge]])])
    bits = np.zeros(1 << JOIN_BITS, bool)
    for left in edges[0]:
        for right in edges[1]:
            hashes = (left << np.uint64(32) | right) * np.uint64(JOIN_MULTIPLIER)
            bits[hashes >> np.uint64(64 - JOIN_BITS)] = True
    return np.packbits(bits, bitorder="little")
