"""Specs to files."""

import os
from pathlib import Path

from tokenmill.atomic import replacing
from tokenmill.errors import InputError
from tokenmill.formats import tokenizer_json
from tokenmill.spec import Spec


def save(spec: Spec, path: str | os.PathLike[str]) -> None:
    write_file(tokenizer_json.write(spec), path, "tokenizer.json")


def write_file(data: bytes, path: str | os.PathLike[str], name: str) -> str:
    """Write at `path`, or under `name` in it if it is a folder. Returns where."""
    target = Path(path, name) if os.path.isdir(path) or os.fspath(path).endswith(os.sep) else Path(path)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with replacing(target) as scratch:
            scratch.write_bytes(data)
    except OSError as error:
        raise InputError(f"cannot write {target}: {error.strerror}") from error
    return str(target)
