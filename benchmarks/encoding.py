"""Race `encode_batch`, `encode`, `count`, `decode` and loading against the fastest peer in each cell.

A scouting pass ranks every call of every peer on one core, and is kept for later runs. In each cell the
best few then run a heat. Its winner and tokenmill take turns, each time in a fresh process on text that it
has not seen. Our results are checked against the oracles.
"""

import argparse
import functools
import json
import marshal
import sys
import tempfile
from itertools import product
from pathlib import Path
from statistics import geometric_mean

from contestants import ENCODING, OPENERS
from harness import (
    CORPORA,
    HERE,
    SCRATCH,
    alternate,
    data_folder,
    documents,
    keep_tiktoken_offline,
    peers_python,
    print_table,
    run_for_json,
)
from timing import CHECK_EVERY, digest

TOKENIZERS = [
    "gpt2",
    "llama3",
    "gpt-oss",
    "qwen3",
    "deepseek-v3",
    "llama2",
    "gemma3",
    "bert-uncased",
    "xlm-roberta",
    ENCODING,
]
# A job's call, cores and title.
JOBS = {
    "batch1": ("batch", 1, "`encode_batch`, one core"),
    "batch2": ("batch", 2, "`encode_batch`, two cores"),
    "lines": ("encode", 1, "`encode`, a call per line"),
    "count": ("count", 1, "`count`, a call per document"),
    "decode": ("decode", 1, "`decode`, a call per document"),
}
SCOUT_MEGABYTES = 2
# The peers that scout within this factor of the best one run a heat, on one core and on two.
CLOSE = {1: 1.3, 2: 1.7}


def path_of(tokenizer):
    folder = data_folder()
    return folder / (
        f"encodings/{ENCODING}.tiktoken"
        if tokenizer == ENCODING
        else f"tokenizers/{tokenizer}/tokenizer.json"
    )


def remembered(name, compute):
    path = SCRATCH / f"{name}.json"
    if not path.exists():
        path.write_text(json.dumps(compute()))
    return json.loads(path.read_text())


@functools.cache
def texts_of(corpus, megabytes):
    return documents(corpus, megabytes)


def inputs_of(call, tokenizer, texts):
    if call == "decode":
        import tokenmill

        return (
            tokenmill.load(ENCODING if tokenizer == ENCODING else path_of(tokenizer))
            .encode_batch(texts, False)
            .tolist()
        )
    return [line for text in texts for line in text.splitlines(keepends=True)] if call == "encode" else texts


def sample(call, tokenizer, corpus, megabytes, part=slice(None)):
    """A file of inputs for `timing.py`."""
    path = SCRATCH / f"{call}-{tokenizer * (call == 'decode')}-{corpus}-{megabytes}-{part.start}.sample"
    if not path.exists():
        path.write_bytes(marshal.dumps(inputs_of(call, tokenizer, texts_of(corpus, megabytes)[part])))
    return path


@functools.cache
def oracle(tokenizer):
    """Its batch encoder and decoder."""
    if tokenizer == ENCODING:
        import tiktoken

        encoding = tiktoken.get_encoding(ENCODING)
        return encoding.encode_ordinary_batch, encoding.decode_batch
    import tokenizers

    reference = tokenizers.Tokenizer.from_file(str(path_of(tokenizer)))
    return (
        lambda texts: [result.ids for result in reference.encode_batch_fast(texts, add_special_tokens=False)],
        lambda batch: reference.decode_batch(batch, skip_special_tokens=False),
    )


def expected_digest(call, tokenizer, path):
    def compute():
        results = oracle(tokenizer)[call == "decode"](marshal.loads(path.read_bytes())[::CHECK_EVERY])
        return digest(list(map(len, results)) if call == "count" else results)

    return remembered(f"digest-{tokenizer}-{path.stem}", compute)


def run(library, tokenizer, cores, *requests):
    python = sys.executable if library == "tokenmill" else peers_python()
    return run_for_json([python, HERE / "timing.py", library, path_of(tokenizer), cores, *requests])


def scout(peer, tokenizer):
    """Seconds by "corpus call", or nothing if the peer cannot run the tokenizer. No text is seen twice."""
    names = ["batch", "batch/serial", "encode", "count", "decode"]
    requests = {"load": "load"}
    for (part, name), corpus in product(enumerate(names), CORPORA):
        share = slice(part, None, len(names))
        path = sample(name.partition("/")[0], tokenizer, corpus, SCOUT_MEGABYTES * len(names), share)
        requests[f"{name}={path}"] = f"{corpus} {name}"
    try:
        report = run(peer, tokenizer, 1, *list(requests)[1:])
    except RuntimeError as error:
        print(f"{peer} cannot run {tokenizer}: {str(error).splitlines()[-1][:100]}", file=sys.stderr)
        return {}
    return {cell: report[request] for request, cell in requests.items() if request in report}


