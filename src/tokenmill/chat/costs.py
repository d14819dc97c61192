"""What a template may call, and how large each result can be, known before it is made.

Size is in characters, and each item of a list or mapping counts as `ITEM` more. No value is ever larger than
the limit, so an operation that is linear in its operands and its result is quick. No other kind is allowed.
"""

import re
from collections.abc import Callable, ItemsView, KeysView, Mapping, Sequence, Sized, ValuesView
from string import Formatter
from typing import Any

from jinja2 import Undefined

from tokenmill.errors import LimitError
from tokenmill.limits import CHAT_CHARACTERS, CHAT_INTEGER_BITS, CHAT_RANGE

ITEM = 64
# A namespace, a loop or a method can lead to any value, so one value may hold only a few of them.
UNKNOWN = CHAT_CHARACTERS // 8
# So many steps of a search take about as long as making one character does.
SEARCH_STEPS = 32
# `strftime` tries buffers of up to this many characters for each one of the format.
DATE_GROWTH = 256
CONTAINERS = (dict, list, tuple, set, KeysView, ValuesView, ItemsView)
PERCENT_FIELD = re.compile(r"%%|%(?:\([^()]*+\))?+([-+ #\d.*(]*+)")
WIDTH = re.compile(r"\d+")
LINE_BREAKS = "\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"


class Scales:
    """Weighs values. A container is weighed once, and kept so that its `id` stays its own."""

    def __init__(self) -> None:
        self.known: dict[int, tuple[int, int, object]] = {}

    def size(self, value: object) -> int:
        """A part that a value holds twice counts twice, as it does in print."""
        if isinstance(value, str):
            return len(value)
        if isinstance(value, int):
            return value.bit_length()
        if isinstance(value, range):
            return ITEM * len(value)
        if isinstance(value, CONTAINERS):
            return self._weigh(value)[0]
        return 0 if isinstance(value, float | Undefined | None) else UNKNOWN

    def depth(self, value: object) -> int:
        return self._weigh(value)[1] if isinstance(value, CONTAINERS) else 0

    def _weigh(self, value: Any) -> tuple[int, int, object]:
        if id(value) not in self.known:
            size = ITEM * len(value)
            depth = 0
            if size <= CHAT_CHARACTERS:
                items = [*value, *value.values()] if isinstance(value, dict) else [*value]
                size += sum(map(self.size, items))
                depth = 1 + max(map(self.depth, items), default=0)
            self.known[id(value)] = size, depth, value
        return self.known[id(value)]


# From the operands and the named options of an operation, to the size of its result or of its work.
Cost = Callable[[Scales, Sequence[Any], Mapping[str, Any]], int]


def _length(value: object) -> int:
    return len(value) if isinstance(value, Sized) else 0


def _argument(operands: Sequence[Any], place: int, options: Mapping[str, Any], name: str) -> Any:
    return operands[place] if place < len(operands) else options.get(name)


def _width(scales: Scales, value: object) -> int:
    """A number of characters, given as a number or as so much text."""
    return abs(value) if isinstance(value, int) else scales.size(value)


def _linear(scales: Scales, operands: Sequence[Any], options: Mapping[str, Any]) -> int:
    return 0


def _itemized(scales: Scales, operands: Sequence[Any], options: Mapping[str, Any]) -> int:
    """These make an item of each character of a string, and may copy an option for each item."""
    named = sum(len(value) for value in (*operands[1:], *options.values()) if isinstance(value, str))
    return _length(operands[0]) * (ITEM + named) + ITEM * named


def _padded(scales: Scales, operands: Sequence[Any], options: Mapping[str, Any]) -> int:
    widths = [_width(scales, value) for value in (*operands[1:], *options.values())]
    return max(widths, default=0)


def _batched(scales: Scales, operands: Sequence[Any], options: Mapping[str, Any]) -> int:
    return ITEM * (_length(operands[0]) + _padded(scales, operands, options))


def _paired(scales: Scales, operands: Sequence[Any], options: Mapping[str, Any]) -> int:
    """Each item of a list is taken apart as a pair, even if it is a string."""
    lists = [operand for operand in operands if not isinstance(operand, str | dict)]
    return ITEM * sum(_length(pair) for pairs in lists for pair in pairs)


def _split(scales: Scales, operands: Sequence[Any], options: Mapping[str, Any]) -> int:
    text, separator = operands[0], _argument(operands, 1, options, "sep")
    pieces = text.count(separator) if isinstance(separator, str) else len(text) // 2
    return ITEM * pieces + _searched(scales, operands, options)


def _searched(scales: Scales, operands: Sequence[Any], options: Mapping[str, Any]) -> int:
    """At worst, each character of the text meets each character of what is looked for."""
    wanted = sum(map(scales.size, (*operands[1:], *options.values())))
    return scales.size(operands[0]) * wanted // SEARCH_STEPS


def _replaced(scales: Scales, operands: Sequence[Any], options: Mapping[str, Any]) -> int:
    old, new = _argument(operands, 1, options, "old"), _argument(operands, 2, options, "new")
    return str(operands[0]).count(str(old)) * (ITEM + scales.size(new))


