"""The bimachine: one automaton reads a text from the right, then another reads it from the left and marks it.

The right state at a place sums up the text after it. The left state sums up the text before it, and is
numbered afresh for each right state, which keeps the numbers small. `END` follows every text, and sets both
states to 0.
"""

import math
from collections.abc import Callable, Hashable
from typing import NamedTuple, TypeVar

import numpy as np

from tokenmill.patterns.alphabet import Alphabet
from tokenmill.patterns.budget import Budget
from tokenmill.patterns.numbering import Array, Numbering, number_rows

# The marks of a character: a range opens just before it, a range closes just before it, it is in a range.
OPEN, CLOSE, INSIDE = 1, 2, 4
MARK_BITS = 3
MARKS = (1 << MARK_BITS) - 1
MOST_MOVES = 20_000_000
# Merging states is optional, so it stops after this much work.
MERGING_STEPS = 600_000

State = TypeVar("State", bound=Hashable)


class Machine(NamedTuple):
    alphabet: Alphabet
    # By the right state after a character and its class: the right state before it.
    back: Array
    # By those and the left state before it: the left state after it, shifted, and its marks.
    moves: Array

    def has_gaps(self) -> bool:
        """Whether some character of some text is in no range."""
        return not np.all(self.moves[:, 1:] & INSIDE)


Edges = list[list[tuple[int, int]]]


def edges_of(back: list[list[int]]) -> Edges:
    """For each right state, the ways that a text with it can go on: the next right state, and a class."""
    edges: Edges = [[] for _ in back]
    for after, row in enumerate(back):
        for kind, before in enumerate(row):
            edges[before].append((after, kind))
    return edges


class _Graph(NamedTuple):
    """The pairs of states that some text reaches. Pair `r` is right state `r` with the first left state."""

    rights: list[int]
    # The moves of pair `i`, one for each edge of its right state, are `bounds[i]` to `bounds[i + 1]`.
    bounds: list[int]
    targets: Array
    marks: Array


def build(
    alphabet: Alphabet,
    back: list[list[int]],
    start: State,
    move: Callable[[State, int, int], tuple[State, int]],
    budget: Budget,
) -> Machine:
    """A small machine, from `move(left state, right state after, class)`: the next left state, and marks."""
    edges = edges_of(back)
    pairs = Numbering((start, right) for right in range(len(back)))
    bounds, targets, marks = [0], [], []
    for left, right in pairs.found:
        budget.spend(2 * len(edges[right]) + 4)
        for after, kind in edges[right]:
            following, mark = move(left, after, kind)
            targets.append(pairs[following, after])
            marks.append(mark)
        bounds.append(len(targets))
    graph = _Graph([right for _, right in pairs.found], bounds, np.array(targets), np.array(marks))
    moves = _tabulate(graph, _left_numbers(graph), edges, len(back[0]), budget)
    return _merge_classes(_merge_right_states(Machine(alphabet, np.array(back, np.int32), moves)))


def _rounds(size: int) -> range:
    return range(MERGING_STEPS // (size + 100))


def _left_numbers(graph: _Graph) -> list[int]:
    """Number the left states of each right state, giving one number to those that always mark alike."""
    groups, pairs = list(graph.rights), len(graph.rights)
    for _ in _rounds(pairs + len(graph.targets) // 32):
        moves = (np.array(groups)[graph.targets] << MARK_BITS | graph.marks).astype(np.int32).tobytes()
        keys = [
            (right, moves[4 * start : 4 * end])
            for right, start, end in zip(graph.rights, graph.bounds, graph.bounds[1:], strict=False)
        ]
        known, groups = groups, list(map(Numbering(keys).__getitem__, keys))
        if groups == known:
            break
    else:
        groups = list(range(pairs))
    numbers: list[Numbering[int]] = [Numbering() for _ in range(max(graph.rights) + 1)]
    return [numbers[right][group] for right, group in zip(graph.rights, groups, strict=True)]


def _tabulate(graph: _Graph, numbers: list[int], edges: Edges, classes: int, budget: Budget) -> Array:
    """A left state that a right state lacks gets the moves of state 0, so that equal rows stay equal."""
    shape = (len(edges), classes, max(numbers) + 1)
    if math.prod(shape) > MOST_MOVES:
        raise budget.refusal("has too many states")
    budget.spend(cells=math.prod(shape))
    packed = np.array(numbers)[graph.targets] << MARK_BITS | graph.marks
    cells = [np.array([after * classes + kind for after, kind in ways], np.intp) for ways in edges]
    places = np.concatenate([cells[right] for right in graph.rights])
    moves = np.zeros((shape[0] * classes, shape[2]), np.int32)
    moves[places[: len(moves)]] = packed[: len(moves), None]
    moves[places, np.repeat(numbers, np.diff(graph.bounds))] = packed
    return moves.reshape(shape)


def _merge_right_states(machine: Machine) -> Machine:
    groups, firsts = number_rows(machine.moves)
    for _ in _rounds(len(groups) + machine.back.size // 32):
        count = len(firsts)
        groups, firsts = number_rows(groups, groups[machine.back])
        if len(firsts) == count:
            return Machine(machine.alphabet, groups[machine.back[firsts]], machine.moves[firsts])
    return machine


def _merge_classes(machine: Machine) -> Machine:
    is_end = np.arange(machine.back.shape[1]) == 0
    numbers, firsts = number_rows(is_end, machine.back.T, machine.moves.swapaxes(0, 1))
    alphabet = Alphabet(machine.alphabet.starts, numbers[machine.alphabet.classes])
    return Machine(alphabet, machine.back[:, firsts], machine.moves[:, firsts])
