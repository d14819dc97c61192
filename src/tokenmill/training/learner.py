"""Counted words to a vocabulary and merges, equal to those of tokenizers' `BpeTrainer`."""

import itertools
from collections import Counter
from collections.abc import Callable, Collection, Iterable

from tokenmill.kernels.training.counted import CountedWords
from tokenmill.kernels.training.layout import ByteSpeller, Layout, Speller, UnitSpeller
from tokenmill.kernels.training.merger import Merger
from tokenmill.limits import TRAINING_CELLS, TRAINING_TOKENS
from tokenmill.spec.base import Frozen
from tokenmill.spec.byte_level import ALPHABET

MERGES_BETWEEN_REPORTS = 2048
# Searching more text than this for each symbol costs more than watching them all.
LONGEST_SEARCH = 1 << 14


class Rules(Frozen, frozen=True, kw_only=True):
    """The options of `BpeTrainer`, with its defaults, and two more.

    `barred` tokens are never learned. With `keep_gaps`, a character outside the alphabet divides its word,
    as an unknown token or fallback bytes will; without, its neighbours meet.
    """

    min_frequency: int = 0
    special_tokens: tuple[str, ...] = ()
    initial_alphabet: str = ""
    limit_alphabet: int | None = None
    continuing_subword_prefix: str | None = None
    end_of_word_suffix: str | None = None
    max_token_length: int | None = None
    barred: frozenset[str] = frozenset()
    keep_gaps: bool = False


class Learner:
    """A vocabulary that grows by merging.

    The kernels work on symbols, which are in the order of ids. `spellings[symbol]` is a symbol's token, and
    symbol 0 is the boundary. Two symbols spell one token only if text spells a subword prefix or suffix.
    `unused` has the symbols that no word holds: a merge that spells one takes its place.

    A merge nearly always spells a new token, and the kernel makes those without asking. It asks only about
    watched symbols: those that could be parts of a token that is barred or has an id already.
    """

    def __init__(
        self,
        words: CountedWords,
        speller: Speller,
        spellings: list[str],
        unused: dict[str, int],
        rules: Rules,
        largest_size: int,
    ) -> None:
        self.vocab = {token: symbol - 1 for symbol, token in enumerate(spellings) if token}
        self.merges: list[tuple[str, str]] = []
        self._spellings, self._unused, self._rules = spellings, unused, rules
        self._next_id = len(spellings) - 1
        least = min(rules.min_frequency, TRAINING_TOKENS)
        longest = TRAINING_CELLS if rules.max_token_length is None else rules.max_token_length
        room = TRAINING_CELLS if _marks_tokens(rules) else min(largest_size - len(self.vocab), TRAINING_CELLS)
        layout = Layout(words, speller, len(spellings) + max(room, 0))
        self._merger = Merger(layout, len(spellings), least, min(longest, TRAINING_CELLS))
        self._taken = "".join([*rules.barred, *unused])
        self._watches_all = _marks_tokens(rules) or len(self._taken) > LONGEST_SEARCH
        for symbol in range(len(spellings)):
            self._watch(symbol)

    @classmethod
    def start(cls, words: CountedWords, bytewise: bool, rules: Rules, largest_size: int) -> "Learner":
        """Begin with the special tokens and the alphabet. If `bytewise`, a word's units are its bytes."""
        symbols = {token: symbol for symbol, token in enumerate(dict.fromkeys(["", *rules.special_tokens]))}
        if bytewise and _keeps_all_bytes(rules):
            speller, used = _all_bytes(rules, symbols)
        else:
            speller, used = _units(words, bytewise, rules, symbols)
        unused = {token: symbol for token, symbol in symbols.items() if symbol not in used}
        return cls(words, speller, list(symbols), unused, rules, largest_size)

    @property
    def corpus_tokens(self) -> int:
        """How many tokens the words make with the merges so far."""
        return self._merger.corpus_tokens()

    def grow(self, size: int, progress: Callable[[int], None] | None = None) -> None:
        """Merge until the vocabulary has `size` entries, or no pair is common enough."""
        while (before := len(self.vocab)) < size:
            count = min(size - before, MERGES_BETWEEN_REPORTS)
            merged, last = self._merger.advance(count, len(self._spellings))
            self._record(merged)
            if last is None:
                return
            self._decide(self._spellings[last[0]], self._spellings[last[1]])
            if progress:
                progress(len(self.vocab) - before)

    def _record(self, merged: list[tuple[int, int]]) -> None:
        spellings, merges, first = self._spellings, self.merges, len(self._spellings)
        for left, right in merged:
            merges.append(pair := (spellings[left], spellings[right]))
            spellings.append(pair[0] + pair[1])
        self.vocab.update(zip(spellings[first:], itertools.count(self._next_id)))
        self._next_id += len(merged)

    def _decide(self, left: str, right: str) -> None:
        token = left + right.removeprefix(self._rules.continuing_subword_prefix or "")
        if token in self._rules.barred:
            return
        self.merges.append((left, right))
        if token not in self.vocab:
            self.vocab[token] = self._next_id
            self._next_id += 1
        symbol = self._unused.pop(token, len(self._spellings))
        if symbol == len(self._spellings):
            self._spellings.append(token)
        self._merger.merge(symbol)
        self._watch(symbol)

    def _watch(self, symbol: int) -> None:
        if self._watches_all or self._spellings[symbol] in self._taken:
            self._merger.watch(symbol)


def _marks_tokens(rules: Rules) -> bool:
    return bool(rules.continuing_subword_prefix or rules.end_of_word_suffix)


def _keeps_all_bytes(rules: Rules) -> bool:
    is_plain = not _marks_tokens(rules) and rules.limit_alphabet is None
    return is_plain and set(rules.initial_alphabet) >= set(ALPHABET)


def _all_bytes(rules: Rules, symbols: dict[str, int]) -> tuple[Speller, Collection[int]]:
    """Add the alphabet to `symbols`. Returns the speller, and the symbols that it can write."""
    _number(sorted(rules.initial_alphabet), symbols)
    used = [symbols[character] for character in ALPHABET]
    return ByteSpeller(used), set(used)


def _units(
    words: CountedWords, bytewise: bool, rules: Rules, symbols: dict[str, int]
) -> tuple[Speller, Collection[int]]:
    """Likewise for an alphabet that depends on the words. Characters with a prefix or suffix come last."""
    speller = UnitSpeller(bytewise, rules.keep_gaps)
    units = speller.survey(words)
    character_of: Callable[[int], str] = ALPHABET.__getitem__ if bytewise else chr
    counts: Counter[str] = Counter()
    for (code, _, _), count in units.items():
        counts[character_of(code)] += count
    counts.update(dict.fromkeys(rules.initial_alphabet, 2 * TRAINING_TOKENS))
    commonest = sorted(counts, key=lambda character: (-counts[character], character))
    _number(sorted(commonest[: rules.limit_alphabet]), symbols)
    prefix, suffix = rules.continuing_subword_prefix or "", rules.end_of_word_suffix or ""
    tokens = {
        (code, first, last): prefix * (not first) + character_of(code) + suffix * last
        for code, first, last in units
        if character_of(code) in symbols
    }
    _number(sorted(tokens.values()), symbols)
    assigned = {unit: symbols[token] for unit, token in tokens.items()}
    speller.assign(assigned)
    return speller, set(assigned.values())


def _number(tokens: Iterable[str], symbols: dict[str, int]) -> None:
    for token in tokens:
        symbols.setdefault(token, len(symbols))
