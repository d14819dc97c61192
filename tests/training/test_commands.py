"""`tokenmill train`, `words`, `extend` and `prune`."""

import json
import subprocess
import sys
from pathlib import Path

import commands
import pytest
from shared import tokenizer_path
from training_oracle import assert_equals_reference

import tokenmill
from tokenmill.formats import tokenizer_json

TEXT = "the lower lamp, the lowest lamp\r\nin 2024 [EOS] thé 中文 中文\n" * 3
OTHER = "zebras graze in haze\nzebras graze\n" * 3
FILES = [
    "merges.txt",
    "tokenizer.json",
    "tokenizer_config.json",
    "vocab.json",
    "vocab.txt",
    "zdx_tokenizer.json",
]


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.txt").write_bytes(TEXT.encode())
    Path("b.txt").write_bytes(OTHER.encode())


def run(line, *more, status=0):
    result = commands.run(*line.split(), *more)
    assert result.status == status, result.err
    return result.err if status else result.out


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def read_json(path):
    return json.loads(Path(path).read_bytes())


def assert_transformers_agrees(folder):
    from transformers import AutoTokenizer

    theirs, ours = AutoTokenizer.from_pretrained(folder), tokenmill.load(Path(folder))
    for text in ("a b 2024", TEXT, " " + OTHER):
        assert theirs(text).input_ids == ours.encode(text)
    assert len(theirs) == ours.vocab_size
    return theirs


def test_the_files():
    printed = run("train --input a.txt --output out --vocab-size 280")
    files, spec = contents("out"), tokenmill.load("./out").spec
    assert sorted(files) == FILES
    assert_equals_reference(spec, [TEXT], 280)
    assert files["zdx_tokenizer.json"] == files["tokenizer.json"]
    assert json.loads(files["vocab.json"]) == spec.model.vocab
    assert {
        token: id for id, token in enumerate(files["vocab.txt"].decode().splitlines())
    } == spec.model.vocab
    assert files["merges.txt"].decode().splitlines() == ["#version: 0.2", *map(" ".join, spec.model.merges)]
    expected = {
        "model_type": "BPE",
        "vocab_size": 280,
        "target_vocab_size": 280,
        "min_frequency": 2,
        "special_tokens": {token.content: token.id for token in spec.added_tokens},
        "do_lower_case": False,
        "pre_tokenizer": "ByteLevel",
        "decoder": "ByteLevel",
        "zdx_version": "1.0.1",
        **{f"{role}_token": f"[{role.upper()}]" for role in ("bos", "eos", "unk", "pad", "mask")},
    }
    assert expected.items() <= json.loads(files["tokenizer_config.json"]).items()
    tokens = len(tokenmill.load("./out").encode(TEXT, False)) - TEXT.count("[EOS]")
    assert f"Tokens per document: {tokens}.0" in printed
    assert f"Characters per token: {len(TEXT.replace('[EOS]', '')) / tokens:.2f}" in printed
    assert "Round trip: passed" in printed
    assert assert_transformers_agrees("out").eos_token_id == 3


def test_formats_and_quiet_options():
    printed = run(
        "train --input a.txt --output out --formats merges config --no_test --no_stats --special_tokens"
    )
    assert sorted(contents("out")) == ["merges.txt", "tokenizer_config.json"]
    assert "bos_token" not in read_json("out/tokenizer_config.json")
    assert "Round trip" not in printed and "per token" not in printed
    assert "Stopped at" in printed


def test_folders_and_records():
    Path("in/deep").mkdir(parents=True)
    Path("in/deep/a.JSONL").write_text('{"Text": "one one", "id": "skipped"}\n')
    Path("in/b.csv").write_text("title,body\ntwo,two\n")
    Path("in/c.png").write_text("three three")
    printed = run("train --input in --output out")
    assert {"one", "two"} <= read_json("out/vocab.json").keys()
    assert not {"three", "skipped"} & read_json("out/vocab.json").keys()
    assert "all string values" in printed and "other kinds: 1" in printed


def test_order_and_threads_give_the_same_bytes():
    run("train --input a.txt b.txt --output one --threads 1")
    run("train --input b.txt a.txt --output two --threads 3")
    assert contents("one") == contents("two")


def test_several_sizes():
    run("train --input a.txt --output both --vocab_size 275 270")
    run("train --input a.txt --output one --vocab_size 270")
    assert contents("both/270") == contents("one")
    assert len(read_json("both/275/vocab.json")) == 275


