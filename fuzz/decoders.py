"""Compare random chains of decoders, and wild ids, with tokenizers.

    python fuzz/decoders.py SECONDS SEED

Each case must give the right answer or a `TokenmillError`. A failure prints its own seed.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from harness import fuzz
from random_decoders import check_decoders, check_wild_ids

if __name__ == "__main__":
    sys.exit(fuzz(__doc__, [check_decoders, check_wild_ids]))
