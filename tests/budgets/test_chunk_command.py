import json
import subprocess
import sys

from tokenmill.cli import main


def test_chunks_of_records_go_to_a_file(tmp_path):
    source, output = tmp_path / "a.jsonl", tmp_path / "chunks.jsonl"
    source.write_text('{"text": "One two. Three é"}\n{"text": "Four"}\n', "utf-8")
    for _ in range(2):  # The second run must not read the first one's output.
        assert main(["chunk", str(tmp_path), "--max-tokens", "4", "--output", str(output)]) == 0
        assert [*map(json.loads, output.read_bytes().splitlines())] == [
            {"source": str(source), "document": 0, "text": "One two.", "start": 0, "end": 8, "tokens": 3},
            {"source": str(source), "document": 0, "text": " Three é", "start": 8, "end": 16, "tokens": 2},
            {"source": str(source), "document": 1, "text": "Four", "start": 0, "end": 4, "tokens": 1},
        ]


def test_an_input_is_not_overwritten(tmp_path, capsys):
    source = tmp_path / "a.txt"
    source.write_text("a")
    assert main(["chunk", str(source), "--output", str(source)]) == 1
    assert "both an input and the output" in capsys.readouterr().err
    assert source.read_text() == "a"


def test_an_error_names_the_output_and_not_its_scratch_file(tmp_path, capsys):
    assert main(["chunk", __file__, "--output", str(tmp_path / "missing" / "out")]) == 1
    assert f"{tmp_path / 'missing' / 'out'}: No such file" in capsys.readouterr().err


def test_in_a_pipe():
    command = [sys.executable, "-m", "tokenmill", "chunk", "--max_tokens", "2", "--overlap", "1"]
    printed = subprocess.run(command, input=b"a b c", capture_output=True, check=True).stdout
    assert [json.loads(line)["text"] for line in printed.splitlines()] == ["a b", " b c"]


def test_a_failure_names_the_place_and_keeps_the_old_output(tmp_path, capsys):
    source, output = tmp_path / "a.txt", tmp_path / "chunks.jsonl"
    source.write_text("a🦙", "utf-8")
    output.write_text("old")
    assert main(["chunk", "--input", str(source), "--max_tokens", "1", "--output", str(output)]) == 1
    assert "a.txt, document 0: the character '🦙' at index 1" in capsys.readouterr().err
    assert output.read_text() == "old"
    assert sorted(tmp_path.iterdir()) == [source, output]
