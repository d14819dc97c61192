"""The last tokens of a text, which more text could change, and the ways in which they could go on."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate

from tokenmill.batch import Batch, encode_all
from tokenmill.kernels.engine.texts import Texts
from tokenmill.kernels.engine.worker import Pool, Worker
from tokenmill.kernels.stages.added import Policy
from tokenmill.tokenizer import Tokenizer

# Python takes these for spaces, and tiktoken does not.
SEPARATORS = "\x1c\x1d\x1e\x1f"


class Completer:
    def __init__(self, tokenizer: Tokenizer, ranks: dict[bytes, int]) -> None:
        self.tokenizer, self.ranks, self.tokens = tokenizer, ranks, sorted(ranks)
        self.spellings = {rank: token for token, rank in ranks.items()}
        model = tokenizer._program.encoder(literal=False, hiding=False)[2]
        self.merging_pool = Pool(lambda: Worker([], [], model, 0))

    def divide(self, ids: list[int], plain_end: str) -> tuple[list[int], list[list[int]]]:
        """The stable ids, and the completions. `plain_end` is the text after the last special token."""
        words = self.tokenizer.pre_tokenize(plain_end, special="text")
        if not words:
            return ids, []
        stable = len(ids) - len(self._merge([words[-1].encode()])[0])
        # More text can join runs of spaces that the pattern now keeps apart.
        while stable and self._is_blank(ids[stable]) and self._is_blank(ids[stable - 1]):
            stable -= 1
        completions = self._completions(self.tokenizer.decode_bytes(ids[stable:]))
        return ids[:stable], list(map(list, dict.fromkeys(map(tuple, completions))))

    def _completions(self, ending: bytes) -> Iterator[list[int]]:
        yield from ([self.ranks[token]] for token in self._starting_with(ending))
        longer = [
            ending[:cut] + token
            for cut in range(1, len(ending))
            for token in self._starting_with(ending[cut:])
        ]
        texts = [text for text in longer if _is_text(text)]
        broken = [text for text in longer if not _is_text(text)]
        for ids in [*self.tokenizer.encode_batch(texts, special="text"), *self._merge(broken)]:
            ends = list(accumulate(len(self.spellings[id]) for id in ids))
            yield ids[: bisect_left(ends, len(ending)) + 1]
        # A last space may become the start of the next word.
        last = ending.decode(errors="replace")[-1]
        if last.isspace() and last not in SEPARATORS and (before := ending.removesuffix(last.encode())):
            yield list(self._merge([before, last.encode()]).ids)

    def _starting_with(self, start: bytes) -> Iterator[bytes]:
        at = bisect_left(self.tokens, start)
        while at < len(self.tokens) and self.tokens[at].startswith(start):
            yield self.tokens[at]
            at += 1

    def _is_blank(self, id: int) -> bool:
        return id in self.spellings and not self.spellings[id].strip(b" \n\t")

    def _merge(self, words: list[bytes]) -> Batch:
        """Each word as one piece, whatever the pattern says."""
        return Batch(encode_all(self.merging_pool, Policy(), Texts(words), 1, False, None))


def _is_text(data: bytes) -> bool:
    return data.decode(errors="ignore").encode() == data
