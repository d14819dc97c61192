import json
import re

import pytest
from toy import added, toy_document

from tokenmill.cli import main

CONTROLS = "\x1b]0;title\x07\x1b[2J\x9b\x7f\r\u202e"
COLOUR = re.compile(r"\x1b\[[0-9;]*m")


@pytest.fixture
def run(capsys, monkeypatch):
    for name in ("FORCE_COLOR", "NO_COLOR", "TTY_COMPATIBLE"):
        monkeypatch.delenv(name, raising=False)

    def run(*words):
        assert main([*map(str, words)]) == 0
        return capsys.readouterr().out

    return run


@pytest.fixture
def hostile(tmp_path):
    path = tmp_path / "\x1b[2J.json"
    path.write_text(json.dumps(toy_document(added_tokens=[added(CONTROLS)])))
    return path


def test_show_in_a_pipe(run):
    assert run("show", "hello", "world\n") == "hello| world|\\n\n15339 1917 198\n3 tokens, 12 characters\n"


def test_show_as_a_table(run):
    lines = run("show", "a<|endoftext|>", "--table", "--special", "match").splitlines()
    assert [line.split() for line in lines[1:3]] == [
        ["64", "a", '"a"'],
        ["100257", "<|endoftext|>", '"<|endoftext|>"'],
    ]


def test_show_in_colour(run, monkeypatch, hostile):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm-256color")
    assert COLOUR.split(run("show", "hello world"))[1:4] == ["hello", "", " world"]
    plain = COLOUR.sub("", run("show", f"[bold]{CONTROLS}:smile:", "--tokenizer", hostile))
    assert plain.startswith(r"[bold]\x1b]0;title\x07\x1b[2J\x9b\x7f\r\u202e:smile:")


def test_control_characters_are_spelled_out(run, hostile, tmp_path):
    corpus = tmp_path / f"{CONTROLS}.txt"
    corpus.write_bytes(CONTROLS.encode())
    show = ["show", CONTROLS, "--tokenizer", hostile]
    for words in (show, [*show, "--table"], ["compare", hostile, "--input", corpus]):
        printed = run(*words)
        assert r"\x1b]0;title" in printed
        assert printed.replace("\n", "").isprintable()


def test_compare(run, tmp_path):
    (tmp_path / "a.txt").write_text("hello world")
    words = ["compare", "cl100k_base", "gpt2", "--input", tmp_path]
    assert "gpt2 2 5.50 1.00 2 (0.0%) 0 of 1" in " ".join(run(*words).split())
    report = json.loads(run(*words, "--json"))
    assert [group["name"] for group in report["scripts"]] == ["Latin"]
    assert report["files"][0]["tokenizers"]["gpt2"]["bytes_per_token"] == 5.5
