"""`tokenmill count` as a whole process: a small file against tiktoken, a large one against the library."""

import argparse
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from harness import (
    CORPORA,
    SCRATCH,
    alternate,
    documents,
    keep_tiktoken_offline,
    peers_python,
    print_table,
    run_for_json,
    time_process,
)

COUNT = [sys.executable, "-m", "tokenmill", "count"]
SMALL_CHARACTERS = 5_000

TIKTOKEN = """
import sys, tiktoken
print(len(tiktoken.get_encoding("cl100k_base").encode_ordinary(open(sys.argv[1], "rb").read().decode())))
"""
LIBRARY = """
import json, sys, time, tokenmill
tokenizer, text = tokenmill.load("cl100k_base"), open(sys.argv[1], "rb").read()
tokenizer.count("Warm up")
start = time.perf_counter()
count = tokenizer.count(text)
print(json.dumps({"seconds": time.perf_counter() - start, "count": count}))
"""


def checked(command: list[object], count: int) -> Callable[[], float]:
    def run() -> float:
        seconds, printed = time_process(command)
        assert int(printed) == count, f"{command} counted {printed}, not {count}"
        return seconds

    return run


def small_file(folder: Path, options: argparse.Namespace) -> list[str]:
    path = folder / "small.txt"
    path.write_bytes("\n".join(documents("prose", 1))[:SMALL_CHARACTERS].encode())
    one_liner = [peers_python(), "-c", TIKTOKEN, path]
    count = int(time_process(one_liner)[1])
    contestants = {"ours": checked([*COUNT, path], count), "theirs": checked(one_liner, count)}
    contestants["ours"]()
    return row("5 KB", "a tiktoken one-liner", alternate(contestants, 3 * options.rounds))


def large_file(folder: Path, options: argparse.Namespace) -> list[str]:
    """The library gets the text in memory and is timed without its start."""
    text = "\n".join(document for corpus in CORPORA for document in documents(corpus)).encode()
    path = folder / "large.txt"
    path.write_bytes(text * options.copies)
    library = [sys.executable, "-c", LIBRARY, path]
    ours = checked([*COUNT, path], run_for_json(library)["count"])
    seconds = alternate({"ours": ours, "theirs": lambda: run_for_json(library)["seconds"]}, options.rounds)
    return row(f"{path.stat().st_size / 1e6:,.0f} MB", "`Tokenizer.count`", seconds)


def row(size: str, rival: str, seconds: dict[str, float]) -> list[str]:
    ours, theirs = seconds["ours"], seconds["theirs"]
    return [size, rival, f"{ours * 1000:,.0f}", f"{theirs * 1000:,.0f}", f"{theirs / ours:.2f}x"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--copies", type=int, default=4, help="of all four corpora, in the large file")
    options = parser.parse_args()
    keep_tiktoken_offline("cl100k_base")
    with tempfile.TemporaryDirectory(dir=SCRATCH) as folder:
        rows = [measure(Path(folder), options) for measure in (small_file, large_file)]
    print_table(["File", "Against", "`tokenmill count`, ms", "The other, ms", "Speed"], rows)


if __name__ == "__main__":
    main()
