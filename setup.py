"""Compile every module in `kernels/` with Cython.

TOKENMILL_CHECKED=1 adds the address and undefined-behaviour sanitizers and Cython's own checks.
"""

import multiprocessing
import os
import platform
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

CHECKED = os.environ.get("TOKENMILL_CHECKED") == "1"
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"] if CHECKED else []
OPTIMIZATION = ["-O1", "-g"] if CHECKED else ["-O3", "-g0"]
# The instructions that NumPy requires too: POPCNT and 128-bit vectors up to SSE4.2.
BASELINE = ["-march=x86-64-v2"] if platform.machine().lower() in ("x86_64", "amd64") else []

DIRECTIVES = {
    "language_level": 3,
    "boundscheck": CHECKED,
    "initializedcheck": CHECKED,
    "wraparound": False,
    "cdivision": True,
    "auto_pickle": False,
    "infer_types": True,
    # Built-in functions are quicker to call than Cython's own kind. Their docstrings carry their signatures.
    "binding": False,
    "embedsignature": True,
    "embedsignature.format": "clinic",
}

kernels = [
    Extension(
        f"tokenmill.kernels.{path.parent.name}.{path.stem}",
        [path.as_posix()],
        extra_compile_args=[*OPTIMIZATION, *BASELINE, "-Wno-sign-compare", *SANITIZERS],
        extra_link_args=SANITIZERS,
    )
    for path in sorted(Path("src/tokenmill/kernels").glob("*/[a-z]*.py"))
]

setup(
    ext_modules=cythonize(
        kernels,
        build_dir="build/checked" if CHECKED else "build/cython",
        include_path=["src"],
        # Other ways to start a process would run this script again.
        nthreads=os.cpu_count() if multiprocessing.get_start_method() == "fork" else 0,
        compiler_directives=DIRECTIVES,
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
