"""Our merges against `BpeTrainer`'s."""

import random

import pytest
import tokenizers
from shared import CORPORA, documents, tokenizer_path
from training_oracle import assert_equals_reference, random_texts, reference_model, trained_by_reference

import tokenmill
from tokenmill.formats import tokenizer_json
from tokenmill.spec import Spec, pre_tokenizers
from tokenmill.spec.models import BPE
from tokenmill.training.api import train_model
from tokenmill.training.learner import Rules

BLANK = BPE(vocab={}, merges=[])
PIPELINES = [
    {},
    {"pattern": "cl100k"},
    {"pattern": "o200k", "normalizers": ["nfc"]},
    {"pattern": "tekken", "prefix_space": True},
    {"pattern": r"\w+", "special_tokens": []},
    {"prefix_space": True, "normalizers": ["nfkc", "lowercase"]},
    {"single_digits": True, "special_tokens": ["<s>", "ab"]},
    {"style": "sentencepiece"},
    {"style": "sentencepiece", "single_digits": True, "normalizers": ["nfkc"]},
]


def sample(corpus):
    return [text[:4000] for text in documents(corpus)]


@pytest.mark.parametrize("options", PIPELINES, ids=str)
def test_random_texts(options):
    for seed in range(12):
        texts, chance = random_texts(seed), random.Random(seed)
        size = chance.choice([290, 350, 5000])
        rules = {
            "min_frequency": chance.randrange(4),
            "max_token_length": chance.choice([None, None, 1, 3, 6]),
        }
        spec = tokenmill.train(texts, vocab_size=size, **rules, **options).spec
        assert_equals_reference(spec, texts, size, **rules)


@pytest.mark.parametrize("options", [{}, {"pattern": "o200k"}, {"style": "sentencepiece"}], ids=str)
@pytest.mark.parametrize("corpus", CORPORA)
def test_real_texts(corpus, options):
    texts = sample(corpus)
    assert_equals_reference(tokenmill.train(texts, vocab_size=4000, **options).spec, texts, 4000)


@pytest.mark.parametrize(
    "text", ["a" * 5000, "ab" * 3000 + "a", "".join(random.Random(0).choices("ACGT", k=20_000))], ids=len
)
def test_one_long_word(text):
    assert_equals_reference(tokenmill.train([text], vocab_size=600).spec, [text], 600)


@pytest.mark.parametrize("name", ["gpt2", "roberta", "llama3", "deepseek-v3", "smollm2", "llama2"])
def test_like(name):
    original, texts = tokenmill.load(tokenizer_path(name)), sample("code")[:15]
    tokenizer = tokenmill.train(texts, vocab_size=2000, like=original)
    assert_equals_reference(tokenizer.spec, texts, 2000)
    assert tokenizer.spec.pre_tokenizer == original.spec.pre_tokenizer
    special = [token.content for token in original.spec.added_tokens if token.special]
    assert [token.content for token in tokenizer.spec.added_tokens] == special
    wrapping = [list(map(each.id_to_token, each.encode(""))) for each in (original, tokenizer)]
    assert wrapping[0] == wrapping[1]
    assert tokenizer.decode(tokenizer.encode("new 文字", False)) == "new 文字"


@pytest.mark.parametrize(
    "splitter",
    [None, pre_tokenizers.Whitespace(), pre_tokenizers.ByteLevel(True), pre_tokenizers.Metaspace()],
)
def test_any_pipeline_with_the_trainers_own_options(splitter):
    spec = Spec(pre_tokenizer=splitter, model=BLANK)
    for seed in range(40):
        texts, chance = random_texts(seed, 8), random.Random(seed)
        options = {
            "min_frequency": chance.randrange(3),
            "special_tokens": chance.choice([[], ["<s>"], ["ab", "a", "aaa", "ab"]]),
            "max_token_length": chance.choice([None, 2, 4]),
        }
        alphabet, size = chance.choice(["", "xé"]), chance.randrange(1, 90)
        model = train_model(spec, texts, size, Rules(initial_alphabet=alphabet, **options))
        expected = reference_model(spec, texts, vocab_size=size, initial_alphabet=list(alphabet), **options)
        assert (model.vocab, model.merges) == expected


@pytest.mark.parametrize(
    "options",
    [
        {"limit_alphabet": 4},
        {"continuing_subword_prefix": "##"},
        {"end_of_word_suffix": "</w>"},
        {"continuing_subword_prefix": "##", "end_of_word_suffix": "</w>", "limit_alphabet": 6},
    ],
    ids=str,
)
def test_options_that_the_reference_breaks_ties_of_at_random(options):
    """Each word has its own weight, so no two pairs tie until the counts are small."""
    chance = random.Random(1)
    words = [
        "".join(chance.choices("abcdefgh", range(8, 0, -1), k=chance.randrange(1, 7))) for _ in range(300)
    ]
    texts = [word for word in words for _ in range(chance.randrange(1, 200))]
    spec = Spec(model=BLANK)
    model = train_model(spec, texts, 1000, Rules(min_frequency=600, **options))
    vocab, merges = reference_model(spec, texts, vocab_size=1000, min_frequency=600, **options)
    assert len(merges) > 5
    assert (model.vocab.keys(), model.merges) == (vocab.keys(), merges)


@pytest.mark.parametrize("splitter", ["Whitespace", "ByteLevel"])
def test_tokens_added_before_training_count_as_words(splitter):
    reference = tokenizers.Tokenizer(tokenizers.models.BPE())
    reference.pre_tokenizer = getattr(tokenizers.pre_tokenizers, splitter)()
    reference.add_tokens([tokenizers.AddedToken("<é x>", lstrip=True), "the"])
    spec = tokenizer_json.read(reference.to_str().encode(), "test")
    texts = ["other  <é x>s the<é x> rest"] * 3
    model = train_model(spec, texts, 100, Rules())
    assert (model.vocab, model.merges) == trained_by_reference(reference, texts, vocab_size=100)


@pytest.mark.parametrize("size", [65_535, 65_536, 65_600])
def test_ids_around_the_end_of_16_bits(size):
    spec, texts = Spec(model=BLANK), ["".join(random.Random(0).choices("abc", k=2000))]
    special = [f"<{number}>" for number in range(65_500)]
    model = train_model(spec, texts, size, Rules(special_tokens=tuple(special)))
    assert (model.vocab, model.merges) == reference_model(
        spec, texts, vocab_size=size, special_tokens=special
    )
