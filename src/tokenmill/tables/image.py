"""An image as one block of memory: the size of its index, the index, then each value on a cache line."""

from __future__ import annotations

from tokenmill.kernels.base.memory import Buffer
from tokenmill.tables import Image

LINE = 64
SIZE_BYTES = 8


def flatten(image: Image) -> memoryview:
    rows, values, offset = [], [], 0
    for name, section in image.items():
        for key, value in section.items():
            kind, data = _encoded(value)
            rows.append(f"{name} {key} {kind} {offset} {data.nbytes}")
            values.append((offset, data))
            offset += _padded(data.nbytes)
    index = "\n".join(rows).encode()
    start = _padded(SIZE_BYTES + len(index))
    block = memoryview(Buffer.of_size(start + offset))
    block[: SIZE_BYTES + len(index)] = len(index).to_bytes(SIZE_BYTES, "little") + index
    for offset, data in values:
        if data.nbytes:
            block[start + offset : start + offset + data.nbytes] = data.cast("B")
    return block


def unflatten(block: memoryview) -> Image:
    """The buffers of the result are views of the block."""
    index_end = SIZE_BYTES + int.from_bytes(block[:SIZE_BYTES], "little")
    values = block[_padded(index_end) :]
    image: Image = {}
    for row in str(block[SIZE_BYTES:index_end], "ascii").splitlines():
        name, key, kind, offset, size = row.split()
        data = values[int(offset) : int(offset) + int(size)]
        image.setdefault(name, {})[key] = data if kind == "bytes" else _decoded(kind, data)
    return image


def _encoded(value: int | str | bytes) -> tuple[str, memoryview]:
    if isinstance(value, int):
        return "int", memoryview(b"%d" % value)
    if isinstance(value, str):
        return "str", memoryview(value.encode())
    return "bytes", memoryview(value)


def _decoded(kind: str, data: memoryview) -> int | str:
    return int(data) if kind == "int" else str(data, "utf-8")


def _padded(size: int) -> int:
    return -(-size // LINE) * LINE
