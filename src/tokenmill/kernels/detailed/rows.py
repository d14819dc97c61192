"""One input for a model, as runs. Each field is built when it is read, as a list or into an array."""

import cython
from cython import address, bint, cast, declare, pointer, size_t
from cython.cimports.cpython.exc import PyErr_CheckSignals
from cython.cimports.cpython.list import PyList_GET_ITEM, PyList_New, PyList_SET_ITEM
from cython.cimports.cpython.ref import Py_INCREF
from cython.cimports.libc.stdint import int64_t
from cython.cimports.tokenmill.kernels.base.native import prefetch, untrack
from cython.cimports.tokenmill.kernels.detailed.runs import (
    ATTENTION_MASK,
    IDS,
    OFFSETS,
    SEQUENCE_IDS,
    SPECIAL_TOKENS_MASK,
    TYPE_IDS,
    WORD_IDS,
    Field,
    Run,
)
from cython.cimports.tokenmill.kernels.engine.integers import INTEGERS, integer, place_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any, Self

# Lists are filled from scratch memory for this many tokens.
BLOCK = declare(cython.const[size_t], 256)
# The offsets of short tokens near the start of a text recur in every text, so each is one tuple.
SHARED_STARTS = declare(cython.const[size_t], 8192)
SHARED_LENGTHS = declare(cython.const[size_t], 16)
UNSHARED = declare(size_t, SHARED_STARTS * SHARED_LENGTHS)
_pairs = declare(list, [None] * (UNSHARED + 1))
untrack(cast(cython.p_void, _pairs))


@cython.cclass
class Row:
    """The compiled base of `Encoding`.

    `_ranges` has, for each sequence, its first run and the one after its last. It may be shared, so it is
    replaced and never changed. `_overflow` and `_padding` say how to make the windows that did not fit.
    """

    def __init__(
        self, runs: "tuple[Run, ...]" = (), ranges: "dict[int, tuple[int, int]] | None" = None
    ) -> None:
        self.hold(runs, ranges or {})
        self._overflow: Any = None
        self._padding: Any = None

    def hold(self, runs: "Any", ranges: "Any") -> cython.int:
        size: size_t = 0
        for run in runs:
            size += cast(Run, run, typecheck=True).size
        self._runs, self._ranges, self.size = runs, ranges, size
        return 0

    def _pad(self, padding: Run, length: size_t, left: bint) -> cython.int:
        if self._overflow is not None:
            self._padding = (padding, length, left)
        if length <= self.size:
            return 0
        runs = (padding.placed(padding.tokens, 0, length - self.size),)
        if not left:
            return self.hold(self._runs + runs, self._ranges)
        ranges = {sequence: (first + 1, end + 1) for sequence, (first, end) in self._ranges.items()}
        return self.hold(runs + self._runs, ranges)

    @classmethod
    def _joining(cls, rows: "Iterable[Row]") -> "Self":
        """Rows end to end. Where two have a range for one sequence, the later one's stays."""
        runs: list[Run] = []
        ranges = {}
        row: Row
        for row in rows:
            for sequence, (first, end) in row._ranges.items():
                ranges[sequence] = (len(runs) + first, len(runs) + end)
            runs += row._runs
        return cls(tuple(runs), ranges)

    def __len__(self) -> int:
        return self.size

    @property
    def n_sequences(self) -> int:
        return len(self._ranges) or 1

    @property
    def ids(self) -> list[int]:
        return self.listed(IDS)

    @property
    def type_ids(self) -> list[int]:
        return self.listed(TYPE_IDS)

    @property
    def attention_mask(self) -> list[int]:
        """0 for padding, and 1 for every other token."""
        return self.listed(ATTENTION_MASK)

    @property
    def special_tokens_mask(self) -> list[int]:
        """1 for the template's tokens and for padding, and 0 for those of the text."""
        return self.listed(SPECIAL_TOKENS_MASK)

    @property
    def sequence_ids(self) -> "list[int | None]":
        """0 for the tokens of the text, 1 for those of its pair, and None for the rest."""
        return self.listed(SEQUENCE_IDS)

    @property
    def word_ids(self) -> "list[int | None]":
        """The number of each token's word in its own sequence."""
        return self.listed(WORD_IDS)

    @property
    def offsets(self) -> "list[tuple[int, int]]":
        """Where each token starts and ends in the original text, or in its word if that was given split."""
        return self.listed(OFFSETS)

    @property
    def tokens(self) -> list[str]:
        names = []
        run: Run
        for run in self._runs:
            if run.size:
                run.tokens.locate()
            for position in range(run.size):
                if position % BLOCK == 0:
                    PyErr_CheckSignals()
                names.append(run.tokens.name(run.index_of(position)))
        return names

    def sequence_of(self, run: cython.Py_ssize_t) -> int64_t:
        """As in tokenizers, later sequences win, and one with no range covers everything."""
        for sequence in range(max(len(self._ranges), 1) - 1, -1, -1):
            first, end = self._ranges.get(sequence, (run, run + 1))
            if first <= run < end:
                return sequence
        return -1

    def listed(self, field: Field) -> "list[Any]":
        values = declare(int64_t[512])
        runs = self._runs
        result = PyList_New(self.size)
        # The garbage collector would visit each number several times, which costs a fifth of the whole job.
        untrack(cast(cython.p_void, result))
        done: size_t = 0
        for index in range(len(runs)):
            run: Run = runs[index]
            sequence = self.sequence_of(index) if field == SEQUENCE_IDS else 0
            first: size_t = 0
            while first < run.size:
                PyErr_CheckSignals()
                count = min(run.size - first, BLOCK)
                run.write(field, sequence, first, count, values)
                _fetch_objects(field, values, count)
                for position in range(count):
                    item = _pair(values + 2 * position) if field == OFFSETS else _number(values[position])
                    Py_INCREF(item)
                    PyList_SET_ITEM(result, done + position, item)
                first, done = first + count, done + count
        return result


