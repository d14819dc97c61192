"""Corpora to pack, and independent readers of the packed files."""

import json
import random
import struct
from itertools import pairwise

import numpy
from pyarrow import parquet


def write_corpus(path, count, seed=0):
    chance = random.Random(seed)
    words = ["mill", " token", " 你好", "é", "\n", " <|endoftext|>", " 2024", " grain"]
    texts = ["".join(chance.choices(words, k=chance.randrange(60))) for _ in range(count)]
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    return texts


def files_of(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def read_shards(folder):
    """Each shard's documents."""
    manifest = json.loads((folder / "manifest.json").read_text())
    read = {"npy": _npy, "megatron": _megatron, "parquet": _parquet}[manifest["format"]]
    return [read(*(folder / file["name"] for file in shard["files"])) for shard in manifest["shards"]]


def _npy(tokens, offsets):
    tokens, offsets = numpy.load(tokens), numpy.load(offsets)
    assert (offsets[0], offsets[-1]) == (0, len(tokens))
    return [tokens[start:end].tolist() for start, end in pairwise(offsets)]


def _megatron(bin, idx):
    index, data = idx.read_bytes(), bin.read_bytes()
    magic, version, code, count, marks = struct.unpack_from("<9sQBQQ", index)
    assert (magic, version, marks) == (b"MMIDIDX\0\0", 1, count + 1)
    lengths = numpy.frombuffer(index, "<i4", count, 34)
    starts = numpy.frombuffer(index, "<i8", count, 34 + 4 * count)
    assert numpy.frombuffer(index, "<i8", offset=34 + 12 * count).tolist() == [*range(marks)]
    dtype = {4: "<i4", 8: "<u2"}[code]
    return [numpy.frombuffer(data, dtype, *place).tolist() for place in zip(lengths, starts, strict=True)]


def _parquet(path):
    return parquet.read_table(path)["input_ids"].to_pylist()
