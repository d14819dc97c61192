"""How tokenmill's cost follows its input: odd patterns, huge texts, threads, long runs and long lives.

Each measurement runs in a fresh process: `scaling.py NAME ARGUMENT...` makes one and prints it.
"""

import json
import random
import resource
import string
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from harness import CORPORA, alternate, data_folder, documents, print_table, run_for_json

import tokenmill

ROUNDS = 3
# No peer has a splitter for this: it divides camel case, keeps hyphens, and groups digits from the right.
ODD_PATTERN = (
    r" ?\p{Lu}+(?!\p{Ll})| ?\p{Lu}?[\p{L}\p{M}&&\P{Lu}]+(?:-\p{Ll}+)?|\p{N}{1,3}(?=(?:\p{N}{3})*(?!\p{N}))"
    r"| ?[^\s\p{L}\p{N}]+\n*|\s*\n|\s+(?!\S)|\s+"
)
RUNS = {
    "one letter": "a",
    "spaces": " ",
    "digits": string.digits,
    "random letters": string.ascii_lowercase,
    "emoji": "😀🎉👍🔥",
    "CJK": "".join(map(chr, range(0x4E00, 0x5000))),
}


def load(name):
    tokenizer = tokenmill.load(name if name == "cl100k_base" else data_folder() / "tokenizers" / name)
    tokenizer.encode("warm")
    return tokenizer


def seconds(call, *arguments, **options):
    start = time.perf_counter()
    call(*arguments, **options)
    return time.perf_counter() - start


def resident_mebibytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 2**20


def time_pattern(pattern, corpus):
    document = json.loads((data_folder() / "tokenizers/llama3/tokenizer.json").read_bytes())
    if pattern == "odd":
        document["pre_tokenizer"]["pretokenizers"][0]["pattern"]["Regex"] = ODD_PATTERN
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "tokenizer.json").write_text(json.dumps(document))
        return seconds(tokenmill.load(folder).encode_batch, documents(corpus, 10), threads=1)


def time_one_string(threads):
    text = "".join(documents("prose") + documents("code"))
    return seconds(load("llama3").encode_batch, [text], threads=int(threads)) / len(text) * 1e8


def time_python_threads(threads):
    tokenizer, texts = load("llama3"), documents("prose")
    long_texts = ["".join(texts[at : at + 40])[:200_000] for at in range(0, len(texts), 40)]
    with ThreadPoolExecutor(int(threads)) as pool:
        return seconds(lambda: list(pool.map(tokenizer.count, long_texts)))


def time_runs(name):
    """Nanoseconds a character, for runs of 100,000 and of 1,000,000."""
    tokenizer, rng = load(name), random.Random(0)
    return [
        [
            seconds(tokenizer.count_batch, ["".join(rng.choices(letters, k=size))], threads=1) / size * 1e9
            for size in (10**5, 10**6)
        ]
        for letters in RUNS.values()
    ]


def time_added_tokens(count):
    from tokenmill.formats.bundled import ENCODINGS

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "bytes.tiktoken")
        path.write_bytes(b"".join(ENCODINGS["gpt2"].rank_file().splitlines(keepends=True)[:256]))
        tokenmill.load(path, pattern="gpt2", special_tokens={f"<{folder}>": 256})
        tokens = {f"<|{folder[-4:]}_{number}|>": 256 + number for number in range(int(count))}
        return seconds(tokenmill.load, path, pattern="gpt2", special_tokens=tokens)


def grow_with_new_words():
    """The rise in resident memory, in MiB, after 10 and 20 million distinct words."""
    tokenizer, rng, rises = load("llama3"), random.Random(0), []
    letters = bytes(rng.choices(b"abcdefghijklmnopqrstuvwxyz", k=256 - 26)) + b" " * 26
    before = resident_mebibytes()
    for _ in range(2):
        for _ in range(1000):
            tokenizer.count(rng.randbytes(100_000).translate(letters))
        rises.append(resident_mebibytes() - before)
    return rises


def grow_with_calls():
    """The rise in resident memory, in MiB, and in two reference counts, over ten million calls."""
    tokenizer, text = load("cl100k_base"), "hello wörld, " + str(1)

    def work(rounds):
        for _ in range(rounds):
            tokenizer.decode(tokenizer.encode(text))
            tokenizer.count(text)
            tokenizer.count(text, limit=2)
        return [resident_mebibytes(), sys.getrefcount(text), sys.getrefcount(tokenizer.encode(text)[0])]

    before = work(1000)
    return [after - earlier for after, earlier in zip(work(2_500_000), before, strict=True)]


def fresh(measurement, *arguments):
    return run_for_json([sys.executable, __file__, measurement.__name__, *arguments])


def ratio(title, measurement, one, other, *arguments):
    medians = alternate({key: partial(fresh, measurement, key, *arguments) for key in (one, other)}, ROUNDS)
    return [
        title,
        f"{medians[one] * 1000:.0f}",
        f"{medians[other] * 1000:.0f}",
        f"{medians[other] / medians[one]:.2f}",
    ]


def main():
    rows = [
        ratio(f"Llama 3's pattern, then an unknown one: {corpus}", time_pattern, "own", "odd", corpus)
        for corpus in CORPORA
    ]
    rows.append(ratio("One 100 MB string: one thread, then two", time_one_string, 1, 2))
    rows.append(ratio("`count` of long texts: one Python thread, then two", time_python_threads, 1, 2))
    rows.append(ratio("First load: 50,000 added tokens, then 100,000", time_added_tokens, 50_000, 100_000))
    print_table(["Pair", "First, ms", "Second, ms", "Ratio"], rows)
    names = ["cl100k_base", "llama2", "bert-uncased", "xlm-roberta"]
    rows = [
        [name, *(f"{short:.0f} / {long:.0f}" for short, long in fresh(time_runs, name))] for name in names
    ]
    print_table(["ns a character, runs of 100,000 / 1,000,000", *RUNS], rows)
    print(
        "After 10 and 20 million new words, memory rose {:.0f} and {:.0f} MiB.".format(
            *fresh(grow_with_new_words)
        )
    )
    print(
        "Over ten million calls, memory rose {:.1f} MiB and reference counts {} and {}.".format(
            *fresh(grow_with_calls)
        )
    )


if __name__ == "__main__":
    if len(sys.argv) > 1:
        print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
    else:
        main()
