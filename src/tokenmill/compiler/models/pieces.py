"""The tables of SentencePiece models, on the kernels of Unigram and BPE."""

from collections.abc import Iterator

import numpy as np

from tokenmill.compiler.models.bpe import compile_bpe
from tokenmill.compiler.models.bpe_merges import stored_merges
from tokenmill.compiler.models.preloads import KEY
from tokenmill.compiler.models.unigram import UNKNOWN_PENALTY, byte_tokens, lattice_tables
from tokenmill.compiler.trie import build_trie, check_lengths
from tokenmill.errors import LimitError
from tokenmill.limits import LARGEST_ID
from tokenmill.spec.models import BPE, FALLBACK_TOKENS, Pieces, splits_of
from tokenmill.tables import Section, as_part

USER_DEFINED_SCORE_PER_BYTE = 0.1
# sentencepiece stops taking unused pieces apart below this depth.
DEEPEST_SPLIT = 100
# No piece is empty, so the unknown one can go by this name among those that text can spell.
UNKNOWN_NAME = ""


def compile_pieces(model: Pieces, hidden: frozenset[int]) -> Section:
    """`hidden` are ids that no text may match."""
    return (_compile_unigram if model.algorithm == "unigram" else _compile_bpe)(model, hidden)


def _visible(model: Pieces, hidden: frozenset[int], *kinds: str) -> dict[str, int]:
    return {piece: number for piece, number in model.ids_of(*kinds).items() if number not in hidden}


def _compile_unigram(model: Pieces, hidden: frozenset[int]) -> Section:
    scores = np.array([score for _, score, _ in model.pieces], np.float32)
    lowest = min(scores[list(model.ids_of("normal").values())], default=np.finfo(np.float32).max)
    for piece, number in model.ids_of("user_defined").items():
        scores[number] = USER_DEFINED_SCORE_PER_BYTE * (len(piece.encode()) - 1)
    vocab = _visible(model, hidden, "normal", "user_defined")
    return {
        "kernel": "models.unigram.SingleUnigram",
        "unknown": model.unknown_id,
        "byte_tokens": byte_tokens(model.ids_of("byte")),
        **lattice_tables(vocab, scores.tolist(), float(lowest - np.float32(UNKNOWN_PENALTY))),
    }


def _compile_bpe(model: Pieces, hidden: frozenset[int]) -> Section:
    """A character that occurs only inside pieces gets an id past the others, and counts as unused."""
    vocab, frozen = _visible(model, hidden, "normal", "unused"), _visible(model, hidden, "user_defined")
    check_lengths(vocab)
    strays = sorted(set("".join(vocab)) - vocab.keys())
    if len(model.pieces) + len(strays) > LARGEST_ID:
        raise LimitError(f"the model has over {LARGEST_ID:,} pieces and characters inside pieces")
    vocab |= {character: number for number, character in enumerate(strays, len(model.pieces))}
    merges = splits_of(vocab, vocab)
    ranks = np.array(model.ranks())[[vocab[left + right] for left, right in merges]]
    fallback = model.ids_of("byte")
    merging = BPE(
        vocab={**vocab, **fallback, UNKNOWN_NAME: model.unknown_id},
        merges=merges,
        unk_token=UNKNOWN_NAME,
        byte_fallback=bool(fallback),
    )
    merger = compile_bpe(merging, frozenset(), False, ranks=ranks.tolist())
    keys, ids = merger.pop("preload_keys").view(KEY), merger.pop("preload_ids")
    # A user-defined piece could lie inside a word, and an unused one comes apart.
    stays_whole = np.isin(ids, [] if frozen else list(model.ids_of("normal").values()))
    return {
        "preload_keys": keys[stays_whole].view(np.uint8),
        "preload_ids": ids[stays_whole],
        "kernel": "models.piece_bpe.PieceBPE",
        "unknown": model.unknown_id,
        "user_defined": build_trie([piece.encode() for piece in frozen], frozen.values()),
        **_parts(model, vocab, merger, len(model.pieces) + len(strays)),
        **as_part("merger", merger),
    }


def _parts(model: Pieces, vocab: dict[str, int], merger: Section, size: int) -> Section:
    """What each unused piece comes apart into: the halves of the one merge that can make it, and so on."""
    normal, fallback = model.ids_of("normal"), model.ids_of("byte")
    unused = {number: piece for piece, number in vocab.items() if piece not in normal}
    merges = stored_merges(merger)
    merges = merges[np.isin(merges["product"], list(unused))]
    halves = {product: (left, right) for left, right, _, product in merges.tolist()}
    spellings = {number: piece.encode() for piece, number in vocab.items()} if unused else {}

    def parts_of(token: int, depth: int) -> Iterator[tuple[int, int]]:
        if token not in unused or (depth > DEEPEST_SPLIT and token < len(model.pieces)):
            yield token, len(spellings[token])
        elif token in halves:
            for half in halves[token]:
                yield from parts_of(half, depth + 1)
        elif fallback:
            yield from ((fallback[FALLBACK_TOKENS[byte]], 1) for byte in spellings[token])
        else:
            yield model.unknown_id, len(spellings[token])

    parts: list[tuple[int, int]] = []
    counts = np.zeros(size + 1, np.uint32)
    for token in sorted(unused):
        own = list(parts_of(token, 0))
        counts[token + 1] = len(own)
        parts += own
    return {"parts": np.array(parts, np.uint32).tobytes(), "first_parts": counts.cumsum(dtype=np.uint32)}
