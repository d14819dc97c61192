"""The ids that a post-processor puts around one sequence."""

from tokenmill.errors import InputError, UnsupportedError
from tokenmill.spec.base import steps_of
from tokenmill.spec.processors import BertProcessing, Processor, RobertaProcessing, TemplateProcessing

# Stands for the sequence among the ids.
SEQUENCE = -1


def wrapping(processor: Processor | None) -> tuple[list[int], list[int]]:
    """The ids before the sequence, and those after it."""
    parts = [[SEQUENCE]]
    for step in steps_of(processor):
        if isinstance(step, TemplateProcessing):
            parts = _fill(step, parts)
        elif isinstance(step, BertProcessing | RobertaProcessing):
            later = [step.sep[1]] * isinstance(step, RobertaProcessing)
            parts = [
                [*(later if index else [step.cls[1]]), *part, step.sep[1]] for index, part in enumerate(parts)
            ]
    ids = [token for part in parts for token in part]
    return ids[: ids.index(SEQUENCE)], ids[ids.index(SEQUENCE) + 1 :]


def _fill(template: TemplateProcessing, parts: list[list[int]]) -> list[list[int]]:
    if len(parts) > 1:
        raise UnsupportedError("a TemplateProcessing after another that adds tokens is not supported")
    if [piece.sequence.id for piece in template.single if piece.sequence] != ["A"]:
        raise UnsupportedError(
            "a TemplateProcessing whose `single` does not have $A exactly once is not supported"
        )
    for piece in (*template.single, *template.pair):
        if piece.special_token and piece.special_token.id not in template.special_tokens:
            raise InputError(f"the template uses {piece.special_token.id!r}; add it to its `special_tokens`")
    tokens = template.special_tokens
    return [
        list(tokens[piece.special_token.id].ids) if piece.special_token else parts[0]
        for piece in template.single
    ]
