import functools
import json
import os
import random
import signal
import subprocess
import sys
from array import array

import pytest
from commands import COMMAND, environment, pipe, run, start
from shared import TOKENIZERS, documents, reference, tokenizer_path

import tokenmill
from tokenmill.cli import options
from tokenmill.decoding.blocks import decode_blocks
from tokenmill.kernels.engine.id_lists import parse_ids, spell_ids

MESSY = b"\xef\xbb\xbfone\r\ntwo <|endoftext|> \xff \xe4\xbd\xa0  \n"


@pytest.fixture
def tiny_blocks(monkeypatch):
    monkeypatch.setattr(options, "Corpus", functools.partial(tokenmill.Corpus, block_bytes=23))


def test_pipes_round_trip_any_bytes():
    ids = tokenmill.load("cl100k_base").encode(MESSY)
    assert pipe(MESSY, "count") == b"%d\n" % len(ids)
    spelled = pipe(MESSY, "encode")
    assert spelled == " ".join(map(str, ids)).encode() + b"\n"
    assert pipe(spelled, "decode") == MESSY


def test_count_takes_every_text_file(tmp_path):
    for name, data in {"a.py": b"hello world", "b\x1b[2J.jsonl": b"hello", "c.png": b"\0", "d": b""}.items():
        (tmp_path / name).write_bytes(data)
    result = run("count", tmp_path)
    assert result.out == f"2 {tmp_path}/a.py\n1 {tmp_path}/b\\x1b[2J.jsonl\n0 {tmp_path}/d\n3 total\n"
    assert result.err == "Skipped binary files: 1\n"
    report = json.loads(run("count", tmp_path, "--json").out)
    assert (report["total"], [file["tokens"] for file in report["files"]]) == (3, [2, 1, 0])


def test_special_tokens(tmp_path):
    (path := tmp_path / "a.txt").write_text("x<|endoftext|>y")
    assert run("count", path).out == "9\n"
    assert run("encode", path, "--special", "match").out == "87 100257 88\n"
    refused = run("count", path, "--special=refuse")
    assert refused.status == 1
    assert "a.txt: the text spells the special token '<|endoftext|>'; pass --special text" in refused.err


def test_records(tmp_path):
    (path := tmp_path / "a.jsonl").write_text('{"text": "hello world", "b": {"c": "hello"}}\n{"text": ""}\n')
    assert run("count", path, "--records").out == "2\n"
    assert run("count", path, "--text-field", "b.c", "--errors", "skip").out == "1\n"
    assert run("encode", path, "--records").out == "15339 1917\n\n"
    assert pipe(path.read_bytes(), "count", "--records") == b"2\n"
    path.write_text("15339 1917\n\n")
    assert run("decode", path, "--records").out == '{"text": "hello world"}\n{"text": ""}\n'


@pytest.mark.parametrize("name", TOKENIZERS)
def test_streaming_in_tiny_blocks(tmp_path, tiny_blocks, name):
    text = "".join(documents(corpus)[1][:700] for corpus in ["prose", "cjk", "code"]) + "  \n "
    (path := tmp_path / "a.txt").write_bytes(text.encode())
    ids = reference(name).encode(text).ids
    words = [path, "--tokenizer", tokenizer_path(name), "--add-special-tokens", "--special", "match"]
    assert run("encode", *words).out == " ".join(map(str, ids)) + "\n"
    assert run("count", *words).out == f"{len(ids)}\n"
    tokenizer = tokenmill.load(tokenizer_path(name))
    for skip in [False, True]:
        blocks = (memoryview(array("I", ids[at : at + 3])) for at in range(0, len(ids), 3))
        decoded = b"".join(decode_blocks(tokenizer._decoder, blocks, skip))
        assert decoded.decode() == reference(name).decode(ids, skip)


def test_ids_of_every_length_are_spelled_and_parsed():
    ids = array("I", [*range(20_000), *random.Random(1).sample(range(10_000_000), 20_000), 9_999_999])
    spelled = bytes(spell_ids(ids, array("q", [len(ids)])))
    assert spelled == " ".join(map(str, ids)).encode() + b"\n"
    assert bytes(parse_ids(spelled)) == bytes(parse_ids(str(ids.tolist()).encode())) == ids.tobytes()


