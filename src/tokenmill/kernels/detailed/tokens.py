"""The tokens of one call, end to end.

Their ids come at once, from the plain engine. Their offsets, words and text cost a second, slower pass over
the texts, which is made when the first of them is asked for. A caller who asked for them last time will most
likely ask again, so then only the slower pass is made.
"""

import cython
from cython import bint, cast, declare, pointer, size_t, sizeof
from cython.cimports.cpython.unicode import PyUnicode_DecodeUTF8
from cython.cimports.libc.stdint import uint32_t, uint64_t
from cython.cimports.tokenmill.kernels.base.memory import Buffer, address_of, size_of
from cython.cimports.tokenmill.kernels.base.native import store32, store64
from cython.cimports.tokenmill.kernels.base.words import random_seed
from cython.cimports.tokenmill.kernels.detailed.locator import KEEPS_TEXT, Located, number_words
from cython.cimports.tokenmill.kernels.engine.output import Output
from cython.cimports.tokenmill.kernels.engine.texts import Cursor, Texts
from cython.cimports.tokenmill.kernels.engine.worker import Pool
from cython.cimports.tokenmill.kernels.stages.added import Policy

from tokenmill.errors import LimitError, TokenmillError
from tokenmill.limits import LOCATED_TEXT_LENGTH
from tokenmill.tables import Section

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any, TypeAlias

    # A text, or the words that it was already split into.
    Text: TypeAlias = str | bytes | list[str] | list[bytes]
    # An id, its text, its offsets, and its word or None.
    Entry: TypeAlias = tuple[int, str, tuple[int, int], int | None]

# From these sizes on, texts are encoded without the GIL, and in jobs.
LONG_TEXTS = declare(size_t, 8 << 10)
HUGE_TEXTS = declare(size_t, 128 << 10)
# "Ġ", the byte-level alphabet's spelling of a space.
SPACE_MARK = declare(cython.Py_UCS4, 0x120)
LONGEST_LOCATED = declare(size_t, LOCATED_TEXT_LENGTH)


