"""The output folder, and the record of what in it is ours.

A shard is written in the staging folder, then entered in the journal, then moved into place. So whenever the
process dies, all our shard files are in the journal, and one that the journal lacks is a stranger's.
The manifest comes last and replaces the journal.
"""

import json
import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path

import msgspec
from msgspec.structs import asdict, replace

from tokenmill.corpus import Summary
from tokenmill.errors import InputError
from tokenmill.packing.manifest import FORMAT_VERSION, SHARD_NAME, File, Job, Manifest, Part, Shard, to_json
from tokenmill.packing.shards import Staged

MANIFEST = "manifest.json"
JOURNAL = ".tokenmill-journal"
STAGING = ".tokenmill-staging"


class Folder:
    """`shards` and `parts` are those that are finished."""

    def __init__(self, path: Path, job: Job) -> None:
        self.path, self.job = path, job
        self.staging = path / STAGING
        self.shards: list[Shard] = []
        self.parts: list[Part] = []

    def resume(self, overwrite: bool) -> None:
        """Keep the sound shards of an earlier run of this job, or with `overwrite` none of any job."""
        job, shards, parts = self._read_earlier()
        self._refuse_strangers(shards)
        if job and shards and not overwrite:
            self._check_same(job)
            self.shards = list(takewhile(self._is_sound, shards))
            self.parts = parts[: shards[len(self.shards)].part] if self.shards != shards else parts
        if job:
            self._write_journal([job, *shards, *parts])
        if self.shards != shards:
            (self.path / MANIFEST).unlink(missing_ok=True)
        for shard in shards[len(self.shards) :]:
            for file in shard.files:
                (self.path / file.name).unlink(missing_ok=True)
        self._write_journal([self.job, *self.shards, *self.parts])

    def commit(self, finished: Staged | Part) -> None:
        if isinstance(finished, Part):
            self._enter(finished)
            self.parts.append(finished)
            return
        files = [
            replace(file, name=f"shard-{len(self.shards):05}{file.name}") for file in finished.shard.files
        ]
        self.shards.append(replace(finished.shard, files=files))
        self._enter(self.shards[-1])
        for path, file in zip(finished.paths, files, strict=True):
            path.replace(self.path / file.name)

    def finish(self, summary: Summary) -> Manifest:
        manifest = Manifest(
            **asdict(self.job),
            documents=sum(shard.documents for shard in self.shards),
            tokens=sum(shard.tokens for shard in self.shards),
            replaced=summary.replaced,
            skipped=Part.of(summary).skipped,
            shards=self.shards,
            parts=self.parts,
        )
        self._replace(MANIFEST, to_json(manifest, indent=2))
        (self.path / JOURNAL).unlink()
        return manifest

    def _read_earlier(self) -> tuple[Job | None, list[Shard], list[Part]]:
        manifest = self._read(MANIFEST, Manifest) if os.path.lexists(self.path / MANIFEST) else None
        if (self.path / JOURNAL).exists():
            job, *records = self._read(JOURNAL, Job | Shard | Part)
            shards = [record for record in records if isinstance(record, Shard)]
            parts = [record for record in records if isinstance(record, Part)]
            return (job if isinstance(job, Job) else None), shards, parts
        if manifest and isinstance(manifest[0], Manifest):
            return manifest[0].job, manifest[0].shards, manifest[0].parts
        return None, [], []

    def _read(self, name: str, kind: object) -> list[object]:
        """The journal's last line counts only if it was written to its end."""
        data = (self.path / name).read_bytes()
        try:
            texts = [data] if name == MANIFEST else data.split(b"\n")[:-1] or [b""]
            records: list[object] = [msgspec.convert(json.loads(text), kind) for text in texts]
        except (ValueError, RecursionError):
            records = []
        if not records or getattr(records[0], "format_version", None) != FORMAT_VERSION:
            raise InputError(
                f"{self.path / name} was not written by this version of tokenmill pack; "
                "move it away, or choose another --output"
            )
        return records

    def _refuse_strangers(self, shards: list[Shard]) -> None:
        ours = {file.name for shard in shards for file in shard.files}
        for name in sorted(os.listdir(self.path)):
            if re.match(SHARD_NAME, name) and name not in ours:
                raise InputError(
                    f"{self.path / name} is not from a job that this folder has a record of; "
                    "move it away, or choose another --output"
                )

    def _check_same(self, earlier: Job) -> None:
        if any(file.bytes is None for file in self.job.inputs):
            change = "piped input cannot be compared with it"
        elif earlier.inputs != self.job.inputs:
            changed = sorted(file.path for file in {*earlier.inputs} ^ {*self.job.inputs})
            change = f"the inputs have changed ({changed[0] if changed else 'their order'})"
        elif earlier != self.job:
            old, new = ({**asdict(job), "reading": None, **job.reading} for job in (earlier, self.job))
            change = f"the options have changed ({', '.join(key for key in new if old.get(key) != new[key])})"
        else:
            return
        raise InputError(
            f"{self.path} holds shards of an earlier job, and {change}; "
            "choose another --output, or pass --overwrite to start again"
        )

    def _is_sound(self, shard: Shard) -> bool:
        paths = [self.path / file.name for file in shard.files]
        return all(path.is_file() and File.describe(path, path.name) in shard.files for path in paths)

    def _write_journal(self, records: list[Job | Shard | Part]) -> None:
        self._replace(JOURNAL, b"".join(map(to_json, records)))

    def _enter(self, record: Shard | Part) -> None:
        with (self.path / JOURNAL).open("ab") as journal:
            journal.write(to_json(record))

    def _replace(self, name: str, data: bytes) -> None:
        """The scratch copy lies in the staging folder, which the next run clears if this one is killed."""
        (self.staging / name).write_bytes(data)
        (self.staging / name).replace(self.path / name)


@contextmanager
def open_folder(path: Path, job: Job, overwrite: bool) -> Iterator[Folder]:
    """If the job fails before its first shard, nothing of it is left."""
    is_new = not path.exists()
    path.mkdir(parents=True, exist_ok=True)
    with _locked(path):
        folder = Folder(path, job)
        shutil.rmtree(folder.staging, ignore_errors=True)
        try:
            folder.staging.mkdir(exist_ok=True)
            folder.resume(overwrite)
            try:
                yield folder
            finally:
                if not folder.shards:
                    (path / JOURNAL).unlink(missing_ok=True)
        finally:
            shutil.rmtree(folder.staging, ignore_errors=True)
            if is_new and not os.listdir(path):
                path.rmdir()


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """The system lifts the lock when the process ends, however it does. Not every file system has locks."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    descriptor = os.open(path, os.O_RDONLY)
    try:
        with suppress(OSError):
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(
                    f"another job is packing into {path}; wait, or choose another --output"
                ) from None
        yield
    finally:
        os.close(descriptor)
