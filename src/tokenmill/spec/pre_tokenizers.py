"""Steps that divide text into the words that a model sees."""

from __future__ import annotations

from typing import Literal

from msgspec import field

from tokenmill.spec.base import Character, Component, Count, Pattern, PrependScheme

Behavior = Literal["Removed", "Isolated", "MergedWithPrevious", "MergedWithNext", "Contiguous"]


class Split(Component, frozen=True):
    pattern: Pattern
    behavior: Behavior
    invert: bool = False


class RankSplit(Component, frozen=True):
    """Ours: the matches of a regex in tiktoken's dialect. Text between them is dropped."""

    regex: str


class ByteLevel(Component, frozen=True):
    add_prefix_space: bool
    trim_offsets: bool = True
    use_regex: bool = True


class Metaspace(Component, frozen=True):
    replacement: Character = "▁"
    prepend_scheme: PrependScheme = "always"
    split: bool = True


class Digits(Component, frozen=True):
    individual_digits: bool


class Punctuation(Component, frozen=True):
    behavior: Behavior = "Isolated"


class Whitespace(Component, frozen=True):
    pass


class WhitespaceSplit(Component, frozen=True):
    pass


class BertPreTokenizer(Component, frozen=True):
    pass


class UnicodeScripts(Component, frozen=True):
    pass


class CharDelimiterSplit(Component, frozen=True):
    delimiter: Character


class FixedLength(Component, frozen=True):
    length: Count = 5


class Sequence(Component, frozen=True):
    steps: tuple[PreTokenizer, ...] = field(name="pretokenizers")


PreTokenizer = (
    Split
    | RankSplit
    | ByteLevel
    | Metaspace
    | Digits
    | Punctuation
    | Whitespace
    | WhitespaceSplit
    | BertPreTokenizer
    | UnicodeScripts
    | CharDelimiterSplit
    | FixedLength
    | Sequence
)