def test_word_counts_add_up_and_take_weights():
    run("words --input a.txt --output counts/a.parquet --pattern cl100k")
    run("words --input b.txt --output counts/b.parquet --pattern cl100k")
    run("words --input counts --output sum.parquet")
    run("words --input b.txt a.txt --output direct.parquet --pattern cl100k")
    assert Path("sum.parquet").read_bytes() == Path("direct.parquet").read_bytes()
    run("train --input counts/a.parquet b.txt --weights 1 3 --output mixed")
    run("train --input a.txt b.txt b.txt b.txt --pattern cl100k --output repeated")
    assert contents("mixed") == contents("repeated")
    assert "(pattern)" in run("train --input sum.parquet --pattern gpt2 --output no", status=1)


def test_dropped_words_are_reported():
    printed = run("train --input a.txt b.txt --output out --max_memory 4K")
    config = read_json("out/tokenizer_config.json")
    assert 0 < config["dropped_words"] <= config["dropped_occurrences"]
    assert f"{config['dropped_words']} rare words" in printed


def test_sentencepiece_style():
    assert "Left out vocab.txt and merges.txt" in run(
        "train --input a.txt --output out --style sentencepiece"
    )
    assert_transformers_agrees("out")
    assert "line ends" in run(
        "train --input a.txt --output no --style sentencepiece --formats merges", status=1
    )


def test_rank_file():
    import tiktoken

    from tokenmill.formats.rank_file import parse_ranks

    run("train --input a.txt --output out --pattern o200k --formats json tiktoken")
    note, ranks = read_json("out/tiktoken.json"), parse_ranks(Path("out/tokenizer.tiktoken").read_bytes(), "")
    theirs = tiktoken.Encoding(
        "", pat_str=note["pattern"], mergeable_ranks=ranks, special_tokens=note["special_tokens"]
    )
    assert theirs.encode(TEXT, allowed_special="all") == tokenmill.load("./out").encode(TEXT, False)


@pytest.mark.parametrize("name", ["smollm2", "llama2"])
def test_like_extend_and_prune(name):
    folder = tokenizer_path(name).parent
    old = tokenmill.load(folder)
    run("train --input a.txt --output like --like", folder)
    run("extend --input b.txt --add 3 --output larger", "--", folder)
    run("prune --input a.txt --vocab_size 400 --output smaller", "--", folder)
    for result in ("like", "larger", "smaller"):
        theirs = assert_transformers_agrees(result)
        assert bool(theirs.chat_template) == (name == "smollm2")
    for new in read_json("larger/new_tokens.json")["tokens"]:
        assert "".join(map(old.id_to_token, new["pieces"])) == new["token"]
    ids, smaller = read_json("smaller/id_map.json")["old_to_new"], tokenmill.load("./smaller")
    assert {old.id_to_token(int(old_id)): id for old_id, id in ids.items()} == smaller.get_vocab()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--input empty.txt", "no text in empty.txt"),
        ("--input missing.txt", "missing.txt"),
        ("--input a.txt --vocab_size 100", "at least 263"),
        ("--input a.txt --weights 1 2", "one weight"),
        ("--input a.txt --weights nan", "a weight must"),
        ("--input a.txt --max_memory 1", "raise max_memory"),
        ("--input a.txt --normalizers nfc --formats json tiktoken", "rank file cannot"),
        ("--input a.txt --output a.txt/out", "not a writable folder"),
    ],
)
def test_errors_overwrite_nothing(options, message):
    Path("empty.txt").touch()
    run("train --input b.txt --output out")
    before = contents("out")
    assert message in run(f"train --output out {options}", status=1)
    assert contents("out") == before


def test_an_empty_output_is_not_the_working_folder():
    assert "--output is empty" in run("train --input a.txt --output", "", status=2)


def test_a_failed_check_saves_nothing(monkeypatch):
    write = tokenizer_json.write
    monkeypatch.setattr(tokenizer_json, "write", lambda spec: write(spec).replace(b'"!"', b'"?!"'))
    assert "nothing was saved" in run("train --input a.txt --output out", status=1)
    assert contents("out") == {}


def test_control_characters_are_not_printed():
    Path("c.txt").write_text("\x1b[\x1b[\x1b[\x1b[")
    assert "\x1b" not in run("train --input c.txt --output out")


def test_plain_text_needs_no_heavy_library():
    run("train --input a.txt --output out")
    program = "import sys, tokenmill.cli; tokenmill.cli.main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", program, "train", "--input", "a.txt", "--output", "out"]
    modules = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "tokenmill.kernels.training.merger" in modules
    assert not {"numpy", "pyarrow", "rich"} & set(modules)