def _joined(scales: Scales, operands: Sequence[Any], options: Mapping[str, Any]) -> int:
    """The filter takes the items first, and the method the separator."""
    first, second = operands[0], _argument(operands, 1, options, "d")
    return _length(first) * scales.size(second) + ITEM * max(_length(first), _length(second))


def _lined(scales: Scales, operands: Sequence[Any], options: Mapping[str, Any]) -> int:
    lines = 1 + sum(map(str(operands[0]).count, LINE_BREAKS))
    return lines * (ITEM + _padded(scales, operands, options))


def _json(scales: Scales, operands: Sequence[Any], options: Mapping[str, Any]) -> int:
    if not isinstance(operands[0], CONTAINERS):
        return 0
    padding = _padded(scales, operands, options) * scales.depth(operands[0])
    return scales.size(operands[0]) // ITEM * padding


def _formatted(mark: str, specs_of: Callable[[str], list[str]]) -> Cost:
    """Any field may print the largest argument, at the width that it states."""

    def cost(scales: Scales, operands: Sequence[Any], options: Mapping[str, Any]) -> int:
        layout = str(operands[0])
        fields = layout.count(mark)
        if ITEM * fields > CHAT_CHARACTERS:
            return ITEM * fields
        specs = " ".join(specs_of(layout))
        if ITEM * len(specs) > CHAT_CHARACTERS or any(indirect in specs for indirect in "*{("):
            raise LimitError("a chat template must state the width of a format field as a plain number")
        widths = sum(int(min(float(width), CHAT_CHARACTERS + 1)) for width in WIDTH.findall(specs))
        return widths + fields * max(map(scales.size, (*operands[1:], *options.values())), default=0)

    return cost


def _brace_specs(layout: str) -> list[str]:
    return [spec or "" for _, _, spec, _ in Formatter().parse(layout)]


def _multiplied(scales: Scales, operands: Sequence[Any], options: Mapping[str, Any]) -> int:
    left, right = operands
    if isinstance(left, int) == isinstance(right, int):
        return 0
    return left * scales.size(right) if isinstance(left, int) else right * scales.size(left)


def _raised(scales: Scales, operands: Sequence[Any], options: Mapping[str, Any]) -> int:
    base, power = operands
    if isinstance(base, int) and isinstance(power, int):
        check_bits((abs(base).bit_length() - 1) * max(power, 0))
    return 0


def _rounded(scales: Scales, operands: Sequence[Any], options: Mapping[str, Any]) -> int:
    check_bits(_width(scales, _argument(operands, 1, options, "precision")))
    return 0


def _ranged(scales: Scales, operands: Sequence[Any], options: Mapping[str, Any]) -> int:
    """Small bounds also rule out a range of numbers that all have one hash."""
    if max(map(abs, operands)) >> 32 or len(range(*operands)) > CHAT_RANGE:
        raise LimitError(f"a chat template's range may have at most {CHAT_RANGE:,} numbers, all below 2**32")
    return 0


def _dated(scales: Scales, operands: Sequence[Any], options: Mapping[str, Any]) -> int:
    return DATE_GROWTH * sum(map(scales.size, (*operands, *options.values())))


def _summed(scales: Scales, operands: Sequence[Any], options: Mapping[str, Any]) -> int:
    """Adding lists copies the sum so far at each item."""
    start = _argument(operands, 2, options, "start")
    copies = _length(operands[0]) if isinstance(start, CONTAINERS) else 1
    copying = copies * (scales.size(operands[0]) + scales.size(start)) // ITEM
    return copying + _itemized(scales, operands, options)


def check_bits(bits: int) -> None:
    if bits > CHAT_INTEGER_BITS:
        raise LimitError(f"the chat template makes a number of over {CHAT_INTEGER_BITS:,} bits")


def _table(names: Mapping[Cost, str]) -> dict[str, Cost]:
    return {name: cost for cost, group in names.items() for name in group.split()}


# Operators, filters, functions and methods. Where a filter and a method share a name, they share a cost.
COSTS = _table(
    {
        _linear: """
            + - / // abs attr capitalize casefold copy count cycle cycler changed d default dictsort e
            endswith escape find first float get index int isalnum isalpha isascii isdecimal isdigit islower
            isnumeric isspace istitle isupper items joiner keys last length lower next partition
            raise_exception removeprefix removesuffix reset reverse safe startswith string swapcase upper
            values""",
        _itemized: """
            groupby list map max min random reject rejectattr select selectattr sort title unique
            wordcount""",
        _padded: "center ljust rjust truncate zfill",
        _batched: "batch slice",
        _paired: "dict namespace",
        _split: "split rsplit",
        _searched: "lstrip rfind rindex rpartition rstrip strip trim",
        _replaced: "replace",
        _joined: "join",
        _lined: "indent splitlines",
        _json: "tojson",
        _formatted("%", PERCENT_FIELD.findall): "%",
        _formatted("{", _brace_specs): "format format_map",
        _multiplied: "*",
        _raised: "**",
        _rounded: "round",
        _ranged: "range",
        _dated: "strftime_now",
        _summed: "sum",
    }
)