def best_peers(tokenizer, cell, cores):
    """The (peer, call) pairs that scouted best in a cell, at most three."""
    ranking = sorted(
        (seconds, peer, key.rpartition(" ")[2])
        for peer in OPENERS.keys() - {"tokenmill"}
        for key, seconds in remembered(
            f"scout-{peer}-{tokenizer}", functools.partial(scout, peer, tokenizer)
        ).items()
        if key.startswith(cell) and not (cores > 1 and key.endswith("serial"))
    )
    return [(peer, name) for seconds, peer, name in ranking[:3] if seconds <= CLOSE[cores] * ranking[0][0]]


def race(job, tokenizer, corpus, megabytes, rounds):
    """Our MB/s, the best peer's, and its name."""
    call, cores, _ = JOBS[job]
    path = sample(call, tokenizer, corpus, megabytes)
    expected = expected_digest(call, tokenizer, path)

    def seconds(library, name):
        report = run(library, tokenizer, cores, f"{name}={path}")
        if report.get("digest", expected) != expected:
            sys.exit(f"tokenmill's results differ from the oracle's: {job}, {tokenizer}, {corpus}")
        return report[f"{name}={path}"]

    heat = best_peers(tokenizer, f"{corpus} {call}", cores)
    peer = min(heat, key=lambda entry: seconds(*entry)) if len(heat) > 1 else heat[0]
    entries = [("tokenmill", call), peer]
    ours, theirs = alternate(
        {entry: functools.partial(seconds, *entry) for entry in entries}, rounds
    ).values()
    size = sum(len(text.encode()) for text in texts_of(corpus, megabytes)) / 1e6
    return size / ours, size / theirs, peer[0]


def race_loads(tokenizers, rounds):
    def load(library, tokenizer):
        return run(library, tokenizer, 2)["load"] * 1000

    def first_load(tokenizer):
        with tempfile.TemporaryDirectory() as empty:
            command = [sys.executable, HERE / "timing.py", "tokenmill", path_of(tokenizer), 2]
            return run_for_json(["env", f"TOKENMILL_CACHE={empty}", *command])["load"] * 1000

    rows = []
    for tokenizer in tokenizers:
        load("tokenmill", tokenizer)
        peers = [peer for peer, _ in best_peers(tokenizer, "load", 2)]
        others = ["fastokens"] * (tokenizer in ("llama3", "gemma3"))
        contestants = {
            library: functools.partial(load, library, tokenizer) for library in ["tokenmill", *peers, *others]
        }
        medians = alternate({**contestants, "first": functools.partial(first_load, tokenizer)}, rounds)
        ours, best = medians["tokenmill"], min(peers, key=medians.get)
        first = f"{medians['first']:.0f}" + "".join(f" ({peer} {medians[peer]:.0f})" for peer in others)
        rows.append(
            [tokenizer, f"{ours:.0f}", f"{medians[best]:.0f} {best}", f"{medians[best] / ours:.1f}x", first]
        )
    print_table(
        ["Import, load and first encode, ms", "tokenmill", "Fastest peer", "Ratio", "First load ever"], rows
    )


def report(job, results, corpora):
    rows = []
    for tokenizer, cells in results.items():
        mean = geometric_mean(ours / theirs for ours, theirs, _ in cells.values())
        texts = [
            f"**{ours / theirs:.1f}x** {ours:.0f} / {theirs:.0f} {peer}"
            for ours, theirs, peer in cells.values()
        ]
        rows.append([tokenizer, *texts, f"**{mean:.2f}x**"])
    ratios = [ours / theirs for cells in results.values() for ours, theirs, _ in cells.values()]
    print(f"{JOBS[job][2]}: mean {geometric_mean(ratios):.2f}x, worst cell {min(ratios):.2f}x\n")
    print_table(["MB/s, ours / peer's", *corpora, "Mean"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", nargs="*", default=[*JOBS, "load"], choices=[*JOBS, "load"])
    parser.add_argument("--tokenizers", nargs="+", default=TOKENIZERS)
    parser.add_argument("--corpora", nargs="+", default=CORPORA)
    parser.add_argument("--megabytes", type=float, default=10, help="of each corpus; 0 for all of it")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--json", type=Path, help="also write the results here, for chart.py")
    options = parser.parse_args()
    SCRATCH.mkdir(parents=True, exist_ok=True)
    keep_tiktoken_offline(ENCODING)
    results = {}
    for job in options.jobs:
        if job == "load":
            race_loads(options.tokenizers, options.rounds)
            continue
        results[job] = {
            tokenizer: {
                corpus: race(job, tokenizer, corpus, options.megabytes, options.rounds)
                for corpus in options.corpora
            }
            for tokenizer in options.tokenizers
        }
        report(job, results[job], options.corpora)
        if options.json:
            options.json.write_text(json.dumps(results))


if __name__ == "__main__":
    main()
