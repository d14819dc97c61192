"""What a post-processor does to one sequence or to a pair, worked out once on placeholders.

tokenizers hands a list of parts from one processor to the next, and joins them at the end. It treats the
windows that overflowed a little differently from those that were kept, so each part has a form for each.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from tokenmill.errors import InputError, UnsupportedError
from tokenmill.kernels.detailed.rows import Row
from tokenmill.kernels.detailed.runs import ADDS_SPACE, COMES_FIRST, Run  # type: ignore[attr-defined]
from tokenmill.kernels.detailed.tokens import Tokens
from tokenmill.spec.base import steps_of
from tokenmill.spec.processors import (
    BertProcessing,
    ByteLevel,
    Piece,
    Processor,
    RobertaProcessing,
    TemplateProcessing,
)


class Part(NamedTuple):
    kept: Row
    overflowed: Row


class Layout(NamedTuple):
    """`whole` is the kept parts, joined. `added` is the room that truncation leaves for the template."""

    parts: list[Part]
    whole: Row
    added: int


def lay_out(processor: Processor | None, paired: bool, add_special_tokens: bool) -> Layout:
    places = [Row((Run.of_sequence(sequence),)) for sequence in range(1 + paired)]
    parts = [
        Part(
            claimed(place, index) if processor or paired else place,
            claimed(place, index) if processor else place,
        )
        for index, place in enumerate(places)
    ]
    added = 0
    for step in steps_of(processor):
        if isinstance(step, ByteLevel | RobertaProcessing) and step.trim_offsets:
            parts = [Part(*(_trimmed(form, step.add_prefix_space) for form in part)) for part in parts]
        if isinstance(step, ByteLevel):
            parts = [part._replace(kept=claimed(part.kept, index)) for index, part in enumerate(parts)]
        elif isinstance(step, TemplateProcessing):
            if len(parts) > len(places):
                raise UnsupportedError("a TemplateProcessing after another that adds tokens is not supported")
            pieces = step.pair if len(parts) == 2 else step.single
            parts = [_fill(step, piece, parts) for piece in pieces if piece.sequence or add_special_tokens]
        else:
            parts = [_wrap(step, part, index, add_special_tokens) for index, part in enumerate(parts)]
        added += _added_by(step, paired) * add_special_tokens
    return Layout(parts, Row._joining(part.kept for part in parts), added)


def wrapping(processor: Processor | None) -> tuple[list[int], list[int]]:
    """The ids before a single sequence, and those after it."""
    for step in steps_of(processor):
        if isinstance(step, TemplateProcessing):
            check_template(step)
    runs = lay_out(processor, paired=False, add_special_tokens=True).whole._runs
    place = [run.tokens for run in runs].index(None)
    return Row(runs[:place]).ids, Row(runs[place + 1 :]).ids


def check_template(template: TemplateProcessing) -> None:
    if [piece.sequence.id for piece in template.single if piece.sequence] != ["A"]:
        raise UnsupportedError(
            "a TemplateProcessing whose `single` does not have $A exactly once is not supported"
        )
    for piece in (*template.single, *template.pair):
        if piece.special_token and piece.special_token.id not in template.special_tokens:
            raise InputError(f"the template uses {piece.special_token.id!r}; add it to its `special_tokens`")
    for name, token in template.special_tokens.items():
        if len(token.ids) != len(token.tokens):
            raise InputError(f"the template's {name!r} needs as many `ids` as `tokens`")


def claimed(row: Row, sequence: int) -> Row:
    """The row, all of which now counts as this sequence too."""
    return Row(row._runs, {**row._ranges, sequence: (0, len(row._runs))})


def special_run(tokens: Iterable[tuple[str, int]], type_id: int, padding: bool = False) -> Run:
    """Tokens that come from no text."""
    return Run.of(Tokens.of([(id, token, (0, 0), None) for token, id in tokens]), type_id, True, padding)


def _each_run(row: Row, change: Callable[[Run], Run]) -> Row:
    return Row(tuple(map(change, row._runs)), row._ranges)


def _trimmed(form: Row, add_prefix_space: bool) -> Row:
    def trim(run: Run) -> Run:
        return run.changed(trim=bytes([ADDS_SPACE * add_prefix_space | COMES_FIRST * (run is form._runs[0])]))

    return _each_run(form, trim)


def _typed(form: Row, type_id: int) -> Row:
    return _each_run(form, lambda run: run.changed(type_id=type_id))


def _fill(template: TemplateProcessing, piece: Piece, parts: list[Part]) -> Part:
    if piece.sequence:
        index = "AB".index(piece.sequence.id)
        return parts[index]._replace(kept=claimed(_typed(parts[index].kept, piece.sequence.type_id), index))
    assert piece.special_token
    token = template.special_tokens[piece.special_token.id]
    form = Row((special_run(zip(token.tokens, token.ids, strict=True), piece.special_token.type_id),))
    return Part(form, form)


def _wrap(step: BertProcessing | RobertaProcessing, part: Part, index: int, add_special_tokens: bool) -> Part:
    is_roberta, sequence = isinstance(step, RobertaProcessing), min(index, 1)
    if is_roberta:
        overflowed = _typed(part.overflowed, 0) if add_special_tokens else part.overflowed
        part = Part(_typed(part.kept, 0), overflowed)
    if not add_special_tokens:
        return part
    type_id = 0 if is_roberta else sequence
    before = [step.cls] if index == 0 else [step.sep] * is_roberta
    opening, closing = [special_run([token], type_id) for token in before], special_run([step.sep], type_id)

    def wrap(form: Row) -> Row:
        runs = (*opening, *(run.changed(special=False) for run in form._runs), closing)
        return Row(runs, {sequence: (len(opening), len(runs) - 1)})

    return Part(*map(wrap, part))


def _added_by(step: Processor, paired: bool) -> int:
    if isinstance(step, TemplateProcessing):
        slots = [piece.special_token for piece in (step.pair if paired else step.single)]
        return sum(len(step.special_tokens[slot.id].ids) for slot in slots if slot)
    if isinstance(step, RobertaProcessing):
        return 2 + 2 * paired
    return 2 + paired if isinstance(step, BertProcessing) else 0
