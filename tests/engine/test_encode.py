import gc
import inspect
import json
import pickle

import numpy as np
import pytest
import tokenizers
from shared import tokenizer_path
from toy import BYTE_LEVEL, added, from_document, toy, toy_document

import tokenmill
from tokenmill.limits import LARGEST_ID
from tokenmill.spec.byte_level import spell


def split_on(regex):
    split = {"type": "Split", "pattern": {"Regex": regex}, "behavior": "Isolated", "invert": False}
    return {"type": "Sequence", "pretokenizers": [split, {**BYTE_LEVEL, "use_regex": False}]}


def test_literal_ids():
    tokenizer = tokenmill.load("cl100k_base")
    assert tokenizer.encode("hello world") == [15339, 1917]
    assert tokenizer.encode("") == []
    assert tokenizer.pre_tokenize("Hello, wörld 12345") == ["Hello", ",", " wörld", " ", "123", "45"]
    assert (tokenizer.token_to_id("Ġworld"), tokenizer.id_to_token(1917)) == (1917, "Ġworld")
    assert (tokenizer.token_to_id("no such token"), tokenizer.id_to_token(100256)) == (None, None)


def test_a_long_run_of_spaces_round_trips():
    tokenizer, text = tokenmill.load("cl100k_base"), " " * 1_000_000 + "x"
    assert tokenizer.decode(tokenizer.encode(text)) == text


def test_a_runaway_pattern_gets_a_prompt_answer():
    assert toy(pre_tokenizer=split_on("(x+)+y")).encode("x" * 40) == [120] * 40


def test_class_intersection():
    assert toy([("a", "b")], pre_tokenizer=split_on("[a-c&&[^b]]+")).encode("abc") == [97, 98, 99]


def test_a_letter_newer_than_unicode_16_is_no_letter():
    assert toy([("a", spell(b"\xea"))]).encode("a\ua7ce") == [97, 234, 159, 142]


def test_surrogates():
    assert toy().encode("a\ud83db") == [97, 239, 191, 189, 98]
    assert toy().encode("x" * 40 + "\ud83d\ude00" * 20) == list(("x" * 40 + "😀" * 20).encode())


@pytest.mark.parametrize("data", [b"a\xffb", b"\x80", b"a\xe3\x81", b"\xed\xa0\x80 \xc0\xaf\xf5\x80\x80\x80"])
def test_bytes_that_are_not_utf8_round_trip(data):
    assert toy().encode(data) == list(data)
    tokenizer = tokenmill.load("o200k_base")
    assert tokenizer.decode_bytes(tokenizer.encode(data)) == data


def test_a_rank_file_reads_markers_as_text_unless_told():
    tokenizer, text = tokenmill.load("cl100k_base"), "x<|endoftext|>y"
    assert tokenizer.count(text) == 9
    assert tokenizer.encode(text, special="match") == [87, 100257, 88]
    with pytest.raises(tokenmill.SpecialTokenError, match="endoftext"):
        tokenizer.encode(text, special="refuse")
    with pytest.raises(tokenmill.SpecialTokenError):
        tokenizer.count_batch(["a " * 200_000, text], special="refuse")
    assert tokenizer.encode("hello world", special="refuse") == [15339, 1917]


def test_text_never_gives_a_special_id_that_the_model_spells():
    tokenizer = toy([("a", "b")], added_tokens=[added("ab", special=True), added("cd")])
    assert tokenizer.encode("abcd") == [256, 257]
    assert tokenizer.encode("abcd", special="text") == [97, 98, 257]
    assert tokenizer.encode("ab") == [256]
    t5 = tokenmill.load(tokenizer_path("t5"))
    assert 1 not in t5.encode("a</s>b", False, special="text")


def test_a_dropped_character_makes_its_neighbours_adjacent():
    assert tokenmill.load(tokenizer_path("tiny-arithmetic")).encode("-#\n", False) == [78]


def test_strip_flags():
    assert toy(added_tokens=[added("<x>", lstrip=True, rstrip=True)]).encode("a  <x>  b") == [97, 256, 98]


def test_an_added_token_that_normalizes_to_nothing():
    deleting = {"type": "Replace", "pattern": {"String": "\u200c"}, "content": ""}
    assert toy(normalizer=deleting, added_tokens=[added("\u200c", normalized=True)]).encode("éa") == [
        195,
        169,
        97,
    ]


def test_a_hundred_thousand_added_tokens():
    tokenizer = toy(added_tokens=[added(f"<|extra_{number}|>") for number in range(100_000)])
    assert tokenizer.encode("a<|extra_99999|><|extra_7|>") == [97, 100_255, 263]


def test_saved_truncation_is_not_applied():
    truncation = {"max_length": 3, "strategy": "LongestFirst", "stride": 0, "direction": "Right"}
    assert toy(truncation=truncation).count("a b c d") == 7


@pytest.mark.parametrize("cache_bytes", [0, 300, 1 << 14, 1 << 23])
def test_endless_new_words_keep_their_ids(cache_bytes):
    tokenizer = toy([("1", "2")], pre_tokenizer=split_on(r" \w+"))
    small = tokenmill.Tokenizer.from_spec(tokenizer.spec, cache_bytes=cache_bytes)
    text = "".join(f" {number * 7919:x}{'long' * (number % 7)}" for number in range(150_000))
    assert small.encode(text * 2) == list(map(ord, text.replace("12", chr(256)))) * 2


