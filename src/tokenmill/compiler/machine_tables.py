"""A machine as the tables of `kernels.finder`, which takes four bytes a step, or one if the machine is large.

- `blocks` and `classes` give the class of a code point.
- `leading`, by the low six bits of each of a character's first two bytes, gives the codes of a character of
  two bytes, or the block of one of three.
- `pairs` gives a unit for two codes, and `quads` one for two such units. A code is a byte of the text below
  FIRST_CLASS, or FIRST_CLASS plus a class.
- `back` has a row for each right state and a column for each unit. A cell holds the next state and a symbol.
- `forth` has a row for each left state and a column for each symbol. A cell holds the next state and marks.
- `packed_forth` replaces it if a column fits in 64 bits. A state is then the shift that brings its cell down,
  so that a step does not wait for memory.
"""

from typing import NamedTuple

import numpy as np

from tokenmill.patterns.budget import Budget
from tokenmill.patterns.machine import CLOSE, MARK_BITS, OPEN, Machine
from tokenmill.patterns.numbering import Array, number_rows
from tokenmill.tables import Section

BLOCK = 64
FIRST_CLASS = 0xC0
NO_BLOCK = 0xFFFF
REPLACEMENT = 0xFFFD
# In a cell, the bits from STATE_SHIFT say where the next state's row starts, in units of ROW_UNIT cells.
STATE_SHIFT = 16
ROW_UNIT = 8
MOST_CELLS = ROW_UNIT << STATE_SHIFT
# Bit `CLOSES_SHIFT + i` closes a range before byte `i` of a step, and bit `OPENS_SHIFT + i` opens one.
CLOSES_SHIFT, OPENS_SHIFT, MARKS_END = 6, 10, 14
MOST_PAIR_CELLS = 1 << 22


class Steps(NamedTuple):
    """Both automata over units of some number of bytes. The right one gives a symbol to the left one."""

    width: int
    # By unit and the right state after it.
    rights: Array
    symbols: Array
    # By symbol and the left state before it.
    lefts: Array
    marks: Array


def machine_tables(machine: Machine, gaps: bool, budget: Budget) -> Section:
    """Without `gaps`, each range opens where the last one closed, so only the closes are marked."""
    steps = _byte_steps(machine, gaps)
    classes = machine.alphabet.expanded()
    blocks, firsts = number_rows(classes.reshape(-1, BLOCK))
    filler = len(steps.rights) - 1
    tables = {
        "gaps": int(gaps),
        "filler": filler,
        "blocks": blocks.astype(np.uint16),
        "classes": classes.reshape(-1, BLOCK)[firsts].ravel(),
    }
    stray_bytes = [classes[REPLACEMENT]] * (FIRST_CLASS - 0x80)
    if quads := _quad_tables(steps, [*classes[:0x80], *stray_bytes], gaps):
        return tables | quads | {"leading": _leading(classes, blocks, filler)}
    if single := _step_tables(steps, gaps):
        return tables | single
    raise budget.refusal("has too many states")


def surely_fits(machine: Machine) -> bool:
    rights, classes, lefts = machine.moves.shape
    return _fits((rights * (classes + 1), lefts)) and _fits((classes + 1, rights))


def _fits(shape: tuple[int, ...]) -> bool:
    columns, states = shape
    return columns <= 1 << STATE_SHIFT and (columns + ROW_UNIT) * states <= MOST_CELLS


