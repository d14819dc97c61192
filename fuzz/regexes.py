"""Compare random regexes, splits and replacements with tokenizers and tiktoken.

    python fuzz/regexes.py SECONDS SEED

Each case must give the references' answer or a `TokenmillError`. A failure prints its own seed.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from harness import fuzz
from pattern_checks import CHECKS

if __name__ == "__main__":
    sys.exit(fuzz(__doc__, CHECKS))
