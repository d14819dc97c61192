"""`extend` and `prune`."""

import pytest
from msgspec.structs import replace
from shared import documents, tokenizer_path
from training_oracle import as_reference, random_texts

import tokenmill
from tokenmill import InputError, UnsupportedError, extend, prune, train
from tokenmill.spec.byte_level import unspell

REAL = ["roberta", "llama3", "modernbert", "llama2"]
AWKWARD = "a  b\r\n\t\0 né 中🙂\U0010ffff "


def sample(corpus):
    return [text[:2000] for text in documents(corpus)]


def assert_reference_agrees(tokenizer, texts):
    reference = as_reference(tokenizer.spec)
    assert reference.get_vocab() == tokenizer.get_vocab()
    assert tokenizer.encode_batch(texts).tolist() == [each.ids for each in reference.encode_batch(texts)]


def test_extending_the_toy():
    toy = train(["ab"], special_tokens=[], min_frequency=1)
    larger, pieces = extend(toy, ["abc abc"], add=1)
    assert (larger.encode("ab"), larger.encode("abc")) == ([256], [257])
    assert pieces == {257: [256, toy.token_to_id("c")]}


@pytest.mark.parametrize("style", ["byte_level", "sentencepiece"])
def test_extending_on_the_same_text_continues_the_training(style):
    for seed in range(6):
        texts = [" ".join(text.split()) for text in random_texts(seed)]
        small, large = train(texts, vocab_size=[280, 330], style=style, min_frequency=1)
        if added := large.vocab_size - small.vocab_size:
            assert extend(small, texts, add=added, min_frequency=1).tokenizer.spec == large.spec


@pytest.mark.parametrize("name", REAL)
def test_extending_real_tokenizers(name):
    old, texts = tokenmill.load(tokenizer_path(name)), sample("cjk")
    new, pieces = extend(old, texts[::2], add=300)
    assert old.get_vocab().items() < new.get_vocab().items()
    assert new.spec.model.merges[:-300] == old.spec.model.merges
    assert list(pieces) == list(range(old.vocab_size, old.vocab_size + 300))
    merging = as_reference(replace(new.spec, model=replace(new.spec.model, ignore_merges=False))).model
    for id, old_ids in pieces.items():
        assert "".join(map(old.id_to_token, old_ids)) == new.id_to_token(id)
        assert [token.id for token in merging.tokenize(new.id_to_token(id))] == [id]
    unseen = texts[1::2]
    assert sum(new.count_batch(unseen)) < sum(old.count_batch(unseen))
    assert new.decode(new.encode(AWKWARD, False)) == old.decode(old.encode(AWKWARD, False))
    assert_reference_agrees(new, [*unseen, *(token.content for token in old.spec.added_tokens)])


def test_extending_a_rank_file():
    old = tokenmill.load("r50k_base")
    new, _ = extend(old, ["qzxj"] * 2, add=9)
    assert new.encode("qzxj<|endoftext|>") == [new.vocab_size - 1, 50256]


def test_pruning_the_toy():
    toy = train(["xy"] * 9 + ["abc"] * 5 + ["ab"], special_tokens=[])
    smaller, ids = prune(toy, ["abc"], vocab_size=258)
    assert smaller.spec.model.merges == [("a", "b"), ("ab", "c")]
    assert ids == {**{byte: byte for byte in range(256)}, 257: 256, 258: 257}
    assert [unspell(smaller.id_to_token(id)) for id in smaller.encode("abcxy")] == [b"abc", b"x", b"y"]


@pytest.mark.parametrize("name", REAL)
def test_pruning_real_tokenizers(name):
    old, texts = tokenmill.load(tokenizer_path(name)), sample("prose")
    new, ids = prune(old, texts, vocab_size=2000)
    assert sorted(ids.values()) == list(range(2000)) == sorted(new.get_vocab().values())
    assert all(old.id_to_token(old_id) == new.id_to_token(id) for old_id, id in ids.items())
    for text in (AWKWARD, texts[0]):
        assert new.decode(new.encode(text)) == old.decode(old.encode(text))
    assert_reference_agrees(new, [*texts, *(token.content for token in old.spec.added_tokens)])


@pytest.mark.parametrize("name", ["llama3", "llama2"])
def test_pruning_with_room_keeps_the_corpus_as_it_was(name):
    old, texts = tokenmill.load(tokenizer_path(name)), sample("world")[:6]
    new, ids = prune(old, texts, vocab_size=9000)
    assert new.encode_batch(texts).tolist() == [[ids[id] for id in each] for each in old.encode_batch(texts)]


def test_refusals():
    toy = train(["ab"] * 2)
    for size in (262, 265):
        with pytest.raises(InputError, match=r"from 263 .* to 264"):
            prune(toy, ["ab"], vocab_size=size)
    with pytest.raises(InputError, match="no pair"):
        extend(toy, ["ab"] * 2, add=1)
    with pytest.raises(InputError, match="at least 1"):
        extend(toy, ["ab"], add=0)


def test_only_bpe_can_be_edited():
    with pytest.raises(UnsupportedError, match="WordPiece"):
        extend(tokenmill.load(tokenizer_path("bert-uncased")), ["ab"], add=1)
