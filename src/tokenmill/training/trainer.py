"""New vocabularies from counted words."""

from collections.abc import Callable, Iterable, Sequence

from msgspec.structs import replace

from tokenmill.compiler.steps import BYTE_MAP, lower
from tokenmill.errors import InputError, LimitError
from tokenmill.kernels.training.counted import CountedWords
from tokenmill.limits import LARGEST_ID
from tokenmill.spec import AddedToken, Spec
from tokenmill.spec.base import Frozen
from tokenmill.spec.byte_level import ALPHABET
from tokenmill.spec.models import FALLBACK_TOKENS
from tokenmill.training.counts import WordCounts
from tokenmill.training.editing import bpe_spec
from tokenmill.training.learner import Learner, Rules
from tokenmill.training.pipeline import SPACE_MARK, Pipeline

Progress = Callable[[int], None]

VOCAB_SIZE = 16_000
MIN_FREQUENCY = 2


class Trained(Frozen, frozen=True):
    """`corpus_tokens` is how many tokens the counted words make with this vocabulary."""

    spec: Spec
    target_size: int
    first_learned: int
    corpus_tokens: int


def reads_bytes(spec: Spec) -> bool:
    """Whether the counted words of this pipeline are bytes that its last step has yet to spell."""
    return lower(spec)[1][-1:] == [BYTE_MAP]


def is_byte_level(spec: Spec) -> bool:
    return any(BYTE_MAP in steps for steps in lower(spec))


def check_has_text(counts: WordCounts) -> None:
    if counts.origin.dropped.words and not len(counts):
        raise InputError("no word fits in the memory allowed; raise max_memory")
    if not len(counts):
        raise InputError("there is no text to learn from; check the input")


def check_size(size: int) -> None:
    if size > LARGEST_ID + 1:
        raise LimitError(f"a vocabulary can have at most {LARGEST_ID + 1:,} entries, not {size:,}")


class Trainer:
    """Checks its options when it is made, which is before any text is read."""

    def __init__(
        self,
        pipeline: Pipeline,
        sizes: Sequence[int],
        *,
        min_frequency: int,
        max_token_length: int | None,
        limit_alphabet: int | None,
        reserved_tokens: int,
    ) -> None:
        check_least(0, min_frequency=min_frequency, reserved_tokens=reserved_tokens)
        check_least(1, max_token_length=max_token_length, limit_alphabet=limit_alphabet)
        if not sizes:
            raise InputError("give at least one vocabulary size")
        check_size(max(*sizes, reserved_tokens))
        self.sizes = sizes
        self.spec, self.model = bpe_spec(_with_reserved(pipeline.spec(), reserved_tokens))
        byte_level = is_byte_level(self.spec)
        if byte_level and limit_alphabet is not None:
            raise InputError("a byte-level alphabet is always the 256 bytes; leave out limit_alphabet")
        added = [token.content for token in self.spec.added_tokens]
        fallback = FALLBACK_TOKENS if self.model.byte_fallback else []
        alphabet = ALPHABET if byte_level else SPACE_MARK * self.model.byte_fallback
        if clashes := set(added) & {*alphabet, *fallback}:
            raise InputError(f"{min(clashes)!r} is needed to spell text, so it cannot be a special token")
        self.rules = Rules(
            min_frequency=min_frequency,
            special_tokens=(*added, *fallback),
            initial_alphabet=alphabet,
            limit_alphabet=limit_alphabet,
            continuing_subword_prefix=self.model.continuing_subword_prefix,
            end_of_word_suffix=self.model.end_of_word_suffix,
            max_token_length=max_token_length,
            barred=frozenset([*added, *fallback]),
            keep_gaps=self.model.byte_fallback or self.model.unk_token is not None,
        )
        self._check_room(len(added) + len(fallback) + len(alphabet), "")

    def untrained(self) -> Spec:
        """The tokenizer as it is before any text."""
        vocab = Learner.start(CountedWords(), False, self.rules, 0).vocab
        return replace(self.spec, model=replace(self.model, vocab=vocab))

    def run(self, counts: WordCounts, progress: Progress | None = None) -> list[Trained]:
        """One result for each size. A smaller vocabulary is the start of a larger one."""
        check_has_text(counts)
        rules = replace(self.rules, min_frequency=self.rules.min_frequency * counts.origin.scale)
        learner = Learner.start(counts.words, reads_bytes(self.spec), rules, max(self.sizes))
        first_learned = len(learner.vocab)
        self._check_room(first_learned, ", or keep fewer characters with limit_alphabet")
        if progress:
            progress(first_learned)
        results = {}
        for size in sorted(set(self.sizes)):
            learner.grow(size, progress)
            model = replace(self.model, vocab=learner.vocab.copy(), merges=learner.merges.copy())
            results[size] = Trained(
                replace(self.spec, model=model), size, first_learned, learner.corpus_tokens
            )
        return [results[size] for size in self.sizes]

    def _check_room(self, needed: int, other_remedy: str) -> None:
        if min(self.sizes) < needed:
            raise InputError(
                f"a vocabulary of {min(self.sizes):,} cannot hold the special tokens and the alphabet; "
                f"make vocab_size at least {needed:,}{other_remedy}"
            )


def check_least(least: int, **options: int | None) -> None:
    for name, value in options.items():
        if value is not None and value < least:
            raise InputError(f"{name} must be at least {least}, not {value}")


def _with_reserved(spec: Spec, count: int) -> Spec:
    taken = {token.content for token in spec.added_tokens}
    names: Iterable[str] = (f"<|reserved_{number}|>" for number in range(count + len(taken)))
    free = [name for name in names if name not in taken][:count]
    reserved = (AddedToken(id, name, special=True) for id, name in enumerate(free, len(taken)))
    return replace(spec, added_tokens=(*spec.added_tokens, *reserved))
