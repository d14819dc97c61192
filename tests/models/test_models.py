"""WordPiece, WordLevel and Unigram against tokenizers."""

import json
import random
import struct
from decimal import Decimal

import pytest
import tokenizers
from random_models import random_model, random_words
from shared import tokenizer_path
from toy import added, from_document

import tokenmill
from tokenmill import InputError, LimitError
from tokenmill.compiler.models.unigram import read_score
from tokenmill.limits import SUBWORD_CHARACTERS

KINDS = ["WordPiece", "WordLevel", "Unigram"]


def document_of(model, **fields):
    return {"version": "1.0", "pre_tokenizer": {"type": "WhitespaceSplit"}, "model": model, **fields}


def unigram(vocab, unk_id=0, **fields):
    return {"type": "Unigram", "vocab": vocab, "unk_id": unk_id, **fields}


def wordpiece(*tokens, kind="WordPiece"):
    vocab = {token: number for number, token in enumerate(tokens)}
    options = {"continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
    return {"type": kind, "vocab": vocab, "unk_token": "?", **options}


@pytest.mark.parametrize("kind", KINDS)
def test_random_models_give_the_same_ids_and_offsets(kind):
    rng, compared, refused = random.Random(kind), 0, 0
    for _ in range(80):
        document = document_of(random_model(rng, kind))
        tokenizer, reference = from_document(document), tokenizers.Tokenizer.from_str(json.dumps(document))
        for text in (random_words(rng) for _ in range(25)):
            try:
                expected = reference.encode(text)
            except Exception:
                with pytest.raises(InputError, match="unknown token"):
                    tokenizer.encode(text)
                refused += 1
                continue
            assert tokenizer.encode(text) == expected.ids, (document, text)
            assert tokenizer.encode_detailed(text).offsets == expected.offsets, (document, text)
            compared += 1
    assert compared > 1000
    assert refused


@pytest.mark.parametrize("size", [510, 511, 512, 513, 1024, 70_000])
def test_unigram_words_that_cross_blocks(size):
    rng = random.Random(size)
    vocab = [["?", 0], *(["".join(rng.choices("ab", k=rng.randint(1, 7))), -rng.random()] for _ in range(60))]
    document = document_of(unigram([*vocab, ["a" * 600, -1]]))
    text = "".join(rng.choices("aaabbbz", k=size)) + " " + "a" * size
    expected = tokenizers.Tokenizer.from_str(json.dumps(document)).encode(text).ids
    assert from_document(document).encode(text) == expected


@pytest.mark.parametrize("mark", ["#", "的"])
def test_unigram_divides_words_at_marks_behind_the_cache(mark):
    rng = random.Random(mark)
    steps = [{"type": "WhitespaceSplit"}, {"type": "Metaspace", "replacement": mark}]
    for _ in range(15):
        model = random_model(rng, "Unigram") | {"unk_id": 0}
        document = document_of(model, pre_tokenizer={"type": "Sequence", "pretokenizers": steps})
        texts = [random_words(rng) for _ in range(60)]
        expected = tokenizers.Tokenizer.from_str(json.dumps(document)).encode_batch(texts)
        assert from_document(document).encode_batch(texts).tolist() == [each.ids for each in expected]


def test_scores_round_as_tokenizers_reads_them():
    rng = random.Random(0)
    singles = [repr(struct.unpack("f", struct.pack("f", -rng.random() * 20))[0]) for _ in range(500)]
    digits = [str(rng.randrange(10 ** rng.randint(1, 30))) for _ in range(1500)]
    numbers = [f"-{left}.{right}" for left, right in zip(digits[:500], digits[500:], strict=False)]
    numbers += [f"{each[0]}.{each}e{rng.randint(-340, 280)}" for each in digits[:500]]
    numbers += [
        *singles,
        *digits[:200],
        "0",
        "-0.0",
        "0e-999",
        "1e-9999",
        "18446744073709551616",
        "0.00000012",
    ]
    vocab = ",".join(f'["{index}",{number}]' for index, number in enumerate(numbers))
    reference = tokenizers.Tokenizer.from_str(f'{{"model":{{"type":"Unigram","vocab":[{vocab}]}}}}')
    expected = [score for _, score in json.loads(reference.to_str())["model"]["vocab"]]
    assert [read_score(Decimal(number)) for number in numbers] == expected
    assert expected != list(map(float, numbers))


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (wordpiece("?", "a", "##b", "\ufffd"), [0, 0, 3, 1, 2]),
        (wordpiece("?", "a", "ab", "\ufffd", kind="WordLevel"), [0, 0, 3, 2]),
        (unigram([["?", 0], ["a", -1], ["b", -1], ["\ufffd", -1]]), [1, 0, 0, 3, 1, 2]),
        (unigram([["?", 0], ["ab", 0], ["a", 0], ["<0xFF>", 0]], byte_fallback=True), [2, 3, 0, 0, 1]),
    ],
)
def test_bytes_that_are_not_utf8_are_unknown(model, expected):
    assert from_document(document_of(model)).encode(b"a\xff \xe7\x9a \xef\xbf\xbd ab") == expected


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (wordpiece("?", "ab", "a", "##b"), [2, 3, 0]),
        (wordpiece("?", "ab", kind="WordLevel"), [0, 0]),
        (unigram([["?", 0], ["ab", 0], ["a", -1], ["b", -1]]), [2, 3, 0]),
    ],
)
def test_special_tokens_as_text_do_not_come_from_the_model(model, expected):
    specials = [added("?", special=True), added("ab", special=True)]
    assert from_document(document_of(model, added_tokens=specials)).encode("ab z", special="text") == expected


def test_a_hidden_token_still_sets_the_score_of_unknown_characters():
    model = unigram([["?", 0], ["<x>", -100], ["ab", -50], ["bc", -1], ["c", -50]])
    tokenizer = from_document(document_of(model, added_tokens=[added("<x>", special=True)]))
    assert tokenizer.encode("abc", special="text") == tokenizer.encode("abc") == [2, 4]


def test_marker_in_the_model():
    tokenizer = tokenmill.load(tokenizer_path("t5"))
    assert 1 in tokenizer.encode("a</s>b", False)
    assert 1 not in tokenizer.encode("a</s>b", False, special="text")


@pytest.mark.parametrize(
    ("model", "error", "message"),
    [
        (unigram([["a", 0]], unk_id=1), InputError, "unk_id"),
        (unigram([["a", "NaN"]]), InputError, "score"),
        (unigram([["a", 1e300]]), LimitError, "score"),
        (unigram([["a" * (SUBWORD_CHARACTERS + 1), 0]]), LimitError, "shorten"),
        (wordpiece("a" * (SUBWORD_CHARACTERS + 1)), LimitError, "shorten"),
    ],
)
def test_bad_models_are_refused(model, error, message):
    with pytest.raises(error, match=message):
        from_document(document_of(model))


def test_the_longest_token_matches():
    token = "的" * SUBWORD_CHARACTERS
    assert from_document(document_of(unigram([["?", 0], [token, 0]]))).encode(token * 2 + "z") == [1, 1, 0]
