"""Checks of one random pipeline, for the tests and the fuzzer. Each returns how much it compared."""

import json
import os
import tempfile
from pathlib import Path
from unittest import mock

import tokenizers
from random_pipelines import random_document, random_text
from toy import from_document

import tokenmill
from tokenmill.kernels.engine.texts import Texts
from tokenmill.streaming import cut_at_seams, placed


def streamed(tokenizer, data, block_size=3):
    blocks = (data[at : at + block_size] for at in range(0, len(data), block_size))
    parts = [Texts([part], *place) for part, *place in placed(cut_at_seams(blocks, tokenizer._scanner()))]
    return [id for part in parts for id in tokenizer.encode_batch(part).ids]


def check_pipeline(rng):
    """The ids of tokenizers 0.23.3, whole and cut at seams. It panics on a few texts."""
    document = random_document(rng)
    tokenizer = from_document(document, cache_bytes=rng.choice([0, 1 << 10, 1 << 20]))
    reference = tokenizers.Tokenizer.from_str(json.dumps(document))
    contents = [token.content for token in reference.get_added_tokens_decoder().values() if token.normalized]
    spellings = list(map(reference.normalizer.normalize_str, contents))
    if "" in spellings or len(set(spellings)) < len(spellings):
        return 0  # The oracle then panics, or picks one token by chance.
    texts, expected = [], []
    for text in (random_text(rng, most) for most in [4, 40, 40, 300] * 6):
        try:
            expected.append(reference.encode(text).ids)
        except BaseException as error:
            assert type(error).__name__ == "PanicException"
            continue
        texts.append(text)
        assert tokenizer.encode(text) == streamed(tokenizer, text.encode()) == expected[-1], text
    assert tokenizer.encode_batch(texts).tolist() == expected
    assert tokenizer.count_batch(texts) == list(map(len, expected))
    return len(texts)


def check_special_as_text(rng):
    """No special id comes out but the unknown token."""
    document = random_document(rng)
    tokenizer = from_document(document)
    special = {
        token.id for token in tokenizer.spec.added_tokens if token.special and token.content != "<unk>"
    }
    batch = tokenizer.encode_batch([random_text(rng, 200) for _ in range(20)], False, special="text")
    assert special.isdisjoint(batch.ids)
    return len(batch)


def check_bad_bytes(rng):
    """No oracle takes these, so every way to encode them must agree, and bytes must survive."""
    tokenizer, byte_level = from_document(random_document(rng)), tokenmill.load("cl100k_base")
    texts = [bytearray(random_text(rng, 200).encode()) for _ in range(20)]
    for text in texts:
        for _ in range(rng.randrange(8)):
            at = rng.randrange(len(text) + 1)
            text[at : at + rng.randrange(3)] = rng.randbytes(rng.randrange(3))
    texts = list(map(bytes, texts))
    for text, ids in zip(texts, tokenizer.encode_batch(texts), strict=True):
        assert tokenizer.encode(text) == streamed(tokenizer, text, rng.randrange(1, 9)) == ids, text
        assert byte_level.decode_bytes(byte_level.encode(text)) == text
    return len(texts)


def check_damaged_tables(rng):
    """Whatever happens to a cached file, the ids stay the same."""
    document, text = random_document(rng), random_text(rng, 300)
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, TOKENMILL_CACHE=folder):
        expected = from_document(document).encode(text)
        for file in Path(folder).iterdir():
            data = bytearray(file.read_bytes())
            at = rng.randrange(rng.choice([30, 3000, len(data)]))
            data[at : at + rng.choice([0, 1, 1, 64, len(data)])] = rng.randbytes(rng.choice([0, 1, 1, 64]))
            file.write_bytes(data)
        assert from_document(document).encode(text) == expected
    return 1


CHECKS = [check_pipeline, check_special_as_text, check_pipeline, check_bad_bytes, check_damaged_tables]