def test_decode_across_blocks(tmp_path):
    (path := tmp_path / "ids").write_text("15339 1917 " * 200_000, "utf-16")
    assert run("decode", path).data == b"hello world" * 200_000


@pytest.mark.parametrize("word", ["-1", "1.5", "12x", "100256", "99999999999"])
def test_bad_ids(tmp_path, word):
    (path := tmp_path / "ids").write_text(f"1 {word} 2")
    result = run("decode", path)
    assert result.status == 1 and word in result.err and result.err.count("\n") == 1


@pytest.mark.parametrize(
    ("words", "status"),
    [
        ([], 2),
        (["mill"], 2),
        (["count", "--threads", "0"], 2),
        (["count", "no\x1b\nfile"], 1),
        (["count", "--encoding", "hex"], 1),
    ],
)
def test_an_error_is_one_plain_line(words, status):
    result = run(*words)
    assert (result.status, result.out) == (status, "")
    assert result.err.startswith("tokenmill: error: ") and result.err[:-1].isprintable()


def test_a_closed_pipe_is_quiet(tmp_path):
    (path := tmp_path / "a.txt").write_text("some words " * 500_000)
    process = start("encode", path)
    process.stdout.read(10)
    process.stdout.close()
    assert (process.stderr.read(), process.wait(30)) == (b"", 141)


def test_ctrl_c_is_quiet():
    process = start("count", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    process.stdin.write(b"some words " * 500_000)
    process.stdin.flush()
    process.send_signal(signal.SIGINT)
    assert (process.wait(10), process.stderr.read()) == (130, b"")


def test_decode_escapes_for_a_terminal():
    screen, terminal = os.openpty()
    ids = tokenmill.load("cl100k_base").encode("a\x1b[2J\tb")
    start("decode", stdout=terminal).communicate(str(ids).encode(), timeout=30)
    os.close(terminal)
    assert os.read(screen, 100) == b"a\\x1b[2J\tb"


def test_counting_text_imports_nothing_heavy():
    tokenmill.load("cl100k_base").count("", special="text")
    script = "import sys; from tokenmill.cli import main; main(['count']); print(*sys.modules)"
    result = subprocess.run(
        [sys.executable, "-c", script], input=b"hi", capture_output=True, env=environment()
    )
    assert result.stdout.startswith(b"1\n")
    assert not {b"numpy", b"pyarrow", b"msgspec", b"rich", b"fsspec"} & {*result.stdout.split()}


def test_utf_16_is_never_miscounted_in_silence(tmp_path):
    (path := tmp_path / "a.txt").write_text("hello world", "utf-16")
    (tmp_path / "b.txt").write_text("hello")
    assert "taken as bytes (pass --encoding): 1" in run("count", path).err
    assert "Skipped UTF-16 or UTF-32 files (pass --encoding" in run("count", tmp_path).err
    decoded = run("count", tmp_path, "--encoding", "utf-8")
    assert (decoded.out.splitlines()[-1], decoded.err) == ("3 total", "")


def test_paths_around_options_and_given_twice(tmp_path):
    (path := tmp_path / "a.txt").write_text("hello world")
    report = json.loads(run("count", tmp_path, "--json", path).out)
    assert (report["total"], report["files"]) == (2, [{"path": str(path), "tokens": 2}])


def test_broken_links_are_counted(tmp_path):
    (tmp_path / "circle").symlink_to("circle")
    (tmp_path / "dangling").symlink_to("nowhere")
    result = run("count", tmp_path)
    assert (result.out, result.err) == ("0 total\n", "Skipped broken links: 2\n")


@pytest.mark.parametrize("command", [["train"], ["pack", "--tokenizer", "gpt2"]])
def test_an_input_folder_cannot_be_the_output(tmp_path, command):
    (tmp_path / "a.txt").write_text("hello world")
    assert "both an input and the output" in run(*command, "--input", tmp_path, "--output", tmp_path).err
    assert os.listdir(tmp_path) == ["a.txt"]


@pytest.mark.parametrize(("closing", "message"), [("<&-", b"input is closed"), (">&-", b"output is closed")])
def test_a_closed_standard_stream_is_named(closing, message):
    words = ["sh", "-c", f'"$@" {closing}', "sh", *COMMAND, "count"]
    result = subprocess.run(words, env=environment(), input=b"", capture_output=True, check=False)
    assert result.returncode
    assert message in result.stderr
    assert result.stderr.count(b"\n") == 1
