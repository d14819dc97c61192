"""More merges for an existing BPE tokenizer.

The new merges rank after all the old ones and make only new tokens, so any text first becomes its old tokens
and then goes on merging as it did in training. That is why each new token can be reached.
"""

from collections.abc import Iterable

import numpy as np
from msgspec.structs import replace

from tokenmill.errors import InputError
from tokenmill.kernels.training.counted import CountedWords
from tokenmill.kernels.training.layout import Speller
from tokenmill.spec import Spec
from tokenmill.spec.models import BPE, FALLBACK_TOKENS
from tokenmill.training.counts import WordCounts
from tokenmill.training.editing import bpe_spec
from tokenmill.training.learner import Learner, Rules
from tokenmill.training.trainer import Progress, check_has_text, check_least, check_size
from tokenmill.training.usage import encode_words, word_pipeline


class Extender:
    """Checks its options when it is made, which is before any text is read."""

    def __init__(self, spec: Spec, add: int, min_frequency: int) -> None:
        check_least(1, add=add)
        check_least(0, min_frequency=min_frequency)
        self.spec, self.model = bpe_spec(spec)
        self.pipeline = word_pipeline(self.spec, self.model)
        # tokenizers renumbers any added token that a grown model does not list.
        self.vocab = self.model.vocab | {token.content: token.id for token in self.spec.added_tokens}
        self.old_size = max(self.vocab.values(), default=-1) + 1
        check_size(self.old_size + add)
        self.add, self.min_frequency = add, min_frequency

    def run(
        self, counts: WordCounts, threads: int | None, progress: Progress | None = None
    ) -> tuple[Spec, dict[int, list[int]]]:
        """The larger tokenizer, and the old ids that each new id is made of."""
        check_has_text(counts)
        spellings = [""] * (self.old_size + 1)
        for token, id in self.vocab.items():
            spellings[id + 1] = token
        rules = Rules(
            min_frequency=self.min_frequency * counts.origin.scale,
            continuing_subword_prefix=self.model.continuing_subword_prefix,
            barred=frozenset([*self.vocab, *FALLBACK_TOKENS]),
        )
        learner = Learner(
            self._symbols(counts.words, threads), Speller(), spellings, {}, rules, self.old_size + self.add
        )
        learner.grow(len(learner.vocab) + self.add, progress)
        if not learner.merges:
            raise InputError(
                "the text has no pair common enough to add; give more text, or lower min_frequency"
            )
        vocab = self.vocab | learner.vocab
        model = replace(self.model, vocab=vocab, merges=[*self.model.merges, *learner.merges])
        return replace(self.spec, model=model), self._pieces(vocab, learner.merges)

    def _symbols(self, words: CountedWords, threads: int | None) -> CountedWords:
        """The words as their old tokens. Those that stand for other text never merge, so they divide it."""
        ids, offsets = encode_words(words, self.spec, self.model, threads)
        symbols = np.arange(1, self.old_size + 1, dtype=np.uint32)
        symbols[[self.vocab[token] for token in _stand_ins(self.spec, self.model) if token in self.vocab]] = 0
        return CountedWords.from_arrays(symbols[ids], 4 * offsets, words.counts)

    def _pieces(self, vocab: dict[str, int], merges: list[tuple[str, str]]) -> dict[int, list[int]]:
        pieces: dict[int, list[int]] = {}
        for left, right in merges:
            product = vocab[left + right.removeprefix(self.model.continuing_subword_prefix or "")]
            parts = [old for id in (vocab[left], vocab[right]) for old in pieces.get(id, [id])]
            pieces.setdefault(product, parts)
        return pieces


def _stand_ins(spec: Spec, model: BPE) -> Iterable[str | None]:
    special = (token.content for token in spec.added_tokens if token.special)
    return [model.unk_token, *special, *(FALLBACK_TOKENS if model.byte_fallback else ())]
