"""Finds added tokens: leftmost, then longest. A match that is turned down still uses up its text.

Most text has none, so a vector loop first looks for the few pairs of bytes that a token can start with.
"""

import cython
from cython import address, bint, cast, declare, pointer, size_t, sizeof
from cython.cimports.libc.stdint import uint8_t, uint32_t, uint64_t
from cython.cimports.libc.string import memchr
from cython.cimports.tokenmill.kernels.base.memory import address_of, size_of
from cython.cimports.tokenmill.kernels.base.native import Bytes, load64, load_bytes, trailing_zeros
from cython.cimports.tokenmill.kernels.base.signals import heed_signals
from cython.cimports.tokenmill.kernels.base.trie import ROOT, longest_match
from cython.cimports.tokenmill.kernels.base.utf8 import (
    REPLACEMENT,
    Character,
    read_character,
    write_character,
)
from cython.cimports.tokenmill.kernels.stages.stage import (
    PASSES,
    TEXT,
    UNSAFE,
    Passage,
    Seam,
    Span,
    Stage,
    Verdict,
)

from tokenmill.errors import SpecialTokenError
from tokenmill.tables import Section

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

LOW_BITS = declare(cython.const[uint64_t], 0x0101010101010101)


@cython.final
@cython.cclass
class Policy:
    """What a call does about tokens that are not the model's. Immutable, so threads share one.

    `actions` has a byte for each added token, or none to skip them all. `opening` and `closing` are the
    32-bit ids that wrap each document. `spell` gives the content of an added token, for errors. `guarded` has
    a byte for each character of the one document, which must be tracked.
    """

    def __init__(
        self,
        actions: bytes = b"",
        opening: bytes = b"",
        closing: bytes = b"",
        spell: "Callable[[int], str]" = str,
        guarded: bytes = b"",
    ) -> None:
        self.owned, self.spell = (actions, opening, closing, guarded), spell
        if actions.count(SKIP) < len(actions):
            self.actions = cast(pointer[uint8_t], address_of(actions))
        self.guarded = cast(pointer[uint8_t], address_of(guarded))
        self.opening, self.opening_count = (cast(pointer[uint32_t], address_of(opening)), len(opening) // 4)
        self.closing, self.closing_count = (cast(pointer[uint32_t], address_of(closing)), len(closing) // 4)


@cython.final
@cython.cclass
class AddedTokens(Stage):
    def __init__(self, tables: Section) -> None:
        super().__init__(tables)
        self.policy = Policy()
        self.trie = cast(pointer[uint64_t], address_of(tables["trie"]))
        self.added = cast(pointer[Added], address_of(tables["added"]))
        self.probes = cast(pointer[Probe], address_of(tables["probes"]))
        self.probe_count = size_of(tables["probes"]) // sizeof(Probe)
        self.openings = cast(pointer[uint8_t], address_of(tables["openings"]))
        self.joins = cast(pointer[uint8_t], address_of(tables["joins"]))
        self.word_edges = cast(pointer[uint32_t], address_of(tables["word_edges"]))
        self.word_edge_count = size_of(tables["word_edges"]) // 4
        self.space_edges = cast(pointer[uint32_t], address_of(tables["space_edges"]))
        self.space_edge_count = size_of(tables["space_edges"]) // 4

    def run(self, passage: pointer[Passage]) -> cython.int:
        first = self.next_opening(passage.text, 0, passage.size) if self.policy.actions else passage.size
        if first == passage.size:
            return 0
        self.spans.size = 0
        for index in range(passage.count):
            span = passage.spans + index
            if span.token == TEXT and span.end > first:
                self.match_span(passage, span, first)
            else:
                self.add_span(span.start, span.end, span.token, span.flags)
        return self.publish_spans(passage)

    def judge(self, seam: pointer[Seam]) -> Verdict:
        left, right = declare(uint8_t[4]), declare(uint8_t[4])
        size = write_character(left, seam.left)
        write_character(right, seam.right)
        if _has_pair(self.joins, left[size - 1], right[0]):
            return UNSAFE
        # The set of spaces is empty unless some token strips them.
        return UNSAFE if _contains(self.space_edges, self.space_edge_count, seam.left) else PASSES

    def match_span(
        self, passage: pointer[cython.const[Passage]], span: pointer[cython.const[Span]], known: size_t
    ) -> cython.int:
        """`known` is the first place in the passage where a token could start."""
        text, flags = passage.text, span.flags
        at: size_t = max(span.start, known)
        done: size_t = span.start
        spaces_end: size_t = 0
        tries: size_t = 0
        while True:
            tries += 1
            heed_signals(tries << 8)  # A try can walk hundreds of bytes.
            start = at if at == known else self.next_opening(text, at, span.end)
            if start == span.end:
                return self.add_span(done, span.end, TEXT, flags)
            match = longest_match(self.trie, ROOT, text + start, span.end - start)
            # A guarded match must not use up a token that is not, at its start or further on.
            while match.size and self.is_guarded(passage, match.value, start, start + match.size):
                match = longest_match(self.trie, ROOT, text + start, match.size - 1)
            at = end = start + max(match.size, 1)
            if not match.size or not self.admits(passage, span, match.value, start, end):
                continue
            added = self.added[match.value]
            if added.flags & LSTRIP:
                start = max(done, self.skip_spaces_back(text, done, start))
            if added.flags & RSTRIP:
                # The next match may lie in these spaces; they are measured once.
                end = spaces_end = self.skip_spaces(text, max(end, spaces_end), span.end)
            if start <= end:
                self.add_span(done, start, TEXT, flags)
                if start < end:
                    self.add_span(start if passage.origins else end, end, added.token, 0)
                done, flags = end, 0

    def next_opening(self, text: pointer[cython.const[uint8_t]], at: size_t, end: size_t) -> size_t:
        """The next place whose two bytes can start a token, or `end`."""
        if self.probe_count == 1 and self.probes.first_mask[0] == 0xFF and self.probes.first[0] != ord(" "):
            while at < end:
                found = cast(pointer[uint8_t], memchr(text + at, self.probes.first[0], end - at))
                if not found or _has_pair(self.openings, found[0], found[1]):
                    return found - text if found else end
                at = found - text + 1
        while at < end:
            firsts, seconds = load_bytes(text + at), load_bytes(text + at + 1)
            flags: Bytes = firsts ^ firsts
            for index in range(self.probe_count):
                probe = self.probes + index
                first: Bytes = (firsts ^ load_bytes(probe.first)) & load_bytes(probe.first_mask)
                second: Bytes = (seconds ^ load_bytes(probe.second)) & load_bytes(probe.second_mask)
                flags |= first | second == 0
            halves = cast(pointer[uint8_t], address(flags))
            if load64(halves) | load64(halves + 8):
                for half in range(0, 16, 8):
                    candidates: uint64_t = load64(halves + half) & LOW_BITS
                    while candidates:
                        place = at + half + trailing_zeros(candidates) // 8
                        if place >= end or _has_pair(self.openings, text[place], text[place + 1]):
                            return min(place, end)
                        candidates &= candidates - 1
            at += 16
        return end

    def is_guarded(
        self, passage: pointer[cython.const[Passage]], index: uint32_t, start: size_t, end: size_t
    ) -> bint:
        if self.policy.actions[index] == GUARD:
            for character in range(passage.origins[start].start, passage.origins[end - 1].end):
                if self.policy.guarded[character]:
                    return True
        return False

    def admits(
        self,
        passage: pointer[cython.const[Passage]],
        span: pointer[cython.const[Span]],
        index: uint32_t,
        start: size_t,
        end: size_t,
    ) -> bint:
        action = self.policy.actions[index]
        if action == SKIP:
            return False
        if self.added[index].flags & SINGLE_WORD:
            text, edges, count = passage.text, self.word_edges, self.word_edge_count
            if start > span.start and _contains(edges, count, _read_back(text, span.start, start).code):
                return False
            if end < span.end and _contains(edges, count, read_character(text + end, span.end - end).code):
                return False
        if action == REFUSE:
            with cython.gil:
                raise SpecialTokenError(self.policy.spell(index))
        return True

    def skip_spaces(self, text: pointer[cython.const[uint8_t]], at: size_t, end: size_t) -> size_t:
        while at < end:
            character = read_character(text + at, end - at)
            if not _contains(self.space_edges, self.space_edge_count, character.code):
                break
            at += character.size
        return at

    def skip_spaces_back(self, text: pointer[cython.const[uint8_t]], start: size_t, at: size_t) -> size_t:
        while at > start:
            character = _read_back(text, start, at)
            if not _contains(self.space_edges, self.space_edge_count, character.code):
                break
            at -= character.size
        return at


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _has_pair(bits: pointer[cython.const[uint8_t]], first: uint32_t, second: uint32_t) -> bint:
    return bits[first << 5 | second >> 3] >> (second & 7) & 1


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _contains(edges: pointer[cython.const[uint32_t]], count: size_t, code: uint32_t) -> bint:
    """`edges` are the sorted code points at which a set starts and stops."""
    low: size_t = 0
    while low < count:
        middle = (low + count) // 2
        if edges[middle] <= code:
            low = middle + 1
        else:
            count = middle
    return low & 1


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _read_back(text: pointer[cython.const[uint8_t]], start: size_t, end: size_t) -> Character:
    """The last character of `text[start:end]`."""
    at = end - 1
    while at > start and end - at < 4 and text[at] & 0xC0 == 0x80:
        at -= 1
    character = read_character(text + at, end - at)
    return character if at + character.size == end else Character(REPLACEMENT, 1)
