"""Specs to files."""

import os
from pathlib import Path

from tokenmill.atomic import replacing
from tokenmill.errors import InputError
from tokenmill.formats import tokenizer_json
from tokenmill.spec import Spec


def save(spec: Spec, path: str | os.PathLike[str]) -> None:
    target = (
        Path(path, "tokenizer.json")
        if os.path.isdir(path) or os.fspath(path).endswith(os.sep)
        else Path(path)
    )
    data = tokenizer_json.write(spec)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with replacing(target) as scratch:
            scratch.write_bytes(data)
    except OSError as error:
        raise InputError(f"cannot write {target}: {error.strerror}") from error
