"""A tree as a graph of instructions, and where a backtracking run from each instruction would lead.

Every cycle in the graph reads a character. So, given the outcomes of the instructions that read, one pass
in order settles all the others.
"""

from collections.abc import Sequence
from graphlib import TopologicalSorter
from typing import NamedTuple

from tokenmill import limits
from tokenmill.patterns import tree
from tokenmill.patterns.budget import Budget
from tokenmill.patterns.numbering import Numbering
from tokenmill.unicode.ranges import Ranges

# An outcome is SUCCESS, or the depth at which the run fails. Depth starts at TOP and grows by one inside each
# atomic group. A fork tries its second way only after a failure at its own depth: one that is less deep came
# after the run left the atomic group.
SUCCESS, TOP = 0, 1
ACCEPT, READ, FORK, ENTER, AHEAD, BEHIND, SEARCH_START = range(7)


class Instruction(NamedTuple):
    kind: int
    depth: int
    then: int
    # A fork's second way, a lookahead's body, or the number of a set.
    operand: int = 0
    wanted: bool = True


class Settled(NamedTuple):
    """By instruction, at one place: its outcome and, on success, the next instruction to read or accept."""

    outcomes: list[int]
    targets: list[int]


class Program:
    def __init__(self, root: tree.Node, budget: Budget) -> None:
        self.budget = budget
        self.sets: Numbering[Ranges] = Numbering()
        self.instructions = [Instruction(ACCEPT, TOP, ACCEPT)]
        self.known: dict[Instruction, int] = {}
        self.start = self.emit(root, TOP, ACCEPT, ACCEPT)
        self.numbers = list(range(len(self.instructions)))
        self.order = [(number, *self.instructions[number]) for number in self.sorted_tests()]

    def numbers_of(self, kind: int) -> list[int]:
        return [number for number, step in enumerate(self.instructions) if step.kind == kind]

    def sorted_tests(self) -> list[int]:
        """The instructions that read nothing, each after those that it leads to."""
        needs = {
            number: (step.then, step.operand) if step.kind in (FORK, AHEAD) else (step.then,)
            for number, step in enumerate(self.instructions)
            if step.kind not in (ACCEPT, READ)
        }
        return [number for number in TopologicalSorter(needs).static_order() if number in needs]

    def settle(self, read: bytes, behind: Sequence[bool], searching: bool) -> Settled:
        """`read` has the outcomes of the instructions that read; `behind`, the sets of the last character."""
        self.budget.spend(len(self.order) // 3, cells=8 * len(read))
        outcomes, targets = list(read), self.numbers.copy()
        for number, kind, depth, then, operand, wanted in self.order:
            if kind == FORK:
                way = then if outcomes[then] < depth else operand
                outcomes[number], targets[number] = outcomes[way], targets[way]
                continue
            if kind == AHEAD:
                holds = outcomes[operand] == SUCCESS
            else:
                holds = behind[operand] if kind == BEHIND else kind == ENTER or searching
            outcomes[number] = min(outcomes[then], depth) if holds == wanted else depth
            targets[number] = targets[then]
        return Settled(outcomes, targets)

    def add(self, kind: int, depth: int, then: int, operand: int = 0, wanted: bool = True) -> int:
        """Equal instructions are one, so alternatives that end alike share their ends."""
        instruction = Instruction(kind, depth, then, operand, wanted)
        if instruction not in self.known:
            self.known[instruction] = self.append(instruction)
        return self.known[instruction]

    def append(self, instruction: Instruction) -> int:
        if len(self.instructions) >= (most := limits.PATTERN_INSTRUCTIONS):
            raise self.budget.refusal(f"has more than {most:,} parts once its repeats are written out")
        self.instructions.append(instruction)
        return len(self.instructions) - 1

    def set_number(self, ranges: Ranges) -> int:
        self.budget.spend(cells=4 * len(ranges))
        return self.sets[ranges]

    def emit(self, node: tree.Node, depth: int, then: int, idle: int) -> int:
        """Add a node and return its entry. It leads to `then` if it read something, and to `idle` if not."""
        self.budget.spend(8)
        match node:
            case tree.Characters(ranges):
                return self.add(READ, depth, then, self.set_number(ranges))
            case tree.Series(items):
                for item in reversed(items):
                    then, idle = self.entries(item, depth, then, idle)
                return idle
            case tree.Choice(items):
                entry = self.emit(items[-1], depth, then, idle)
                for item in reversed(items[:-1]):
                    entry = self.add(FORK, depth, self.emit(item, depth, then, idle), entry)
                return entry
            case tree.Repeat():
                return self.emit_repeat(node, depth, then, idle)
            case tree.Atomic(item):
                return self.add(ENTER, depth, self.emit(item, depth + 1, then, idle))
            case tree.Ahead(item, wanted):
                return self.add(AHEAD, depth, idle, self.emit(item, TOP, ACCEPT, ACCEPT), wanted)
            case tree.Behind(ranges, wanted):
                return self.add(BEHIND, depth, idle, self.set_number(ranges), wanted)
        return self.add(SEARCH_START, depth, idle)

    def entries(self, node: tree.Node, depth: int, then: int, idle: int) -> tuple[int, int]:
        """A node's entries for a run that has already read something, and for one that has not."""
        entry = self.emit(node, depth, then, then)
        if then == idle or not tree.can_be_empty(node):
            return entry, entry
        return entry, self.emit(node, depth, then, idle)

    def emit_repeat(self, node: tree.Repeat, depth: int, then: int, idle: int) -> int:
        def fork(again: int, out: int) -> int:
            return self.add(FORK, depth, *((again, out) if node.greedy else (out, again)))

        exits, required = (then, idle), node.least
        if node.most is None:
            # A round that reads nothing ends the loop.
            loop = self.append(Instruction(FORK, depth, ACCEPT))
            body = self.emit(node.item, depth, loop, then)
            self.instructions[loop] = self.instructions[fork(body, then)]
            if tree.can_be_empty(node.item):
                idle = loop if then == idle else fork(self.emit(node.item, depth, loop, idle), idle)
                then = loop
            elif required:
                then, idle, required = body, body, required - 1
            else:
                then, idle = loop, loop if then == idle else fork(body, idle)
        for _ in range((node.most or node.least) - node.least):
            body, idle_body = self.entries(node.item, depth, then, idle)
            then = fork(body, exits[0])
            idle = then if exits[0] == exits[1] else fork(idle_body, exits[1])
        for _ in range(required):
            then, idle = self.entries(node.item, depth, then, idle)
        return idle
