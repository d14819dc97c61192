"""Conversion, checked by the libraries that read its results."""

import json
import random
from base64 import b64encode

import pytest
import tiktoken
import tokenizers
from oracle_encodings import reference_encoding
from random_pipelines import random_text
from shared import CORPORA, documents, reference, tokenizer_path
from toy import BYTE_LEVEL, added, from_document, toy, toy_document

import tokenmill
from tokenmill import UnsupportedError, conversion
from tokenmill.cli import main
from tokenmill.conversion.ranks import to_rank_file
from tokenmill.formats import tokenizer_json
from tokenmill.formats.rank_file import parse_ranks

BYTE_MAP = BYTE_LEVEL | {"use_regex": False}


def in_tiktoken(data, pattern, special_tokens):
    ranks = parse_ranks(data, "ranks")
    return tiktoken.Encoding("test", pat_str=pattern, mergeable_ranks=ranks, special_tokens=special_tokens)


def split_by(regex):
    split = {"type": "Split", "pattern": {"Regex": regex}, "behavior": "Isolated", "invert": False}
    return {"type": "Sequence", "pretokenizers": [split, BYTE_MAP]}


def test_cl100k_base_in_tokenizers(tmp_path):
    saved = tokenizers.Tokenizer.from_file(tokenmill.convert("cl100k_base", "tokenizer.json", tmp_path).path)
    rng, encoding = random.Random(0), reference_encoding("cl100k_base")
    texts = [
        *conversion.PROBES,
        "a<|endofprompt|> 12345 <|endoftext|>  \n",
        *(random_text(rng) for _ in range(999)),
    ]
    texts += [encoding.decode(rng.choices(range(100_000), k=9)) for _ in range(2000)]
    assert [each.ids for each in saved.encode_batch(texts)] == encoding.encode_batch(
        texts, allowed_special="all"
    )


@pytest.mark.parametrize(
    ("pattern", "ids"), [(r"\p{N}{1,3}+", [49, 50, 51, 52]), (r"\d+|.", [49, 50, 256, 97])]
)
def test_the_regex_dialect_and_dropped_text_survive_saving(tmp_path, pattern, ids):
    (tmp_path / "ranks").write_bytes(to_rank_file(toy([("3", "4")]).spec).data)
    tokenizer = tokenmill.load(tmp_path / "ranks", pattern=pattern)
    tokenizer.save(tmp_path)
    saved = tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    assert tokenizer.encode("1234a") == saved.encode("1234a").ids == ids


@pytest.mark.parametrize("name", ["gpt2", "llama3"])
def test_real_tokenizers_in_tiktoken(name):
    encoding = in_tiktoken(*to_rank_file(tokenmill.load(tokenizer_path(name)).spec))
    texts = [text for corpus in CORPORA for text in documents(corpus, 5)]
    expected = [each.ids for each in reference(name).encode_batch(texts, add_special_tokens=False)]
    assert encoding.encode_batch(texts, allowed_special="all") == expected


def test_saved_unigram_keeps_its_digits(tmp_path):
    tokenmill.load(tokenizer_path("t5")).save(tmp_path)
    assert (
        tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json")).to_str() == reference("t5").to_str()
    )


def test_random_models_are_written_exactly_or_refused():
    rng, written = random.Random(0), 0
    for _ in range(24):
        merges = {}
        for pair in (rng.choices([*"abc", *merges], k=2) for _ in range(6)):
            merges.setdefault("".join(pair), pair)
        document = with_model(list(merges.values()), ignore_merges=rng.random() < 0.5)
        try:
            encoding = in_tiktoken(*to_rank_file(tokenizer_json.read(json.dumps(document).encode(), "")))
        except UnsupportedError:
            continue
        written += 1
        texts = ["".join(rng.choices([*"abc", *merges], k=rng.randint(1, 4))) for _ in range(200)]
        expected = tokenizers.Tokenizer.from_str(json.dumps(document)).encode_batch(texts)
        assert list(map(encoding.encode_ordinary, texts)) == [each.ids for each in expected], merges
    assert 5 <= written < 24


def with_model(merges=(), more=(), **fields):
    document = toy_document(merges)
    document["model"]["vocab"] |= dict(more)
    document["model"] |= fields
    return document


@pytest.mark.parametrize(
    ("document", "name"),
    [
        (toy_document(normalizer={"type": "NFC"}), "normalizer NFC"),
        (toy_document(pre_tokenizer=BYTE_LEVEL | {"add_prefix_space": True}), "add_prefix_space"),
        (toy_document(pre_tokenizer=split_by("a+")), "gaps"),
        (toy_document(pre_tokenizer={"type": "Whitespace"}), "Whitespace"),
        (toy_document(added_tokens=[added("<x>")]), "'<x>', which is not special"),
        (toy_document(added_tokens=[added("<x>", special=True, lstrip=True)]), "lstrip"),
        (with_model(dropout=0.5), "dropout"),
        (with_model(more={"ab": 256}, ignore_merges=True), "b'ab', which no merge makes"),
        (with_model(more={"abc": 256}), "b'abc', which no merge makes"),
        (with_model([("a", "b"), ("b", "c")], {"ab": 258}), "order of the merges"),
        (with_model(vocab={"a": 0}), "no token for the byte"),
        ({"model": {"type": "WordLevel", "vocab": {}, "unk_token": "?"}}, "WordLevel"),
    ],
)
def test_what_a_rank_file_cannot_hold_is_named(tmp_path, document, name):
    (tmp_path / "old").write_text("old")
    with pytest.raises(UnsupportedError, match=name):
        tokenmill.convert(from_document(document), "tiktoken", tmp_path / "old")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_wrong_result_is_not_written(tmp_path, monkeypatch):
    monkeypatch.setattr(conversion, "to_rank_file", lambda spec: to_rank_file(toy().spec))
    with pytest.raises(UnsupportedError, match="other ids"):
        tokenmill.convert(toy([("a", "a")]), "tiktoken", tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_rank_file_with_one_huge_token(tmp_path):
    word = b"abc" * 300_000
    (tmp_path / "ranks").write_bytes(to_rank_file(toy().spec).data + b64encode(word) + b" 256")
    assert tokenmill.load(tmp_path / "ranks", pattern="gpt2").encode(word) == [256]


def test_special_tokens_that_share_an_id_are_named(tmp_path):
    ranks = tokenmill.convert(toy(), "tiktoken", tmp_path)
    with pytest.raises(UnsupportedError, match="'<a>' and '<b>'"):
        tokenmill.load(ranks.path, pattern="gpt2", special_tokens={"<a>": 300, "<b>": 300}).save(tmp_path)


def test_the_command_there_and_back(tmp_path, capsys):
    source, ranks, back = (str(tmp_path / name) for name in ("a.json", "b.tiktoken", "c.json"))
    toy([("a", "b")], added_tokens=[added("<x=>", special=True)]).save(source)
    assert main(["convert", source, "--to", "tiktoken", "--output", ranks]) == 0
    told = json.loads(capsys.readouterr().out.splitlines()[-1])
    assert told["special_tokens"] == {"<x=>": 257}
    command = ["convert", ranks, "--to", "tokenizer.json", "--output", back]
    assert main(command) == 1
    assert "pattern" in capsys.readouterr().err
    assert main([*command, "--pattern", told["pattern"], "--special-tokens", "<x=>=257"]) == 0
    assert tokenizers.Tokenizer.from_file(back).encode("ab<x=>").ids == [256, 257]
