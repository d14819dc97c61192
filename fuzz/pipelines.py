"""Compare random BPE pipelines with tokenizers, and try them on bad bytes and damaged tables.

    python fuzz/pipelines.py SECONDS SEED

Each case must give the right answer or a `TokenmillError`. A failure prints its own seed.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from harness import fuzz
from pipeline_check import CHECKS

if __name__ == "__main__":
    sys.exit(fuzz(__doc__, CHECKS))
