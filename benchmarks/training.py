"""Race `tokenmill train` against gigabpe, as whole processes: plain text in, `tokenizer.json` out.

Ours runs with its defaults, so it also writes its other files, checks them and prints statistics. Its merges
are compared with those of tokenizers' `BpeTrainer`, whose results are kept for later runs.
"""

import argparse
import hashlib
import json
import os
import random
import re
import shutil
import string
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import geometric_mean

from harness import CORPORA, SCRATCH, alternate, documents, peers_python, print_table

FOLDER = SCRATCH / "training"
OUTPUT = FOLDER / "output"
RESULT = OUTPUT / "tokenizer.json"
SIZE, LARGE_SIZE = 32_000, 200_000
SAMPLE_MEGABYTES, DNA_MEGABYTES, GIGABYTE_COPIES = 10, 45, 8
# On DNA the peer is stopped after this many times our time.
PATIENCE = 11
SPECIAL_TOKENS = ["[PAD]", "[UNK]", "[BOS]", "[EOS]", "[MASK]", "[SEP]", "[CLS]"]
# Installed packages run from bytecode, so a source tree gets to as well.
ENVIRONMENT = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(FOLDER / "bytecode")}

PEER = f"""
import sys, gigabpe
gigabpe.train_tokenizer(
    sys.argv[1:2], int(sys.argv[2]), sys.argv[3],
    pretokenizer="bytelevel", min_frequency=2, special_tokens={SPECIAL_TOKENS},
)
"""
ITERATOR = """
import sys, tokenmill
with open(sys.argv[1], encoding="utf-8", newline="") as file:
    texts = iter(lambda: file.read(8192) + file.readline(), "")
    tokenmill.train(texts, vocab_size=int(sys.argv[2])).save(sys.argv[3])
"""


def elsewhere(function, *arguments):
    """A child's peak memory starts from its parent's, so large jobs stay out of this process."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


def write_text(kind, megabytes, path):
    with path.open("wb") as file:
        if kind == "dna":
            file.write(random.Random(0).randbytes(int(megabytes * 1e6)).translate(b"ACGT" * 64))
        elif kind == "gigabyte":
            # Each copy shifts the alphabet, so that the distinct words keep growing.
            text = "\n".join(
                text for corpus in ("prose", "code", "world") for text in documents(corpus)
            ).encode()
            letters = string.ascii_lowercase.encode()
            for shift in range(GIGABYTE_COPIES):
                file.write(text.translate(bytes.maketrans(letters, letters[shift:] + letters[:shift])))
        else:
            file.write("\n".join(documents(kind, megabytes)).encode())


def text_file(kind, megabytes=None):
    path = FOLDER / f"{kind}-{megabytes or 'whole'}.txt"
    if not path.exists():
        elsewhere(write_text, kind, megabytes, path.with_suffix(".partial"))
        path.with_suffix(".partial").rename(path)
    return path


class Contestant:
    """A command. Calling it gives its seconds, or `limit` if it is stopped; `peak` is its memory in MB."""

    def __init__(self, *command, limit=3600):
        self.command, self.limit, self.peak = list(map(str, command)), limit, 0

    def __call__(self):
        shutil.rmtree(OUTPUT, ignore_errors=True)
        OUTPUT.mkdir()
        start = time.perf_counter()
        process = subprocess.Popen(self.command, stdout=subprocess.DEVNULL, env=ENVIRONMENT)
        timer = threading.Timer(self.limit, process.kill)
        timer.start()
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        timer.cancel()
        if process.returncode and seconds < self.limit:
            sys.exit(f"{self.command} failed")
        self.peak = max(self.peak, usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10))
        return min(seconds, self.limit)


def ours(path, size=SIZE, pattern="gpt2"):
    options = ["--input", path, "--output", OUTPUT, "--vocab_size", size, "--pattern", pattern]
    return Contestant(sys.executable, "-m", "tokenmill", "train", *options)


def peer(path, size=SIZE, **limit):
    return Contestant(peers_python(), "-c", PEER, path, size, RESULT, **limit)


def digest_of(model):
    return hashlib.sha256(json.dumps([sorted(model["vocab"].items()), model["merges"]]).encode()).hexdigest()


def equals_reference(path, size, pattern):
    """Whether our last result is `BpeTrainer`'s."""
    saved = RESULT.read_text(encoding="utf-8")
    known = path.with_suffix(f".{size}.{pattern}.digest")
    if not known.exists():
        from tokenizers import Tokenizer, models, pre_tokenizers, trainers

        reference = Tokenizer(models.BPE())
        reference.pre_tokenizer = Tokenizer.from_str(saved).pre_tokenizer
        trainer = trainers.BpeTrainer(
            vocab_size=size,
            min_frequency=2,
            special_tokens=SPECIAL_TOKENS,
            initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
            show_progress=False,
        )
        # It needs many items to use its threads. Every named pattern splits between a letter and a space.
        pieces = re.split("|".join(map(re.escape, SPECIAL_TOKENS)), path.read_bytes().decode())
        parts = (part for piece in pieces for part in re.split(r"(?<=[a-z]s)(?= [a-z])", piece))
        reference.train_from_iterator(parts, trainer)
        known.write_text(digest_of(json.loads(reference.to_str())["model"]))
    return known.read_text() == digest_of(json.loads(saved)["model"])


