"""What a regex means, whatever its dialect. Anchors and boundaries are written with the lookarounds."""

from __future__ import annotations

from msgspec import Struct

from tokenmill.unicode.ranges import EVERYTHING, Ranges, ranges_of


class Node(Struct, frozen=True):
    pass


class Characters(Node, frozen=True):
    """One character of a set."""

    ranges: Ranges


class Series(Node, frozen=True):
    items: tuple[Node, ...]


class Choice(Node, frozen=True):
    """The first of the items that leads to a match."""

    items: tuple[Node, ...]


class Repeat(Node, frozen=True):
    item: Node
    least: int
    most: int | None
    greedy: bool = True


class Atomic(Node, frozen=True):
    """The first way that the item matches, and no other."""

    item: Node


class Ahead(Node, frozen=True):
    item: Node
    wanted: bool = True


class Behind(Node, frozen=True):
    """Whether there is a character before this place, and it is in the set."""

    ranges: Ranges
    wanted: bool = True


class SearchStart(Node, frozen=True):
    """The place where the last match ended, or the start of the text."""


NOTHING = Series(())
ANY = Characters(EVERYTHING)
TEXT_START = Behind(EVERYTHING, wanted=False)
TEXT_END = Ahead(ANY, wanted=False)


def series(*items: Node) -> Node:
    flat = [part for item in items for part in (item.items if isinstance(item, Series) else [item])]
    return flat[0] if len(flat) == 1 else Series(tuple(flat))


def choice(*items: Node) -> Node:
    return items[0] if len(items) == 1 else Choice(items)


def one_of(text: str) -> Characters:
    return Characters(ranges_of(text))


def literal(text: str) -> Node:
    return series(*map(one_of, text))


def between(ranges: Ranges, before: bool, after: bool) -> Node:
    """A place, by whether the characters on its two sides are in a set."""
    return series(Behind(ranges, before), Ahead(Characters(ranges), after))


def reads_nothing(node: Node) -> bool:
    if isinstance(node, Series | Choice):
        return all(map(reads_nothing, node.items))
    return isinstance(node, Ahead | Behind | SearchStart)


def can_be_empty(node: Node) -> bool:
    match node:
        case Characters():
            return False
        case Series(items):
            return all(map(can_be_empty, items))
        case Choice(items):
            return any(map(can_be_empty, items))
        case Repeat(item, least):
            return least == 0 or can_be_empty(item)
        case Atomic(item):
            return can_be_empty(item)
    return True


def is_empty_last(node: Node) -> bool:
    """Whether the node matches nothing wherever it is, but only after every other way has been tried."""
    match node:
        case Series(items):
            return all(map(is_empty_last, items))
        case Choice(items):
            return is_empty_last(items[-1]) and not any(map(can_be_empty, items[:-1]))
        case Repeat(item, least, _, greedy):
            return greedy and (is_empty_last(item) or (least == 0 and not can_be_empty(item)))
    return False


def fixed_start(node: Node) -> str:
    """Some text that every match starts with; perhaps none."""
    match node:
        case Characters(((first, last),)) if first == last:
            return chr(first)
        case Series((Characters() as first, second, *_)) if fixed_start(first):
            return fixed_start(first) + fixed_start(second)
        case Series((item, *_)) | Atomic(item):
            return fixed_start(item)
        case Repeat(item, least) if least:
            return fixed_start(item) * (min(least, 2) if isinstance(item, Characters) else 1)
    return ""
