"""Real vocabularies against the oracles."""

import hashlib
import os
import random

import pytest
from oracle_encodings import reference_encoding
from shared import CORPORA, TOKENIZERS, documents, reference, tokenizer_path

import tokenmill
from tokenmill.encodings import ENCODING_NAMES
from tokenmill.formats.bundled import ENCODINGS

WHOLE = bool(os.environ.get("TOKENMILL_TEST_WHOLE"))


@pytest.fixture(scope="module", params=[*TOKENIZERS, *(f"bundled {name}" for name in ENCODING_NAMES)])
def pair(request):
    """Our tokenizer, and a function that gives the oracle's ids for some texts."""
    kind, _, name = request.param.rpartition(" ")
    if kind:
        return tokenmill.load(name), reference_encoding(name).encode_ordinary_batch
    return tokenmill.load(tokenizer_path(name)), lambda texts: [
        each.ids for each in reference(name).encode_batch_fast(texts)
    ]


def assert_same_ids(pair, texts):
    tokenizer, oracle = pair
    batch = tokenizer.encode_batch(texts)
    for start in range(0, len(texts), 1000):
        for index, expected in enumerate(oracle(texts[start : start + 1000]), start):
            assert batch[index] == expected, texts[index]


@pytest.mark.parametrize("corpus", CORPORA)
def test_corpora(pair, corpus):
    assert_same_ids(pair, documents(corpus, 25))


def test_code_points(pair):
    """All of them when the whole is asked for; else every 5th of the first plane and every 251st after."""
    codes = range(0x110000) if WHOLE else [*range(0, 0x10000, 5), *range(0x10000, 0x110000, 251)]
    characters = [chr(code) for code in codes if not 0xD800 <= code < 0xE000]
    groups = [characters[start : start + 32] for start in range(0, len(characters), 32)]
    assert_same_ids(pair, [glue.join(group) for group in groups for glue in ("", " ", "a")])


def test_tokens_run_together(pair):
    """Pieces of the vocabulary side by side reach the merges that span characters and cuts."""
    tokenizer, rng = pair[0], random.Random(1)
    ids = sorted(tokenizer.get_vocab().values())
    picks = ([rng.choice(ids) for _ in range(rng.randrange(1, 12))] for _ in range(30000 if WHOLE else 1500))
    assert_same_ids(pair, [tokenizer.decode(pick).replace(" ", rng.choice(["", " "])) for pick in picks])


def test_tokens_alone(pair):
    """The word cache starts with these words, and `ignore_merges` applies to them alone."""
    tokenizer = pair[0]
    ids = sorted(tokenizer.get_vocab().values())[:: 1 if WHOLE else 7]
    assert_same_ids(pair, [tokenizer.decode([id]) for id in ids])


def test_word_lengths_around_the_kernels_edges(pair):
    runs = [
        letter * size for letter in "a =\n7я的😀" for size in [*range(13, 19), *range(62, 68), 255, 256, 257]
    ]
    assert_same_ids(pair, [*runs, *(f"x {run}" for run in runs), "", "\0", "a\0", "a\0\0"])


def test_every_interface_agrees_on_one_long_text(pair):
    tokenizer, oracle = pair
    text = "".join(text for corpus in CORPORA for text in documents(corpus, 25)[:25])
    ids = tokenizer.encode(text)
    assert [ids] == oracle([text])
    assert tokenizer.encode(text.encode()) == tokenizer.encode_batch([text], threads=1)[0] == ids
    assert tokenizer.count(text) == len(ids)
    assert tokenizer.count_batch(["", text]) == [tokenizer.count(""), len(ids)]


@pytest.mark.parametrize("name", ENCODING_NAMES)
def test_bundled_encodings_are_the_published_ones(name):
    encoding, expected = ENCODINGS[name], reference_encoding(name)
    assert hashlib.sha256(encoding.rank_file()).hexdigest() == encoding.sha256
    assert (encoding.pattern, encoding.special_tokens) == (expected._pat_str, expected._special_tokens)
    tokenizer, text = tokenmill.load(name), "a".join(encoding.special_tokens)
    assert tokenizer.vocab_size == expected.n_vocab
    assert tokenizer.encode(text, special="match") == expected.encode(text, allowed_special="all")
