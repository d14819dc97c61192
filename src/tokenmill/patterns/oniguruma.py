"""The dialect of tokenizers, which runs Oniguruma."""

import re
from typing import ClassVar

from tokenmill.patterns.budget import Budget
from tokenmill.patterns.long_folds import LONGEST_FOLD, any_case, is_fold, meet_in_fold, spelled_out
from tokenmill.patterns.parser import LINE_END, NEWLINE, Bounds, Parser
from tokenmill.patterns.tree import (
    ANY,
    TEXT_END,
    TEXT_START,
    Ahead,
    Atomic,
    Behind,
    Node,
    Repeat,
    SearchStart,
    can_be_empty,
    choice,
    one_of,
    series,
)
from tokenmill.unicode.ranges import Ranges, intersection

STEPS_IN_A_FOLD = 50
PAST_ASCII = 0x80
ANCHORS = {
    # No line starts at the end of the text.
    "^": choice(TEXT_START, series(Behind(NEWLINE.ranges), Ahead(ANY))),
    "$": LINE_END,
    r"\Z": Ahead(series(Repeat(NEWLINE, 0, 1), TEXT_END)),
    r"\G": SearchStart(),
}


class OnigurumaParser(Parser):
    dialect = "tokenizers"
    operators: ClassVar = {"&&": intersection}
    # `\x80` and above are single bytes, which are not characters.
    numbered: ClassVar = {
        r"x\{([0-9a-fA-F]{1,8})\}": 16,
        r"x([0-7][0-9a-fA-F]|[0-9a-fA-F](?![0-9a-fA-F]))": 16,
        r"u([0-9a-fA-F]{4})": 16,
        r"o\{([0-7]{1,11})\}": 8,
        r"(0[0-7]{0,2})": 8,
    }
    property_syntax = r"\\([pP])(\{[^}]*\})"
    known_flags = "imx"
    dot_flag = "m"
    group_name = r"\?(?:<[A-Za-z_]\w*>|'[A-Za-z_]\w*')"
    ignored_space = r"[ \t\n\r\f]"

    def __init__(self, regex: str, budget: Budget) -> None:
        super().__init__(regex, budget)
        self.has_search_start = False
        self.negations: list[Ranges] = []  # The members of each negated class so far.
        # The last letter read with case ignored, if only groups have come since, and where it ended.
        self.last_letter = ("", 0)

    def parse(self) -> Node:
        tree = super().parse()
        if self.has_search_start and can_be_empty(tree):
            raise self.unsupported(r"\G in a regex that can match nothing")
        return tree

    def branch(self) -> Node:
        if self.regex.endswith("|", 0, self.place):
            self.last_letter = ("", 0)
        return super().branch()

    def atom(self) -> Node:
        last, is_group = self.last_letter, self.sees("(")
        item = super().atom()
        if self.last_letter == last and not is_group:
            self.last_letter = ("", 0)
        return item

    def letter(self, character: str, start: int) -> Node:
        if "i" not in self.flags:
            return one_of(character)
        last, end = self.last_letter
        # Oniguruma joins some such letters into one string before it folds them, and not others.
        if (end < start or self.place > start + 1) and meet_in_fold(last, character):
            raise self.unsupported(f"{last + character!r} with case ignored and syntax between the letters")
        letters = character + self.rest_of_fold(character)
        self.last_letter = (letters[-1], self.place)
        return any_case(letters)

    def rest_of_fold(self, first: str) -> str:
        """Move past the letters that make a long fold with `first`. A repeated letter is not one of them."""
        start = self.place
        for end in range(min(start + LONGEST_FOLD - 1, len(self.regex)), start, -1):
            if is_fold(first + self.regex[start:end]):
                self.place = end
                bounds = self.skip_comments() and self.bounds()
                if bounds == (1, 1):
                    raise self.unsupported("a needless {1} with case ignored")
                self.place = start if bounds else end
                if not bounds:
                    break
        return self.regex[start : self.place]

    def bracket(self) -> tuple[Ranges, bool]:
        """Oniguruma keeps a class's ASCII apart from the rest, and can lose track when negations nest."""
        first = len(self.negations)
        ranges, negated = super().bracket()
        is_ascii = all(last < PAST_ASCII for _, last in ranges)
        for inner in filter(None, self.negations[first:]):
            if inner[0][0] == 0 and inner[0][1] >= PAST_ASCII:
                raise self.unsupported("a negated class inside another, with all from U+0000 to U+0080")
            if negated and is_ascii and inner[-1][1] >= PAST_ASCII:
                raise self.unsupported(
                    "a negated class of ASCII that holds a negated class of other characters"
                )
        if negated:
            self.negations.append(ranges)
        return ranges, negated

    def class_node(self, ranges: Ranges, negated: bool) -> Node:
        single = super().class_node(ranges, negated)
        if negated or "i" not in self.flags:
            return single
        longer = spelled_out(self.folded(ranges))
        self.budget.spend(STEPS_IN_A_FOLD * (len(longer) + 2))
        return choice(single, *longer)

    def can_repeat(self, item: Node, bounds: Bounds) -> bool:
        return bounds in ((0, None), (1, None)) or super().can_repeat(item, bounds)

    def property_set(self, name: str, negated: bool, bracketed: bool) -> Ranges:
        key = re.sub("[ _-]", "", name.removeprefix("^")).lower()
        ranges = self.named(r"\w" if key == "word" and not bracketed else rf"\p{{{key}}}")
        return self.negated(ranges, negated != name.startswith("^"))

    def anchor(self) -> Node | None:
        self.has_search_start |= self.sees(r"\G")
        return next((node for spelling, node in ANCHORS.items() if self.takes(spelling)), None)

    def repeated(self, item: Node) -> Node:
        """`{n}?` and `{n,m}+` are repeats of repeats."""
        depth = self.depth
        while self.skip_comments():
            start = self.place
            if not (bounds := self.bounds()):
                break
            self.descend()
            if bounds != (1, 1):
                self.last_letter = ("", 0)
            spelling = self.regex[start : self.place]
            lazy = not spelling[1:-1].isdigit() and self.takes("?")
            item = self.repeat(item, bounds, greedy=not lazy)
            if len(spelling) == 1 and not lazy and self.takes("+"):
                item = Atomic(item)
        self.depth = depth
        return item

    def after_flags(self) -> Node:
        """The flags open a group that runs to the end of the one around it: `a(?i)b|c` is `a(?i:b|c)`."""
        return self.alternatives()

    def body(self) -> Node:
        outer = self.flags
        inner = super().body()
        self.flags = outer
        return inner
