"""Two splits in a row as one machine.

Where the second split's pieces end depends on the first one's left state. So the fused right state holds the
first one's right state and, for each of its left states, the right state that the second would have.
"""

from tokenmill.patterns.alphabet import END, overlay
from tokenmill.patterns.budget import Budget
from tokenmill.patterns.machine import CLOSE, INSIDE, MARK_BITS, MARKS, OPEN, Machine, build
from tokenmill.patterns.numbering import Numbering


def fuse(outer: Machine, inner: Machine, budget: Budget) -> Machine:
    """The machine that splits with `outer`, then splits each piece with `inner`."""
    budget.spend(cells=4 * (outer.moves.size + inner.moves.size))
    alphabet, table = overlay(outer.alphabet, inner.alphabet, budget)
    kinds = table.tolist()
    outer_back, outer_moves = outer.back.tolist(), outer.moves.tolist()
    inner_back, inner_moves = inner.back.tolist(), inner.moves.tolist()
    rights = Numbering([(0, (0,) * outer.moves.shape[2])])

    def step_back(
        right: int, seen: tuple[int, ...], kind: int, inner_kind: int
    ) -> tuple[int, tuple[int, ...]]:
        """A character that does not continue a piece looks like the end of the text to those before it."""
        return outer_back[right][kind], tuple(
            inner_back[seen[move >> MARK_BITS]][inner_kind] if move & (OPEN | INSIDE) == INSIDE else 0
            for move in outer_moves[right][kind]
        )

    def move(left: tuple[int, int], after: int, kind: int) -> tuple[tuple[int, int], int]:
        (right, seen), (outer_kind, inner_kind) = rights.found[after], kinds[kind]
        outer_move = outer_moves[right][outer_kind][left[0]]
        outer_left, inner_left, marks = outer_move >> MARK_BITS, left[1], 0
        if outer_move & CLOSE:
            inner_left, marks = 0, inner_moves[0][END][inner_left] & MARKS
        if outer_move & INSIDE:
            inner_move = inner_moves[seen[outer_left]][inner_kind][inner_left]
            inner_left, marks = inner_move >> MARK_BITS, marks | inner_move & MARKS
        return (outer_left, inner_left), marks

    back = []
    for right, seen in rights.found:
        budget.spend(len(kinds) * (4 + len(seen) // 4))
        back.append([rights[step_back(right, seen, *pair)] for pair in kinds])
    return build(alphabet, back, (0, 0), move, budget)
