import array
import random

import numpy as np
import pytest
from oracle_encodings import reference_encoding
from random_decoders import check_decoders, check_wild_ids, document_of, streamed
from shared import CORPORA, TOKENIZERS, documents, reference, tokenizer_path
from toy import added, from_document, toy

import tokenmill
from tokenmill.errors import LimitError, UnknownIdError


@pytest.mark.parametrize("seed", range(120))
def test_random_chains(seed):
    check_decoders(random.Random(seed))


@pytest.mark.parametrize("seed", range(10))
def test_wild_ids(seed):
    check_wild_ids(random.Random(seed))


@pytest.mark.parametrize("name", TOKENIZERS)
def test_real_decoders(name):
    ours, theirs = tokenmill.load(tokenizer_path(name)), reference(name)
    every_id = sorted(theirs.get_vocab().values())
    random.Random(0).shuffle(every_id)
    samples = [theirs.encode(text).ids for corpus in CORPORA for text in documents(corpus, 3)]
    assert ours.decode(every_id) == theirs.decode(every_id, skip_special_tokens=False)
    for ids in samples:
        assert ours.decode(ids, skip_special_tokens=True) == theirs.decode(ids)
        assert "".join(streamed(ours, ids)) == ours.decode(ids)
    assert not ours._decoder.holds_all


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", ">i4", object])
def test_arrays_of_any_width(dtype):
    ids = np.array([97, 0, 98, 0] * 400, dtype)
    assert toy().decode(ids[::2]) == "ab" * 400
    assert toy().decode(ids[2::-2]) == "ba"


@pytest.mark.parametrize(
    "ids",
    [(97, 98), range(97, 99), iter([97, 98]), memoryview(array.array("I", [97, 98])), [np.int64(97), 98]],
)
def test_any_iterable(ids):
    assert toy().decode(ids) == "ab"


@pytest.mark.parametrize(
    "ids", [None, 97, "ab", [97.0], [[97]], np.zeros((2, 2), int), np.zeros(2), np.int64(1)]
)
def test_what_is_not_ids(ids):
    with pytest.raises(TypeError):
        toy().decode(ids)


@pytest.mark.parametrize("id", [-1, 256, 2**32 + 97, 2**70])
def test_an_unknown_id_is_named_or_skipped(id):
    tokenizer = toy()
    for ids in ([97, id], np.array([97, id])):
        with pytest.raises(UnknownIdError, match=f"id {id} "):
            tokenizer.decode(ids)
        assert tokenizer._decoder.decode(ids, False, skip_unknown=True) == "a"
    with pytest.raises(UnknownIdError, match=f"id {id} "):
        tokenizer.decode_stream().step(id)


def test_a_gap_in_the_ids():
    with pytest.raises(UnknownIdError, match="100256"):
        tokenmill.load("cl100k_base").decode([100256])


@pytest.mark.parametrize("name", ["cl100k_base", "o200k_harmony", "p50k_edit"])
def test_special_tokens_decode_as_in_tiktoken(name):
    theirs = reference_encoding(name)
    ids = sorted(map(theirs.encode_single_token, theirs.special_tokens_set))
    assert tokenmill.load(name).decode(ids) == theirs.decode(ids)


def test_a_list_that_empties_itself():
    class Emptying:
        def __index__(self):
            ids.clear()
            return 98

    ids = [97, Emptying(), *[99] * 1000]
    assert toy().decode(ids) == "ab"


def test_bytes_that_are_not_utf8():
    assert toy().decode_bytes([97, 255, 98]) == b"a\xffb"
    assert toy().decode([97, 255, 98]) == "a\ufffdb"


def test_an_accented_added_token():
    tokenizer = toy(added_tokens=[added("đi")])
    assert tokenizer.decode(tokenizer.encode("a đi")) == "a đi"


def test_an_added_token_that_the_model_makes_keeps_its_bytes():
    assert toy([("Ġ", "a")], added_tokens=[added("Ġa")]).decode([256]) == " a"


def test_a_stream_of_bad_bytes():
    tokenizer = from_document(document_of(["<0x41>", "<0x80>", "a"], {"type": "ByteFallback"}))
    assert streamed(tokenizer, [0, 1, 2]) == ["", "", "\ufffd\ufffda", ""]
    assert tokenizer.decode_bytes([0, 1, 2]) == b"A\x80a"


def test_an_empty_token_divides_a_run_of_bytes():
    erasing = {"type": "Replace", "pattern": {"String": "z"}, "content": ""}
    decoder = {"type": "Sequence", "decoders": [erasing, {"type": "ByteFallback"}, {"type": "Fuse"}]}
    tokenizer = from_document(document_of(["<0xC3>", "<0xA9>", "z"], decoder))
    assert tokenizer.decode(iter([0, 1, 0, 1])) == "éé"
    assert tokenizer.decode(iter([0, 1, 0, 2, 1])) == "\ufffd" * 4


def test_a_stream_waits_for_whole_characters():
    assert streamed(toy(), [*"a€".encode(), 0xE2]) == ["a", "", "", "€", "", "\ufffd"]


def test_stripping_both_ends():
    strip = {"type": "Strip", "content": " ", "start": 1, "stop": 2}
    assert from_document(document_of(["  a   ", " ", "b"], strip)).decode([0, 1, 2]) == " a b"


def test_steps_that_keep_growing_are_refused():
    step = {"type": "Replace", "pattern": {"String": "a"}, "content": "a" * 1000}
    with pytest.raises(LimitError, match="decoder step"):
        from_document(document_of(["a"], {"type": "Sequence", "decoders": [step] * 5}))
