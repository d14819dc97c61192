"""How an existing BPE tokenizer encodes a corpus, word by word."""

import numpy as np
from msgspec.structs import replace

from tokenmill.kernels.engine.texts import Texts
from tokenmill.kernels.training.counted import CountedWords
from tokenmill.spec import Spec, pre_tokenizers
from tokenmill.spec.base import Pattern, steps_of
from tokenmill.spec.models import BPE
from tokenmill.tokenizer import Tokenizer
from tokenmill.training.pipeline import SPACE_MARK, Pipeline
from tokenmill.training.trainer import is_byte_level, reads_bytes

# A run of spaces goes with the word after it.
SPACED_WORD = pre_tokenizers.Split(Pattern(regex=f"{SPACE_MARK}*[^{SPACE_MARK}]+"), "Isolated")


def word_pipeline(spec: Spec, model: BPE) -> Pipeline:
    """The tokenizer's own splitting, with all its added tokens.

    A SentencePiece-style tokenizer leaves a document whole, though its tokens were learned inside words.
    Dividing it into those words keeps new tokens inside them too, and the counts small.
    """
    blank = replace(spec, model=replace(model, vocab={}, merges=[]))
    marked = model.continuing_subword_prefix or model.end_of_word_suffix
    if SPACE_MARK in model.vocab and not (is_byte_level(spec) or marked or model.ignore_merges):
        steps = (*steps_of(spec.pre_tokenizer), SPACED_WORD)
        blank = replace(blank, pre_tokenizer=pre_tokenizers.Sequence(steps))
    return Pipeline(like=blank)


def encode_words(
    words: CountedWords, spec: Spec, model: BPE, threads: int | None
) -> tuple[np.typing.NDArray[np.uint32], np.typing.NDArray[np.int64]]:
    """The model's ids for all the words, and where each word's ids start."""
    spelling = (
        pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False) if reads_bytes(spec) else None
    )
    tokenizer = Tokenizer.from_spec(Spec(pre_tokenizer=spelling, model=replace(model, dropout=None)))
    texts = Texts.from_arrays(words.text, memoryview(words.offsets).cast("q"))
    batch = tokenizer.encode_batch(texts, threads=threads)
    return np.asarray(batch.ids), np.asarray(batch.offsets)
