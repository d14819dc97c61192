"""The words of a text, for people to look at."""

import cython
from cython import pointer
from cython.cimports.tokenmill.kernels.base.signals import check_signals
from cython.cimports.tokenmill.kernels.engine.scanner import Scanner
from cython.cimports.tokenmill.kernels.engine.sink import Sink, Words
from cython.cimports.tokenmill.kernels.engine.texts import Cursor, Texts
from cython.cimports.tokenmill.kernels.stages.added import Policy
from cython.cimports.tokenmill.kernels.stages.stage import Passage, Span

from tokenmill.tables import Section


def list_words(stages: list[Section], policy: Policy, text: "str | bytes") -> list[str]:
    """Added tokens are words too."""
    scanner, sink, texts = Scanner(stages, True), WordList(), Texts([text])
    scanner.follow(policy)
    scanner.scan(texts.documents, Cursor(0, 0), texts.end, sink)
    return sink.words


@cython.final
@cython.cclass
class WordList(Sink):
    words: list[str]
    waiting: list["str | tuple[int, int]"]  # An added token is a range of the passage until that is known.

    def __init__(self) -> None:
        self.words, self.waiting = [], []

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def add_words(self, words: pointer[cython.const[Words]]) -> cython.int:
        with cython.gil:
            for index in range(words.count):
                self.waiting.append(
                    words.text[words.starts[index] : words.ends[index]].decode("utf-8", "replace")
                )
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def add_token(self, span: pointer[cython.const[Span]]) -> cython.int:
        with cython.gil:
            self.waiting.append((span.start, span.end))
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def settle(self, passage: pointer[cython.const[Passage]]) -> cython.int:
        with cython.gil:
            self.spell_waiting(passage.text[: passage.size])
        return check_signals()

    def spell_waiting(self, text: bytes) -> None:
        for word in self.waiting:
            self.words.append(word if isinstance(word, str) else text[slice(*word)].decode(errors="replace"))
        self.waiting.clear()
