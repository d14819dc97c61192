"""An image as one block of memory: the size of its index, the index, then each value on a cache line."""

from __future__ import annotations

from tokenmill.kernels.base.memory import Buffer
from tokenmill.tables import Image

LINE = 64


def flatten(image: Image) -> memoryview:
    rows, values, offset = [], [], 0
    for name, section in image.items():
        for key, value in section.items():
            kind = "int" if isinstance(value, int) else "str" if isinstance(value, str) else "bytes"
            data = memoryview(
                value if kind == "bytes" else (value if kind == "str" else f"{value:d}").encode()
            )
            rows.append(f"{name} {key} {kind} {offset} {data.nbytes}")
            values.append((offset, data))
            offset += _padded(data.nbytes)
    index = "\n".join(rows).encode()
    start = _padded(8 + len(index))
    block = memoryview(Buffer.of_size(start + offset))
    block[: 8 + len(index)] = len(index).to_bytes(8, "little") + index
    for offset, data in values:
        if data.nbytes:
            block[start + offset : start + offset + data.nbytes] = data.cast("B")
    return block


def unflatten(block: memoryview) -> Image:
    """The buffers of the result are views of the block."""
    index_end = 8 + int.from_bytes(block[:8], "little")
    values = block[_padded(index_end) :]
    image: Image = {}
    for row in str(block[8:index_end], "ascii").splitlines():
        name, key, kind, offset, size = row.split()
        data = values[int(offset) : int(offset) + int(size)]
        image.setdefault(name, {})[key] = (
            data if kind == "bytes" else str(data, "utf-8") if kind == "str" else int(data)
        )
    return image


def _padded(size: int) -> int:
    return -(-size // LINE) * LINE
