"""Run seeded random cases against the references for some seconds, and count how they ended.

Each case must give the right answer or a `TokenmillError`. A failure prints its own seed.
"""

import argparse
import importlib
import itertools
import random
import sys
import time
from collections import Counter
from pathlib import Path

from tokenmill import TokenmillError

# Each module has `CHECKS`. A check takes a `Random`, and returns whether the reference had an answer.
MODULES = {
    "decoders": "random_decoders",
    "files": "damaged_files",
    "normalizers": "random_normalizers",
    "pipelines": "pipeline_check",
    "regexes": "pattern_checks",
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subject", choices=MODULES)
    parser.add_argument("seconds", type=float)
    parser.add_argument("seed", type=int)
    options = parser.parse_args()
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    checks = importlib.import_module(MODULES[options.subject]).CHECKS
    deadline = time.monotonic() + options.seconds
    seeds = itertools.takewhile(lambda _: time.monotonic() < deadline, itertools.count(options.seed))
    results = Counter(run_case(checks[seed % len(checks)], seed) for seed in seeds)
    print(", ".join(f"{count} {result}" for result, count in results.most_common()))
    return 1 if results["failed"] else 0


def run_case(check, seed):
    try:
        return "agreed" if check(random.Random(seed)) else "rejected by the reference"
    except TokenmillError:
        return "refused"
    except Exception as error:
        print(f"seed {seed}: {error!r}")
        return "failed"


if __name__ == "__main__":
    sys.exit(main())
