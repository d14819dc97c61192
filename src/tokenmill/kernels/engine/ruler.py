"""Counts the tokens in slices of one text, in place.

A slice is a text of its own: it gets the tokenizer's prefix, and its edges are stripped if any text's are.
Counts add up across a seam, so a slice that is too long at a seam is too long at every later place.
"""

import cython
from cython import address, cast, declare, pointer, size_t
from cython.cimports.cpython.exc import PyErr_CheckSignals
from cython.cimports.tokenmill.kernels.engine.texts import Cursor, Document, describe
from cython.cimports.tokenmill.kernels.engine.worker import Pool, Worker
from cython.cimports.tokenmill.kernels.stages.added import Policy

# From this length on, a stretch is counted without the GIL.
LONG_STRETCH = declare(size_t, 8 << 10)
# Signals are heard between steps.
LONGEST_STEP = declare(size_t, 256 << 10)
# The usual length of a token, in units, and how much of an estimate to trust. Both affect only speed.
TOKEN_LENGTH = declare(size_t, 4)
CAUTION = declare(cython.double, 0.875)


@cython.final
@cython.cclass
class Ruler:
    """Positions count the units of the text: characters of a `str`, or bytes."""

    pool: Pool
    policy: Policy
    text: object
    document: Document
    # Units for each token, in the slice that was measured last. It only guides the next search.
    rate: cython.double

    def __init__(self, pool: Pool, policy: Policy, text: "str | bytes") -> None:
        self.pool, self.policy, self.text = pool, policy, text
        self.rate = 1
        describe(text, address(self.document))

    def count(self, start: size_t, end: size_t, seam: size_t = 0) -> int:
        """The tokens of a slice, or those that it has after a seam."""
        seam = max(seam, start)
        if seam > end:
            raise IndexError("the seam lies outside the slice")
        part = self.part(start, end)
        worker = self.pool.take()
        try:
            return self.between(worker, address(part), seam - start, part.length)
        finally:
            self.pool.give_back(worker)

    def count_past(self, limit: size_t) -> int:
        """The tokens of the whole text, or of enough of it to pass `limit`."""
        whole = address(self.document)
        at: size_t = 0
        spent: size_t = 0
        worker = self.pool.take()
        try:
            while at < whole.length and spent <= limit:
                step = min(max(TOKEN_LENGTH * (limit - spent + 1), at // 4), LONGEST_STEP)
                seam = worker.scanner.find_seam(whole, at + step, whole.length)
                at, spent = seam, spent + self.between(worker, whole, at, seam)
            return spent
        finally:
            self.pool.give_back(worker)

    def last_seam(self, start: size_t, end: size_t, budget: size_t) -> tuple[int, int, int]:
        """The last seam up to which a slice fits, its tokens up to there, and the next seam.

        The ends of the slice count as seams. If all of it fits, both seams are `end`.
        """
        part = self.part(start, end)
        at: size_t = 0
        spent: size_t = 0
        # Once a step has gone too far, `beyond` is the first seam from `ceiling` on, and does not fit.
        beyond: size_t = 0
        ceiling = part.length
        worker = self.pool.take()
        try:
            while at + (beyond > 0) < ceiling:
                step = self.step(at, spent, budget - spent)
                target = at + min(step, (ceiling - at) // 2 if beyond else ceiling - at)
                seam = worker.scanner.find_seam(address(part), target, ceiling)
                if beyond and seam == ceiling:
                    ceiling = target
                    continue
                total = spent + self.between(worker, address(part), at, seam)
                if total <= budget:
                    at, spent = seam, total
                else:
                    beyond, ceiling = seam, target
            self.rate = min((at + 1.0) / (spent + 1.0), TOKEN_LENGTH)
            return start + at, spent, start + max(beyond, at)
        finally:
            self.pool.give_back(worker)

    @cython.cfunc
    def part(self, start: size_t, end: size_t) -> Document:
        if not start <= end <= self.document.length:
            raise IndexError("the slice lies outside the text")
        width = self.document.width
        return Document(self.document.data + start * max(width, 1), end - start, width, False)

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def between(
        self, worker: Worker, part: pointer[Document], start: size_t, end: size_t
    ) -> cython.Py_ssize_t:
        PyErr_CheckSignals()
        output = worker.own_output
        output.counting = True
        output.count = output.values.size = output.ends.size = 0
        stop = Cursor(1, 0) if end == part.length else Cursor(0, end)
        worker.run(part, Cursor(0, start), stop, self.policy, output, end - start >= LONG_STRETCH)
        return output.count

    @cython.cfunc
    @cython.exceptval(check=False)
    def step(self, done: size_t, spent: size_t, room: size_t) -> size_t:
        """Most of the way to the budget at the rate so far, but never far more than is done or allowed."""
        expected: cython.double = CAUTION * room * (done + self.rate) / (spent + 1.0)
        most: cython.double = min(TOKEN_LENGTH * (0.0 + done + room), LONGEST_STEP)
        return 1 + cast(size_t, min(expected, most))
