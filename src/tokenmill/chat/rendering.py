"""One run of a template. Every operation comes here, to be paid for and to keep its marks."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from time import monotonic, thread_time
from typing import Any

from jinja2.runtime import LoopContext

from tokenmill.chat import marks
from tokenmill.chat.costs import CONTAINERS, COSTS, ITEM, Scales, check_bits
from tokenmill.errors import LimitError, UnsupportedError
from tokenmill.limits import CHAT_CHARACTERS, CHAT_DEPTH, CHAT_MEMORY, CHAT_SECONDS

LIST_ITERATOR: type[Iterator[Any]] = type(iter([]))
# These hand back a value that exists, marks and all.
SELECTIONS = frozenset(
    {"attr", "cycle", "d", "default", "first", "get", "last", "max", "min", "next", "random"}
)


class Rendering:
    """`tokens` are the control tokens that the template can write."""

    def __init__(self, tokens: Sequence[str]) -> None:
        self.tokens = tokens
        self.scales = Scales()
        self.memory = 0
        self.deadline, self.processor_deadline = monotonic() + CHAT_SECONDS, thread_time() + CHAT_SECONDS

    def tick(self) -> None:
        """The wall clock is cheaper to read, but only this thread's own time counts."""
        if monotonic() > self.deadline and thread_time() > self.processor_deadline:
            raise LimitError(
                f"the chat template ran for over {CHAT_SECONDS} s; check it, or shorten the chat"
            )

    def require(self, size: int) -> None:
        if size > CHAT_CHARACTERS:
            raise LimitError(
                f"the chat, or a value that its template makes, is over {CHAT_CHARACTERS:,} characters"
            )

    def made(self, value: Any) -> Any:
        """Account for a new value."""
        self.tick()
        if isinstance(value, str):
            self.require(len(value))
            self.memory += 2 * sys.getsizeof(value)  # It may have a shadow.
        elif isinstance(value, int):
            check_bits(value.bit_length())
        elif isinstance(value, CONTAINERS):
            self.require(self.scales.size(value))
            self.memory += 2 * ITEM * len(value)
            if self.scales.depth(value) > CHAT_DEPTH:
                raise LimitError(
                    f"the chat, or a value that its template makes, nests over {CHAT_DEPTH} deep"
                )
        if self.memory > CHAT_MEMORY:
            raise LimitError(f"the chat template made over {CHAT_MEMORY >> 20} MiB of values")
        return value

    def apply(
        self, name: str, operation: Callable[..., Any], operands: Sequence[Any], options: Mapping[str, Any]
    ) -> Any:
        """Run an operator, filter, function or method. A method's first operand is its object."""
        if name not in COSTS:
            raise UnsupportedError(f"the chat template uses {name!r}, which templates may not")
        operands = [list(each) if type(each) is LIST_ITERATOR else each for each in operands]
        self.require(COSTS[name](self.scales, operands, options))
        result = operation(*operands, **options)
        if name in SELECTIONS:
            self.tick()
            return result
        if isinstance(result, Iterator) and not isinstance(result, LoopContext):
            return iter(self.made(list(result)))
        self.made(result)
        if name in marks.SPLITS:
            self.made(operands[0])  # The pieces are a copy of it.
        result = marks.follow(name, operation, operands, options, result) if operands else result
        if isinstance(result, str) and not isinstance(result, marks.Marked) and name not in marks.STRIPS:
            self._check_nothing_lost(name, [*operands, *options.values()], result)
        return result

    def printed(self, value: object) -> str:
        if isinstance(value, str):
            return value
        if isinstance(value, int):
            return marks.own(str(value))
        text: str = self.apply("string", str, [value], {})
        return text

    def joined(self, parts: Iterable[str]) -> str:
        kept, size = [], 0
        for part in parts:
            kept.append(part)
            size += len(part)
            self.require(size)
        self.tick()
        text: str = self.made(marks.joined(kept))
        return text

    def _check_nothing_lost(self, name: str, operands: list[Any], result: str) -> None:
        for token in self.tokens:
            if token in result and any(token in shadow for shadow in marks.shadows_in(operands)):
                raise UnsupportedError(
                    f"the chat template passes its own {token!r} through {name!r}, "
                    "after which it cannot be told from one in a message; print the token directly"
                )


current: ContextVar[Rendering] = ContextVar("rendering")
