import pickle
import random
import subprocess
import sys

import pytest
import tiktoken as real
from oracle_encodings import reference_encoding
from random_pipelines import random_text
from shared import CORPORA, documents

from tokenmill import TokenmillError
from tokenmill.compat import tiktoken
from tokenmill.compat.tiktoken.load import load_tiktoken_bpe

END, PROMPT = "<|endoftext|>", "<|endofprompt|>"
BYTES = {bytes([byte]): byte for byte in range(256)}


@pytest.fixture(scope="module")
def pair():
    return tiktoken.get_encoding("cl100k_base"), reference_encoding("cl100k_base")


def assert_same(pair, method, *arguments, **options):
    """The same result, or an error of ours that the real library's users would catch."""
    ours, theirs = (getattr(encoding, method) for encoding in pair)
    try:
        expected = theirs(*arguments, **options)
    except Exception as error:
        with pytest.raises(type(error)) as caught:
            ours(*arguments, **options)
        assert isinstance(caught.value, TokenmillError | UnicodeError)
    else:
        found = ours(*arguments, **options)
        assert type(found) is type(expected)
        assert found.tolist() == expected.tolist() if method == "encode_to_numpy" else found == expected


def test_has_the_whole_public_interface(pair):
    ours, theirs = ({name for name in dir(encoding) if name[0] != "_"} for encoding in pair)
    assert ours == theirs
    for name in ("name", "n_vocab", "max_token_value", "eot_token", "special_tokens_set"):
        assert getattr(pair[0], name) == getattr(pair[1], name)
    assert repr(pair[0]) == repr(pair[1])
    assert_same(pair, "token_byte_values")
    assert tiktoken.list_encoding_names() == real.list_encoding_names()


@pytest.mark.parametrize("allowed", [set(), "all", {END}, {END, PROMPT, "x"}])
@pytest.mark.parametrize("disallowed", ["all", (), [END], {PROMPT, "zz"}])
def test_special_tokens(pair, allowed, disallowed):
    options = {"allowed_special": allowed, "disallowed_special": disallowed}
    texts = ["", "a b", f"a  {END} b{END}", f"{PROMPT}{END}x ", "<|fim_prefix|>", "fizz"]
    for at, text in enumerate(texts):
        assert_same(pair, "encode", text, **options)
        assert_same(pair, "encode_to_numpy", text, **options)
        assert_same(pair, "encode_batch", texts[: at + 1], **options)


def test_documents(pair):
    texts = [text for corpus in CORPORA for text in documents(corpus, 5)]
    assert_same(pair, "encode_ordinary_batch", texts)
    ids = pair[0].encode_ordinary_batch(texts)
    assert_same(pair, "decode_batch", ids)
    assert_same(pair, "decode_bytes_batch", ids)
    assert_same(pair, "decode_with_offsets", ids[12])


@pytest.mark.parametrize(
    "ids", [[], [15339, 1917], [100257], [76460], [76460, 222], [100256], [1 << 22], [-1], [1 << 32]]
)
def test_decoding(pair, ids):
    for method in ("decode", "decode_bytes", "decode_tokens_bytes", "decode_with_offsets"):
        assert_same(pair, method, ids)
    assert_same(pair, "decode", ids, errors="strict")
    assert_same(pair, "decode", ids, "ignore")
    for id in ids:
        assert_same(pair, "decode_single_token_bytes", id)
        assert_same(pair, "is_special_token", id)


def test_single_tokens_and_odd_texts(pair):
    for token in ("hello", b"hello", END, b"\xff", b"\xff\xfe", "hello world", ""):
        assert_same(pair, "encode_single_token", token)
    for ids in (["a"], [1.0], 5):
        assert_same(pair, "decode", ids)
    for text in ("a\ud83db", "\ud83d\ude00", END, b"bytes", None):
        assert_same(pair, "encode_ordinary", text)
        assert_same(pair, "encode", text)
    with pytest.raises(ValueError, match="disallowed special token"):
        pair[0].encode(END)


@pytest.mark.parametrize("name", ["cl100k_base", "r50k_base"])
def test_unstable_endings(name):
    rng, encodings = random.Random(name), (tiktoken.get_encoding(name), reference_encoding(name))
    texts = [
        "",
        "hello fanta",
        "a\n ",
        "x\u3000\u3000",
        END,
        f"{END}\n",
        *(random_text(rng, 8)[:12] for _ in range(8)),
    ]
    for text in texts:
        ours, theirs = (encoding.encode_with_unstable(text, allowed_special={END}) for encoding in encodings)
        assert (ours[0], sorted(ours[1])) == (theirs[0], sorted(theirs[1])), text


def test_extending_an_encoding():
    def extended(module, base):
        specials = {**base._special_tokens, "<|im_start|>": 50300}
        return module.Encoding(
            "im", pat_str=base._pat_str, mergeable_ranks=base._mergeable_ranks, special_tokens=specials
        )

    ours = extended(tiktoken, tiktoken.get_encoding("r50k_base"))
    theirs = extended(real, reference_encoding("r50k_base"))
    for encoding in (ours, pickle.loads(pickle.dumps(ours))):
        assert_same((encoding, theirs), "encode", "<|im_start|>user hi", allowed_special="all")
        assert (encoding.name, encoding.n_vocab) == (theirs.name, theirs.n_vocab)


def test_explicit_size_is_checked():
    options = {"pat_str": r"\S+|\s+", "mergeable_ranks": BYTES, "special_tokens": {}}
    assert tiktoken.Encoding("bytes", **options, explicit_n_vocab=256).encode("a b") == [97, 32, 98]
    with pytest.raises(AssertionError):
        tiktoken.Encoding("bytes", **options, explicit_n_vocab=257)


def test_named_encodings_pickle_by_name(pair):
    data = pickle.dumps(pair[0])
    assert len(data) < 200 and pickle.loads(data) is pair[0]


def test_models():
    assert tiktoken.model.MODEL_TO_ENCODING == real.model.MODEL_TO_ENCODING
    assert tiktoken.model.MODEL_PREFIX_TO_ENCODING == real.model.MODEL_PREFIX_TO_ENCODING
    for prefix in real.model.MODEL_PREFIX_TO_ENCODING:
        assert_same((tiktoken, real), "encoding_name_for_model", prefix + "x")
    assert tiktoken.encoding_for_model("gpt-4") is tiktoken.get_encoding("cl100k_base")
    assert_same((tiktoken, real), "encoding_for_model", "none")
    assert_same((tiktoken, real), "get_encoding", "none")
    assert_same((tiktoken, real), "get_encoding", None)


def test_rank_files(tmp_path):
    (tmp_path / "ranks").write_bytes(b"YQ== 0\r\n\r\nYg== 1\n")
    assert load_tiktoken_bpe(str(tmp_path / "ranks")) == {b"a": 0, b"b": 1}
    with pytest.raises(ValueError, match="SHA-256"):
        load_tiktoken_bpe(str(tmp_path / "ranks"), "00")


def test_the_replaced_libraries_are_not_imported():
    code = (
        "import sys; from tokenmill.compat import tiktoken, tokenizers; "
        "tiktoken.get_encoding('cl100k_base').encode('a'); "
        "print(sorted({'tiktoken', 'tokenizers', 'transformers'} & sys.modules.keys()))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
