"""The queue of pairs that may merge: the highest count first, then the lowest symbols.

Most pairs are too rare ever to merge. So only counts of `floor` and above are kept in order, in a heap;
the rest wait unordered until the floor comes down to them.
"""

import cython
from cython.cimports.libc.stdint import UINT64_MAX
from cython.cimports.tokenmill.kernels.memory import Buffer


@cython.final
@cython.cclass
class Candidates:
    def __init__(self) -> None:
        self.heap, self.waiting = Buffer(), Buffer()
        self.floor = UINT64_MAX

    def push(self, candidate: Candidate) -> cython.int:
        if candidate.count < self.floor:
            cython.cast(cython.pointer[Candidate], self.waiting.extend(cython.sizeof(Candidate)))[0] = (
                candidate
            )
            return 0
        hole: cython.size_t = self.heap.size // cython.sizeof(Candidate)
        self.heap.extend(cython.sizeof(Candidate))
        _rise(cython.cast(cython.pointer[Candidate], self.heap.data), hole, cython.address(candidate))
        return 0

    def best(self) -> cython.pointer[cython.const[Candidate]]:
        """The first of the queue, or NULL if it is empty."""
        while self.heap.size == 0:
            if self.waiting.size == 0:
                return cython.NULL
            self.lower_floor()
        return cython.cast(cython.pointer[Candidate], self.heap.data)

    def pop(self) -> Candidate:
        """Remove what `best` gave."""
        self.heap.size -= cython.sizeof(Candidate)
        heap = cython.cast(cython.pointer[Candidate], self.heap.data)
        best: Candidate = heap[0]
        last: cython.size_t = self.heap.size // cython.sizeof(Candidate)
        hole: cython.size_t = 0
        child: cython.size_t = 1
        while child < last:
            child += outranks(heap + child + 1, heap + child) & (child + 1 < last)
            heap[hole] = heap[child]
            hole, child = child, 2 * child + 1
        moved: Candidate = heap[last]
        _rise(heap, hole, cython.address(moved))
        return best

    def lower_floor(self) -> cython.int:
        waiting = cython.cast(cython.pointer[Candidate], self.waiting.data)
        kept: cython.size_t = 0
        self.floor = self.floor // 3 * 2
        for index in range(self.waiting.size // cython.sizeof(Candidate)):
            if waiting[index].count >= self.floor:
                self.push(waiting[index])
            else:
                waiting[kept] = waiting[index]
                kept += 1
        self.waiting.size = kept * cython.sizeof(Candidate)
        return 0


def outranks(
    one: cython.pointer[cython.const[Candidate]], other: cython.pointer[cython.const[Candidate]]
) -> cython.bint:
    """Counts are below 2**63, so the tie-break can be added to one."""
    return one.count + (one.pair < other.pair) > other.count


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _rise(
    heap: cython.pointer[Candidate], hole: cython.size_t, candidate: cython.pointer[Candidate]
) -> cython.void:
    while hole and outranks(candidate, heap + (hole - 1) // 2):
        heap[hole] = heap[(hole - 1) // 2]
        hole = (hole - 1) // 2
    heap[hole] = candidate[0]
