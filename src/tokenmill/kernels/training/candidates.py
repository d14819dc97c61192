"""The queue of pairs that may merge: the highest count first, then the lowest symbols.

Most pairs are too rare ever to merge. So only counts of `floor` and above are kept in order, in a heap;
the rest wait unordered until the floor comes down to them.
"""

import cython
from cython import NULL, address, bint, cast, pointer, size_t, sizeof
from cython.cimports.libc.stdint import UINT64_MAX
from cython.cimports.tokenmill.kernels.base.memory import Buffer


@cython.final
@cython.cclass
class Candidates:
    def __init__(self) -> None:
        self.heap, self.waiting = Buffer(), Buffer()
        self.floor = UINT64_MAX

    def push(self, candidate: Candidate) -> cython.int:
        if candidate.count < self.floor:
            cast(pointer[Candidate], self.waiting.extend(sizeof(Candidate)))[0] = candidate
            return 0
        hole: size_t = self.heap.size // sizeof(Candidate)
        self.heap.extend(sizeof(Candidate))
        _rise(cast(pointer[Candidate], self.heap.data), hole, address(candidate))
        return 0

    def best(self) -> pointer[cython.const[Candidate]]:
        """The first of the queue, or NULL if it is empty."""
        while self.heap.size == 0:
            if self.waiting.size == 0:
                return NULL
            self.lower_floor()
        return cast(pointer[Candidate], self.heap.data)

    def pop(self) -> Candidate:
        """Remove what `best` gave."""
        self.heap.size -= sizeof(Candidate)
        heap = cast(pointer[Candidate], self.heap.data)
        best: Candidate = heap[0]
        last: size_t = self.heap.size // sizeof(Candidate)
        hole: size_t = 0
        child: size_t = 1
        while child < last:
            child += outranks(heap + child + 1, heap + child) & (child + 1 < last)
            heap[hole] = heap[child]
            hole, child = child, 2 * child + 1
        moved: Candidate = heap[last]
        _rise(heap, hole, address(moved))
        return best

    def lower_floor(self) -> cython.int:
        waiting = cast(pointer[Candidate], self.waiting.data)
        kept: size_t = 0
        self.floor = self.floor // 3 * 2
        for index in range(self.waiting.size // sizeof(Candidate)):
            if waiting[index].count >= self.floor:
                self.push(waiting[index])
            else:
                waiting[kept] = waiting[index]
                kept += 1
        self.waiting.size = kept * sizeof(Candidate)
        return 0


def outranks(one: pointer[cython.const[Candidate]], other: pointer[cython.const[Candidate]]) -> bint:
    """Counts are below 2**63, so the tie-break can be added to one."""
    return one.count + (one.pair < other.pair) > other.count


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _rise(heap: pointer[Candidate], hole: size_t, candidate: pointer[Candidate]) -> cython.void:
    while hole and outranks(candidate, heap + (hole - 1) // 2):
        heap[hole] = heap[(hole - 1) // 2]
        hole = (hole - 1) // 2
    heap[hole] = candidate[0]
