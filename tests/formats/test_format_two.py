"""Format 2.0 against tokenizers 0.23.3's reading of the same tokenizer in format 1.0."""

import json
import random

import pytest
import tokenizers
from random_pipelines import random_text
from toy import BYTE_LEVEL, added, from_document, toy_document

from tokenmill import InputError, UnsupportedError
from tokenmill.spec.named_patterns import NAMED_PATTERNS

MERGES = [["Ġ", "a"], ["a", "b"], ["3", "4"]]
UNIGRAM = {"type": "Unigram", "unk_id": 0, "vocab": [["?", 0], ["▁", -1], ["▁a", -1], ["a", -2], ["b▁", 0]]}
AT_MARKS = {"type": "Split", "pattern": {"String": "▁"}, "behavior": "MergedWithNext", "invert": False}


def split(pattern, syntax="fancy_regex"):
    return {"type": "Split", "pattern": {"Regex": {"pattern": pattern, "syntax": syntax}}}


def marks(prepend, whitespace_match="only_space"):
    return {"type": "Metaspace", "replacement": "▁", "prepend": prepend, "whitespace_match": whitespace_match}


def byte_level_two(**fields):
    document = toy_document(MERGES, version="2.0", pre_tokenizer=split(NAMED_PATTERNS["gpt2"])) | fields
    document["model"]["byte_level"] = True
    return document


def assert_same(two, one):
    tokenizer, reference = from_document(two), tokenizers.Tokenizer.from_str(json.dumps(one))
    rng = random.Random(0)
    texts = [random_text(rng) for _ in range(200)]
    assert tokenizer.encode_batch(texts).tolist() == [each.ids for each in reference.encode_batch(texts)]


@pytest.mark.parametrize("prefix", [None, {"type": "PrefixSpace"}])
def test_byte_level(prefix):
    one = toy_document(MERGES, pre_tokenizer=BYTE_LEVEL | {"add_prefix_space": bool(prefix)})
    tokens = {"added_tokens": [added("<x>", control=False)]}
    assert_same(byte_level_two(piece_normalizer=prefix, **tokens), one | tokens)


@pytest.mark.parametrize("prepend", ["always", "first", "never"])
@pytest.mark.parametrize("divides", [False, True])
def test_metaspace(prepend, divides):
    shared = {"model": UNIGRAM, "added_tokens": [added("<x>")]}
    two = {
        "version": "2.0",
        "piece_normalizer": marks(prepend),
        "pre_tokenizer": AT_MARKS if divides else None,
    }
    one = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": prepend, "split": divides}
    assert_same(two | shared, {"pre_tokenizer": one, **shared})


def test_metaspace_of_any_whitespace():
    two = {"version": "2.0", "piece_normalizer": marks("always", "any_unicode"), "model": UNIGRAM}
    steps = [{"type": "WhitespaceSplit"}, {"type": "Metaspace", "replacement": "▁"}]
    one = {"pre_tokenizer": {"type": "Sequence", "pretokenizers": steps}, "model": UNIGRAM}
    assert_same(two | {"pre_tokenizer": AT_MARKS}, one)
    with pytest.raises(UnsupportedError, match="any_unicode"):
        from_document(two)


@pytest.mark.parametrize(("syntax", "ids"), [("fancy_regex", [49, 50, 51, 52]), ("oniguruma", [49, 50, 258])])
def test_each_regex_has_its_dialect(syntax, ids):
    assert from_document(byte_level_two(pre_tokenizer=split(r"\p{N}{1,3}+", syntax))).encode("1234") == ids


def test_template_of_ids():
    single = [{"ids": [259, 33]}, {"seq": "A"}]
    template = {"type": "TemplateProcessing", "single": single, "pair": [*single, {"seq": "B", "type_id": 1}]}
    tokenizer = from_document(byte_level_two(post_processor=template, added_tokens=[added("<x>")]))
    pair = tokenizer.encode_detailed("a", "b")
    assert (pair.tokens, pair.ids, pair.type_ids) == (["<x>", "!", "a", "b"], [259, 33, 97, 98], [0, 0, 0, 1])
    with pytest.raises(InputError, match="id 259"):
        from_document(byte_level_two(post_processor=template))


def test_bpe_must_say_whether_it_is_byte_level():
    with pytest.raises(InputError, match="byte_level"):
        from_document(toy_document(version="2.0", pre_tokenizer=None))


def test_wordpiece_with_no_limit():
    model = {"type": "WordPiece", "vocab": {"a": 0, "##a": 1}, "max_input_chars_per_word": None}
    assert from_document({"version": "2.0", "model": model}).count("a" * 500) == 500


@pytest.mark.parametrize(
    ("fields", "name"),
    [
        ({"version": "3.0"}, "3.0"),
        ({"piece_normalizer": {"type": "Novel"}}, "Novel"),
        ({"pre_tokenizer": split("a", "pcre")}, "pcre"),
    ],
)
def test_refusals_name_the_cause(fields, name):
    with pytest.raises(UnsupportedError, match=name):
        from_document(byte_level_two(**fields))
