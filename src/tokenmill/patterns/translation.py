"""A regex in the other dialect."""

from contextlib import suppress

from tokenmill.errors import InputError, UnsupportedError
from tokenmill.patterns import tree
from tokenmill.patterns.budget import Budget, quoted
from tokenmill.patterns.dialects import PARSERS, Dialect, parse
from tokenmill.unicode.ranges import Ranges, complement, difference

SURROGATES = ((0xD800, 0xDFFF),)
ANCHORS = {tree.TEXT_START: r"\A", tree.TEXT_END: r"\z", tree.SearchStart(): r"\G"}
SHORT_REPEATS = {(0, 1): "?", (0, None): "*", (1, None): "+"}
SETS_OF_BOTH = [r"\w", r"\n", r"[^\n]", r"[\s\S]"]


def translate(regex: str, source: Dialect, target: Dialect) -> str:
    r"""A regex that matches in `target` just what `regex` matches in `source`; the same text, if that does.

    >>> translate(r"\p{N}{1,3}+|\s++$", "tiktoken", "tokenizers")
    '(?>\\p{N}{1,3})|\\s++\\z'
    """
    parser = PARSERS[source](regex, Budget())
    root = parser.parse()
    if _means(regex, target, root):
        return regex
    known = {
        ranges: text
        for ranges, text in parser.spellings.items()
        if _means(text, target, tree.Characters(ranges))
    }
    written = _Writer(known, target).write(root)
    try:
        parse(written, target, Budget())
    except InputError as error:
        raise UnsupportedError(f"the regex {quoted(regex)} cannot be written for {target}: {error}") from None
    return written


def _means(regex: str, dialect: Dialect, node: tree.Node) -> bool:
    with suppress(InputError):
        return parse(regex, dialect, Budget()) == node
    return False


def _character(code: int) -> str:
    return chr(code) if chr(code).isascii() and chr(code).isalnum() else rf"\x{{{code:X}}}"


def _listed(ranges: Ranges) -> str:
    return "".join(
        _character(first) if first == last else f"{_character(first)}-{_character(last)}"
        for first, last in difference(ranges, SURROGATES)
    )


class _Writer:
    def __init__(self, spellings: dict[Ranges, str], dialect: Dialect) -> None:
        self.spellings = spellings
        self.dialect = dialect

    def write(self, node: tree.Node) -> str:
        match node:
            case tree.Behind() | tree.Ahead() | tree.SearchStart() if node in ANCHORS:
                return ANCHORS[node]
            case tree.Characters(ranges):
                return self.set(ranges)
            case tree.Series(items):
                return "".join(map(self.in_series, items))
            case tree.Choice(items):
                return "|".join(map(self.write, items))
            case tree.Repeat():
                return self.repeat(node)
            case tree.Atomic(tree.Repeat(_, least, most, True) as item) if (least, most) in SHORT_REPEATS:
                return self.repeat(item) + "+"
            case tree.Atomic(item):
                return f"(?>{self.write(item)})"
            case tree.Ahead(item, wanted):
                return f"(?{'=' if wanted else '!'}{self.write(item)})"
            case tree.Behind(ranges, wanted):
                return f"(?<{'=' if wanted else '!'}{self.set(ranges)})"
        raise TypeError(node)

    def in_series(self, node: tree.Node) -> str:
        return f"(?:{self.write(node)})" if isinstance(node, tree.Choice) else self.write(node)

    def repeat(self, node: tree.Repeat) -> str:
        item = self.write(node.item)
        # Oniguruma repeats a choice that has an anchor only if it is captured.
        if tree.can_be_empty(node.item):
            item = f"({item})"
        elif not isinstance(node.item, tree.Characters):
            item = f"(?:{item})"
        if node.least == node.most:
            return f"{item}{{{node.least}}}"
        bounds = SHORT_REPEATS.get((node.least, node.most), f"{{{node.least},{node.most or ''}}}")
        return item + bounds + ("" if node.greedy else "?")

    def set(self, ranges: Ranges) -> str:
        if ranges not in self.spellings:
            self.spellings[ranges] = self.new_set(ranges)
        return self.spellings[ranges]

    def new_set(self, ranges: Ranges) -> str:
        for text in SETS_OF_BOTH:
            if _means(text, self.dialect, tree.Characters(ranges)):
                return text
        inside, outside = _listed(ranges), _listed(complement(ranges))
        if not (inside and outside):
            return r"[\s\S]" if inside else r"[^\s\S]"
        return min(f"[{inside}]", f"[^{outside}]", key=len)