def check(path, size=SIZE, pattern="gpt2"):
    if not elsewhere(equals_reference, path, size, pattern):
        sys.exit(f"Our merges on {path} differ from BpeTrainer's.")
    return "equal"


def race(title, paths, rounds, *, size=SIZE, pattern="gpt2", iterator=False, checked=False):
    rows, ratios = [], []
    for name, path in paths.items():
        mine = (
            Contestant(sys.executable, "-c", ITERATOR, path, size, RESULT)
            if iterator
            else ours(path, size, pattern)
        )
        theirs = peer(path, size)
        seconds = alternate({"peer": theirs, "ours": mine}, rounds)
        ratios.append(seconds["peer"] / seconds["ours"])
        times = [f"{seconds['ours']:.2f}", f"{seconds['peer']:.2f}", f"{ratios[-1]:.1f}x"]
        verdict = check(path, size, pattern) if checked else "unchecked"
        rows.append([name, *times, f"{mine.peak:.0f}", f"{theirs.peak:.0f}", verdict])
    if len(rows) > 1:
        rows.append(["Geometric mean", "", "", f"{geometric_mean(ratios):.1f}x", "", "", ""])
    print(f"### {title}\n")
    print_table(
        ["Text", "tokenmill, s", "gigabpe, s", "Ratio", "tokenmill, MB", "gigabpe, MB", "Merges"], rows
    )


def corpora(names=CORPORA, megabytes=None):
    return {name: text_file(name, megabytes) for name in names}


def dna():
    rows, seconds = [], 0
    for megabytes in (DNA_MEGABYTES / 100, DNA_MEGABYTES / 10, DNA_MEGABYTES):
        mine = ours(text_file("dna", megabytes))
        before, seconds = seconds, alternate({"ours": mine}, 3)["ours"]
        growth = f"{seconds / before:.1f}x" if before else ""
        rows.append([f"tokenmill, {megabytes:g} MB", f"{seconds:.2f}", growth, f"{mine.peak:.0f}"])
    theirs = peer(text_file("dna", DNA_MEGABYTES), limit=PATIENCE * seconds)
    their_seconds = theirs()
    stopped = "stopped at " * (their_seconds == theirs.limit)
    rows.append([f"gigabpe, {DNA_MEGABYTES} MB", f"{stopped}{their_seconds:.2f}", "", f"{theirs.peak:.0f}"])
    print("### Random DNA on one line\n")
    print_table(["Run", "Seconds", "Over a tenth of the input", "MB"], rows)


def cases(rounds, checked):
    two = ["prose", "world"]
    return {
        "whole": lambda: race("Whole corpora", corpora(), rounds, checked=checked),
        "small": lambda: race("10 MB of each", corpora(megabytes=SAMPLE_MEGABYTES), rounds, checked=True),
        "iterator": lambda: race("From a Python iterator", corpora(two), rounds, iterator=True),
        "pattern": lambda: race(
            "Ours with the o200k pattern", corpora(two), rounds, pattern="o200k", checked=checked
        ),
        "large": lambda: race("200,000 entries", corpora(two), rounds, size=LARGE_SIZE, checked=checked),
        "dna": dna,
        "gigabyte": lambda: race("1 GB", {"prose, code, world": text_file("gigabyte")}, 1),
    }


def main():
    names = list(cases(0, False))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=names, default=names)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument(
        "--check_all", action="store_true", help="check whole corpora too, which takes minutes"
    )
    parser.add_argument(
        "--peers", type=Path, help="a Python that has gigabpe (default: as the other benchmarks)"
    )
    arguments = parser.parse_args()
    if arguments.peers:
        os.environ["TOKENMILL_PEERS_PYTHON"] = str(arguments.peers)
    FOLDER.mkdir(parents=True, exist_ok=True)
    # The first run compiles the splitters and the bytecode.
    for pattern in ("gpt2", "o200k"):
        ours(Path(__file__), pattern=pattern)()
    Contestant(sys.executable, "-c", ITERATOR, __file__, SIZE, RESULT)()
    peer(Path(__file__))()
    for name in arguments.cases:
        cases(arguments.rounds, arguments.check_all)[name]()


if __name__ == "__main__":
    main()
