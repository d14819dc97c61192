"""A smaller vocabulary from an existing BPE tokenizer.

A token's worth is how often the corpus makes it, whole or on the way to a longer token: that is how many more
tokens the corpus needs without it. A token is kept only together with what it is built from.
"""

import numpy as np
from msgspec.structs import replace

from tokenmill.errors import InputError, UnsupportedError
from tokenmill.spec import Spec
from tokenmill.spec.models import FALLBACK_TOKENS
from tokenmill.training.checking import merged
from tokenmill.training.counts import WordCounts
from tokenmill.training.editing import bpe_spec, named_ids, renumbered
from tokenmill.training.pipeline import SPACE_MARK
from tokenmill.training.trainer import check_has_text, is_byte_level
from tokenmill.training.usage import encode_words, word_pipeline


class Pruner:
    """Checks its options when it is made, which is before any text is read."""

    def __init__(self, spec: Spec, size: int) -> None:
        self.spec, self.model = bpe_spec(spec)
        if self.model.continuing_subword_prefix or self.model.end_of_word_suffix:
            raise UnsupportedError("a model with a subword prefix or a word suffix cannot be pruned")
        self.pipeline = word_pipeline(self.spec, self.model)
        self.vocab = self.model.vocab | {token.content: token.id for token in self.spec.added_tokens}
        if len(set(self.vocab.values())) < len(self.vocab):
            raise UnsupportedError("a vocabulary in which two tokens share an id cannot be pruned")
        self.size, self.required = size, self._required()
        if not len(self.required) <= size <= len(self.vocab):
            raise InputError(
                f"vocab_size must be from {len(self.required):,} (the bytes and the added tokens) "
                f"to {len(self.vocab):,} (the whole vocabulary), not {size:,}"
            )
        self.ranks = {pair: rank for rank, pair in enumerate(self.model.merges)}
        self.known_parts: dict[str, tuple[str, ...]] = {}

    def run(self, counts: WordCounts, threads: int | None) -> tuple[Spec, dict[int, int]]:
        """The smaller tokenizer, and the new id of each old id that is kept. Ids keep their order."""
        check_has_text(counts)
        kept = self._choose(self._worth(counts, threads))
        vocab = {token: id for id, token in enumerate(sorted(kept, key=self.vocab.__getitem__))}
        merges = [
            (left, right)
            for left, right in self.model.merges
            if left in kept and right in kept and left + right in kept
        ]
        ids = {self.vocab[token]: id for token, id in vocab.items()}
        return replace(renumbered(self.spec, ids), model=replace(self.model, vocab=vocab, merges=merges)), ids

    def _required(self) -> set[str]:
        """The added tokens, and all that is needed to spell any text."""
        ids = named_ids(self.spec, self.model) | {token.id for token in self.spec.added_tokens}
        required = {token for token, id in self.vocab.items() if id in ids}
        fallback = self.vocab.keys() & FALLBACK_TOKENS if self.model.byte_fallback else set()
        letters = [token for token in self.model.vocab if len(token) == 1]
        if fallback and not is_byte_level(self.spec):
            # Spelled in bytes, the mark would not decode to a space.
            letters = [
                letter
                for letter in letters
                if letter == SPACE_MARK
                or any(FALLBACK_TOKENS[byte] not in fallback for byte in letter.encode())
            ]
        return required | fallback | set(letters)

    def _worth(self, counts: WordCounts, threads: int | None) -> dict[str, float]:
        ids, offsets = encode_words(counts.words, self.spec, self.model, threads)
        weights = np.repeat(np.frombuffer(counts.words.counts, np.int64), np.diff(offsets))
        uses = np.bincount(ids, weights, max(self.vocab.values()) + 1).tolist()
        worth = {token: uses[id] for token, id in self.vocab.items()}
        for token in sorted(worth, key=len, reverse=True):
            if worth[token] and token not in self.required:
                for part in self._parts(token):
                    worth[part] += worth[token]
        return worth

    def _choose(self, worth: dict[str, float]) -> set[str]:
        kept = set(self.required)
        for token in sorted(worth, key=lambda token: (-worth[token], self.vocab[token])):
            if len(kept) == self.size:
                break
            missing = self._missing(token, kept)
            if len(kept) + len(missing) <= self.size:
                kept |= missing
        return kept

    def _missing(self, token: str, kept: set[str]) -> set[str]:
        """The token and all that it is built from, less what is kept already."""
        missing, waiting = set(), [token]
        while waiting:
            token = waiting.pop()
            if token not in kept and token not in missing:
                missing.add(token)
                waiting += self._parts(token)
        return missing

    def _parts(self, token: str) -> tuple[str, ...]:
        """The two tokens that merging really joins to make this one, of all the merges that spell it."""
        if token not in self.known_parts:
            parts = merged(list(token), self.ranks, least=2)
            self.known_parts[token] = tuple(parts) if tuple(parts) in self.ranks else ()
        return self.known_parts[token]
