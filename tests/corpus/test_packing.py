import json
import os
import resource
import time
from itertools import pairwise

import numpy
import pytest
import xxhash
from commands import run, start
from packed import files_of, read_shards, write_corpus
from shared import documents, reference, tokenizer_path
from toy import added, from_document, toy, toy_document

import tokenmill
from tokenmill import Corpus, InputError, pack

EOS = "<|endoftext|>"
FORMATS = ["npy", "megatron", "parquet"]


@pytest.fixture
def source(tmp_path):
    write_corpus(path := tmp_path / "a.jsonl", 300)
    return path


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def flat(folder):
    return [document for shard in read_shards(folder) for document in shard]


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("name", ["gpt2", "cl100k_base"])
def test_shards_hold_the_documents(tmp_path, out, name, format):
    texts = write_corpus(tmp_path / "a.jsonl", 200)
    texts += ["a long one, " * 500, "short"]
    (tmp_path / "b.txt").write_text(texts[-2])
    (tmp_path / "c.txt").write_text(texts[-1])
    tokenizer = tokenmill.load(name)
    corpus = Corpus(tmp_path, block_bytes=500)
    manifest = pack(tokenizer, corpus, out, format=format, eos=EOS, shard_tokens=1000)
    expected = [[*tokenizer.encode(text, special="text"), tokenizer.token_to_id(EOS)] for text in texts]
    assert flat(out) == expected
    assert (manifest.documents, manifest.tokens) == (len(texts), sum(map(len, expected)))
    assert manifest.dtype.endswith("16" if name == "gpt2" else "32")
    for shard, following in pairwise(read_shards(out)):
        assert sum(map(len, shard)) <= 1000 or len(shard) == 1
        assert sum(map(len, shard)) + len(following[0]) > 1000
    for file in (file for shard in manifest.shards for file in shard.files):
        assert xxhash.xxh3_128_hexdigest((out / file.name).read_bytes()) == file.xxh3_128


@pytest.mark.parametrize("name", ["llama3", "llama2", "smollm2", "t5"])
def test_real_tokenizers_add_nothing(tmp_path, out, name):
    texts = [text for text in documents("prose") if "<" not in text]
    (path := tmp_path / "a.json").write_text(json.dumps(texts))
    pack(tokenizer_path(name), path, out, bos=1, allow_dropped=name == "smollm2")
    assert flat(out) == [[1, *reference(name).encode(text, add_special_tokens=False).ids] for text in texts]


@pytest.mark.parametrize("format", FORMATS)
def test_wide_ids(tmp_path, out, format):
    document = toy_document(added_tokens=[added("<end>", 70000, special=True)])
    document["model"]["vocab"]["<end>"] = 70000
    (path := tmp_path / "a.json").write_text('["", "ab"]')
    assert pack(from_document(document), path, out, format=format, eos="<end>").dtype.endswith("32")
    assert flat(out) == [[70000], [97, 98, 70000]]


@pytest.mark.parametrize("dropout", [None, 0.5])
def test_bytes_do_not_depend_on_threads(source, tmp_path, monkeypatch, dropout):
    monkeypatch.setattr("tokenmill.threads.SMALLEST_HANDED_OVER", 200)
    document = toy_document([("m", "i"), ("l", "l")])
    document["model"]["dropout"] = dropout
    for threads in (1, 3):
        corpus = Corpus(source, block_bytes=300)
        pack(from_document(document), corpus, tmp_path / str(threads), shard_tokens=5000, threads=threads)
    assert files_of(tmp_path / "1") == files_of(tmp_path / "3")


