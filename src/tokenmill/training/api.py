"""The public functions of training."""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple, Unpack, overload

from tokenmill.loading import load
from tokenmill.program import DeferredProgram
from tokenmill.spec import Spec
from tokenmill.spec.models import BPE
from tokenmill.threads import thread_count
from tokenmill.tokenizer import Tokenizer
from tokenmill.training import files
from tokenmill.training.counting import Source, Splitter, Text, count_text, gather, pipeline_for
from tokenmill.training.counts import WordCounts
from tokenmill.training.learner import Learner, Rules
from tokenmill.training.pipeline import PipelineOptions
from tokenmill.training.totals import Totals
from tokenmill.training.trainer import MIN_FREQUENCY, VOCAB_SIZE, Trainer, reads_bytes


class Extended(NamedTuple):
    """`pieces` has, for each new id, the old ids that it is made of."""

    tokenizer: Tokenizer
    pieces: dict[int, list[int]]


class Pruned(NamedTuple):
    """`ids` has the new id of each old id that was kept."""

    tokenizer: Tokenizer
    ids: dict[int, int]


class TrainOptions(PipelineOptions, total=False):
    min_frequency: int
    max_token_length: int | None
    limit_alphabet: int | None
    reserved_tokens: int
    max_memory: int | None
    threads: int | None
    ray: str | None
    progress: Callable[[int], None] | None


@overload
def train(texts: Source, *, vocab_size: int = ..., **options: Unpack[TrainOptions]) -> Tokenizer: ...
@overload
def train(
    texts: Source, *, vocab_size: Sequence[int], **options: Unpack[TrainOptions]
) -> list[Tokenizer]: ...
def train(
    texts: Source,
    *,
    vocab_size: int | Sequence[int] = VOCAB_SIZE,
    min_frequency: int = MIN_FREQUENCY,
    max_token_length: int | None = None,
    limit_alphabet: int | None = None,
    reserved_tokens: int = 0,
    max_memory: int | None = None,
    threads: int | None = None,
    ray: str | None = None,
    progress: Callable[[int], None] | None = None,
    **options: Unpack[PipelineOptions],
) -> Tokenizer | list[Tokenizer]:
    """Train a BPE tokenizer on strings, a `Corpus` or `WordCounts`. Several sizes give a list.

    `options` are those of `count_words`. docs/training.md describes them all.

    >>> train(["low lower lowest"], vocab_size=258, special_tokens=[]).encode("low")
    [257]
    """
    pipeline = pipeline_for([texts], options)
    trainer = Trainer(
        pipeline,
        vocab_size if isinstance(vocab_size, Sequence) else [vocab_size],
        min_frequency=min_frequency,
        max_token_length=max_token_length,
        limit_alphabet=limit_alphabet,
        reserved_tokens=reserved_tokens,
    )
    counts = gather(
        [texts], [1], pipeline, max_memory=max_memory, threads=threads, ray=ray, progress=progress
    )
    tokenizers = [_tokenizer(trained.spec, options.get("like")) for trained in trainer.run(counts)]
    return tokenizers if isinstance(vocab_size, Sequence) else tokenizers[0]


def count_words(
    texts: Source,
    *,
    max_memory: int | None = None,
    threads: int | None = None,
    ray: str | None = None,
    progress: Callable[[int], None] | None = None,
    **options: Unpack[PipelineOptions],
) -> WordCounts:
    """Count the words that training would see. `progress` is told of bytes as they are read.

    `options` are `special_tokens`, `pattern` ("gpt2"), `prefix_space`, `normalizers`, `single_digits`,
    `style` and `like`.

    >>> sorted(count_words(["to be or not to be"]).items())[0]
    (b' be', 2)
    """
    pipeline = pipeline_for([texts], options)
    return gather([texts], [1], pipeline, max_memory=max_memory, threads=threads, ray=ray, progress=progress)


def extend(
    tokenizer: Tokenizer | str | os.PathLike[str],
    texts: Text,
    *,
    add: int,
    min_frequency: int = MIN_FREQUENCY,
    max_memory: int | None = None,
    threads: int | None = None,
) -> Extended:
    """Continue BPE training for up to `add` more tokens. Every old id and merge stays."""
    from tokenmill.training.extending import Extender

    tokenizer = tokenizer if isinstance(tokenizer, Tokenizer) else load(tokenizer)
    extender = Extender(tokenizer.spec, add, min_frequency)
    counts = gather([texts], [1], extender.pipeline, max_memory=max_memory, threads=threads)
    spec, pieces = extender.run(counts, threads)
    return Extended(_tokenizer(spec, tokenizer), pieces)


def prune(
    tokenizer: Tokenizer | str | os.PathLike[str],
    texts: Text,
    *,
    vocab_size: int,
    max_memory: int | None = None,
    threads: int | None = None,
) -> Pruned:
    """Keep the tokens that are most useful on `texts`, their parts, the bytes and the added tokens."""
    from tokenmill.training.pruning import Pruner

    tokenizer = tokenizer if isinstance(tokenizer, Tokenizer) else load(tokenizer)
    pruner = Pruner(tokenizer.spec, vocab_size)
    counts = gather([texts], [1], pruner.pipeline, max_memory=max_memory, threads=threads)
    spec, ids = pruner.run(counts, threads)
    return Pruned(_tokenizer(spec, tokenizer), ids)


def train_model(spec: Spec, texts: Text, vocab_size: int, rules: Rules, threads: int | None = None) -> BPE:
    """What `BpeTrainer` learns from the words of any pipeline: a vocabulary, merges, prefix and suffix.

    As there, the text of each of the spec's added tokens counts as a word. The spec's model is not used.
    """
    blank = Spec(
        added_tokens=spec.added_tokens,
        normalizer=spec.normalizer,
        pre_tokenizer=spec.pre_tokenizer,
        model=BPE(vocab={}, merges=[]),
    )
    splitter, totals = Splitter(blank, counts_added=bool(spec.added_tokens)), Totals()
    count_text(texts, splitter, totals, 1, thread_count(threads))
    learner = Learner.start(
        totals.finish()[0], reads_bytes(blank) and not splitter.counts_added, rules, vocab_size
    )
    learner.grow(vocab_size)
    return BPE(
        vocab=learner.vocab,
        merges=learner.merges,
        continuing_subword_prefix=rules.continuing_subword_prefix,
        end_of_word_suffix=rules.end_of_word_suffix,
    )


def _tokenizer(spec: Spec, original: Tokenizer | None) -> Tokenizer:
    """It is compiled only when it is first used, since many a new tokenizer is only saved."""
    assert isinstance(spec.model, BPE)
    facts = files.inherited_facts(original, spec)
    config = files.render(spec, ["config"] if facts else [], facts)
    program = DeferredProgram(spec, max(spec.model.vocab.values()) + 1)
    return Tokenizer(program, companions={name: data for name, data in config.items() if data})
