"""`tokenmill.pack`: from options to a job, and from the job's parts to a finished folder."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from xxhash import xxh3_128

from tokenmill.corpus import Corpus
from tokenmill.corpus.parts import divide
from tokenmill.corpus.sources import is_url
from tokenmill.errors import InputError, TokenmillError
from tokenmill.loading import load
from tokenmill.packing.encoding import DocumentEncoder, separator_id
from tokenmill.packing.folder import Folder, open_folder
from tokenmill.packing.layouts import LAYOUTS
from tokenmill.packing.manifest import Format, Input, Job, Manifest, Part
from tokenmill.packing.shards import Staged, Task, pack_part
from tokenmill.tokenizer import Tokenizer

SHARD_TOKENS = 100_000_000
PART_BYTES = 1 << 30

PathLike = str | os.PathLike[str]
Progress = Callable[[int], None]


def pack(
    tokenizer: Tokenizer | PathLike,
    inputs: Corpus | PathLike | Iterable[PathLike],
    output: PathLike,
    *,
    format: Format = "npy",
    eos: str | int | None = None,
    bos: str | int | None = None,
    shard_tokens: int = SHARD_TOKENS,
    part_bytes: int = PART_BYTES,
    allow_dropped: bool = False,
    overwrite: bool = False,
    threads: int | None = None,
    ray: str | None = None,
    progress: Progress | None = None,
) -> Manifest:
    """Tokenize a corpus into shards in the folder `output`, or finish an interrupted run of the same job.

    Pass a `Corpus` to set the reader's options. The files do not depend on `threads` or `ray`.
    `progress` is told of the input's bytes as they are read.

        pack("cl100k_base", "data/*.jsonl", "packed", eos="<|endoftext|>")
    """
    if format not in LAYOUTS:
        raise InputError(f"format is {format!r}, but must be one of {', '.join(LAYOUTS)}")
    if min(shard_tokens, part_bytes) < 1:
        raise InputError("shard_tokens and part_bytes must be at least 1")
    if is_url(os.fspath(output)):
        raise InputError(f"{output}: the output must be a local or mounted folder")
    if os.path.isfile(output):
        raise InputError(f"{output} is a file; name a folder as the output")
    corpus = inputs if isinstance(inputs, Corpus) else Corpus(inputs, exclude=output)
    tokenizer = tokenizer if isinstance(tokenizer, Tokenizer) else load(tokenizer)
    job = Job(
        format=format,
        dtype=LAYOUTS[format].dtype_for(tokenizer.vocab_size),
        tokenizer_hash=xxh3_128(tokenizer._program.facts["spec"]).hexdigest(),
        vocab_size=tokenizer.vocab_size,
        bos=separator_id(tokenizer, bos),
        eos=separator_id(tokenizer, eos),
        shard_tokens=shard_tokens,
        part_bytes=part_bytes,
        allow_dropped=allow_dropped,
        reading=corpus.settings.describe(),
        inputs=[Input(source.name, source.size, source.version, source.format) for source in corpus.sources],
    )
    encoder = DocumentEncoder(tokenizer, job)
    try:
        with open_folder(Path(output).absolute(), job, overwrite) as folder:
            tasks = _remaining(corpus, folder, progress)
            results: Iterable[Iterable[Staged | Part]]
            if ray is None:
                results = (pack_part(task, encoder, folder.staging, threads, progress) for task in tasks)
            else:
                results = _on_cluster(ray, tasks, tokenizer, folder, progress)
            for result in results:
                for finished in result:
                    folder.commit(finished)
            return _finish(corpus, folder)
    except OSError as error:
        raise TokenmillError(
            f"cannot write to {output}: {error.strerror or error}; "
            "once that is mended, the same command resumes"
        ) from error


def _remaining(corpus: Corpus, folder: Folder, progress: Progress | None) -> list[Task]:
    parts, first = divide(corpus, folder.job.part_bytes), len(folder.parts)
    if progress:
        progress(sum(part.size or 0 for part in parts[:first]))
    done = sum(shard.documents for shard in folder.shards if shard.part == first)
    return [
        Task(number, parts[number], done if number == first else 0) for number in range(first, len(parts))
    ]


def _on_cluster(
    address: str, tasks: list[Task], tokenizer: Tokenizer, folder: Folder, progress: Progress | None
) -> Iterator[Iterable[Staged | Part]]:
    from tokenmill.cluster import check_reachable, map_tasks

    for task in tasks:
        check_reachable(task.corpus)
    results = map_tasks(address, _pack_on_node, tasks, tokenizer, folder.job, folder.staging)
    for result, task in zip(results, tasks, strict=True):
        yield result
        if progress:
            progress(task.corpus.size or 0)


def _pack_on_node(task: Task, tokenizer: Tokenizer, job: Job, staging: Path) -> list[Staged | Part]:
    if not staging.is_dir():
        raise InputError(f"a node cannot see {staging.parent}; put --output on a file system that all share")
    return list(pack_part(task, DocumentEncoder(tokenizer, job), staging, 1))


def _finish(corpus: Corpus, folder: Folder) -> Manifest:
    for source in corpus.sources:
        if source.has_changed():
            raise InputError(f"{source} changed while it was being packed; start again with --overwrite")
    summary = corpus.restart()
    for part in folder.parts:
        part.add_to(summary)
    if not folder.shards:
        raise InputError("; ".join(["the input has no documents", *summary.losses()]))
    manifest = folder.finish(summary)
    summary.documents = manifest.documents
    return manifest
