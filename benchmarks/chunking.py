"""Chunking against semchunk over tiktoken, and the cost of stopping early.

Each timing is a fresh process's first pass, on one core, with cl100k_base. tiktoken checks every chunk.
"""

import argparse
import json
import marshal
import os
import statistics
import sys
import tempfile
from functools import partial
from pathlib import Path
from time import perf_counter

from contestants import ENCODING
from harness import (
    CORPORA,
    alternate,
    documents,
    keep_tiktoken_offline,
    peers_python,
    print_table,
    run_for_json,
)

BUDGETS = (512, 64)
LIMIT = 10
SIZES = {"1 KB": 1_000, "10 MB": 10_000_000}
CALLS = 20_000
WARM_UP = "Warm up. Ça va?\n\n你好 1234 " * 20


def open_tiktoken():
    import tiktoken

    return tiktoken.get_encoding(ENCODING)


def time_chunking(library, budget, texts):
    if library == "semchunk":
        import semchunk

        chunk = semchunk.chunkerify(open_tiktoken(), budget)
    else:
        import tokenmill

        chunk = partial(tokenmill.load(ENCODING).chunk, max_tokens=budget)
    chunk(WARM_UP)
    start = perf_counter()
    results = list(map(chunk, texts))
    seconds = perf_counter() - start
    if library == "tokenmill":
        count = open_tiktoken().encode_ordinary
        for text, chunks in zip(texts, results, strict=True):
            assert "".join(each.text for each in chunks) == text
            assert all(len(count(each.text)) == each.tokens <= budget for each in chunks)
    return {"seconds": seconds, "chunks": sum(map(len, results))}


def time_early_stop(call, size, texts):
    import tokenmill

    tokenizer, text = tokenmill.load(ENCODING), "".join(texts)[:size]
    assert len(text) == size
    if call == "count":
        run = partial(tokenizer.count, limit=LIMIT)
    else:
        run = partial(tokenizer.truncate, max_tokens=LIMIT)
    run(WARM_UP)
    start = perf_counter()
    for _ in range(CALLS):
        result = run(text)
    seconds = (perf_counter() - start) / CALLS
    assert result > LIMIT if call == "count" else len(open_tiktoken().encode_ordinary(result)) == LIMIT
    return {"seconds": seconds}


def timed(reports, name, *request):
    """Run one request in a fresh process."""
    python = peers_python() if name == "semchunk" else sys.executable
    reports[name] = run_for_json([python, __file__, "--child", *request])
    return reports[name]["seconds"]


def race(sample, megabytes, rounds):
    rows, ratios = [], []
    for corpus in CORPORA:
        texts = documents(corpus, megabytes)
        sample.write_bytes(marshal.dumps(texts))
        size = sum(len(text.encode()) for text in texts) / 1e6
        for budget in BUDGETS:
            reports = {}
            runs = {
                name: partial(timed, reports, name, name, budget, sample)
                for name in ("tokenmill", "semchunk")
            }
            ours, theirs = alternate(runs, rounds).values()
            ratios.append(theirs / ours)
            counts = (f"{report['chunks']:,}" for report in reports.values())
            speeds = f"{size / ours:.1f}", f"{size / theirs:.2f}"
            rows.append((corpus, budget, *speeds, f"{ratios[-1]:.1f}x", *counts))
    header = ("Corpus", "Budget", "tokenmill, MB/s", "semchunk, MB/s", "Ratio", "Our chunks", "Its chunks")
    print_table(header, rows)
    print(f"Geometric mean: {statistics.geometric_mean(ratios):.1f}x\n")


def early_stop(sample, rounds):
    sample.write_bytes(marshal.dumps(documents("prose", 2 * max(SIZES.values()) / 1e6)))
    rows = []
    for call in ("count", "truncate"):
        runs = {name: partial(timed, {}, name, call, size, sample) for name, size in SIZES.items()}
        rows.append((call, *(f"{seconds * 1e6:.1f}" for seconds in alternate(runs, rounds).values())))
    print_table((f"Limit {LIMIT}", *(f"{name}, µs" for name in SIZES)), rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--megabytes", type=float, default=2, help="of each corpus")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--child", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.child:
        name, number, sample = arguments.child
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
        measure = time_early_stop if name in ("count", "truncate") else time_chunking
        print(json.dumps(measure(name, int(number), marshal.loads(Path(sample).read_bytes()))))
        return
    keep_tiktoken_offline(ENCODING)
    with tempfile.TemporaryDirectory() as folder:
        race(Path(folder, "sample"), arguments.megabytes, arguments.rounds)
        early_stop(Path(folder, "sample"), arguments.rounds)


if __name__ == "__main__":
    main()
