import copy
import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tokenizers
from detail_checks import fields_of
from toy import added, from_document, toy, toy_document

from tokenmill import InputError, SpecialTokenError

BERT = {"type": "BertProcessing", "cls": ["<s>", 300], "sep": ["</s>", 301]}
DOCUMENT = toy_document(
    [("a", "b")],
    post_processor=BERT,
    added_tokens=[added("<pad>", 257, special=True), added("<x>", 258, lstrip=True)],
)


@pytest.fixture(scope="module")
def tokenizer():
    return from_document(DOCUMENT)


def test_fields(tokenizer):
    encoding = tokenizer.encode_detailed("abé <x>", ["c", "de"], padding=12)
    assert encoding.ids == [300, 256, 195, 169, 258, 301, 99, 100, 101, 301, 257, 257]
    assert encoding.tokens == ["<s>", "ab", "Ã", "©", " <x>", "</s>", "c", "d", "e", "</s>", "<pad>", "<pad>"]
    assert encoding.offsets[:9] == [(0, 0), (0, 2), (2, 3), (2, 3), (3, 7), (0, 0), (0, 1), (0, 1), (1, 2)]
    assert encoding.word_ids == [None, 0, 0, 0, 1, None, 0, 1, 1, None, None, None]
    assert encoding.sequence_ids == [None, 0, 0, 0, 0, None, 1, 1, 1, None, None, None]
    assert encoding.type_ids == [0] * 6 + [1] * 4 + [0] * 2
    assert encoding.attention_mask == [1] * 10 + [0] * 2


def test_navigation_equals_the_oracles(tokenizer):
    reference = tokenizers.Tokenizer.from_str(json.dumps(DOCUMENT))
    reference.enable_padding(length=20, direction="left")
    ours = tokenizer.encode_detailed("abc é <x>", "d ef", padding=20, padding_side="left")
    theirs = reference.encode("abc é <x>", "d ef")
    for at in range(22):
        for name in ("token_to_sequence", "token_to_chars", "token_to_word"):
            assert getattr(ours, name)(at) == getattr(theirs, name)(at)
        for name in ("word_to_tokens", "word_to_chars", "char_to_token", "char_to_word"):
            assert [getattr(ours, name)(at, side) for side in range(3)] == [
                getattr(theirs, name)(at, side) for side in range(3)
            ]


def test_arrays_hold_the_rows(tokenizer):
    batch = tokenizer.encode_detailed_batch(["abcdefgh", "", "é"], ["x", None, "y z"], max_length=8, stride=1)
    assert batch.ids.shape == (3, 8) and batch.ids.dtype == np.int64
    batch = batch.with_overflowing()
    assert batch.text_indices.tolist() == [0, 0, 1, 2]
    assert batch[1:].text_indices.tolist() == [0, 1, 2]
    for name in ("ids", "type_ids", "attention_mask", "special_tokens_mask", "word_ids", "sequence_ids"):
        expected = [[-1 if value is None else value for value in getattr(row, name)] for row in batch]
        assert getattr(batch, name).tolist() == expected
    assert batch.offsets.tolist() == [list(map(list, row.offsets)) for row in batch]


def test_empty_batches():
    assert toy().encode_detailed_batch([]).ids.shape == (0, 0)
    assert toy().encode_detailed_batch(["", []]).offsets.shape == (2, 0, 2)


def test_rows_of_two_lengths_make_no_array(tokenizer):
    with pytest.raises(InputError, match="from 3 to 4 tokens"):
        _ = tokenizer.encode_detailed_batch(["a", "cd"], padding=False).ids


def test_special_tokens_in_the_text(tokenizer):
    assert tokenizer.encode_detailed("<pad>", special="text").offsets[1:-1] == [
        (at, at + 1) for at in range(5)
    ]
    assert tokenizer.encode_detailed("<pad>").offsets[1:-1] == [(0, 5)]
    with pytest.raises(SpecialTokenError):
        tokenizer.encode_detailed("<pad>", special="refuse")


