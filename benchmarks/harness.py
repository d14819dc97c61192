"""What the benchmarks share: the data, the peers' environment, and fair timing."""

import hashlib
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
import venv
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

HERE = Path(__file__).resolve().parent
CORPORA = ["prose", "code", "cjk", "world"]
# Samples, and what earlier runs found out about the peers.
SCRATCH = Path(os.environ.get("TOKENMILL_BENCHMARK_SCRATCH", HERE.parent / "build" / "benchmarks"))


def data_folder() -> Path:
    if "TOKENMILL_TEST_DATA" not in os.environ:
        sys.exit("Set TOKENMILL_TEST_DATA to a folder with tokenizers/, encodings/ and corpora/.")
    return Path(os.environ["TOKENMILL_TEST_DATA"])


def documents(corpus: str, megabytes: float | None = None) -> list[str]:
    """A corpus, or about that much of it, taken evenly."""
    lines = (data_folder() / "corpora" / f"{corpus}.jsonl").read_bytes().splitlines()
    share = min(1.0, megabytes * 1e6 / sum(map(len, lines))) if megabytes else 1.0
    return [
        json.loads(line)["text"] for at, line in enumerate(lines) if int((at + 1) * share) > int(at * share)
    ]


def peers_python() -> str:
    """TOKENMILL_PEERS_PYTHON, or else an environment made for them: tokenizers 1.x cannot share ours."""
    if "TOKENMILL_PEERS_PYTHON" in os.environ:
        return os.environ["TOKENMILL_PEERS_PYTHON"]
    folder = SCRATCH / "peers"
    python, ready = str(folder / "bin" / "python"), folder / "ready"
    if not ready.exists():
        venv.create(folder, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "-q", "-r", HERE / "peers.txt"], check=True)
        ready.touch()
    return python


def keep_tiktoken_offline(encoding: str) -> None:
    """tiktoken looks for a rank file under the hash of its address, and then downloads nothing."""
    address = f"https://openaipublic.blob.core.windows.net/encodings/{encoding}.tiktoken"
    SCRATCH.mkdir(parents=True, exist_ok=True)
    ranks = data_folder() / "encodings" / f"{encoding}.tiktoken"
    shutil.copyfile(ranks, SCRATCH / hashlib.sha1(address.encode()).hexdigest())
    os.environ["TIKTOKEN_CACHE_DIR"] = str(SCRATCH)


def time_process(command: Sequence[object]) -> tuple[float, str]:
    """The seconds that a fresh process takes from start to end, and what it prints."""
    start = time.perf_counter()
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if result.returncode:
        raise RuntimeError(f"{command} failed:\n{result.stderr[-2000:]}")
    return time.perf_counter() - start, result.stdout


def run_for_json(command: Sequence[object]) -> dict:
    """Run a fresh process, and parse the last line that it prints."""
    return json.loads(time_process(command)[1].splitlines()[-1])


def alternate(contestants: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, float]:
    """The median of each contestant's timings. They take turns, so a slow spell of the machine hits all."""
    timings = [{name: run() for name, run in contestants.items()} for _ in range(rounds)]
    return {name: statistics.median(timing[name] for timing in timings) for name in contestants}


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """In Markdown, with every column but the first aligned right."""
    for row in (header, ["---", *["--:"] * (len(header) - 1)], *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)
