import errno
import json
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest
from toy import toy_document

import tokenmill
from tokenmill.tables import cache


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("TOKENMILL_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def source(tmp_path):
    (tmp_path / "tokenizer.json").write_text(json.dumps(toy_document([("a", "b")])))
    return tmp_path / "tokenizer.json"


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:20],
        lambda data: data[:-1],
        lambda data: data + b"\0",
        lambda data: data[:9000] + bytes([data[9000] ^ 1]) + data[9001:],
    ],
)
def test_a_damaged_file_is_rebuilt(damage, folder, source):
    tokenmill.load(source)
    (file,) = folder.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert cache.fetch(file.stem) is None
    assert tokenmill.load(source).encode("abc") == [256, 99]
    assert cache.fetch(file.stem) is not None


def test_an_edited_tokenizer_is_compiled_again(folder, source):
    assert tokenmill.load(source).encode("abc") == [256, 99]
    source.write_text(json.dumps(toy_document([("b", "c")])))
    assert tokenmill.load(source).encode("abc") == [97, 256]


def test_a_cache_that_cannot_be_made(source, monkeypatch):
    monkeypatch.setenv("TOKENMILL_CACHE", str(source / "below a file"))
    assert tokenmill.load(source).encode("abc") == [256, 99]


def test_a_full_disk_leaves_nothing_behind(folder, source):
    with mock.patch.object(Path, "replace", side_effect=OSError(errno.ENOSPC, "No space left on device")):
        assert tokenmill.load(source).encode("abc") == [256, 99]
    assert not list(folder.iterdir())


def test_old_files_make_room(folder, source, monkeypatch):
    tokenmill.load(source)
    (first,) = folder.iterdir()
    monkeypatch.setattr(cache, "LARGEST_CACHE", first.stat().st_size * 3 // 2)
    source.write_text(json.dumps(toy_document([("b", "c")])))
    tokenmill.load(source)
    assert [file == first for file in folder.iterdir()] == [False]


def test_eight_processes_load_at_once(folder, source):
    command = [
        sys.executable,
        "-c",
        "import sys, tokenmill; print(tokenmill.load(sys.argv[1]).encode('abc'))",
        source,
    ]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(8)]
    assert [process.communicate()[0] for process in processes] == ["[256, 99]\n"] * 8
    assert len(list(folder.iterdir())) == 1