def _leading(classes: Array, blocks: Array, filler: int) -> Array:
    two_bytes = FIRST_CLASS + classes[:0x800] | FIRST_CLASS + filler << 8
    two_bytes[:0x80] = (FIRST_CLASS + classes[REPLACEMENT]) * 0x0101
    three_bytes = blocks[: 0x10000 // BLOCK].copy()
    three_bytes[: 0x800 // BLOCK] = three_bytes[0xD800 // BLOCK : 0xE000 // BLOCK] = NO_BLOCK
    table = np.zeros((BLOCK, 256), np.uint16)
    table[:, :0x30] = np.concatenate([two_bytes, three_bytes]).reshape(-1, BLOCK).T
    return table.ravel()


def _byte_steps(machine: Machine, gaps: bool) -> Steps:
    """The units are the classes and then a filler, which stands for the later bytes of a character."""
    rights, classes, lefts = machine.moves.shape
    filler = np.broadcast_to(np.arange(lefts, dtype=np.int32) << MARK_BITS, (1, rights, lefts))
    moves = np.concatenate([machine.moves.swapaxes(0, 1), filler]).reshape(-1, lefts)
    opens, closes = (moves & OPEN != 0) & gaps, moves & CLOSE != 0
    marks = (opens << OPENS_SHIFT | closes << CLOSES_SHIFT).astype(np.uint16)
    symbols, firsts = number_rows(moves >> MARK_BITS, marks)
    back = np.vstack([machine.back.T, np.arange(rights, dtype=np.int32)])
    return Steps(1, back, symbols.reshape(classes + 1, rights), moves[firsts] >> MARK_BITS, marks[firsts])


def _doubled(steps: Steps) -> tuple[Steps, Array] | None:
    """Steps over two units at once, and the new unit for each pair of old ones. None if that is too large."""
    (units, rights), (symbols, lefts) = steps.rights.shape, steps.lefts.shape
    if max(units * units * rights, symbols * symbols) > MOST_PAIR_CELLS:
        return None
    pairs = steps.symbols[:, steps.rights] * symbols + steps.symbols
    used = np.zeros(symbols * symbols, bool)
    used[pairs] = True
    first, second = np.divmod(np.flatnonzero(used), symbols)
    if len(first) * lefts > MOST_PAIR_CELLS // 4:
        return None
    between = second[:, None], steps.lefts[first]
    next_lefts, marks = steps.lefts[between], steps.marks[first] | steps.marks[between] << steps.width
    numbers, kept = number_rows(next_lefts, marks)
    renumbered = np.zeros(len(used), np.int32)
    renumbered[used] = numbers
    next_rights = steps.rights[:, steps.rights].reshape(-1, rights)
    next_symbols = renumbered[pairs].reshape(-1, rights)
    unit_numbers, rows = number_rows(next_symbols * rights + next_rights)
    doubled = Steps(2 * steps.width, next_rights[rows], next_symbols[rows], next_lefts[kept], marks[kept])
    return doubled, unit_numbers.reshape(units, units)


def _quad_tables(steps: Steps, byte_classes: list[int], gaps: bool) -> "Section | None":
    codes = np.array([*byte_classes, *range(len(steps.rights))])
    if len(codes) > 256 or not (doubled := _doubled(steps)):
        return None
    pair_steps, pairs = doubled
    if not (doubled := _doubled(pair_steps)) or not (tables := _step_tables(doubled[0], gaps)):
        return None
    return tables | {
        "pair_count": len(pair_steps.rights),
        # Two codes are read as one little-endian number.
        "pairs": pairs[np.pad(codes, (0, 256 - len(codes))), codes[:, None]].astype(np.uint16).ravel(),
        "quads": doubled[1].astype(np.uint16).ravel(),
    }


def _step_tables(steps: Steps, gaps: bool) -> "Section | None":
    """None if the states or symbols do not fit in their cells."""
    if not (_fits(steps.rights.shape) and _fits(steps.lefts.shape)):
        return None
    back = _rows(steps.rights, steps.symbols)
    bits, lefts = MARKS_END if gaps else OPENS_SHIFT, steps.lefts.shape[1]
    if bits * lefts > 64:
        return {"back": back, "forth": _rows(steps.lefts, steps.marks)}
    cells = (steps.lefts * bits | steps.marks).astype(np.uint64) << np.arange(lefts, dtype=np.uint64) * bits
    return {"back": back, "packed_forth": np.bitwise_or.reduce(cells, axis=1)}


def _rows(states: Array, outputs: Array) -> Array:
    row_units = -(-len(states) // ROW_UNIT)
    cells = (states * row_units).astype(np.uint32) << STATE_SHIFT | outputs.astype(np.uint32)
    return np.pad(cells.T, [(0, 0), (0, row_units * ROW_UNIT - len(states))]).ravel()
