"""The syntax of single characters and of sets, as far as the dialects agree."""

from collections.abc import Callable
from typing import ClassVar

from tokenmill.patterns.budget import quoted
from tokenmill.patterns.reader import Reader
from tokenmill.unicode.ranges import LAST_CODE, Ranges, complement, contains, ranges_of, union
from tokenmill.unicode.sets import case_groups, characters

CONTROLS = dict(zip("abefnrtv", "\a\b\x1b\f\n\r\t\v", strict=True))
REFUSED_ESCAPES = {
    **dict.fromkeys("123456789k", "a back-reference"),
    **dict.fromkeys("XyY", "text segments"),
    "g": "a subroutine call",
    "K": "a moved match start",
}
# Characters that stand for themselves in a class and start no range. Large classes are mostly these.
PLAIN_MEMBERS = r"(?:[^][\\&~\-\ud800-\udfff](?!-))+"
SURROGATES = range(0xD800, 0xE000)


class ClassParser(Reader):
    dialect: ClassVar[str]
    operators: ClassVar[dict[str, Callable[[Ranges, Ranges], Ranges]]]
    # Escapes that give a character's number, each with the base of its digits.
    numbered: ClassVar[dict[str, int]]
    property_syntax: ClassVar[str]
    flags: frozenset[str] = frozenset()

    def character(self) -> str:
        """One character, plain or escaped."""
        if not self.takes("\\"):
            return self.coded(ord(self.take()))
        for syntax, base in self.numbered.items():
            if found := self.match(syntax):
                return self.coded(int(found[1], base))
        letter = self.take()
        if letter in CONTROLS:
            return CONTROLS[letter]
        if letter.isascii() and letter.isalnum():
            raise self.unsupported(f"{REFUSED_ESCAPES.get(letter, 'an escape')} (\\{letter})")
        return self.coded(ord(letter))

    def coded(self, code: int) -> str:
        if code > LAST_CODE or code in SURROGATES:
            raise self.unsupported(f"U+{code:X}, which is not a character,")
        return chr(code)

    def named(self, spelling: str) -> Ranges:
        try:
            ranges = characters(f"{self.dialect} {spelling}")
        except KeyError:
            raise self.unsupported(f"an unknown property ({quoted(spelling)})") from None
        self.budget.spend(len(ranges))
        return ranges

    def property_set(self, name: str, negated: bool, bracketed: bool) -> Ranges:
        raise NotImplementedError

    def negated(self, ranges: Ranges, negated: bool) -> Ranges:
        """A set inside a class, or its complement."""
        return complement(ranges) if negated else ranges

    def folded(self, ranges: Ranges) -> Ranges:
        """A set with the other cases of its members, if case is ignored."""
        if "i" not in self.flags:
            return ranges
        groups = case_groups(self.dialect)
        size = sum(last + 1 - first for first, last in ranges)
        if size < len(groups):
            letters = [chr(code) for first, last in ranges for code in range(first, last + 1)]
        else:
            letters = [letter for letter in groups if contains(ranges, ord(letter))]
        self.budget.spend(3 * min(len(groups), size) + len(ranges))
        return union(ranges, ranges_of({other for letter in letters for other in groups.get(letter, "")}))

    def escaped_set(self, bracketed: bool) -> Ranges | None:
        r"""A set such as `\d` or `\p{L}`, if one comes next."""
        if found := self.match(r"\\([dhswDHSW])"):
            escape = "\\" + found[1].lower()
            ranges = self.named(f"[{escape}]" if bracketed else escape)
            return complement(ranges) if found[1].isupper() else ranges
        if found := self.match(self.property_syntax):
            return self.property_set(found[2].removeprefix("{").removesuffix("}"), found[1] == "P", bracketed)
        return None

    def bracket(self) -> tuple[Ranges, bool]:
        """After a `[`: the members, and whether they are negated."""
        self.descend()
        negated = self.takes("^")
        ranges = self.members(ranges_of("]") if self.takes("]") else None)
        while not self.takes("]"):
            operator = self.operators[self.take() + self.take()]
            ranges = operator(self.negated(ranges, False), self.negated(self.members(None), False))
            self.budget.spend(len(ranges))
        self.depth -= 1
        return ranges, negated

    def members(self, first: Ranges | None) -> Ranges:
        sets = [first] if first else []
        if first and self.sees("-") and not self.sees("-]"):
            raise self.unsupported("a range from a bare `]`")
        while not self.sees("]", *self.operators):
            plain = self.match(PLAIN_MEMBERS)
            sets.append(ranges_of(plain[0]) if plain else self.member())
            self.budget.spend(len(sets[-1]))
        if not sets:
            raise self.unsupported("a class operator with nothing on one side")
        return union(*sets)

    def member(self) -> Ranges:
        if (ranges := self.inner_set()) is not None:
            return ranges
        first = last = self.character()
        if not self.sees("-]", *self.operators) and self.takes("-"):
            if self.sees("[", "&&") or self.inner_set() is not None:
                raise self.unsupported("a range that ends in a set")
            last = self.character()
        if last < first:
            raise self.invalid("a range runs backwards")
        return ((ord(first), ord(last)),)

    def inner_set(self) -> Ranges | None:
        if found := self.match(r"\[:(\^?)([a-z]+):\]"):
            return self.negated(self.named(f"[[:{found[2]}:]]"), bool(found[1]))
        if self.sees("[:"):
            raise self.unsupported("a malformed POSIX bracket")
        if self.takes("["):
            return self.negated(*self.bracket())
        return self.escaped_set(bracketed=True)
