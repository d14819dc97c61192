"""The pre-tokenizers that only divide text, and `Replace`, as tables."""

from collections.abc import Iterable

import numpy as np

from tokenmill.compiler.machine_tables import machine_tables
from tokenmill.errors import InputError, LimitError
from tokenmill.patterns import seams, tree
from tokenmill.patterns.alphabet import END, partition
from tokenmill.patterns.behaviors import mark_matches, split_marking
from tokenmill.patterns.budget import Budget
from tokenmill.patterns.dialects import parse
from tokenmill.patterns.fusing import fuse
from tokenmill.patterns.machine import CLOSE, INSIDE, OPEN, Machine, build
from tokenmill.patterns.matching import regex_machine
from tokenmill.patterns.reader import quoted
from tokenmill.spec import pre_tokenizers as spec
from tokenmill.spec.base import Component, Pattern
from tokenmill.tables import Section
from tokenmill.unicode.ranges import complement, union
from tokenmill.unicode.sets import characters, set_names

FUSING_STEPS = 400_000
# The cells of the seam tables, as `kernels.splitter` and `kernels.replacer` read them.
UNSAFE, PASSES, DIVIDES = range(3)
LEFT_REPLACED, RIGHT_REPLACED = 2, 4


def compile_splits(steps: Iterable[Component]) -> list[Section]:
    """Dividers for steps in a row. Neighbours become one machine, unless that would be too large."""
    machines: list[Machine] = []
    for machine in (machine for step in steps for machine in step_machines(step)):
        try:
            machines[-1:] = [fuse(machines[-1], machine, Budget("", FUSING_STEPS)) if machines else machine]
        except LimitError:
            machines.append(machine)
    return [_splitter(machine) for machine in machines]


def compile_replace(pattern: Pattern, content: str) -> Section:
    root, budget = _read(pattern)
    machine = regex_machine(root, mark_matches, budget)
    facts = seams.seam_facts(machine)
    unsafe = facts & (seams.CHANGES | seams.JOINS) != 0
    cells = np.full(facts.shape, PASSES)
    for inside, outside, replaced in [
        (seams.LEFT_IN, seams.LEFT_OUT, LEFT_REPLACED),
        (seams.RIGHT_IN, seams.RIGHT_OUT, RIGHT_REPLACED),
    ]:
        # The seam must know its new neighbour: always the same character, or always part of the content.
        unsafe |= (facts & inside != 0) & ((facts & outside != 0) | (not content))
        cells |= np.where(facts & inside, replaced, 0)
    return machine_tables(machine, True, budget) | {
        "kernel": "replacer.Replacer",
        "seams": np.where(unsafe, UNSAFE, cells).astype(np.uint8).ravel(),
        "content": content.encode(),
        "first_character": ord(content[:1] or "\0"),
        "last_character": ord(content[-1:] or "\0"),
    }


def step_machines(step: Component) -> list[Machine]:
    space, punctuation = (
        tree.Characters(characters("white_space")),
        tree.Characters(characters("punctuation")),
    )
    match step:
        case spec.Split(pattern, behavior, invert):
            root, budget = _read(pattern)
            return [regex_machine(root, split_marking(behavior, invert), budget)]
        case spec.RankSplit(regex):
            budget = Budget(f"the regex {quoted(regex)}")
            return [regex_machine(parse(regex, "tiktoken"), split_marking("Removed", invert=True), budget)]
        case spec.Digits(individual_digits):
            return [
                _split(
                    tree.Characters(characters("numeric")), "Isolated" if individual_digits else "Contiguous"
                )
            ]
        case spec.Punctuation(behavior):
            return [_split(punctuation, behavior)]
        case spec.Whitespace():
            word = characters("rust_word")
            runs = [
                tree.Repeat(tree.Characters(part), 1, None)
                for part in (word, complement(union(word, space.ranges)))
            ]
            return [_split(tree.choice(*runs), "Removed", invert=True)]
        case spec.WhitespaceSplit():
            return [_split(space, "Removed")]
        case spec.BertPreTokenizer():
            return [_split(space, "Removed"), _split(punctuation, "Isolated")]
        case spec.CharDelimiterSplit(delimiter):
            return [_split(tree.one_of(delimiter), "Removed")]
        case spec.FixedLength(length):
            if length == 0:
                raise InputError("FixedLength has a length of 0; give it at least 1")
            marking = split_marking("Isolated", invert=False)
            return [
                regex_machine(tree.Repeat(tree.ANY, 1, length), marking, Budget(f"FixedLength({length})"))
            ]
        case spec.UnicodeScripts():
            return [_scripts_machine()]
    raise TypeError(f"{type(step).__name__} does more than divide text")


def _read(pattern: Pattern) -> tuple[tree.Node, Budget]:
    if pattern.regex is None:
        return tree.literal(pattern.string or ""), Budget(f"the pattern {quoted(pattern.string or '')}")
    return parse(pattern.regex, "tokenizers"), Budget(f"the regex {quoted(pattern.regex)}")


def _split(root: tree.Node, behavior: str, invert: bool = False) -> Machine:
    return regex_machine(root, split_marking(behavior, invert), Budget("a pre-tokenizer"))


def _scripts_machine() -> Machine:
    """A piece opens where the script changes. A character of no script joins the piece before it, if any."""
    budget = Budget("UnicodeScripts")
    alphabet, members = partition(
        [characters(name) for name in set_names() if name.startswith("script ")], budget
    )
    has_script = [any(row) for row in members.tolist()]

    def move(script: int, _: int, kind: int) -> tuple[int, int]:
        if kind == END:
            return END, CLOSE * (script != END)
        if kind == script or not has_script[kind]:
            return script, INSIDE * (script != END)
        return kind, CLOSE * (script != END) | OPEN | INSIDE

    return build(alphabet, [[0] * len(members)], END, move, budget)


def _splitter(machine: Machine) -> Section:
    happens = seams.seam_facts(machine) & (seams.CHANGES | seams.JOINS | seams.PARTS)
    cells = np.select([happens == seams.PARTS, happens == seams.JOINS], [DIVIDES, PASSES], UNSAFE)
    tables = machine_tables(machine, machine.has_gaps(), Budget("a split"))
    return tables | {"kernel": "splitter.Splitter", "seams": cells.astype(np.uint8).ravel()}
