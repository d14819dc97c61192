"""Compare random regexes, splits and replacements with tokenizers and tiktoken.

    python fuzz/regexes.py SECONDS SEED

Each case must give the references' answer or a `TokenmillError`. A failure prints its own seed.
"""

import argparse
import itertools
import random
import sys
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from pattern_checks import CHECKS

from tokenmill import TokenmillError


def run_case(seed):
    try:
        return "agreed" if CHECKS[seed % len(CHECKS)](random.Random(seed)) else "rejected by the reference"
    except TokenmillError:
        return "refused"
    except Exception as error:
        print(f"seed {seed}: {error!r}")
        return "failed"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("seconds", type=float)
    parser.add_argument("seed", type=int)
    options = parser.parse_args()
    deadline = time.monotonic() + options.seconds
    seeds = itertools.takewhile(lambda _: time.monotonic() < deadline, itertools.count(options.seed))
    results = Counter(map(run_case, seeds))
    print(", ".join(f"{count} {result}" for result, count in results.most_common()))
    return 1 if results["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
