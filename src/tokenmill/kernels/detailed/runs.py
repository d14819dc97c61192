"""A stretch of tokens that is treated alike: a window of a sequence, a template's token, or padding.

Truncating, wrapping and padding rearrange runs, and touch no token. `write` is the one place where the
value of each field is decided.
"""

import cython
from cython import address, bint, cast, declare, pointer, size_t
from cython.cimports.libc.stdint import int32_t, int64_t, uint32_t
from cython.cimports.tokenmill.kernels.detailed.tokens import Spaces, Tokens


@cython.final
@cython.no_gc
@cython.cclass
class Run:
    """Immutable. With no `tokens`, it is the place of sequence 0 or 1 in a template."""

    def __len__(self) -> int:
        return self.size

    @staticmethod
    def of_sequence(sequence: int) -> Run:
        run: Run = Run()
        run.sequence, run.type_id, run.trims = sequence, sequence, b""
        return run

    @staticmethod
    def of(tokens: Tokens, type_id: int, special: bool = True, padding: bool = False) -> Run:
        """All of some given tokens. Padding has one token, which `placed` may repeat."""
        run: Run = Run()
        run.tokens, run.sequence, run.size, run.trims = tokens, -1, tokens.ids.count, b""
        run.type_id, run.special, run.padding = type_id, special, padding
        return run

    @property
    def flags(self) -> tuple[int, bool, bool]:
        """The arguments of `Run.of` after the tokens."""
        return self.type_id, self.special, self.padding

    def changed(
        self,
        *,
        type_id: "int | None" = None,
        special: "bool | None" = None,
        trim: bytes = b"",
        shift: int = 0,
    ) -> Run:
        """A copy with another type or mask, one more trimming, or offsets that lie further on."""
        run = self.copy()
        run.type_id = self.type_id if type_id is None else type_id
        run.special = self.special if special is None else special
        run.trims += trim
        run.shift += shift
        return run

    def sliced(self, start: cython.Py_ssize_t, end: cython.Py_ssize_t) -> Run:
        """A copy with only those of its tokens that lie between these positions."""
        size: cython.Py_ssize_t = self.size
        start = min(max(start, 0), size)
        run = self.copy()
        run.start, run.size = self.index_of(start), min(max(end, start), size) - start
        return run

    def filled(self, window: Run) -> Run:
        """This place in a template, with the tokens of `window` in it."""
        return self.placed(window.tokens, window.start, window.size)

    def copy(self) -> Run:
        run: Run = Run.__new__(Run)
        run.tokens, run.sequence, run.size, run.trims = self.tokens, self.sequence, self.size, self.trims
        run.start, run.opening, run.type_id, run.shift = self.start, self.opening, self.type_id, self.shift
        run.special, run.padding = self.special, self.padding
        return run

    def placed(self, tokens: Tokens, start: size_t, size: size_t) -> Run:
        run = self.copy()
        run.tokens, run.start, run.opening, run.size = tokens, start, start, size
        return run

    def index_of(self, position: size_t) -> size_t:
        return self.start if self.padding else self.start + position

    def write(
        self, field: Field, sequence: int64_t, first: size_t, count: size_t, out: pointer[int64_t]
    ) -> cython.int:
        """One field of `count` tokens from position `first`. A negative number stands for None."""
        if field == OFFSETS:
            return self.write_offsets(first, count, out)
        start = self.index_of(first)
        if field == IDS and not self.padding:
            ids = cast(pointer[uint32_t], self.tokens.ids.values.data) + start
            for index in range(count):
                out[index] = ids[index]
            return 0
        if field == WORD_IDS and not self.padding:
            located = self.tokens.locate() + start
            for index in range(count):
                out[index] = cast(int32_t, located[index].word)
            return 0
        value: int64_t = -1
        if field == IDS:
            value = cast(pointer[uint32_t], self.tokens.ids.values.data)[start]
        elif field == TYPE_IDS:
            value = self.type_id
        elif field == ATTENTION_MASK:
            value = not self.padding
        elif field == SPECIAL_TOKENS_MASK:
            value = self.special
        elif field == SEQUENCE_IDS:
            value = sequence
        for index in range(count):
            out[index] = value
        return 0

    def write_offsets(self, first: size_t, count: size_t, out: pointer[int64_t]) -> cython.int:
        located = self.tokens.locate()
        trims: bint = len(self.trims) > 0
        for position in range(count):
            index, offsets = self.index_of(first + position), out + 2 * position
            offsets[0], offsets[1] = located[index].start, located[index].end
            if trims:
                self.trim(index, offsets)
            offsets[0] += self.shift
            offsets[1] += self.shift
        return 0

    def trim(self, index: size_t, offsets: pointer[int64_t]) -> cython.int:
        """Narrow a token's offsets by the spaces at the ends of its text, as tokenizers does."""
        spaces = declare(Spaces)
        self.tokens.count_spaces(index, address(spaces))
        leading: int64_t = spaces.leading
        trailing: int64_t = spaces.trailing
        flags: cython.uchar
        for flags in self.trims:
            opens: bint = offsets[0] == 0 or (index == self.opening and flags & COMES_FIRST != 0)
            if leading > 1 or (leading and not (opens and flags & ADDS_SPACE)):
                offsets[0] = min(offsets[0] + leading, offsets[1])
            if 0 < trailing <= offsets[1]:
                offsets[1] = max(offsets[1] - trailing, offsets[0])
        return 0
