"""`BpeTrainer` as the oracle of training, and small texts to train on."""

import json
import random
import re

import tokenizers

from tokenmill.formats import tokenizer_json

LETTERS = ["a", "ab", "ab ", "abc \n", "the 12.'s", "aé中🙂 B́ﬁ"]


def random_texts(seed, count=20):
    chance = random.Random(seed)
    letters = chance.choice(LETTERS)
    texts = ["".join(chance.choices(letters, k=chance.choice([3, 15, 16, 17, 200]))) for _ in range(count)]
    return chance.choices(texts, k=2 * count)


def as_reference(spec):
    return tokenizers.Tokenizer.from_str(tokenizer_json.write(spec).decode())


def reference_model(spec, texts, **options):
    """The vocabulary and merges that `BpeTrainer` learns with this spec's normalizer and pre-tokenizer."""
    pipeline = as_reference(spec)
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE())
    tokenizer.normalizer, tokenizer.pre_tokenizer = pipeline.normalizer, pipeline.pre_tokenizer
    return trained_by_reference(tokenizer, texts, **options)


def trained_by_reference(tokenizer, texts, **options):
    options = {name: value for name, value in options.items() if value is not None}
    tokenizer.train_from_iterator(texts, tokenizers.trainers.BpeTrainer(show_progress=False, **options))
    model = json.loads(tokenizer.to_str())["model"]
    return model["vocab"], list(map(tuple, model["merges"]))


def assert_equals_reference(spec, texts, vocab_size, min_frequency=2, **options):
    special = [token.content for token in spec.added_tokens]
    if special:
        markers = re.compile("|".join(map(re.escape, sorted(special, key=len, reverse=True))))
        texts = [piece for text in texts for piece in markers.split(text) if piece]
    if spec.model.byte_fallback:
        special, alphabet = special + [f"<0x{byte:02X}>" for byte in range(256)], ["▁"]
    else:
        alphabet = tokenizers.pre_tokenizers.ByteLevel.alphabet()
    options |= {"special_tokens": special, "initial_alphabet": alphabet, "min_frequency": min_frequency}
    vocab, merges = reference_model(spec, texts, vocab_size=vocab_size, **options)
    assert spec.model.merges == merges
    assert spec.model.vocab == vocab
