"""Specs to files."""

import os
from pathlib import Path

from tokenmill.atomic import replacing
from tokenmill.errors import InputError
from tokenmill.formats import tokenizer_json
from tokenmill.formats.companions import TEMPLATE, Companions, has_template
from tokenmill.spec import Spec


def save(spec: Spec, path: str | os.PathLike[str], companions: Companions) -> None:
    """A folder gets the files of the chat template too. A path that names a file gets that file alone."""
    beside = companions if _is_folder(path) and has_template(companions) else {}
    if beside and TEMPLATE not in beside and Path(path, TEMPLATE).exists():
        raise InputError(f"{Path(path, TEMPLATE)} would hide this tokenizer's chat template; move it away")
    for name, data in {"tokenizer.json": tokenizer_json.write(spec), **beside}.items():
        write_file(data, path, name)


def write_file(data: bytes, path: str | os.PathLike[str], name: str) -> str:
    """Write at `path`, or under `name` in it if it is a folder. Returns where."""
    target = file_at(path, name)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with replacing(target) as scratch:
            scratch.write_bytes(data)
    except OSError as error:
        raise InputError(f"cannot write {target}: {error.strerror}") from error
    return str(target)


def file_at(path: str | os.PathLike[str], name: str) -> Path:
    return Path(path, name) if _is_folder(path) else Path(path)


def _is_folder(path: str | os.PathLike[str]) -> bool:
    return os.path.isdir(path) or os.fspath(path).endswith(os.sep)