@pytest.mark.parametrize("cache_bytes", [0, 300, 1 << 20])
@pytest.mark.parametrize("ignore_merges", [False, True])
def test_a_word_that_is_a_token_at_any_size_of_cache(cache_bytes, ignore_merges):
    """Merging "abc" gives "ab" and "c", although it is a token. The zero byte is also a key's padding."""
    merges = [("a", "b"), ("b", "c"), ("a", "bc"), (spell(b"\0"), spell(b"\0"))]
    merges += [("x" * size, "x") for size in range(1, 17)]
    document = toy_document(merges)
    document["model"]["ignore_merges"] = ignore_merges
    tokenizer = from_document(document, cache_bytes=cache_bytes)
    reference = tokenizers.Tokenizer.from_str(json.dumps(document))
    for word in ["ab", "abc", "bc", "\0", "\0\0", "\0\0\0", "x" * 15, "x" * 16, "x" * 17] * 2:
        assert tokenizer.encode(word) == reference.encode(word).ids, word
        assert tokenizer.encode_detailed(word).offsets == reference.encode(word).offsets, word


@pytest.mark.parametrize("products", [(LARGEST_ID - 1, LARGEST_ID), (LARGEST_ID, LARGEST_ID - 1)])
def test_the_largest_ids_merge_whether_or_not_they_rise_with_the_ranks(products):
    document = toy_document([("a", "b"), ("ab", "ab")])
    document["model"]["vocab"] |= dict(zip(["ab", "abab"], products, strict=True))
    tokenizer = from_document(document)
    assert tokenizer.encode("ababab") == [products[1], products[0]]
    assert tokenizer.encode("ab" * 101) == [products[1]] * 50 + [products[0]]


def test_ids_are_plain_ints_that_outlive_their_tokenizer():
    numbers = [0, 1, 256, 257, 2**15, 2**19 - 1, 2**19, 2**19 + 1]
    vocab = {f"w{number}": number for number in numbers}
    model = {"type": "WordLevel", "vocab": vocab, "unk_token": "w0"}
    tokenizer = from_document({"version": "1.0", "pre_tokenizer": {"type": "Whitespace"}, "model": model})
    text = " ".join(vocab)
    lists = [tokenizer.encode(text), tokenizer.encode_batch([text])[0], tokenizer.encode_detailed(text).ids]
    del tokenizer
    gc.collect()
    for ids in lists:
        assert {type(id) for id in ids} == {int}
        assert ids == [id + 1 - 1 for id in ids] == pickle.loads(pickle.dumps(ids)) == numbers
        assert all(id is number for id, number in zip(ids[:3], numbers, strict=False))
        assert list(map(hash, ids)) == numbers
        assert json.dumps(ids) == json.dumps(numbers)


def test_compiled_methods_have_signatures_and_pickle():
    assert list(inspect.signature(toy().encode).parameters) == [
        "text",
        "add_special_tokens",
        "special",
        "seed",
    ]
    assert pickle.loads(pickle.dumps(toy().count))("abc") == 3


def test_dropout_follows_its_seed_and_its_rate():
    document = toy_document([("a", "b")])
    document["model"]["dropout"] = 0.25
    tokenizer, text = from_document(document), "ab " * 4000
    ids = tokenizer.encode(text, seed=1)
    assert ids == tokenizer.encode(text, seed=1) != tokenizer.encode(text, seed=2)
    assert tokenizer.encode(text) != tokenizer.encode(text)
    assert tokenizer.count(text, seed=1) == len(ids)
    assert 2850 < ids.count(256) < 3150
    assert tokenizer.decode(ids) == text


def test_a_batch_is_flat_and_shares_its_memory():
    batch = toy().encode_batch(iter(["ab", "", b"c"]))
    assert (len(batch), batch[0], batch[-1], batch[1:]) == (3, [97, 98], [99], [[], [99]])
    assert batch.tolist() == list(batch) == pickle.loads(pickle.dumps(batch)).tolist()
    assert np.asarray(batch.offsets).tolist() == [0, 2, 2, 3]
    assert np.asarray(batch.ids).dtype == np.uint32
    assert np.shares_memory(np.asarray(batch.ids), np.asarray(batch.ids))
    assert toy().encode_batch([]).tolist() == toy().count_batch([]) == []
    with pytest.raises(IndexError):
        batch[3]


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_jobs_join_in_order(threads):
    texts = ["", "word " * 100_000, *[""] * 70_000, "x" * 200_000, *map(str, range(30_000)), "é " * 65_536]
    assert toy().encode_batch(texts, threads=threads).tolist() == [list(text.encode()) for text in texts]


def test_wrong_arguments():
    tokenizer = toy()
    for call in (
        lambda: tokenizer.encode(1),
        lambda: tokenizer.encode("question", "answer"),
        lambda: tokenizer.encode_batch(["question"], ["answer"]),
        lambda: tokenizer.encode_batch("ab"),
        lambda: tokenizer.count_batch([None]),
    ):
        with pytest.raises(TypeError):
            call()
    with pytest.raises(tokenmill.InputError, match="special must be"):
        tokenizer.encode("a", special="all")
    with pytest.raises(tokenmill.InputError, match="threads"):
        tokenizer.encode_batch(["a"], threads=0)
    with pytest.raises(AttributeError):
        tokenizer.vocab_size = 3


def test_numpy_strings_and_flags_are_accepted():
    assert toy().encode_batch(np.array(["ab", "é"]), np.False_).tolist() == [[97, 98], [195, 169]]
    assert toy().encode(np.str_("ab"), 0) == [97, 98]


def test_shared_ids_that_make_merges_a_circle():
    document = toy_document([("Ã", "©")])
    vocab = document["model"]["vocab"]
    vocab |= {"ab": vocab["c"], "ac": vocab["d"], "ad": vocab["b"]}
    document["model"]["merges"] += [("a", "b"), ("a", "c"), ("a", "d")]
    text = "aab é aaaadé"
    expected = tokenizers.Tokenizer.from_str(json.dumps(document)).encode(text).ids
    assert from_document(document).encode(text) == expected
