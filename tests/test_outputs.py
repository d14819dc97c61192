"""No command loses a file that it reads, or leaves a misleading one unmentioned."""

from pathlib import Path

import pytest
from commands import run

import tokenmill


@pytest.fixture(autouse=True)
def trained(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.txt").write_text("the lower lamp, the lowest lamp\n" * 3)
    assert run("train", "--input", "a.txt", "--output", "out", "--vocab_size", 266).status == 0


@pytest.mark.parametrize(
    "line",
    [
        "convert out --to tiktoken --output out/tokenizer.json",
        "convert out/tokenizer.json --to tokenizer.json --output ./out/",
        "prune out --input a.txt --vocab_size 264 --output out",
        "extend out --input a.txt --add 1 --output out",
        "train --input a.txt --like out --output out",
        "train --input out/vocab.txt --output out",
    ],
)
def test_a_source_is_not_overwritten(line):
    before = {path: path.read_bytes() for path in Path("out").iterdir()}
    assert "choose another output" in run(*line.split()).err
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == before


def test_files_of_an_earlier_run_are_named():
    result = run("train", "--input", "a.txt", "--output", "out", "--formats", "vocab", "merges", "config")
    assert "of an earlier tokenizer: tokenizer.json, zdx_tokenizer.json\n" in result.out


def test_pack_asks_for_a_folder():
    result = run("pack", "--tokenizer", "out", "--input", "a.txt", "--output", "out/vocab.txt")
    assert "is a file; name a folder" in result.err


def test_the_library_edits_a_tokenizer_by_its_path():
    assert tokenmill.extend("out", ["zq zq zq"], add=1).tokenizer.vocab_size == 267
    assert tokenmill.prune("out", ["lamp"], vocab_size=264).tokenizer.vocab_size == 264
