"""The dialect of tokenizers, which runs Oniguruma."""

import re
from typing import ClassVar

from tokenmill.patterns.parser import LINE_END, NEWLINE, Parser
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
    choice,
    series,
)
from tokenmill.unicode.ranges import Ranges, intersection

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
    known_flags = "imx"
    dot_flag = "m"
    group_name = r"\?(?:<[A-Za-z_]\w*>|'[A-Za-z_]\w*')"
    ignored_space = r"[ \t\n\r\f]"

    def property_set(self, name: str, negated: bool, bracketed: bool) -> Ranges:
        key = re.sub("[ _-]", "", name.removeprefix("^")).lower()
        ranges = self.named(r"\w" if key == "word" and not bracketed else rf"\p{{{key}}}")
        return self.negated(ranges, negated != name.startswith("^"))

    def anchor(self) -> Node | None:
        return next((node for spelling, node in ANCHORS.items() if self.takes(spelling)), None)

    def repeated(self, item: Node) -> Node:
        """`{n}?` and `{n,m}+` are repeats of repeats."""
        depth = self.depth
        while self.skip_comments():
            start = self.place
            if not (bounds := self.bounds()):
                break
            self.descend()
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