def test_offsets_index_the_text_as_given():
    assert toy().encode_detailed(b"a\xff\xc3\xa9").offsets == [(0, 1), (1, 2), (2, 3), (3, 4)]
    assert toy().encode_detailed("a\ud83db").offsets == [(0, 1), (1, 2), (1, 2), (1, 2), (2, 3)]
    assert toy().encode_detailed("\ud83d\ude00b").offsets == [(0, 2)] * 4 + [(2, 3)]


def test_dropout_makes_one_choice_for_ids_and_offsets():
    document = toy_document([("a", "b"), ("ab", "c")])
    document["model"]["dropout"] = 0.5
    tokenizer, text = from_document(document), "abc " * 50
    assert tokenizer.encode_detailed(text, seed=3).ids == tokenizer.encode(text, seed=3)
    encoding = tokenizer.encode_detailed(text)
    assert [text[start:end] for start, end in encoding.offsets] == [
        tokenizer.decode([id]) for id in encoding.ids
    ]


def test_one_pass_and_two_give_the_same(tokenizer):
    """A call that follows a read of offsets finds them at once."""
    expected = fields_of(tokenizer.encode_detailed("abé <x>", ["c", "de"]))
    at_once, later = (tokenizer.encode_detailed("abé <x>", ["c", "de"]) for _ in range(2))
    assert fields_of(at_once) == fields_of(later) == expected


def test_saved_truncation_does_not_apply():
    truncation = {"max_length": 3, "stride": 0, "strategy": "LongestFirst", "direction": "Right"}
    assert len(toy(truncation=truncation).encode_detailed("a b c d")) == 7


def test_words_changed_after_the_call_do_not_reach_the_offsets():
    words = ["ab", "c"]
    encoding = toy().encode_detailed(words)
    words.clear()
    assert encoding.word_ids == [0, 0, 1]


def test_threads_with_different_limits():
    tokenizer = toy()

    def lengths(limit):
        return {len(tokenizer.encode_detailed("abcdefgh", max_length=limit).offsets) for _ in range(2000)}

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lengths, [2, 4])) == [{2}, {4}]


def test_pickling_and_copying(tokenizer):
    encoding = tokenizer.encode_detailed("abcdefg <x>", "hijk", max_length=9, stride=1, padding=12)
    assert (
        fields_of(pickle.loads(pickle.dumps(encoding)))
        == fields_of(copy.copy(encoding))
        == fields_of(encoding)
    )
    batch = tokenizer.encode_detailed_batch(["a", "bcd"])
    assert pickle.loads(pickle.dumps(batch)).offsets.tolist() == batch.offsets.tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_length": 1}, "at least 2"),
        ({"max_length": -1}, "at least 0"),
        ({"max_length": 4, "stride": 2}, "lower the stride"),
        ({"max_length": 4, "truncation": "only_second"}, "needs a second"),
        ({"max_length": 4, "truncation": "middle"}, "one of longest_first"),
        ({"stride": 2}, "need a max_length"),
        ({"padding": "max_length"}, "need a max_length"),
        ({"padding": "all"}, "one of longest"),
        ({"padding": -2}, "from 0"),
        ({"padding": True, "padding_side": "top"}, "one of left"),
        ({"padding": True, "pad_token": "<none>"}, "give pad_id"),
    ],
)
def test_bad_options(tokenizer, options, message):
    with pytest.raises(InputError, match=message):
        tokenizer.encode_detailed("cdefgh", **options)


def test_bad_arguments(tokenizer):
    with pytest.raises(TypeError, match="unknown option 'pad'"):
        tokenizer.encode_detailed("a", pad=True)
    with pytest.raises(TypeError, match="not tuple"):
        tokenizer.encode_detailed_batch([("a", "b")])
    with pytest.raises(TypeError, match="not one text"):
        tokenizer.encode_detailed_batch("a")
    with pytest.raises(InputError, match="2 texts and 1 pairs"):
        tokenizer.encode_detailed_batch(["a", "b"], ["c"])
