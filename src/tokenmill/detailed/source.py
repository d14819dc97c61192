"""A tokenizer's workers and tables for detailed encoding. Those for offsets are made on first use."""

from functools import cache, partial

from tokenmill.batch import encode_all
from tokenmill.kernels.detailed.locator import LocatingWorker
from tokenmill.kernels.detailed.tokens import Names, Source
from tokenmill.kernels.engine.encoder import Mode
from tokenmill.kernels.engine.worker import Pool
from tokenmill.program import Program
from tokenmill.tables import Image, Section
from tokenmill.tables.cache import cached, key_of


def open_source(program: Program, mode: Mode, hiding: bool, cache_bytes: int) -> Source:
    """`hiding` is as it was when `mode` was made."""
    read_names = cache(partial(_names, program))

    def make_worker() -> LocatingWorker:
        front, _, model = program.encoder(literal=True, hiding=hiding)
        names = read_names()
        lengths = names.get("lengths") if _spells_every_byte(model) else None
        return LocatingWorker(front, model, cache_bytes, names.get("unknown"), lengths)

    locating_pool = Pool(make_worker, mode.pool.random)
    return Source(mode.pool, locating_pool, mode.bare, lambda: Names(read_names()), encode_all)


def _spells_every_byte(model: Section) -> bool:
    """Whether a word's tokens have between them one character for each of its bytes."""
    return bool(model.get("byte_level")) and -1 not in memoryview(model["byte_symbols"]).cast("i")


def _names(program: Program) -> Section:
    def compile_image() -> Image:
        from tokenmill.compiler.models.names import compile_names

        return {"names": compile_names(program.spec.model)}

    return cached(key_of(program.key, "names"), compile_image)["names"]
