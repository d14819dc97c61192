"""The dialect of tiktoken, which runs fancy-regex over Rust's regex."""

import re
from typing import ClassVar, TypeGuard

from tokenmill.patterns.parser import LINE_END, NEWLINE, NOT_NEWLINE, Bounds, Parser
from tokenmill.patterns.tree import (
    NOTHING,
    TEXT_END,
    TEXT_START,
    Ahead,
    Atomic,
    Behind,
    Characters,
    Node,
    Repeat,
    Series,
    between,
    series,
)
from tokenmill.unicode.ranges import Ranges, difference, intersection, union

# fancy-regex pastes text in for these names, and their meaning changes with what surrounds them.
PATCHED_PROPERTIES = {"alnum", "blank", "cntrl", "graph", "print"}


def _is_loop(node: Node) -> TypeGuard[Repeat]:
    return isinstance(node, Repeat) and node.greedy and node.least <= 1 and node.most is None


def _is_misread_series(first: Node, middle: Node, last: Node) -> bool:
    """fancy-regex runs `a+b?a+` as `a+(?:ba+)?`, which is not always the same."""
    if not (_is_loop(first) and _is_loop(last) and first.item == last.item):
        return False
    match first.item, middle:
        case Characters(outer), Repeat(Characters(inner), 0, _, True):
            return first.least == last.least == 1 or bool(intersection(outer, inner))
    return isinstance(middle, Repeat) and middle.least == 0


def _is_misread_loop(item: Node) -> bool:
    """fancy-regex runs `(?:a+(?:ba+)?)+` as `a+(?:ba+)*`, and `(?:a+b?a*)+` likewise."""
    match item:
        case Series((first, Repeat(Series((*_, last)), 0, 1))) | Series((first, Repeat(least=0), last)):
            return _is_loop(first) and _is_loop(last) and first.item == last.item
    return False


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
    property_syntax = r"\\([pP])(\{[^}]*\}|[A-Z])"
    known_flags = "imsxU"
    dot_flag = "s"
    group_name = r"\?(?:P?<[A-Za-z_]\w*>|'[A-Za-z_]\w*')"
    ignored_space = r"[ \t\n\r]"

    def property_set(self, name: str, negated: bool, bracketed: bool) -> Ranges:
        key = re.sub("[ _-]", "", name).lower()
        if key in PATCHED_PROPERTIES:
            raise self.unsupported(f"the property {name!r}")
        key = re.sub("^(sc|script|gc|generalcategory)[=:]", "", key)
        return self.negated(self.named(rf"\p{{{key}}}"), negated)

    def negated(self, ranges: Ranges, negated: bool) -> Ranges:
        """Every part of a class is folded before it is negated or combined."""
        return super().negated(self.folded(ranges), negated)

    def escaped_set(self, bracketed: bool) -> Ranges | None:
        ranges = super().escaped_set(bracketed)
        if ranges is not None and bracketed and self.sees("-") and not self.sees("-]", "--"):
            raise self.invalid("a range starts with a set; escape the `-`")
        return ranges

    def branch(self) -> Node:
        node = super().branch()
        items = node.items if isinstance(node, Series) else ()
        if any(map(_is_misread_series, items, items[1:], items[2:])):
            raise self.unsupported("two like repeats around an optional part, which tiktoken rewrites,")
        return node

    def repeat(self, item: Node, bounds: Bounds, greedy: bool) -> Node:
        if bounds[1] is None and _is_misread_loop(item):
            raise self.unsupported("a repeat of two like repeats, which tiktoken rewrites,")
        return super().repeat(item, bounds, greedy)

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
