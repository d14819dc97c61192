"""What the fuzzers share: run seeded cases for some seconds, and count how they ended."""

import argparse
import itertools
import random
import time
from collections import Counter

from tokenmill import TokenmillError


def fuzz(description, checks):
    """A check takes a `Random`, and returns whether the reference had an answer. Returns the exit status."""
    parser = argparse.ArgumentParser(description=description.splitlines()[0])
    parser.add_argument("seconds", type=float)
    parser.add_argument("seed", type=int)
    options = parser.parse_args()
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