def test_datasets_loads_parquet(source, out, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    datasets = pytest.importorskip("datasets")
    pack("gpt2", source, out, format="parquet", shard_tokens=9000)
    paths = sorted(map(str, out.glob("*.parquet")))
    assert datasets.Dataset.from_parquet(paths, cache_dir=tmp_path / "cache")[:]["input_ids"] == flat(out)


def test_refusals_leave_nothing(source, out, tmp_path):
    (other := tmp_path / "b.jsonl").write_text('{"body": "x", "id": 1}\n')
    (empty := tmp_path / "c.jsonl").write_text('{"text": null}\n')
    for words, message in [
        ([source, "--eos", "<|endoftxt|>"], "it has <|endoftext|>"),
        ([source, "--eos", "70000"], "not an id"),
        ([other], "'body', 'id'"),
        ([empty], "no documents; Skipped null values: 1"),
    ]:
        result = run("pack", "--tokenizer", "gpt2", "--output", out, "--input", *words)
        assert result.status == 1 and message in result.err and not out.exists()


def test_dropped_characters(tmp_path, out):
    document = toy_document([("a", "b")])
    del document["model"]["vocab"]["z"]
    tokenizer, path = from_document(document), tmp_path / "a.txt"
    path.write_text("abz")
    with pytest.raises(InputError, match=r"a\.txt.*drop the character 'z'.*--allow_dropped"):
        pack(tokenizer, path, out)
    pack(tokenizer, path, out, allow_dropped=True)
    assert flat(out) == [[256]]
    path.write_text("abc")
    pack(tokenizer, path, out, overwrite=True)
    assert flat(out) == [[256, 99]]
    with pytest.raises(InputError, match="pattern does not match"):
        pack(tokenmill.load("gpt2", pattern="[a-z]+"), path, tmp_path / "gaps")


class Stop(Exception):
    pass


@pytest.mark.parametrize("format", FORMATS)
def test_resuming_from_any_point(source, tmp_path, format):
    (long := tmp_path / "b.txt").write_text("a long one, " * 300 + "\n\nshort\n\n" + "again, " * 400)
    with source.open("a") as file:
        file.write('{"text": null}\n')
    tokenizer = toy()

    def attempt(folder, steps):
        left = iter(range(steps))

        def progress(size):
            if next(left, None) is None:
                raise Stop

        corpus = Corpus([source, long, source], separator="\n\n", block_bytes=1000)
        options = {"format": format, "shard_tokens": 3000, "part_bytes": 40_000, "threads": 1}
        return pack(tokenizer, corpus, folder, eos=0, progress=progress, **options)

    assert attempt(tmp_path / "whole", 10_000).skipped == {"null values": 2}
    for steps in range(3, 200, 2):
        try:
            attempt(tmp_path / "resumed", steps)
            break
        except Stop:
            assert not (tmp_path / "resumed" / "manifest.json").exists()
    assert steps > 10
    assert files_of(tmp_path / "resumed") == files_of(tmp_path / "whole")


@pytest.fixture
def long_job(tmp_path):
    """The words of a job of many shards, and the files that it must end with."""
    write_corpus(path := tmp_path / "big.jsonl", 2000)
    path.write_bytes(path.read_bytes() * 10)
    words = ["pack", "--tokenizer", "gpt2", "--input", path, "--eos", EOS, "--shard-tokens", 3000, "--output"]
    assert run(*words, tmp_path / "whole").status == 0
    return words, files_of(tmp_path / "whole")


def test_kill_9(long_job, out):
    words, expected = long_job
    for number in (1, 60):
        process = start(*words, out)
        while not (out / f"shard-{number:05}.tokens.npy").exists() and process.poll() is None:
            time.sleep(0.001)
        process.kill()
        assert process.wait() == -9
    kept = (out / "shard-00000.tokens.npy").stat()
    assert run(*words, out).status == 0
    assert files_of(out) == expected
    assert (out / "shard-00000.tokens.npy").stat().st_mtime_ns == kept.st_mtime_ns


@pytest.mark.parametrize("room", [100, 4000, 20_000, 100_000])
def test_no_room_to_write(long_job, out, room):
    """The limit strikes the journal's start, a shard, a line of the journal, and a late one."""
    words, expected = long_job
    process = start(*words, out, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    error = process.communicate(timeout=60)[1].decode()
    assert process.returncode == 1 and "the same command resumes" in error and error.count("\n") == 1
    assert run(*words, out).status == 0
    assert files_of(out) == expected


def test_damaged_shards_are_written_again(source, out):
    pack("gpt2", source, out, shard_tokens=2000, part_bytes=20_000)
    expected = files_of(out)
    numpy.load(out / "shard-00003.tokens.npy", mmap_mode="r+")[5] += 1
    (out / "shard-00005.offsets.npy").unlink()
    for _ in range(2):
        pack("gpt2", source, out, shard_tokens=2000, part_bytes=20_000)
        assert files_of(out) == expected


def test_changes_are_noticed(source, out):
    pack("gpt2", source, out, shard_tokens=2000)
    (out / "notes.txt").write_text("mine")
    before = files_of(out)
    with pytest.raises(InputError, match=r"options have changed \(eos\)"):
        pack("gpt2", source, out, shard_tokens=2000, eos=EOS)
    with pytest.raises(InputError, match="tokenizer_hash"):
        pack("p50k_base", source, out, shard_tokens=2000)
    with pytest.raises(InputError, match=r"\(errors\)"):
        pack("gpt2", Corpus(source, errors="skip"), out, shard_tokens=2000)
    os.utime(source, (1, 1))
    with pytest.raises(InputError, match=r"inputs have changed \(.*a\.jsonl"):
        pack("gpt2", source, out, shard_tokens=2000)
    assert files_of(out) == before
    pack("gpt2", source, out, format="parquet", overwrite=True)
    assert sorted(files_of(out)) == ["manifest.json", "notes.txt", "shard-00000.parquet"]


def test_an_input_that_changes_meanwhile(source, out):
    with pytest.raises(InputError, match="changed while"):
        pack("gpt2", source, out, progress=lambda size: os.utime(source, (1, 1)))


@pytest.mark.parametrize("name", ["manifest.json", "shard-00007.tokens.npy"])
def test_strangers_files_are_kept(source, out, name):
    out.mkdir()
    (out / name).write_text("{}")
    with pytest.raises(InputError, match=name):
        pack("gpt2", source, out, overwrite=True)
    assert files_of(out) == {name: b"{}"}


def test_a_manifest_cannot_name_other_files(source, out):
    pack("gpt2", source, out)
    manifest = out / "manifest.json"
    manifest.write_text(manifest.read_text().replace("shard-00000.tokens.npy", "../a.jsonl"))
    with pytest.raises(InputError, match="was not written by"):
        pack("gpt2", source, out, overwrite=True)
    assert source.exists()


def test_one_job_at_a_time(source, out):
    with pytest.raises(InputError, match="another job"):
        pack("gpt2", source, out, progress=lambda size: pack("gpt2", source, out))


def test_a_corpus_can_be_packed_twice(source, out):
    source.write_text('{"text": "a"}\n{"text": null}\n')
    corpus = Corpus(source)
    assert [pack("gpt2", corpus, out).skipped for _ in range(2)] == [{"null values": 1}] * 2


def test_output_inside_the_input(source, tmp_path, out):
    first = pack("gpt2", tmp_path, out, format="parquet")
    assert pack("gpt2", tmp_path, out, format="parquet") == first
