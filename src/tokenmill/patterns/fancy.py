"""The dialect of tiktoken, which runs fancy-regex over Rust's regex."""

import re
from typing import ClassVar

from tokenmill.patterns.parser import LINE_END, NEWLINE, NOT_NEWLINE, Parser
from tokenmill.patterns.tree import (
    NOTHING,
    TEXT_END,
    TEXT_START,
    Ahead,
    Atomic,
    Behind,
    Node,
    Repeat,
    between,
    series,
)
from tokenmill.unicode.ranges import Ranges, difference, intersection, union


def _symmetric_difference(left: Ranges, right: Ranges) -> Ranges:
    return union(difference(left, right), difference(right, left))


class FancyParser(Parser):
    dialect = "tiktoken"
    operators: ClassVar = {"&&": intersection, "--": difference, "~~": _symmetric_difference}
    numbered: ClassVar = {
        r"[xuU]\{([0-9a-fA-F]{1,8})\}": 16,
        r"x([0-9a-fA-F]{2})": 16,
        r"u([0-9a-fA-F]{4})": 16,
        r"U([0-9a-fA-F]{8})": 16,
    }
    known_flags = "imsxU"
    dot_flag = "s"
    group_name = r"\?(?:P?<[A-Za-z_]\w*>|'[A-Za-z_]\w*')"
    ignored_space = r"[ \t\n\r]"

    def property_set(self, name: str, negated: bool, bracketed: bool) -> Ranges:
        key = re.sub("[ _-]", "", name).lower()
        key = re.sub("^(sc|script|gc|generalcategory)[=:]", "", key)
        return self.negated(self.named(rf"\p{{{key}}}"), negated)

    def negated(self, ranges: Ranges, negated: bool) -> Ranges:
        """Every part of a class is folded before it is negated or combined."""
        return super().negated(self.folded(ranges), negated)

    def anchor(self) -> Node | None:
        if self.takes("^"):
            return Behind(NOT_NEWLINE.ranges, wanted=False) if "m" in self.flags else TEXT_START
        if self.takes("$"):
            return LINE_END if "m" in self.flags else TEXT_END
        if self.takes(r"\Z"):
            return Ahead(series(Repeat(NEWLINE, 0, None), TEXT_END))
        if found := self.match(r"\\([<>])"):
            return between(self.named(r"\w"), found[1] == ">", found[1] == "<")
        return None

    def repeated(self, item: Node) -> Node:
        if not (self.skip_comments() and (bounds := self.bounds())):
            return item
        self.skip_comments()
        item = self.repeat(item, bounds, greedy=self.takes("?") == ("U" in self.flags))
        return Atomic(item) if self.takes("+") else item

    def after_flags(self) -> Node:
        """The flags hold until the end of the nearest group that has flags of its own, such as `(?:`."""
        return NOTHING
