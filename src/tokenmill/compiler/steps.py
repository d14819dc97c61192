"""A spec's normalizers and pre-tokenizers as plain steps: rewrites of text, and splits."""

from typing import Any, NamedTuple

from tokenmill.errors import LimitError
from tokenmill.limits import MOST_STEPS
from tokenmill.spec import Spec, normalizers, pre_tokenizers
from tokenmill.spec.base import Pattern, steps_of
from tokenmill.spec.named_patterns import NAMED_PATTERNS

BYTE_MAP = normalizers.ByteLevel()


class Prefix(NamedTuple):
    """Put `text` before each piece that does not start with it, or only before the first."""

    text: str
    only_first: bool = False


# A normalizer, a prefix, or a pre-tokenizer that only splits.
Step = Any


def is_split(step: Step) -> bool:
    return type(step).__module__ == pre_tokenizers.__name__


def lower(spec: Spec) -> tuple[list[Step], list[Step]]:
    """The steps before normalized added tokens are matched, and those after."""
    early = steps_of(spec.normalizer)
    late = [plain for step in steps_of(spec.pre_tokenizer) for plain in _lower(step)]
    if len(early) + len(late) > MOST_STEPS:
        raise LimitError(f"the pipeline has more than {MOST_STEPS} steps")
    return early, late


def _lower(step: Step) -> list[Step]:
    match step:
        case pre_tokenizers.ByteLevel():
            split = pre_tokenizers.Split(Pattern(regex=NAMED_PATTERNS["gpt2"]), "Isolated")
            return [*[Prefix(" ")] * step.add_prefix_space, *[split] * step.use_regex, BYTE_MAP]
        case pre_tokenizers.Metaspace(replacement=mark, prepend_scheme=scheme):
            return [
                normalizers.Replace(Pattern(string=" "), mark),
                *[Prefix(mark, scheme == "first")] * (scheme != "never"),
                *[pre_tokenizers.Split(Pattern(string=mark), "MergedWithNext")] * step.split,
            ]
    return [step]
