import base64
import codecs
import json
import os
import pickle
import subprocess
import sys
from unittest import mock

import pytest
import tokenizers
from huggingface_hub.errors import LocalEntryNotFoundError
from shared import TOKENIZERS, documents, reference, tokenizer_path
from toy import added, toy_document

import tokenmill
from tokenmill.formats import hub
from tokenmill.formats.bundled import ENCODINGS

RANKS = b"".join(
    b"%s %d\n" % (base64.b64encode(token), rank)
    for rank, token in enumerate([*(bytes([byte]) for byte in range(256)), b"34"])
)


def write(path, content):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return path


@pytest.fixture
def no_hub():
    with mock.patch.object(hub, "hf_hub_download", side_effect=OSError("offline")) as download:
        yield download


def test_a_bundled_name_wins_and_a_dot_names_the_folder(tmp_path, monkeypatch):
    write(tmp_path / "gpt2" / "tokenizer.json", toy_document())
    monkeypatch.chdir(tmp_path)
    assert (tokenmill.load("gpt2").vocab_size, tokenmill.load("./gpt2").vocab_size) == (50257, 256)


@pytest.mark.parametrize(
    "source", ["./absent", "/absent", "a/b/c", "absent.json", "here/absent", "~/absent", "c:\\a", "a/"]
)
def test_what_looks_like_a_path_never_reaches_the_hub(source, no_hub, tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path)
    with pytest.raises(tokenmill.InputError, match="does not exist"):
        tokenmill.load(source)
    no_hub.assert_not_called()


def test_a_hub_id(no_hub, tmp_path):
    with pytest.raises(tokenmill.InputError, match=r"'someone/model'.*offline"):
        tokenmill.load("someone/model")
    no_hub.side_effect, no_hub.return_value = None, str(write(tmp_path / "tokenizer.json", toy_document()))
    assert tokenmill.load("someone/model", revision="v2").encode("a") == [97]
    no_hub.assert_any_call("someone/model", "tokenizer.json", revision="v2", token=None)


def test_a_hub_file_that_could_not_be_fetched_is_not_passed_over_for_the_next(no_hub, tmp_path):
    no_hub.side_effect = [
        LocalEntryNotFoundError("no connection"),
        str(write(tmp_path / "b", toy_document())),
    ]
    with pytest.raises(tokenmill.InputError, match="no connection"):
        tokenmill.load("someone/model")


@pytest.mark.parametrize("content", [RANKS, codecs.BOM_UTF8 + RANKS.replace(b"\n", b"\r\n\r\n")])
def test_a_rank_file_has_tiktokens_dialect(content, tmp_path):
    tokenizer = tokenmill.load(
        write(tmp_path / "a.tiktoken", content), pattern=r"\p{N}{1,3}+", special_tokens={"<e>": 300}
    )
    assert tokenizer.encode("1234") == [49, 50, 51, 52]
    assert tokenizer.encode("34<e>", special="match") == [256, 300]


def test_only_a_known_rank_file_needs_no_pattern(tmp_path):
    with pytest.raises(tokenmill.InputError, match=r"a\.tiktoken.*pattern"):
        tokenmill.load(write(tmp_path / "a.tiktoken", RANKS))
    assert tokenmill.load(write(tmp_path / "b", ENCODINGS["r50k_base"].rank_file())).encode("hello") == [
        31373
    ]


@pytest.mark.parametrize(
    ("content", "message"), [(b"", "empty"), (RANKS + b"oops\n", "line 258")], ids=["empty", "line"]
)
def test_a_bad_rank_file_is_named_with_its_fault(content, message, tmp_path):
    with pytest.raises(tokenmill.InputError, match=rf"bad\.tiktoken.*{message}"):
        tokenmill.load(write(tmp_path / "bad.tiktoken", content))


def test_special_tokens_need_their_ids():
    with pytest.raises(TypeError, match="map each token to its id"):
        tokenmill.load("gpt2", special_tokens=["<e>"])


def with_model(**fields):
    document = toy_document()
    return {**document, "model": {**document["model"], **fields}}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"{", "truncated"),
        ("{}".encode("utf-16"), "UTF-16"),
        (b'{"model": {}, "normalizer": ' + b"[" * 100_000, "nested"),
        (toy_document(normalizer={"type": "Shout"}), "Shout"),
        (toy_document(version="9"), "'9'"),
        (with_model(type="Guess"), "Guess"),
        (with_model(merges=["a b"]), "'ab'"),
        (with_model(merges=["a b c"]), "merge 1"),
        (with_model(end_of_word_suffix="x" * 65), "64 bytes"),
        (toy_document(added_tokens=[added("x" * 2048)]), "2,047 characters"),
        (b"// Mine\n{}", "JSON"),
        (with_model(vocab={"a": 1 << 40}), "model.vocab"),
        (toy_document(normalizer={"type": "Sequence", "normalizers": [{"type": "NFC"}] * 100}), "steps"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_its_fault(content, message, tmp_path):
    with pytest.raises(tokenmill.InputError, match=rf"bad\.json.*{message}"):
        tokenmill.load(write(tmp_path / "bad.json", content))


def test_a_huge_file_is_refused_unread(tmp_path):
    os.truncate(write(tmp_path / "huge.json", b"{"), 1 << 40)
    with pytest.raises(tokenmill.LimitError, match="MiB"):
        tokenmill.load(tmp_path / "huge.json")


@pytest.mark.parametrize("name", [name for name in TOKENIZERS if name not in ("gemma3", "gpt-oss")])
def test_saving_and_pickling_keep_everything(name, tmp_path):
    tokenizer, texts = tokenmill.load(tokenizer_path(name)), documents("world", 5)
    assert tokenizer.get_vocab() == reference(name).get_vocab()
    tokenizer.save(tmp_path)
    saved = tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    assert saved.to_str() == reference(name).to_str()
    assert pickle.loads(pickle.dumps(tokenizer)).count_batch(texts) == tokenizer.count_batch(texts)


def test_a_cached_load_imports_nothing_heavy():
    tokenmill.load("gpt2")
    program = "import sys, tokenmill; tokenmill.load('gpt2').encode('a'); print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "tokenmill.tokenizer" in modules
    assert not {"numpy", "rich", "msgspec", "pyarrow", "tokenmill.compiler"} & set(modules)
