"""Run every benchmark in turn, on a machine with nothing else running. It takes about an hour.

    TOKENMILL_TEST_DATA=DATA python benchmarks/run.py [NAME...]

The peers are installed in environments of their own on first use. Each benchmark also runs alone.
"""

import subprocess
import sys

from harness import HERE

BENCHMARKS = ["encoding", "training", "drop_in", "command", "packing", "chunking", "scaling"]

if __name__ == "__main__":
    for name in sys.argv[1:] or BENCHMARKS:
        print(f"## {name}\n", flush=True)
        subprocess.run([sys.executable, HERE / f"{name}.py"], check=True)
