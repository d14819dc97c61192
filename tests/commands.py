"""Running the command, in this process or in one of its own."""

import io
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from types import SimpleNamespace

import tokenmill
from tokenmill.cli import main

COMMAND = [sys.executable, "-m", "tokenmill"]


def environment():
    return {**os.environ, "PYTHONPATH": str(Path(tokenmill.__path__[0]).parent)}


def run(*words):
    """The exit `status`, with standard output as `data` and `out`, and standard error as `err`."""
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        status = main(list(map(str, words)))
    out.flush()
    data = out.buffer.getvalue()
    return SimpleNamespace(status=status, data=data, out=data.decode(errors="replace"), err=err.getvalue())


def start(*words, **options):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen([*COMMAND, *map(str, words)], env=environment(), **{**pipes, **options})


def pipe(data, *words):
    process = start(*words)
    out, err = process.communicate(data, timeout=60)
    assert process.returncode == 0, err
    return out
