"""The tables of `kernels/stages/normal_form.py`."""

import numpy as np

from tokenmill.compiler.normalizing.character_map import (
    CODE_POINTS,
    CharacterMap,
    Integers,
    Rules,
    Spellings,
    codes_of,
    union,
)
from tokenmill.kernels.stages.mapper import CONTEXTUAL, LOOSE_END, LOOSE_START  # type: ignore[attr-defined]
from tokenmill.kernels.stages.normal_form import (  # type: ignore[attr-defined]
    ATTACHED,
    CLASS_BITS,
    CODE_BITS,
    JOINS_BACK,
    JOINS_ON,
    LAST_CLASS,
)
from tokenmill.tables import Section, as_part
from tokenmill.unicode.rewrites import combining_classes, compositions, rewrites


def compile_form(name: str, dropped: Integers, after: CharacterMap) -> Section:
    """One stage that deletes `dropped`, applies a normal form such as "NFC", and then maps characters."""
    composing = name.endswith("C")
    alone = CharacterMap.of(rewrites(name))
    decomposed = CharacterMap.of(rewrites(name[:-1] + "D")) if composing else alone
    first, second, composite = _pairs(compositions() if composing else {})
    classes = np.zeros(CODE_POINTS, np.uint8)
    for number, marks in enumerate(combining_classes(), 1):
        classes[codes_of(marks)] = number

    codes = union([decomposed.codes, np.flatnonzero(classes), first, second])
    parts = decomposed.spell(codes)
    heads, tails = parts.parts[parts.bounds[:-1]], parts.parts[parts.bounds[1:] - 1]
    attached = (classes[heads] != 0) | np.isin(heads, second)
    joins_back = attached & (parts.sums(np.isin(parts.parts, second).astype(np.int64)) > 0)
    joins_on = np.isin(_last(alone.spell(codes)), first)
    head_may_change = np.isin(heads, first) | (np.diff(after.spell(heads).bounds) == 0)

    dropping = CharacterMap.replacing(dropped, "")
    rules = Rules(dropping.then(alone.then(after)))
    traits = attached * ATTACHED | joins_back * JOINS_BACK | joins_on * JOINS_ON
    rules.traits[codes] = traits | classes[heads] | classes[tails].astype(np.int64) << CLASS_BITS
    # What follows a dropped character cannot see its true neighbour, so it assumes the worst.
    rules.traits[dropped] = ATTACHED | LAST_CLASS << CLASS_BITS
    rules.flags[codes[attached]] |= CONTEXTUAL | LOOSE_START | LOOSE_END
    rules.flags[codes[head_may_change]] |= LOOSE_START

    section = rules.section("stages.normal_form.NormalForm")
    section["pairs"] = np.sort((first << CODE_BITS | second) << CODE_BITS | composite)
    if composing or len(after.codes) or len(dropped):
        section |= as_part("decompositions", Rules(dropping.then(decomposed)).table())
    return section


def _pairs(pairs: dict[str, str]) -> tuple[Integers, Integers, Integers]:
    halves = codes_of("".join(pairs.values()))
    return halves[::2], halves[1::2], codes_of("".join(pairs))


def _last(spellings: Spellings) -> Integers:
    return spellings.parts[spellings.bounds[1:] - 1]
