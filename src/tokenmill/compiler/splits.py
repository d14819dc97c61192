"""The pre-tokenizers that only divide text, and `Replace`, as tables."""

from collections.abc import Iterable

import numpy as np

from tokenmill.compiler.machine_tables import machine_tables, surely_fits
from tokenmill.errors import InputError, LimitError
from tokenmill.patterns import seams, tree
from tokenmill.patterns.alphabet import END, partition
from tokenmill.patterns.behaviors import mark_matches, split_marking
from tokenmill.patterns.budget import Budget, quoted
from tokenmill.patterns.dialects import parse
from tokenmill.patterns.fusing import fuse
from tokenmill.patterns.machine import CLOSE, INSIDE, OPEN, Machine, build
from tokenmill.patterns.matching import regex_machine
from tokenmill.patterns.numbering import Array
from tokenmill.spec import pre_tokenizers as spec
from tokenmill.spec.base import Component, Pattern
from tokenmill.tables import Section
from tokenmill.unicode.sets import characters, set_names

FUSING_STEPS = 200_000
# What even the smallest machine costs to build and lay out.
STEPS_IN_A_MACHINE = 15_000
STEPS_IN_A_LETTER = 10
# `kernels.replacer` copies this many bytes at a time.
CONTENT_PADDING = 16
# The cells of the seam tables, as `kernels.splitter` and `kernels.replacer` read them.
UNSAFE, PASSES, DIVIDES = range(3)
LEFT_REPLACED, RIGHT_REPLACED = 2, 4


def compile_splits(steps: Iterable[Component]) -> list[Section]:
    """Dividers for steps in a row. Neighbours become one machine, unless that would be too large."""
    budget = Budget()
    machines: list[Machine] = []
    for machine in [machine for step in steps for machine in _machines(step, budget)]:
        if machines and (fused := _fused(machines[-1], machine)):
            machines[-1] = fused
        else:
            machines.append(machine)
    return [_splitter(machine, budget) for machine in machines]


def compile_replace(pattern: Pattern, content: str) -> Section:
    budget = Budget()
    root = _read(pattern, budget)
    machine = regex_machine(root, mark_matches, budget)
    return machine_tables(machine, True, budget) | {
        "kernel": "stages.replacer.Replacer",
        "seams": _replacer_seams(machine, content),
        "start": tree.fixed_start(root).encode(errors="surrogatepass")[:2],
        "content": content.encode() + bytes(CONTENT_PADDING),
        "first_character": ord(content[:1] or "\0"),
        "last_character": ord(content[-1:] or "\0"),
    }


def _replacer_seams(machine: Machine, content: str) -> Array:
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
    return np.where(unsafe, UNSAFE, cells).astype(np.uint8).ravel()


def _machines(step: Component, budget: Budget) -> list[Machine]:
    def split(root: tree.Node, behavior: str, invert: bool = False) -> Machine:
        return regex_machine(root, split_marking(behavior, invert), budget)

    def named(name: str) -> tree.Node:
        return tree.Characters(characters(name))

    budget.subject = f"the pre-tokenizer {type(step).__name__}"
    budget.spend(STEPS_IN_A_MACHINE)
    match step:
        case spec.Split(pattern, behavior, invert):
            return [split(_read(pattern, budget), behavior, invert)]
        case spec.RankSplit(regex):
            return [split(parse(regex, "tiktoken", budget), "Removed", invert=True)]
        case spec.Digits(individual_digits):
            return [split(named("numeric"), "Isolated" if individual_digits else "Contiguous")]
        case spec.Punctuation(behavior):
            return [split(named("punctuation"), behavior)]
        case spec.Whitespace():
            return [split(named("white_space"), "Removed"), split(named("rust_word"), "Contiguous")]
        case spec.WhitespaceSplit():
            return [split(named("white_space"), "Removed")]
        case spec.BertPreTokenizer():
            return [split(named("white_space"), "Removed"), split(named("punctuation"), "Isolated")]
        case spec.CharDelimiterSplit(delimiter):
            return [split(tree.one_of(delimiter), "Removed")]
        case spec.FixedLength(0):
            raise InputError("FixedLength has a length of 0; give it at least 1")
        case spec.FixedLength(length):
            return [split(tree.Repeat(tree.ANY, 1, length), "Isolated")]
        case spec.UnicodeScripts():
            return [_scripts_machine(budget)]
    raise TypeError(f"{type(step).__name__} does more than divide text")


def _read(pattern: Pattern, budget: Budget) -> tree.Node:
    if pattern.string is None:
        return parse(pattern.regex or "", "tokenizers", budget)
    budget.subject = f"the pattern {quoted(pattern.string)}"
    budget.spend(STEPS_IN_A_LETTER * len(pattern.string))
    return tree.literal(pattern.string)


def _fused(outer: Machine, inner: Machine) -> Machine | None:
    try:
        machine = fuse(outer, inner, Budget(FUSING_STEPS))
    except LimitError:
        return None
    return machine if surely_fits(machine) else None


def _scripts_machine(budget: Budget) -> Machine:
    """A piece opens where the script changes. A character of no script joins the piece before it, if any."""
    scripts = [characters(name) for name in set_names() if name.startswith("script ")]
    alphabet, members = partition(scripts, budget)
    has_script = [any(row) for row in members.tolist()]

    def move(script: int, _: int, kind: int) -> tuple[int, int]:
        if kind == END:
            return END, CLOSE * (script != END)
        if kind == script or not has_script[kind]:
            return script, INSIDE * (script != END)
        return kind, CLOSE * (script != END) | OPEN | INSIDE

    return build(alphabet, [[0] * len(members)], END, move, budget)


def _splitter(machine: Machine, budget: Budget) -> Section:
    tables = machine_tables(machine, machine.has_gaps(), budget)
    happens = seams.seam_facts(machine) & (seams.CHANGES | seams.JOINS | seams.PARTS)
    cells = np.select([happens == seams.PARTS, happens == seams.JOINS], [DIVIDES, PASSES], UNSAFE)
    return tables | {"kernel": "stages.splitter.Splitter", "seams": cells.astype(np.uint8).ravel()}
