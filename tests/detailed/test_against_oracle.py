import json
import random

import pytest
import sentencepiece
import tokenizers
from detail_checks import check_details, check_details_of_any_steps, check_random_calls, fields_of
from random_pipelines import LETTERS, random_text
from shared import CORPORA, TOKENIZERS, documents, reference, shared_path, tokenizer_path
from toy import from_document

import tokenmill


@pytest.fixture(autouse=True)
def quick_panics(monkeypatch):
    monkeypatch.setenv("RUST_BACKTRACE", "0")


def random_pieces(rng):
    pieces = [*sorted(set(LETTERS)), *(random_text(rng, 4) for _ in range(40))]
    return [
        "<unk>",
        *(piece for piece in dict.fromkeys(pieces) if piece and piece != "<unk>" and rng.random() < 0.8),
    ]


def word_piece(rng):
    tokens = [prefix + piece for piece in random_pieces(rng) for prefix in ("", "##")]
    vocab = {token: id for id, token in enumerate(tokens)}
    options = {"unk_token": "<unk>", "continuing_subword_prefix": "##", "max_input_chars_per_word": 9}
    return {"type": "WordPiece", "vocab": vocab, **options}


def word_level(rng):
    vocab = {token: id for id, token in enumerate(random_pieces(rng))}
    return {"type": "WordLevel", "vocab": vocab, "unk_token": "<unk>"}


def unigram(rng):
    pieces = random_pieces(rng) + [f"<0x{byte:02X}>" for byte in range(256) if rng.random() < 0.97]
    vocab = [[piece, -rng.randrange(1, 80) / 8] for piece in pieces]
    return {"type": "Unigram", "vocab": vocab, "unk_id": 0, "byte_fallback": rng.random() < 0.5}


@pytest.mark.parametrize(
    ("make_model", "count"), [(None, 16), (word_piece, 3), (word_level, 2), (unigram, 5)]
)
def test_random_pipelines(make_model, count):
    assert sum(check_details(seed, make_model) for seed in range(count)) > 4 * count


def test_random_steps_of_every_kind():
    assert sum(map(check_details_of_any_steps, range(10))) > 40


@pytest.mark.parametrize("affix", ["continuing_subword_prefix", "end_of_word_suffix"])
def test_fallback_bytes_of_an_affix_run_past_their_word(affix):
    vocab = {f"<0x{byte:02X}>": byte for byte in range(256)}
    model = {"type": "BPE", "vocab": vocab, "merges": [], "byte_fallback": True, affix: "###"}
    document = {"pre_tokenizer": {"type": "WhitespaceSplit"}, "model": model}
    tokenizer, oracle = from_document(document), tokenizers.Tokenizer.from_str(json.dumps(document))
    for text in ("ab", "é的 ab 😀c", "a é"):
        assert fields_of(tokenizer.encode_detailed(text)) == fields_of(oracle.encode(text))


@pytest.mark.parametrize("name", TOKENIZERS)
def test_real_tokenizers(name):
    tokenizer = tokenmill.load(tokenizer_path(name))
    texts = [text for corpus in CORPORA for text in documents(corpus, 3)]
    for start in range(0, len(texts), 100):
        some = texts[start : start + 100]
        found = tokenizer.encode_detailed_batch(some, padding=False)
        for ours, theirs in zip(found, reference(name).encode_batch(some), strict=True):
            assert fields_of(ours) == fields_of(theirs)


@pytest.mark.parametrize("name", ["roberta", "bert-uncased", "t5", "llama2", "modernbert", "tiny-arithmetic"])
def test_real_tokenizers_with_random_options(name):
    rng, oracle = random.Random(name), tokenizers.Tokenizer.from_file(str(tokenizer_path(name)))
    added = [token.content for token in oracle.get_added_tokens_decoder().values()]

    def make_text(most):
        return (
            random_text(rng, most)
            + rng.choice(["", " ", "  "])
            + rng.choice([*added[:8], *added[-8:], *[""] * 9])
        )

    assert check_random_calls(rng, tokenmill.load(tokenizer_path(name)), oracle, make_text, 60) > 20


@pytest.mark.parametrize("name", ["gpt2", "xlm-roberta", "tiny-arithmetic"])
def test_words_are_numbered_across_jobs(name):
    text = " ".join(text for corpus in CORPORA for text in documents(corpus, 40))[::7][:150_000]
    found = tokenmill.load(tokenizer_path(name)).encode_detailed_batch([text, "a"], threads=2, padding=False)
    assert fields_of(found[0]) == fields_of(reference(name).encode(text))


@pytest.mark.parametrize("file", ["mistral-v1/tokenizer.model", "t5/spiece.model"])
def test_sentencepiece_models(file):
    path = shared_path("tokenizers", file)
    tokenizer, oracle = tokenmill.load(path), sentencepiece.SentencePieceProcessor(str(path))
    for text in (documents(corpus, 3)[0][:3000] for corpus in CORPORA):
        encoding = tokenizer.encode_detailed(text)
        assert encoding.ids == oracle.encode(text)
        assert encoding.tokens == oracle.id_to_piece(encoding.ids)
        assert encoding.offsets == sorted(encoding.offsets) and encoding.offsets[-1][1] <= len(text)
    assert tokenizer.encode_detailed("Hello world").offsets == [(0, 5), (5, 11)]
