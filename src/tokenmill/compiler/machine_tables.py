"""A machine as the tables of `kernels.finder`, which takes one byte a step, or four."""

from typing import NamedTuple

import numpy as np

from tokenmill.patterns.alphabet import END
from tokenmill.patterns.machine import CLOSE, MARK_BITS, OPEN, Machine
from tokenmill.patterns.numbering import Array, number_rows
from tokenmill.tables import Section

BLOCK = 64
# In the marks of a step, bit `i` opens a range before byte `i`, and bit `CLOSE_SHIFT + i` closes one.
CLOSE_SHIFT = 4
# A code is an ASCII character, or FIRST_CLASS plus a class.
FIRST_CLASS = 128
MOST_PAIRS = 256 * 3
MOST_PAIR_CELLS = 1 << 22
MOST_QUAD_CELLS = 1 << 18


class Steps(NamedTuple):
    """Both automata over units of some number of bytes. The right one gives a symbol to the left one."""

    width: int
    # By unit and the right state after it.
    rights: Array
    symbols: Array
    # By symbol and the left state before it.
    lefts: Array
    marks: Array


def machine_tables(machine: Machine, gaps: bool) -> Section:
    """Without `gaps`, each range opens where the last one closed, so only the closes are marked."""
    steps = _byte_steps(machine, gaps)
    classes = machine.alphabet.expanded()
    blocks, firsts = number_rows(classes.reshape(-1, BLOCK))
    tables = {
        "gaps": int(gaps),
        "filler": len(steps.rights) - 1,
        "blocks": blocks.astype(np.uint16),
        "classes": classes.reshape(-1, BLOCK)[firsts].ravel(),
    }
    return tables | (_quad_tables(steps, classes[:FIRST_CLASS]) or _step_tables(steps))


def _byte_steps(machine: Machine, gaps: bool) -> Steps:
    """The units are the classes and then a filler, which stands for the later bytes of a character."""
    rights, classes, lefts = machine.moves.shape
    filler = np.broadcast_to(np.arange(lefts, dtype=np.int32) << MARK_BITS, (1, rights, lefts))
    moves = np.concatenate([machine.moves.swapaxes(0, 1), filler]).reshape(-1, lefts)
    marks = ((moves & OPEN != 0) & gaps).astype(np.uint8) | (moves & CLOSE != 0).astype(
        np.uint8
    ) << CLOSE_SHIFT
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


def _quad_tables(steps: Steps, ascii_classes: Array) -> "Section | None":
    units = len(steps.rights)
    if FIRST_CLASS + units > 256 or not (doubled := _doubled(steps)):
        return None
    pair_steps, pairs = doubled
    if len(pair_steps.rights) > MOST_PAIRS or not (doubled := _doubled(pair_steps)):
        return None
    quad_steps, quads = doubled
    if max(quad_steps.rights.size, quad_steps.lefts.size) > MOST_QUAD_CELLS:
        return None
    codes = np.full(256, END)
    codes[: FIRST_CLASS + units] = [*ascii_classes, *range(units)]
    return _step_tables(quad_steps) | {
        "pair_count": len(quads),
        # Two codes are read as one little-endian number.
        "pairs": pairs[codes, codes[: FIRST_CLASS + units, None]].astype(np.uint16).ravel(),
        "quads": (quads * steps.rights.shape[1]).astype(np.uint32).ravel(),
    }


def _step_tables(steps: Steps) -> Section:
    lefts = steps.lefts.shape[1]
    return {
        "width": steps.width,
        "right_count": steps.rights.shape[1],
        "back": np.stack([steps.rights, steps.symbols * lefts], axis=-1).astype(np.uint32).ravel(),
        "forth": np.stack([steps.lefts, steps.marks], axis=-1).astype(np.uint16).ravel(),
    }
