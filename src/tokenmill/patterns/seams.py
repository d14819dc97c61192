"""What happens when a text is cut between two classes and each side is marked alone, for every such text."""

import numpy as np

from tokenmill.errors import LimitError
from tokenmill.patterns.alphabet import END
from tokenmill.patterns.budget import Budget
from tokenmill.patterns.machine import INSIDE, MARK_BITS, OPEN, Machine, edges_of
from tokenmill.patterns.numbering import Array, Numbering

# What can happen at a seam. CHANGES: some mark is not what it is in the whole text. JOINS: the two sides were
# one range. PARTS: they were not. The others say whether the character on one side is in a range.
CHANGES, JOINS, PARTS, LEFT_IN, LEFT_OUT, RIGHT_IN, RIGHT_OUT = (1 << bit for bit in range(7))
# CLOSE follows from these two.
TELLING = OPEN | INSIDE
STEPS = 300_000


def seam_facts(machine: Machine) -> Array:
    """By the classes before and after a seam, all that can happen there. With too many states, CHANGES."""
    classes = machine.back.shape[1]
    facts = np.zeros((classes, classes), np.uint8)
    budget = Budget(STEPS)
    try:
        budget.spend(cells=classes * machine.moves.size // 16 + 8 * machine.moves.size)
        before = _left_facts(machine, budget)
    except LimitError:
        return facts | CHANGES
    after = _right_facts(machine)
    for kind in range(classes):
        # Each row is one way for a text to start with this class: a right state after it, and a left state.
        reached = before[machine.back[:, kind]].reshape(-1, classes)
        both = np.where(reached, reached | after[:, kind].reshape(-1, 1), 0)
        facts[:, kind] = np.bitwise_or.reduce(both, axis=0)
    return facts


def _left_facts(machine: Machine, budget: Budget) -> Array:
    """By the states at a seam in the whole text, and the class before it. Zero where no text leads.

    Two runs go side by side over every text, one with the true right state and one with that of a text that
    ends at the seam.
    """
    back, moves = machine.back.tolist(), machine.moves.tolist()
    rights = Numbering((right, 0) for right in range(len(back)))
    paired_back = []
    for whole, cut in rights.found:
        budget.spend(len(back[0]))
        paired_back.append([rights[pair] for pair in zip(back[whole], back[cut], strict=True)])
    edges = edges_of(paired_back)
    facts = np.zeros((len(back), machine.moves.shape[2], len(back[0])), np.uint8)
    runs = Numbering((pair, 0, 0, False) for pair in range(len(paired_back)))
    for pair, whole_left, cut_left, differed in runs.found:
        budget.spend(3 * len(edges[pair]))
        for after, kind in edges[pair]:
            if kind == END:
                continue
            whole, cut = rights.found[after]
            whole_move, cut_move = moves[whole][kind][whole_left], moves[cut][kind][cut_left]
            differs = differed or (whole_move ^ cut_move) & TELLING != 0
            runs[after, whole_move >> MARK_BITS, cut_move >> MARK_BITS, differs]
            if cut == 0:
                changes = differs or moves[0][END][cut_move >> MARK_BITS] & OPEN != 0
                side = LEFT_IN if whole_move & INSIDE else LEFT_OUT
                facts[whole, whole_move >> MARK_BITS, kind] |= CHANGES * changes | side
    return facts


def _right_facts(machine: Machine) -> Array:
    """By the right state after the character that follows a seam, its class, and the left state at the seam.

    Left states that mark alike have one number, so comparing the numbers compares all the marks to come.
    """
    whole, alone = machine.moves, machine.moves[:, :, :1]
    changes = (whole >> MARK_BITS != alone >> MARK_BITS) | ((whole ^ alone) & INSIDE != 0)
    empty_match = (whole & TELLING == OPEN) | (alone & TELLING == OPEN)
    facts = np.where(whole & TELLING == INSIDE, JOINS, PARTS) | np.where(whole & INSIDE, RIGHT_IN, RIGHT_OUT)
    return np.asarray(facts | CHANGES * (changes | empty_match), np.uint8)
