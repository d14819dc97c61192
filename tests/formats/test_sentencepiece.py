"""SentencePiece `.model` files against sentencepiece."""

import pickle
import random

import pytest
import tokenizers
from pipeline_check import streamed
from random_models import ModelProto, Piece, disturbed, random_sentence, trained
from sentencepiece import SentencePieceProcessor
from shared import CORPORA, documents, shared_path

import tokenmill
from tokenmill import InputError, LimitError, UnsupportedError

REAL = ["t5/spiece.model", "mistral-v1/tokenizer.model"]
IDENTITY = {"normalization_rule_name": "identity"}
OPTIONS = [
    {},
    {"normalization_rule_name": "nfkc_cf", "byte_fallback": True},
    {**IDENTITY, "remove_extra_whitespaces": False, "allow_whitespace_only_pieces": True},
    {"user_defined_symbols": ("<x>", "ab", "abc", "Ａ", "▁▁"), "control_symbols": ("<c>", "d")},
    {"treat_whitespace_as_suffix": True, "split_digits": True},
    {"add_dummy_prefix": False, "split_by_whitespace": False, "character_coverage": 0.98},
]


@pytest.fixture
def load(tmp_path):
    def load(data):
        (tmp_path / "tokenizer.model").write_bytes(data)
        return tokenmill.load(tmp_path)

    return load


def sentences(rng):
    return [random_sentence(rng, most) for most in [3, 8, 30, 30, 200] * 8]


def assert_same_ids(tokenizer, data, texts):
    reference = SentencePieceProcessor(model_proto=data)
    for text, ids in zip(texts, tokenizer.encode_batch(texts).tolist(), strict=True):
        assert ids == reference.encode(text), text


@pytest.mark.parametrize("name", REAL)
def test_real_models(name):
    path = shared_path("tokenizers", name)
    tokenizer, texts = tokenmill.load(path), [text for corpus in CORPORA for text in documents(corpus, 12)]
    characters = "".join(chr(code) for code in range(0, 0x20000, 3) if not 0xD800 <= code < 0xE000)
    assert_same_ids(tokenizer, path.read_bytes(), [*texts, "".join(texts[:20]), characters, " " * 999 + "a"])
    assert tokenizer.decode(tokenizer.encode("Hello, world. It is 2 km.")) == "Hello, world. It is 2 km."


@pytest.mark.parametrize("algorithm", ["unigram", "bpe"])
@pytest.mark.parametrize("options", OPTIONS)
def test_trained_models(load, algorithm, options):
    data = trained(algorithm, **options)
    assert_same_ids(load(data), data, [*sentences(random.Random(1)), b"a\xff \xe7\x9a b\xed\xa0\x80"])


@pytest.mark.parametrize("algorithm", ["unigram", "bpe"])
def test_edited_models(load, algorithm):
    rng = random.Random(algorithm)
    for _ in range(40):
        data = disturbed(rng, trained(algorithm, **rng.choice(OPTIONS[1:3])))
        tokenizer, texts = load(data), sentences(rng)
        assert_same_ids(tokenizer, data, texts)
        whole = "".join(texts).encode()
        assert streamed(tokenizer, whole, 5) == tokenizer.encode(whole)
        assert tokenizer.encode_detailed(texts[2]).ids == tokenizer.encode(texts[2])


def test_offsets_of_unused_and_unknown_pieces(load):
    model = ModelProto.FromString(trained("bpe", **IDENTITY))
    del model.pieces[3:]
    for text, kind in [
        ("▁", Piece.NORMAL),
        ("é", Piece.NORMAL),
        ("éz", Piece.UNUSED),
        ("x", Piece.USER_DEFINED),
    ]:
        model.pieces.add(piece=text, type=kind)
    encoding = load(model.SerializeToString()).encode_detailed("ézy x")
    assert encoding.ids == [3, 4, 0, 3, 6]
    assert encoding.offsets == [(0, 1), (0, 1), (1, 3), (3, 4), (4, 5)]


def test_control_pieces_match_only_on_request(load):
    tokenizer = pickle.loads(pickle.dumps(load(trained("bpe"))))
    assert 1 not in tokenizer.encode("<s>")
    assert tokenizer.encode("<s>", special="match") == [1]
    assert tokenizer.decode([1, *tokenizer.encode("ab c"), 2], skip_special_tokens=True) == "ab c"


