"""Changes to a pipeline that keep its ids and make it faster. They do not keep its words or offsets."""

import numpy as np
from msgspec.structs import replace

from tokenmill.compiler.steps import Prefix, Step, is_split
from tokenmill.spec.base import Pattern
from tokenmill.spec.models import BPE, FALLBACK_TOKENS
from tokenmill.spec.normalizers import Prepend, Replace
from tokenmill.spec.pre_tokenizers import BertPreTokenizer, Split, Whitespace, WhitespaceSplit
from tokenmill.tables import Section
from tokenmill.unicode import characters

SPACE = Pattern(string=" ")
# The groups of characters that `word_cuts` tries to separate.
GROUPS = (r"[ ]", r"[\p{L}\p{M}]", r"[^ \p{L}\p{M}]")
MOST_EXCEPTIONS = 24


def keep_spaces(steps: list[Step], vocab: dict[str, int]) -> tuple[list[Step], dict[int, int]]:
    """Where spaces become a mark such as "▁", turn the mark into a space instead: it is rarer and wider.

    Returns the steps, as many as before, and the respelling that the vocabulary then needs, which is empty if
    this cannot be done. A step that is no longer needed is None.
    """
    at = next(
        (at for at, step in enumerate(steps) if isinstance(step, Replace) and step.pattern == SPACE), None
    )
    if (
        at is None
        or len(mark := steps[at].content) != 1
        or mark not in vocab
        or any(map(is_split, steps[:at]))
    ):
        return steps, {}
    swap = {ord(" "): ord(mark), ord(mark): ord(" ")}
    changed = [*steps[:at], Replace(Pattern(string=mark), " ")]
    if at and isinstance(steps[at - 1], Prepend):
        changed[at - 1] = Prepend(steps[at - 1].prepend.replace(mark, " "))
    for step in steps[at + 1 :]:
        if isinstance(step, Prefix):
            changed.append(step._replace(text=step.text.translate(swap)))
        elif isinstance(step, Split) and step.pattern.string and not step.invert:
            never_matches = (
                mark != " "
                and " " in step.pattern.string
                and all(" " not in prefix.text for prefix in steps if isinstance(prefix, Prefix))
            )
            changed.append(
                None
                if never_matches
                else replace(step, pattern=Pattern(string=step.pattern.string.translate(swap)))
            )
        else:
            return steps, {}
    return changed, swap


def word_cuts(model: BPE, respelling: dict[int, int]) -> list[Step]:
    """A split that gives words, and so cache hits, to a regular model of characters that has none.

    No merge can span two characters that are adjacent in no token. A cut is also safe for fallback bytes, but
    not for characters that are fused or dropped; if there can be those, it comes only before a known space.
    """
    complete = model.byte_fallback and all(token in model.vocab for token in FALLBACK_TOKENS)
    if model.ignore_merges or not (
        complete or (model.unk_token is not None and " ".translate(respelling) in model.vocab)
    ):
        return []
    text = np.frombuffer(
        "".join(left[-1:] + right[:1] for left, right in model.merges if left and right)
        .translate(respelling)
        .encode("utf-32-le"),
        np.uint32,
    )
    junctions = np.unique(text.view(np.uint64)).view(np.uint32).reshape(-1, 2)
    letters = np.array(sorted([*characters(r"tokenizers \p{l}"), *characters(r"tokenizers \p{m}")]))
    nearest = letters[(np.searchsorted(letters[:, 0], junctions, "right") - 1).clip(0)]
    groups = np.where(
        junctions == ord(" "),
        0,
        np.where((nearest[..., 0] <= junctions) & (junctions <= nearest[..., 1]), 1, 2),
    )
    cuts = []
    for left, right in [(1, 0), (2, 0), *[(1, 2), (2, 1)] * complete]:
        lefts, rights = (np.unique(side) for side in junctions[(groups == (left, right)).all(axis=1)].T)
        if min(len(lefts), len(rights)) <= MOST_EXCEPTIONS:
            on_left = right == 0 or len(lefts) <= len(rights)
            before = _without(left, lefts.tolist() if on_left else [])
            cuts.append(f"(?<={before})(?={_without(right, [] if on_left else rights.tolist())})")
    return [Split(Pattern(regex="|".join(cuts)), "Isolated")] if cuts else []


def _without(group: int, codes: list[int]) -> str:
    exceptions = "".join(rf"\x{{{code:x}}}" for code in codes)
    return f"[{GROUPS[group]}&&[^{exceptions}]]" if codes else GROUPS[group]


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
    end = next(
        (end for end in ends if any(isinstance(step, spaced) for step in steps[:end])),
        max(ends, default=len(steps)),
    )
    return len(steps) if any(isinstance(step, Prefix) and step.only_first for step in steps[end:]) else end
