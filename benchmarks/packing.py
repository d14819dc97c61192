"""JSON Lines to files of ids on two cores, against gigatoken and datatrove. Whole processes are timed."""

import argparse
import json
import os
import shutil
import statistics
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy
import tokenizers
from harness import CORPORA, SCRATCH, alternate, data_folder, peers_python, print_table, time_process

CHECK_EVERY = 50
EOS = {"llama3": "<|end_of_text|>", "gpt2": "<|endoftext|>", "qwen3": "<|endoftext|>"}

GIGATOKEN = """
import sys, gigatoken, numpy
tokenizer, source, output = sys.argv[1:]
ids = gigatoken.Tokenizer(tokenizer).encode_files(gigatoken.JsonlFileSource([source], field="text"))
numpy.save(output + "/tokens.npy", ids.layout.content.data)
numpy.save(output + "/offsets.npy", ids.layout.offsets.data)
"""
DATATROVE = """
import os, sys
from datatrove.pipeline.readers import JsonlReader
from datatrove.pipeline.tokens.tokenizer import DocumentTokenizer
tokenizer, source, output, eos = sys.argv[1:]
documents = JsonlReader(os.path.dirname(source), glob_pattern=os.path.basename(source)).run()
step = DocumentTokenizer(output, tokenizer_name_or_path=tokenizer, eos_token=eos, shuffle_documents=False)
step.run(documents)
"""


def timed(command: list[object], output: Path) -> float:
    shutil.rmtree(output, ignore_errors=True)
    output.mkdir()
    return time_process(command)[0]


def check(output: Path, source: Path, tokenizer: Path, eos: str) -> None:
    reference = tokenizers.Tokenizer.from_file(str(tokenizer))
    reference.encode_special_tokens = True
    tokens, offsets = (numpy.load(output / f"shard-00000.{name}.npy") for name in ("tokens", "offsets"))
    lines = source.read_bytes().splitlines()
    assert len(offsets) == len(lines) + 1
    for at in range(0, len(lines), CHECK_EVERY):
        ids = reference.encode(json.loads(lines[at])["text"], add_special_tokens=False).ids
        assert tokens[offsets[at] : offsets[at + 1]].tolist() == [*ids, reference.token_to_id(eos)]


def race(source: Path, folder: Path, options: argparse.Namespace) -> dict[str, float]:
    """datatrove takes so long that it runs once."""
    tokenizer = data_folder() / "tokenizers" / options.tokenizer / "tokenizer.json"
    eos = EOS[options.tokenizer]
    ours, theirs = folder / "ours", folder / "theirs"
    pack = [sys.executable, "-m", "tokenmill", "pack", "--tokenizer", tokenizer, "--input", source]
    contestants = {
        "tokenmill": partial(timed, [*pack, "--output", ours, "--eos", eos], ours),
        "gigatoken": partial(timed, [peers_python(), "-c", GIGATOKEN, tokenizer, source, theirs], theirs),
    }
    contestants["tokenmill"]()
    check(ours, source, tokenizer, eos)
    seconds = alternate(contestants, options.rounds)
    if options.datatrove:
        command = [options.datatrove, "-c", DATATROVE, tokenizer, source, theirs, eos]
        seconds["datatrove"] = timed(command, theirs)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tokenizer", choices=EOS, default="llama3")
    parser.add_argument("--corpora", nargs="+", default=CORPORA)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument(
        "--datatrove",
        metavar="PYTHON",
        help="race datatrove too, in an interpreter that has it, tokenizers 0.23, orjson and regex",
    )
    options = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    SCRATCH.mkdir(parents=True, exist_ok=True)
    peers = ["gigatoken", "datatrove"] if options.datatrove else ["gigatoken"]
    rows, ratios = [], []
    for corpus in options.corpora:
        source = data_folder() / "corpora" / f"{corpus}.jsonl"
        with tempfile.TemporaryDirectory(dir=SCRATCH) as folder:
            seconds = race(source, Path(folder), options)
        ratios.append([seconds[peer] / seconds["tokenmill"] for peer in peers])
        speeds = [f"{source.stat().st_size / 1e6 / value:.1f}" for value in seconds.values()]
        rows.append([corpus, *speeds, *(f"{ratio:.2f}x" for ratio in ratios[-1])])
    means = [f"{statistics.geometric_mean(column):.2f}x" for column in zip(*ratios, strict=True)]
    rows.append(["geometric mean", *[""] * (len(peers) + 1), *means])
    print_table([f"{options.tokenizer}, MB/s", "tokenmill", *peers, *(f"to {peer}" for peer in peers)], rows)


if __name__ == "__main__":
    main()
