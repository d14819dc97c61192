"""Offsets and the drop-in layers, each against the library that it replaces.

Each timing is the first pass of a fresh process over text from all four corpora that it has not seen, with
the results read into Python lists. Both sides may use every core. Their results must be equal.
"""

import argparse
import functools
import gc
import hashlib
import json
import marshal
import os
import statistics
import sys
from pathlib import Path
from time import perf_counter

from harness import CORPORA, SCRATCH, data_folder, documents, keep_tiktoken_offline, print_table, run_for_json

ENTRIES = [
    *[("offsets", name) for name in ("roberta", "llama3", "bert-uncased", "xlm-roberta")],
    *[("tiktoken", name) for name in ("cl100k_base", "o200k_base")],
    *[("tokenizers", name) for name in ("qwen3", "bert-uncased")],
    ("transformers", "smollm2"),
]
# What each job is timed on. Decoding gets the ids of the documents.
JOBS = ("documents", "batch", "lines", "decode")
LINES = 5_000
CHECK_EVERY = 8
WARM_UP = "Warm up, ça va? 你好 1234"


def tokenizer_file(name):
    return str(data_folder() / "tokenizers" / name / "tokenizer.json")


def open_offsets(name, ours):
    if ours:
        import tokenmill

        tokenizer = tokenmill.load(tokenizer_file(name))
        encode, batch = (
            tokenizer.encode_detailed,
            functools.partial(tokenizer.encode_detailed_batch, padding=False),
        )
    else:
        import tokenizers

        tokenizer = tokenizers.Tokenizer.from_file(tokenizer_file(name))
        encode, batch = tokenizer.encode, tokenizer.encode_batch

    def read(encoding):
        return encoding.ids, encoding.offsets

    return lambda text: read(encode(text)), lambda texts: list(map(read, batch(texts))), None


def open_tiktoken(name, ours):
    if ours:
        from tokenmill.compat import tiktoken
    else:
        import tiktoken

        keep_tiktoken_offline(name)
    encoding = tiktoken.get_encoding(name)
    return encoding.encode, encoding.encode_batch, encoding.decode


def open_tokenizers(name, ours):
    if ours:
        from tokenmill.compat import tokenizers
    else:
        import tokenizers
    tokenizer = tokenizers.Tokenizer.from_file(tokenizer_file(name))
    return (
        lambda text: tokenizer.encode(text).ids,
        lambda texts: [encoding.ids for encoding in tokenizer.encode_batch(texts)],
        tokenizer.decode,
    )


def open_transformers(name, ours):
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(Path(tokenizer_file(name)).parent, model_max_length=1 << 30)
    if ours:
        from tokenmill.compat import accelerate

        tokenizer = accelerate(tokenizer)
    return (
        lambda text: tokenizer(text)["input_ids"],
        lambda texts: tokenizer(texts)["input_ids"],
        tokenizer.decode,
    )


OPENERS = {
    "offsets": open_offsets,
    "tiktoken": open_tiktoken,
    "tokenizers": open_tokenizers,
    "transformers": open_transformers,
}


def time_jobs(layer, name, ours, samples):
    """In the fresh process: for each job, the seconds and a digest of the results."""
    encode, batch, decode = OPENERS[layer](name, ours)
    warm = batch([WARM_UP, WARM_UP])[0]
    runs = {
        "documents": lambda: list(map(encode, samples["documents"])),
        "batch": lambda: batch(samples["batch"]),
        "lines": lambda: list(map(encode, samples["lines"])),
    }
    report = {}
    if decode:
        decode(warm)
        runs["decode"] = lambda: list(map(decode, ids))
    for job, run in runs.items():
        ids = batch(samples["documents"]) if job == "decode" else None
        gc.collect()
        start = perf_counter()
        results = run()
        seconds = perf_counter() - start
        report[job] = seconds, hashlib.sha256(repr(results[::CHECK_EVERY]).encode()).hexdigest()
        del results
    return report


def make_samples(megabytes):
    """Three samples that share no document."""
    texts = [text for corpus in CORPORA for text in documents(corpus, 3 * megabytes / len(CORPORA))]
    lines = [line for text in texts[2::3] for line in text.splitlines() if line.strip()]
    return {"documents": texts[::3], "batch": texts[1::3], "lines": lines[:: max(1, len(lines) // LINES)]}


def compare(layer, name, path, sizes, rounds):
    """One row of the table."""

    def run(side):
        return run_for_json([sys.executable, __file__, "--child", layer, name, side, path])

    run("ours")  # Fills the cache of compiled tables.
    reports = [(run("ours"), run("theirs")) for _ in range(rounds)]
    cells = {}
    for job in reports[0][0]:
        if len({report[job][1] for both in reports for report in both}) > 1:
            sys.exit(f"{layer}, {name}: the results of {job} differ.")
        ours, theirs = (statistics.median(both[side][job][0] for both in reports) for side in (0, 1))
        cells[job] = f"{sizes[job] / ours / 1e6:.1f} / {sizes[job] / theirs / 1e6:.1f} = {theirs / ours:.1f}x"
    return [f"{layer}, {name}", *(cells.get(job, "") for job in JOBS)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--layers", nargs="+", choices=OPENERS, default=OPENERS)
    parser.add_argument("--megabytes", type=float, default=2, help="of text in a sample of documents")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--child", nargs=4, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        layer, name, side, path = options.child
        print(
            json.dumps(time_jobs(layer, name, side == "ours", marshal.loads(Path(path).read_bytes()))),
            flush=True,
        )
        os._exit(0)
    samples, path = make_samples(options.megabytes), SCRATCH / "drop_in.samples"
    SCRATCH.mkdir(parents=True, exist_ok=True)
    path.write_bytes(marshal.dumps(samples))
    sizes = {job: sum(len(text.encode()) for text in texts) for job, texts in samples.items()}
    sizes["decode"] = sizes["documents"]
    print("MB/s of tokenmill / of the original. Targets: on documents, 10x for offsets and 5x for a layer.\n")
    rows = (compare(*entry, path, sizes, options.rounds) for entry in ENTRIES if entry[0] in options.layers)
    print_table(["", "A call per document", "One batch", "A call per line", "Decoding documents"], rows)


if __name__ == "__main__":
    main()
