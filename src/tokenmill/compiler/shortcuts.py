"""Changes to a pipeline that keep its ids and make it faster. Only `split_first` keeps words and offsets."""

from msgspec.structs import replace

from tokenmill.compiler.steps import Prefix, Step, is_split
from tokenmill.spec.base import Pattern
from tokenmill.spec.normalizers import Prepend, Replace
from tokenmill.spec.pre_tokenizers import BertPreTokenizer, Split, Whitespace, WhitespaceSplit
from tokenmill.tables import Section


def keep_spaces(steps: list[Step], vocab: dict[str, int]) -> tuple[list[Step], str | None]:
    """Where spaces become a mark such as "▁", turn the mark into a space instead: it is rarer and wider.

    Returns as many steps as before, with None for one that is no longer needed, and the mark, which must then
    change places with the space in the vocabulary. The mark is None if this cannot be done.
    """
    marking = [
        at for at, step in enumerate(steps) if isinstance(step, Replace) and step.pattern.string == " "
    ]
    if not marking:
        return steps, None
    before, mark, after = steps[: marking[0]], steps[marking[0]].content, steps[marking[0] + 1 :]
    fits = len(mark) == 1 and mark != " " and mark in vocab
    if not fits or any(map(is_split, before)) or not all(map(_is_literal, after)):
        return steps, None
    if before and isinstance(before[-1], Prepend):
        before[-1] = Prepend(before[-1].prepend.replace(mark, " "))
    return [*before, Replace(Pattern(string=mark), " "), *(_swapped(step, mark) for step in after)], mark


def _is_literal(step: Step) -> bool:
    """Whether a step names its characters one by one, and brings back no space."""
    if isinstance(step, Prefix):
        return " " not in step.text
    return isinstance(step, Split) and bool(step.pattern.string) and not step.invert


def _swapped(step: Step, mark: str) -> Step:
    if isinstance(step, Prefix):
        return step._replace(text=step.text.replace(mark, " "))
    if " " in step.pattern.string:
        return None  # No space is left for it to match.
    return replace(step, pattern=Pattern(string=step.pattern.string.replace(mark, " ")))


def split_first(steps: list[Step]) -> list[Step]:
    """After a split at white space, Metaspace finds no space to mark, and its split can join that one."""
    match steps:
        case [
            *others,
            WhitespaceSplit() as spaces,
            Replace(Pattern(string=" ")),
            Prefix(text) as prefix,
            Split(Pattern(string=mark), "MergedWithNext", invert=False) as marks,
        ] if text == mark:
            return [*others, spaces, marks, prefix]
    return steps


def leave_marks(steps: list[Step]) -> tuple[list[Step], Section]:
    """Unigram can divide words before a mark as it reads them. Returns the other steps, and its tables."""
    match steps:
        case [*others, Split(Pattern(string=str(mark)), "MergedWithNext", invert=False)] if (
            len(mark) == 1 and mark != "\ufffd"
        ):
            return others, {"mark": ord(mark)}
    return steps, {}


def cache_point(steps: list[Step]) -> int:
    """How many steps run before the word cache. The rest see one piece at a time, so they can run behind it.

    That is after the last split, or sooner if a run of splits already divides the text at spaces.
    """
    ends = [
        at + 1
        for at, step in enumerate(steps)
        if is_split(step) and not any(map(is_split, steps[at + 1 : at + 2]))
    ]
    spaced = (Whitespace, WhitespaceSplit, BertPreTokenizer)
    spaced_ends = [end for end in ends if any(isinstance(step, spaced) for step in steps[:end])]
    end = min(spaced_ends, default=max(ends, default=len(steps)))
    return len(steps) if any(isinstance(step, Prefix) and step.only_first for step in steps[end:]) else end