@pytest.mark.parametrize(
    "options",
    [
        {"byte_fallback": True},
        {"escape_whitespaces": True, "remove_extra_whitespaces": False, "split_by_whitespace": False},
        {"add_dummy_prefix": False, "remove_extra_whitespaces": False, "user_defined_symbols": ("ab", "▁▁")},
    ],
)
def test_saved_bpe_gives_the_same_ids_in_tokenizers(load, tmp_path, options):
    data = trained("bpe", **IDENTITY, **options)
    load(data).save(tmp_path)
    saved = tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    saved.encode_special_tokens = True
    texts = [text for seed in range(10) for text in sentences(random.Random(seed))]
    assert [each.ids for each in saved.encode_batch(texts)] == SentencePieceProcessor(
        model_proto=data
    ).encode(texts)


def test_saved_runs_of_tied_spaces(tmp_path):
    path = shared_path("tokenizers", REAL[1])
    tokenmill.convert(path, "tokenizer.json", tmp_path)
    saved = tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    saved.encode_special_tokens = True
    texts = [*(f"a{' ' * size}b{' ' * size}" for size in range(70)), *documents("code", 12)]
    assert [each.ids for each in saved.encode_batch(texts)] == SentencePieceProcessor(str(path)).encode(texts)


def edited(algorithm, change):
    model = ModelProto.FromString(trained(algorithm, **IDENTITY))
    change(model)
    return model.SerializeToString()


@pytest.mark.parametrize(
    ("algorithm", "change", "name"),
    [
        ("unigram", lambda model: None, "single-precision"),
        ("bpe", lambda model: model.pieces.add(piece="zz", type=Piece.UNUSED), "unused pieces"),
        ("bpe", lambda model: model.pieces.add(piece="zz", score=-999), "character 'z'"),
        ("bpe", lambda model: model.pieces.add(piece="cdec", score=-1), "equal scores"),
        ("bpe", lambda model: model.pieces.add(piece="zz", type=Piece.USER_DEFINED), "user-defined"),
        ("bpe", lambda model: setattr(model.trainer_spec, "treat_whitespace_as_suffix", True), "suffix"),
        ("bpe", lambda model: model.CopyFrom(ModelProto.FromString(trained("bpe"))), "character map"),
    ],
)
def test_what_cannot_be_saved_is_named(load, tmp_path, algorithm, change, name):
    with pytest.raises(UnsupportedError, match=name):
        load(edited(algorithm, change)).save(tmp_path)
    assert not (tmp_path / "tokenizer.json").exists()


def with_charsmap(charsmap):
    return lambda model: setattr(model.normalizer_spec, "precompiled_charsmap", charsmap)


def endless_charsmap():
    """The byte 1 leads from the root's base, 0x100, back to it."""
    units = [0x100 << 10, *[1 << 31] * 511]
    units[0x101] = 1 << 10 | 1
    return b"".join(number.to_bytes(4, "little") for number in [4 * len(units), *units, 0])


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        (lambda model: setattr(model.trainer_spec, "model_type", 4), UnsupportedError, "'char'"),
        (lambda model: setattr(model.trainer_spec, "byte_fallback", True), InputError, "256 byte pieces"),
        (
            lambda model: setattr(model.denormalizer_spec, "precompiled_charsmap", b"x"),
            InputError,
            "denormal",
        ),
        (lambda model: model.ClearField("normalizer_spec"), InputError, "cut short"),
        (lambda model: model.pieces.add(piece="a"), InputError, "twice"),
        (lambda model: model.pieces.add(piece=""), InputError, "empty"),
        (lambda model: model.pieces.add(piece="zz", score=float("nan")), LimitError, "score"),
        (lambda model: model.pieces.pop(0), InputError, "one unknown piece"),
        (with_charsmap(b"\x00\x04\x00\x00abc\0"), InputError, "damaged"),
        (with_charsmap(endless_charsmap()), LimitError, "reads over"),
    ],
)
def test_bad_models_are_refused_with_the_file_named(load, change, error, message):
    with pytest.raises(error, match=f"tokenizer.model: .*{message}"):
        load(edited("bpe", change))


def test_a_file_cut_short_is_refused(load):
    with pytest.raises(InputError, match="cut short"):
        load(trained("bpe")[:-9])