def write_rows(rows: "list[Row]", field: Field, array: int64_t[:, ::1]) -> None:
    """Put one field of each row in a line of `array`, which is not empty."""
    width: size_t = 2 if field == OFFSETS else 1
    row: Row
    for line, row in enumerate(rows):
        PyErr_CheckSignals()
        runs = row._runs
        if line >= array.shape[0] or width * row.size != array.shape[1]:
            raise IndexError("the rows do not have the array's shape")
        out: pointer[int64_t] = address(array[line, 0])
        for index in range(len(runs)):
            run: Run = runs[index]
            if run.size:
                run.write(field, row.sequence_of(index) if field == SEQUENCE_IDS else 0, 0, run.size, out)
                out += width * run.size


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _fetch_objects(field: Field, values: pointer[int64_t], count: size_t) -> cython.void:
    """Start reading the shared objects of a block together, before any branch can hold the reads up."""
    for position in range(count):
        if field == OFFSETS:
            prefetch(PyList_GET_ITEM(_pairs, _place_of_pair(values + 2 * position)))
        else:
            prefetch(place_of(INTEGERS, min(cast(size_t, values[position]), INTEGERS.count)))


@cython.cfunc
@cython.inline
def _number(value: int64_t) -> object:
    return None if value < 0 else integer(value)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _place_of_pair(values: pointer[int64_t]) -> size_t:
    """Its index in `_pairs`, or UNSHARED."""
    start: size_t = values[0]
    length: size_t = values[1] - values[0]
    return (
        start * SHARED_LENGTHS + length if (start < SHARED_STARTS) & (length < SHARED_LENGTHS) else UNSHARED
    )


@cython.cfunc
@cython.inline
def _pair(values: pointer[int64_t]) -> object:
    place = _place_of_pair(values)
    if _pairs[place] is not None:
        return _pairs[place]
    pair = (integer(values[0]), integer(values[1]))
    # A tuple of ints is in no cycle, so the garbage collector need never visit it.
    untrack(cast(cython.p_void, pair))
    if place != UNSHARED:
        _pairs[place] = pair
    return pair
