"""Compare random normalizers, damaged character maps and invalid text with tokenizers.

    python fuzz/normalizers.py SECONDS SEED

Each case must give the right answer or a `TokenmillError`. A failure prints its own seed.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from harness import fuzz
from random_normalizers import check_damaged_map, check_invalid_bytes, check_normalizers

if __name__ == "__main__":
    sys.exit(fuzz(__doc__, [check_damaged_map, check_invalid_bytes, check_normalizers]))
