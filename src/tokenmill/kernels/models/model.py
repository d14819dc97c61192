"""What every model does: words in, ids out."""

import cython
from cython import cast, pointer, size_t, sizeof
from cython.cimports.libc.stdint import uint32_t
from cython.cimports.tokenmill.kernels.base.memory import Buffer
from cython.cimports.tokenmill.kernels.stages.stage import TEXT, Passage

from tokenmill.tables import Section


@cython.cclass
class Model:
    """Serves one thread. A model overrides `encode_word`, or `encode` if it gains from seeing many words."""

    def __init__(self, tables: Section, locating: bool) -> None:
        self.tables = tables
        self.locating = locating
        self.ids = Buffer()
        self.places = Buffer()
        self.totals = Buffer()

    def encode(self, words: pointer[cython.const[Passage]]) -> cython.int:
        """Encode each `TEXT` span as one word, into `ids` and, when `locating`, `places`.

        `totals[i]` becomes the number of ids that spans 0 to `i` gave.
        """
        self.ids.size = self.places.size = 0
        totals = cast(pointer[uint32_t], self.totals.reserve(4 * words.count))
        for index in range(words.count):
            if words.spans[index].token == TEXT:
                self.encode_word(words, words.spans[index].start, words.spans[index].end)
            totals[index] = self.ids.size // 4
        return 0

    def encode_word(self, words: pointer[cython.const[Passage]], start: size_t, end: size_t) -> cython.int:
        raise NotImplementedError

    def add_token(self, token: uint32_t, start: size_t, end: size_t) -> cython.int:
        cast(pointer[uint32_t], self.ids.extend(4))[0] = token
        if self.locating:
            cast(pointer[Place], self.places.extend(sizeof(Place)))[0] = Place(start, end)
        return 0
