"""The syntax of choices, groups and repeats, as far as the dialects agree."""

from typing import ClassVar

from tokenmill.patterns.budget import Budget
from tokenmill.patterns.class_parser import ClassParser
from tokenmill.patterns.tree import (
    ANY,
    TEXT_END,
    TEXT_START,
    Ahead,
    Atomic,
    Behind,
    Characters,
    Choice,
    Node,
    Repeat,
    Series,
    between,
    can_be_empty,
    choice,
    is_empty_last,
    literal,
    one_of,
    reads_nothing,
    series,
)
from tokenmill.unicode.ranges import Ranges, complement, ranges_of

NEWLINE = one_of("\n")
NOT_NEWLINE = Characters(complement(NEWLINE.ranges))
LINE_END = Ahead(NOT_NEWLINE, wanted=False)
SIMPLE_ESCAPES: dict[str, Node] = {
    r"\A": TEXT_START,
    r"\z": TEXT_END,
    r"\N": NOT_NEWLINE,
    r"\O": ANY,
    r"\R": Atomic(choice(literal("\r\n"), Characters(ranges_of("\n\v\f\r\x85\u2028\u2029")))),
}
COMMENT = r"\(\?#(?:[^\\)]|\\.)*\)"
SIMPLE_REPEATS = {"?": (0, 1), "*": (0, None), "+": (1, None)}
REFUSED_GROUPS = {
    "?(": "a conditional",
    "?~": "an absent group",
    "?{": "a callout",
    "*": "a backtracking verb or callout",
    "?P=": "a back-reference",
    "?P>": "a subroutine call",
}
Bounds = tuple[int, int | None]


class Parser(ClassParser):
    known_flags: ClassVar[str]
    dot_flag: ClassVar[str]
    group_name: ClassVar[str]
    ignored_space: ClassVar[str]

    def __init__(self, regex: str, budget: Budget) -> None:
        super().__init__(regex, budget)
        # How the regex spelled each set, so that a translation can keep the spelling.
        self.spellings: dict[Ranges, str] = {}

    def parse(self) -> Node:
        tree = self.alternatives()
        if not self.at_end():
            raise self.invalid("a `)` closes no group")
        return tree

    def alternatives(self) -> Node:
        items = [self.branch()]
        while self.takes("|"):
            items.append(self.branch())
        return choice(*items)

    def branch(self) -> Node:
        items = []
        while self.skip_comments() and not self.sees("|", ")"):
            start = self.place
            item = self.atom()
            if isinstance(item, Characters):
                self.spellings.setdefault(item.ranges, self.regex[start : self.place])
            items.append(self.repeated(item))
        return series(*items)

    def skip_comments(self) -> bool:
        """Returns whether there is more to read."""
        spacing = rf"{self.ignored_space}|#[^\n]*"
        while self.match(COMMENT) or ("x" in self.flags and self.match(spacing)):
            pass
        return not self.at_end()

    def atom(self) -> Node:
        if self.takes("("):
            self.descend()
            group = self.group()
            self.depth -= 1
            return group
        if self.takes("["):
            return self.class_node(*self.bracket())
        if self.takes("."):
            return ANY if self.dot_flag in self.flags else NOT_NEWLINE
        if self.bounds():
            raise self.invalid("there is nothing to repeat")
        if (ranges := self.escaped_set(bracketed=False)) is not None:
            return Characters(ranges)
        start = self.place
        return self.anchor() or self.shared_escape() or self.letter(self.character(), start)

    def shared_escape(self) -> Node | None:
        if found := self.match(r"\\([bB])"):
            if self.sees("{"):
                raise self.unsupported("braces after a word boundary")
            word, differ = self.named(r"\w"), found[1] == "b"
            return choice(between(word, True, not differ), between(word, False, differ))
        return next((node for escape, node in SIMPLE_ESCAPES.items() if self.takes(escape)), None)

    def class_node(self, ranges: Ranges, negated: bool) -> Node:
        ranges = self.folded(ranges)
        return Characters(complement(ranges) if negated else ranges)

    def letter(self, character: str, start: int) -> Node:
        return Characters(self.folded(ranges_of(character)))

    def bounds(self) -> Bounds | None:
        """The least and most of a repeat, if one comes next."""
        if found := self.match(r"[?*+]"):
            return SIMPLE_REPEATS[found[0]]
        if found := self.match(r"\{(?=,?\d)(\d{0,9})(?:(,)(\d{0,9}))?\}"):
            least = int(found[1] or 0)
            most = int(found[3]) if found[3] else None if found[2] else least
            if most is not None and most < least:
                raise self.unsupported("a repeat whose least is above its most")
            return least, most
        if self.match(r"\{\s*+[\d,][\d,\s]*+\}"):
            raise self.unsupported("braces that are not quite a repeat")
        return None

    def repeat(self, item: Node, bounds: Bounds, greedy: bool) -> Node:
        if reads_nothing(item):
            raise self.unsupported("a repeat of an anchor or of nothing")
        if bounds != (0, 1) and not self.can_repeat(item, bounds):
            raise self.unsupported("a repeat of something that prefers to match nothing")
        return Repeat(item, *bounds, greedy)

    def can_repeat(self, item: Node, bounds: Bounds) -> bool:
        """What follows a round that matched nothing differs between engines, and between paths of one."""
        return not can_be_empty(item) or is_empty_last(item)

    def group(self) -> Node:
        """After a `(`."""
        for opening, feature in REFUSED_GROUPS.items():
            if self.sees(opening):
                raise self.unsupported(feature)
        if found := self.match(r"\?(<?)([=!])"):
            item, wanted = self.body(), found[2] == "="
            return self.behind(item, wanted) if found[1] else Ahead(item, wanted)
        if self.takes("?>"):
            return Atomic(self.body())
        if self.match(self.group_name) or not self.sees("?"):
            return self.body()
        return self.flag_group()

    def flag_group(self) -> Node:
        found = self.match(r"\?(?!\))([a-zA-Z]*)(?:-([a-zA-Z]+))?([:)])")
        if not found:
            raise self.unsupported("an unknown kind of group")
        if unknown := set(found[1] + (found[2] or "")) - set(self.known_flags):
            raise self.unsupported(f"the flag {min(unknown)!r}")
        outer = self.flags
        self.flags = outer.union(found[1]).difference(found[2] or "")
        if found[3] == ")":
            return self.after_flags()
        inner = self.body()
        self.flags = outer
        return inner

    def body(self) -> Node:
        inner = self.alternatives()
        if not self.takes(")"):
            raise self.invalid("a group is not closed")
        return inner

    def behind(self, item: Node, wanted: bool) -> Node:
        """A lookbehind, whose every alternative must be one character or none."""
        match item:
            case Characters(ranges):
                return Behind(ranges, wanted)
            case Choice(items):
                return (choice if wanted else series)(*(self.behind(part, wanted) for part in items))
            case Behind() | Ahead():
                return Ahead(item, wanted)
            case Series(items) if all(isinstance(part, Behind | Ahead) for part in items):
                return Ahead(item, wanted)
        raise self.unsupported("a lookbehind of more than one character")

    def anchor(self) -> Node | None:
        """An anchor with a meaning of the dialect's own, if one comes next."""
        raise NotImplementedError

    def repeated(self, item: Node) -> Node:
        """The item with the repeats that follow it."""
        raise NotImplementedError

    def after_flags(self) -> Node:
        """What flags with no body, as in `(?i)`, stand for."""
        raise NotImplementedError