@cython.final
@cython.cclass
class Names:
    """The model's spelling of each id: `text[starts[id]:starts[id + 1]]`. Each becomes a `str` once."""

    def __init__(self, tables: Section) -> None:
        self.tables = tables
        self.text = cast(cython.p_char, address_of(tables["text"]))
        self.starts = cast(pointer[uint64_t], address_of(tables["starts"]))
        self.made = [None] * (size_of(tables["starts"]) // 8 - 1)
        self.edges = Buffer.of_size(len(self.made) * sizeof(Spaces))

    def name(self, token: size_t) -> str:
        if token >= len(self.made):
            raise IndexError(f"the model has no id {token}")
        if self.made[token] is None:
            start, end = self.starts[token], self.starts[token + 1]
            self.made[token] = PyUnicode_DecodeUTF8(self.text + start, end - start, "strict")
        return self.made[token]

    def spaces(self, token: size_t) -> pointer[cython.const[Spaces]]:
        known = cast(pointer[Spaces], self.edges.data) + token
        if token >= len(self.made) or not known.counted:
            spaces = _count_spaces(self.name(token))
            known[0] = spaces
        return known


@cython.final
@cython.cclass
class Source:
    """A tokenizer in one mode: its plain workers, its locating ones, and a policy with no template."""

    def __init__(
        self,
        pool: Pool,
        locating_pool: Pool,
        policy: Policy,
        read_names: "Callable[[], Names]",
        encode_all: "Callable[[Pool, Policy, Texts, int | None, bool, int | None], Output]",
    ) -> None:
        self.pool, self.locating_pool, self.policy = pool, locating_pool, policy
        self.read_names, self.encode_all = read_names, encode_all

    def run(self, pool: Pool, tokens: Tokens) -> Output:
        texts = tokens.texts
        size = texts.size + texts.count
        if size >= HUGE_TEXTS or pool.random:
            return self.encode_all(pool, self.policy, texts, tokens.threads, False, tokens.seed)
        output: Output = Output(False)
        store64(output.ends.extend(8), 0)
        worker = pool.take()
        try:
            worker.run(texts.documents, Cursor(0, 0), texts.end, self.policy, output, size >= LONG_TEXTS)
        finally:
            pool.give_back(worker)
        return output


@cython.final
@cython.no_gc
@cython.cclass
class Tokens:
    """Each sequence is one document of `texts`, or as many as it has words: see `number_words`."""

    @staticmethod
    def of(*sequences: "Sequence[Entry]") -> Tokens:
        """Tokens that are given, not found in a text."""
        tokens: Tokens = Tokens()
        tokens.ids, tokens.located, tokens.kept_texts = Output(False), Output(False), {}
        tokens.word_counts = [PLAIN_TEXT] * len(sequences)
        tokens.ids.mark_end()
        for entries in sequences:
            for token, text, (start, end), word in entries:
                record = Located(KEEPS_TEXT, start, end, cast(uint32_t, NO_WORD))
                if word is not None:
                    record.word = word
                place = tokens.located.values.extend(sizeof(Located))
                cast(pointer[Located], place)[0] = record
                store32(tokens.ids.values.extend(4), token)
                tokens.kept_texts[tokens.ids.count] = text
                tokens.ids.count += 1
            tokens.ids.mark_end()
        return tokens

    def add_sequence(self, documents: "Any", sequence: "Text") -> cython.int:
        if isinstance(sequence, list):
            before = len(documents)
            documents.extend(sequence)
            self.word_counts.append(len(documents) - before)
        else:
            documents.append(sequence)
            self.word_counts.append(PLAIN_TEXT)
        return 0

    def locate(self) -> pointer[cython.const[Located]]:
        """A record for each token."""
        if self.source is not None:
            self.source.wants_offsets = True
        if self.located is None:
            self.find_offsets()
        # Every read of the records relies on this.
        if self.located.values.size != self.ids.count * sizeof(Located):
            raise TokenmillError("the tokens with offsets differ from the ids; please report this text")
        return cast(pointer[Located], self.located.values.reserve(0))

    def find_offsets(self) -> cython.int:
        """Threads may race here; the first result stays."""
        for index in range(self.texts.count):
            if self.texts.documents[index].length > LONGEST_LOCATED:
                raise LimitError(f"offsets need a text of at most {LONGEST_LOCATED:,} characters; divide it")
        if self.source.names is None:
            names = self.source.read_names()
            self.source.names = self.source.names or names
        located = self.source.run(self.source.locating_pool, self)
        kept_texts = number_words(located, self.texts.documents, self.word_counts)
        if self.located is None:
            self.kept_texts, self.located = kept_texts, located
        return 0

    def name(self, index: size_t) -> str:
        """The text of a token. The caller has called `locate`."""
        token = cast(pointer[Located], self.located.values.data)[index].token
        return self.kept_texts[index] if token & KEEPS_TEXT else self.source.names.name(token)

    def count_spaces(self, index: size_t, spaces: pointer[Spaces]) -> cython.int:
        token = cast(pointer[Located], self.located.values.data)[index].token
        if token & KEEPS_TEXT:
            spaces[0] = _count_spaces(self.name(index))
        else:
            spaces[0] = self.source.names.spaces(token)[0]
        return 0


def encode_sequences(source: Source, sequences: "Any", threads: "int | None", seed: "int | None") -> Tokens:
    tokens: Tokens = Tokens.__new__(Tokens)
    tokens.source, tokens.threads, tokens.word_counts = source, threads, []
    # Both passes must make the same choices of dropout.
    tokens.seed = random_seed().low if seed is None and source.pool.random else seed
    documents: list[object] = []
    for sequence in sequences:
        tokens.add_sequence(documents, sequence)
    tokens.texts = Texts(documents)
    if source.wants_offsets and tokens.texts.size <= LONGEST_LOCATED:
        tokens.find_offsets()
        tokens.ids = _ids_of(tokens.located)
    else:
        tokens.ids = source.run(source.pool, tokens)
    source.wants_offsets = False
    return tokens


@cython.cfunc
def _ids_of(located: Output) -> Output:
    output: Output = Output.__new__(Output)
    output.values, output.ends, output.count = Buffer(), located.ends, located.count
    records = cast(pointer[Located], located.values.data)
    ids = cast(pointer[uint32_t], output.values.extend(4 * located.count))
    for index in range(located.count):
        ids[index] = records[index].token & ~KEEPS_TEXT
    return output


@cython.cfunc
def _count_spaces(text: str) -> Spaces:
    size = len(text)
    spaces = Spaces(0, 0, True)
    while spaces.leading < size and _is_space(text[spaces.leading]):
        spaces.leading += 1
    while spaces.trailing < size and _is_space(text[size - 1 - spaces.trailing]):
        spaces.trailing += 1
    return spaces


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _is_space(character: cython.Py_UCS4) -> bint:
    """Python takes four separators for spaces, which Unicode does not."""
    return character == SPACE_MARK or (character.isspace() and not "\x1c" <= character <= "\x1f")
