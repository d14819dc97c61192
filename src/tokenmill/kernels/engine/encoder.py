"""The calls that must cost next to nothing on a short text: `encode` and `count`."""

import cython
from cython import address, bint, cast, declare, pointer, size_t
from cython.cimports.libc.stdint import uint32_t
from cython.cimports.tokenmill.kernels.base.native import prefetch
from cython.cimports.tokenmill.kernels.engine.integers import INTEGERS, listed, make_integers
from cython.cimports.tokenmill.kernels.engine.output import Output
from cython.cimports.tokenmill.kernels.engine.texts import Cursor, Document, describe
from cython.cimports.tokenmill.kernels.engine.worker import Pool, Worker
from cython.cimports.tokenmill.kernels.stages.added import Policy

from tokenmill.errors import InputError
from tokenmill.kernels.engine.ruler import Ruler

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal, TypeAlias

    Special: TypeAlias = Literal["match", "text", "refuse", None]

# Up to this length, counting all of a text is quicker than stopping early.
SHORT_TEXT = declare(size_t, 128)
# From these lengths on, a text is encoded without the GIL, and on all cores.
LONG_TEXT = declare(size_t, 8 << 10)
HUGE_TEXT = declare(size_t, 256 << 10)


@cython.final
@cython.cclass
class Mode:
    """One way to treat special tokens: its workers, and its policies without and with the template."""

    pool = declare(Pool, visibility="readonly")
    bare = declare(Policy, visibility="readonly")
    wrapped = declare(Policy, visibility="readonly")

    def __init__(self, pool: Pool, bare: Policy, wrapped: Policy) -> None:
        self.pool, self.bare, self.wrapped = pool, bare, wrapped

    @cython.ccall
    def policy(self, add_special_tokens: object) -> Policy:
        """Where tokenizers takes a pair, a second text must not pass for a true flag and be lost."""
        if isinstance(add_special_tokens, (str, list)):
            raise TypeError("add_special_tokens must be a bool; for a pair of texts, use encode_detailed")
        return self.wrapped if add_special_tokens else self.bare


@cython.cclass
class Encoder:
    """The compiled base of `Tokenizer`, which supplies `_make_mode` and `_encode_all`."""

    _modes: dict["Special", Mode]
    _default_mode: Mode
    _id_count: size_t

    def __init__(self, id_count: int) -> None:
        self._modes, self._id_count = {}, id_count

    def _mode(self, special: "Special") -> Mode:
        return self.mode_for(special)

    @cython.final
    @cython.cfunc
    def mode_for(self, special: "Special") -> Mode:
        if special is None and self._default_mode is not None:
            return self._default_mode
        mode: Mode = self._modes.get(special) or self._modes.setdefault(special, self._make_mode(special))
        if special is None:
            self._default_mode = mode
        return mode

    def encode(
        self,
        text: "str | bytes",
        add_special_tokens: object = True,
        *,
        special: "Special" = None,
        seed: "int | None" = None,
    ) -> list[int]:
        """The ids of a text.

        `add_special_tokens` applies the tokenizer's template. `special` says what to do with special
        tokens that the text spells: "match" them, encode them as "text", or "refuse". The default is to
        match, except for rank files. `seed` fixes the choices of BPE dropout.

        >>> tokenmill.load("cl100k_base").encode("hello world")
        [15339, 1917]
        """
        mode = self.mode_for(special)
        document = declare(Document)
        describe(text, address(document))
        if INTEGERS.count < self._id_count:
            make_integers(self._id_count)
        _fetch_next_text(address(document))
        if document.length >= HUGE_TEXT or mode.pool.random:
            output: Output = self._encode_all([text], add_special_tokens, special, seed=seed)
            return output.to_list(0, output.count)
        worker = mode.pool.take()
        try:
            output = _run(worker, mode.policy(add_special_tokens), address(document), False)
            return listed(cast(pointer[uint32_t], output.values.data), output.count)
        finally:
            mode.pool.give_back(worker)

    def count(
        self,
        text: "str | bytes",
        add_special_tokens: object = True,
        *,
        special: "Special" = None,
        limit: "int | None" = None,
        seed: "int | None" = None,
    ) -> int:
        """The length of `encode`, without building it. With `limit`, stops at some number above that."""
        mode = self.mode_for(special)
        document = declare(Document)
        describe(text, address(document))
        _fetch_next_text(address(document))
        policy = mode.policy(add_special_tokens)
        if limit is not None:
            if limit < 0:
                raise InputError(f"limit must be at least 0, not {limit}")
            if limit < document.length and document.length > SHORT_TEXT and not mode.pool.random:
                return Ruler(mode.pool, policy, text).count_past(limit)
        if document.length >= HUGE_TEXT or mode.pool.random:
            return self._encode_all([text], add_special_tokens, special, seed=seed, counting=True).count
        worker = mode.pool.take()
        try:
            return _run(worker, policy, address(document), True).count
        finally:
            mode.pool.give_back(worker)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _fetch_next_text(document: pointer[Document]) -> cython.void:
    """Python allocates the lines of a file one after another, so a later call's text is likely to follow."""
    end = document.data + document.length * max(document.width, 1)
    for line in range(3):
        prefetch(end + 32 + 64 * line)


@cython.cfunc
def _run(worker: Worker, policy: Policy, document: pointer[Document], counting: bint) -> Output:
    output = worker.own_output
    output.counting = counting
    output.count = output.values.size = output.ends.size = 0
    worker.run(document, Cursor(0, 0), Cursor(1, 0), policy, output, document.length >= LONG_TEXT)
    return output
