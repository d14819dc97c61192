"""A regex as a machine that finds what a backtracking search finds.

The right state holds the outcome of every instruction that reads a character. With it, the left automaton
knows which way each fork will go, so it follows just one thread, and never takes a step back.
"""

from functools import cache

import numpy as np

from tokenmill.patterns.alphabet import END, partition
from tokenmill.patterns.behaviors import GAP, MATCH, NONE, SAME_MATCH, Marking
from tokenmill.patterns.budget import Budget
from tokenmill.patterns.machine import Machine, build
from tokenmill.patterns.numbering import Numbering, number_rows
from tokenmill.patterns.program import ACCEPT, BEHIND, READ, SEARCH_START, SUCCESS, Program, Settled
from tokenmill.patterns.tree import Node

# What the last character was part of, the instruction after it, and its context.
Left = tuple[int, int, int]
START: Left = (NONE, ACCEPT, END)
STEPS_IN_A_CALL = 12


def regex_machine(root: Node, marking: Marking, budget: Budget) -> Machine:
    search = _Search(Program(root, budget), marking, budget)
    return build(search.alphabet, search.back, START, search.move, budget)


class _Search:
    def __init__(self, program: Program, marking: Marking, budget: Budget) -> None:
        self.program = program
        self.budget = budget
        self.marking = cache(marking)
        self.alphabet, self.members = partition(program.sets.found, budget)
        # A context stands for the classes that no lookbehind tells apart.
        looked_at = [program.instructions[number].operand for number in program.numbers_of(BEHIND)]
        told_apart = self.members[:, sorted(set(looked_at))]
        contexts, firsts = number_rows(np.zeros(len(self.members), bool), told_apart)
        self.contexts: list[int] = firsts[contexts].tolist()
        self.has_search_start = bool(program.numbers_of(SEARCH_START))
        self.rights: Numbering[bytes] = Numbering()
        self.settled = cache(self.settle)
        self.back = self.find_right_states()

    def settle(self, right: int, context: int, searching: bool) -> Settled:
        self.budget.spend(STEPS_IN_A_CALL, cells=4 * self.members.shape[1])
        return self.program.settle(self.rights.found[right], self.members[context].tolist(), searching)

    def find_right_states(self) -> list[list[int]]:
        """An instruction that reads the next character has the outcome of the one after it, or fails."""
        kinds, depths, thens, operands, _ = map(np.array, zip(*self.program.instructions, strict=True))
        reads = np.flatnonzero(kinds == READ)
        failed = np.where(kinds == READ, depths, SUCCESS).astype(np.uint8)
        self.budget.spend(cells=len(self.members) * len(failed))
        readable = np.zeros((len(self.members), len(failed)), bool)
        readable[:, reads] = self.members[:, operands[reads]]
        contexts = Numbering(self.contexts)
        rows = np.array([contexts[context] for context in self.contexts])
        self.rights = Numbering([failed.tobytes()])
        back = []
        for right, _ in enumerate(self.rights.found):
            self.budget.spend(2 * STEPS_IN_A_CALL + len(rows), cells=readable.size // 4)
            outcomes = b"".join(bytes(self.settled(right, context, False).outcomes) for context in contexts)
            following = np.frombuffer(outcomes, np.uint8).reshape(len(contexts), -1)[:, thens]
            states = np.where(readable, following[rows], failed)
            back.append([self.rights[state.tobytes()] for state in states])
        return back

    def move(self, left: Left, after: int, kind: int) -> tuple[Left, int]:
        last, instruction, context = left
        right = self.back[after][kind]
        target = self.settled(right, context, False).targets[instruction]
        this, empty = SAME_MATCH, False
        if target == ACCEPT:  # No match goes on, so try for a new one.
            outcomes, targets = self.settled(right, context, self.has_search_start and last != GAP)
            found = outcomes[self.program.start] == SUCCESS
            target = targets[self.program.start] if found else ACCEPT
            this = MATCH if target != ACCEPT else NONE if kind == END else GAP
            empty = found and target == ACCEPT and last != MATCH and not last == this == NONE
        marks = self.marking(last, empty, this)
        if this == NONE:
            return START, marks
        part = GAP if this == GAP else MATCH
        return (part, self.program.instructions[target].then, self.contexts[kind]), marks
