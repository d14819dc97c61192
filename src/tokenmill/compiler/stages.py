"""Steps to the sections of their kernels."""

from collections.abc import Sequence
from itertools import groupby

from tokenmill.compiler.added import compile_added
from tokenmill.compiler.normalizing.normalizers import compile_normalizers, compile_prefix
from tokenmill.compiler.normalizing.piece_normalizer import compile_piece_normalizer
from tokenmill.compiler.splits import compile_splits
from tokenmill.compiler.steps import Prefix, Step, is_split
from tokenmill.kernels.stages.chain import Chain
from tokenmill.spec import AddedToken
from tokenmill.spec.normalizers import Replace, SentencePiece
from tokenmill.spec.pre_tokenizers import Split
from tokenmill.tables import Section


def compile_front(tokens: Sequence[AddedToken], early: list[Step], late: list[Step]) -> list[Section]:
    """The stages for a `Scanner`: raw added tokens, `early` steps, normalized added tokens, `late` steps."""
    normalizers = compile_steps(early)
    raw: dict[int, bytes] = {}
    normalized: dict[int, bytes] = {}
    chain = Chain(normalizers)
    for index, token in enumerate(tokens):
        if not (token.normalized and normalizers):
            (normalized if token.normalized else raw)[index] = token.content.encode()
        elif spelling := rewritten(chain, token.content):
            normalized[index] = spelling
    before = [compile_added(tokens, raw)] if raw else []
    after = [compile_added(tokens, normalized)] if normalized else []
    stages = [*before, *normalizers, *after, *compile_steps(late)]
    if _needs_origins([*early, *late]):
        stages[0] = {**stages[0], "needs_origins": True}
    return stages


def compile_steps(steps: list[Step]) -> list[Section]:
    sections, divided = [], False
    for kind, run in groupby(filter(None, steps), _kind_of):
        group = list(run)
        divided |= kind is Split
        if kind is Prefix:
            sections += [
                compile_prefix(text, unless_present=True, only_first=first, after_split=divided)
                for text, first in group
            ]
        elif kind is SentencePiece:
            sections += map(compile_piece_normalizer, group)
        elif kind is Split:
            sections += compile_splits(group)
        else:
            sections += compile_normalizers(group)
    return sections


def rewritten(chain: Chain, text: str) -> bytes:
    """What some normalizers make of a short text."""
    return b"".join(piece for piece, _ in chain.apply(text.encode()))


def _kind_of(step: Step) -> type | None:
    """Neighbours of one kind are compiled together. `Split` stands for any split, and None for the rest."""
    if isinstance(step, Prefix | SentencePiece):
        return type(step)
    return Split if is_split(step) else None


def _needs_origins(steps: list[Step]) -> bool:
    """Whether a prefix for the first piece alone comes after a step that can change which piece that is."""
    one_for_one = True
    for step in filter(None, steps):
        if isinstance(step, Prefix) and step.only_first and not one_for_one:
            return True
        one_for_one &= isinstance(step, Replace) and len(step.pattern.string or "") == len(step.content) == 1
    return False
