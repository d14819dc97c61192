"""What a worker writes."""

import cython
from cython import bint, cast, pointer, size_t
from cython.cimports.libc.stdint import uint32_t, uint64_t
from cython.cimports.libc.string import memcpy
from cython.cimports.tokenmill.kernels.base.memory import Buffer
from cython.cimports.tokenmill.kernels.base.native import load64, store64
from cython.cimports.tokenmill.kernels.engine.integers import listed


@cython.final
@cython.cclass
class Output:
    """The values of some documents, and the `count` at the end of each. When `counting`, no value is kept."""

    def __init__(self, counting: bint, expected: size_t = 0) -> None:
        self.counting = counting
        self.values, self.ends = Buffer(), Buffer()
        self.values.reserve(0 if counting else 4 * expected)

    def mark_end(self) -> None:
        store64(self.ends.extend(8), self.count)

    def take(self, other: Output) -> None:
        """Move the contents of `other` to the end of this."""
        with cython.nogil:
            memcpy(self.values.extend(other.values.size), other.values.data, other.values.size)
            ends = cast(pointer[uint64_t], self.ends.extend(other.ends.size))
            for index in range(other.ends.size // 8):
                ends[index] = self.count + load64(other.ends.data + 8 * index)
        self.count += other.count
        other.count = other.values.size = other.ends.size = 0

    def to_list(self, start: size_t, end: size_t) -> list[int]:
        if not start <= end <= self.values.size // 4:
            raise IndexError("the range lies outside the ids")
        return listed(cast(pointer[uint32_t], self.values.data) + start, end - start)
