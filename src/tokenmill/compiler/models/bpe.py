"""The tables of a BPE model."""

from operator import add, itemgetter

import numpy as np
from numpy.typing import NDArray

from tokenmill.compiler.models.bpe_alphabet import Words, compile_alphabet, words_of
from tokenmill.compiler.models.bpe_starts import NO_SYMBOL, byte_level_starts, chain_ends, pack_starts
from tokenmill.errors import InputError, LimitError
from tokenmill.kernels.models.bpe import BPE as BPEKernel
from tokenmill.kernels.models.bpe import JOIN_BITS, JOIN_MULTIPLIER, store_outlines
from tokenmill.kernels.models.lanes import PLACE_BITS  # type: ignore[attr-defined]
from tokenmill.kernels.models.pairs import ID_BITS, store_pairs  # type: ignore[attr-defined]
from tokenmill.limits import MOST_MERGES
from tokenmill.spec.models import BPE, FALLBACK_TOKENS
from tokenmill.tables import Section

MERGE = np.dtype([("left", "u4"), ("right", "u4"), ("rank", "u4"), ("product", "u4")])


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
    merges = _merge_rows(model, hidden, ranks)
    vocab = {token: id for token, id in model.vocab.items() if id not in hidden} if hidden else model.vocab
    words = words_of(vocab, byte_level, mark)
    section, starts = compile_alphabet(model, vocab, byte_level, words)
    section |= {
        "kernel": "models.bpe.BPE",
        "dropout": repr(model.dropout or 0.0),
        "random": bool(model.dropout),
    }
    section["joins"] = b"\xff" * (1 << JOIN_BITS >> 3)
    section |= _whole_words(Words([], words.ids[:0]))
    whole = np.zeros(len(words.ids), bool)
    if regular := is_regular(model):
        merges, whole = _survey(section, merges, words)
    merges = _ranked_by_product(merges)
    if not model.dropout:
        section |= _preloaded(words.where(whole | model.ignore_merges))
        section |= _whole_words(words.where(~whole & model.ignore_merges))
        if byte_level and regular:
            starts = byte_level_starts(merges, section["byte_symbols"])
            section |= pack_starts(starts)
        if len(starts):
            section |= _openers(merges, starts, section["byte_symbols"])
    if regular:
        section["joins"] = _joins(merges, starts)
    return section | _pair_tables(merges)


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
    # A repeated merge keeps its last rank. The rows come out sorted by pair.
    _, last = np.unique(_pairs_of(rows)[::-1], return_index=True)
    rows = rows[::-1][last]
    return rows[~np.isin(rows["product"], list(hidden))]


def _pairs_of(merges: NDArray[np.void]) -> NDArray[np.uint64]:
    return merges["left"].astype(np.uint64) << ID_BITS | merges["right"]


def _pair_tables(merges: NDArray[np.void]) -> Section:
    rows = merges.copy()
    rows.view(np.uint64)[::2] = _pairs_of(merges)  # The kernels' `Merge` has one number for the pair.
    return store_pairs(rows)


def _ranked_by_product(merges: NDArray[np.void]) -> NDArray[np.void]:
    """Where the products rise with the ranks they can serve as ranks, which halves the table."""
    rising = merges[np.argsort(merges["rank"])]
    if all((rising[column][1:] > rising[column][:-1]).all() for column in ("rank", "product")):
        merges["rank"] = merges["product"]
    return merges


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


def _whole_words(words: Words) -> Section:
    return {**words.table("words"), "outlines": store_outlines(words.texts)}


def _preloaded(words: Words) -> Section:
    sizes = np.fromiter(map(len, words.texts), np.int64, len(words.texts))
    keys = np.array(words.texts, "S16").view(np.uint8).reshape(-1, 16)
    keys[:, -1] = sizes
    order = np.argsort(words.ids, kind="stable")
    order = order[sizes[order] < 16]
    return {"token_keys": keys[order], "token_ids": words.ids[order]}


def _survey(
    alphabet: Section, merges: NDArray[np.void], words: Words
) -> tuple[NDArray[np.void], NDArray[np.bool_]]:
    """Merge the text of every token. Returns the merges that this used, and which tokens came out whole.

    In any word, the merges inside a token are those of its text alone. So no other merge can ever apply, and
    each token is the product of at most one that does.
    """
    tables = {**alphabet, **_pair_tables(merges)}
    tables.pop("missing_unknown", None)
    slots = np.frombuffer(tables["merges"], np.uint64)
    used = np.zeros(len(slots), bool)
    buffers = BPEKernel(tables, False).survey(words.texts, used)
    results, totals = (np.frombuffer(buffer, np.uint32) for buffer in buffers)
    whole = np.diff(totals, prepend=0) == 1
    whole[whole] = results[totals[whole] - 1] == words.ids[whole]
    return merges[np.searchsorted(_pairs_of(merges), np.sort(slots[used] >> ID_BITS))], whole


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
