import sys

import pytest
from commands import run
from loopback_cluster import FatalCorpus, two_nodes
from packed import files_of, write_corpus

import tokenmill
from tokenmill import Corpus, cluster, pack
from tokenmill.corpus.counting import count_files


@pytest.fixture(scope="module")
def nodes():
    with two_nodes() as running:
        yield running


@pytest.fixture
def source(tmp_path):
    write_corpus(path := tmp_path / "a.jsonl", 2000)
    with path.open("a") as file:
        file.write('{"text": null}\n')
    return path


def test_pack_with_a_worker_killed(nodes, source, tmp_path):
    options = {"eos": "<|endoftext|>", "shard_tokens": 2000, "part_bytes": 60_000}
    pack("gpt2", source, tmp_path / "alone", **options)
    corpus = FatalCorpus(source, block_bytes=5000)
    corpus.grave = tmp_path / "grave"
    pack("gpt2", corpus, tmp_path / "cluster", ray=nodes.address, **options)
    assert corpus.grave.exists()
    assert files_of(tmp_path / "cluster") == files_of(tmp_path / "alone")


def test_training_counts_words_on_the_cluster(nodes, source, monkeypatch):
    monkeypatch.setattr(cluster, "PART_BYTES", 200_000)
    alone, spread = (
        tokenmill.train(Corpus(source), vocab_size=290, ray=ray) for ray in (None, nodes.address)
    )
    assert spread.spec == alone.spec


def test_an_error_on_a_node_is_one_line(nodes, source):
    result = run("count", source, "--text_field", "body", "--ray", nodes.address)
    assert result.status == 1 and "line 1: there is no field 'body'" in result.err
    assert result.err.count("\n") == 1


def test_training_gives_the_same_files(nodes, source, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "PART_BYTES", 30_000)
    for name, options in (("alone", []), ("cluster", ["--ray", nodes.address])):
        result = run("train", "--input", source, "--output", tmp_path / name, *options)
        assert result.status == 0 and "Documents: 2,000" in result.out
    assert files_of(tmp_path / "cluster") == files_of(tmp_path / "alone")


def test_count_with_a_node_lost(nodes, source, monkeypatch):
    monkeypatch.setattr(cluster, "PART_BYTES", 10_000)
    tokenizer, corpus = tokenmill.load("gpt2"), Corpus(source)

    def lose_a_node(size):
        for node in list(nodes.worker_nodes):
            nodes.remove_node(node, allow_graceful=False)

    counts = count_files(corpus, tokenizer, ray=nodes.address, progress=lose_a_node)
    assert counts == count_files(Corpus(source), tokenizer)
    assert (corpus.summary.documents, corpus.summary.skipped.total()) == (2000, 1)


def test_a_missing_extra_is_named(source, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    assert "pip install 'tokenmill[ray]'" in run("count", source, "--ray", "auto").err
