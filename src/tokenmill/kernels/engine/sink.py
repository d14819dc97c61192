"""Where a scanner sends what it finds."""

import cython
from cython import pointer
from cython.cimports.tokenmill.kernels.stages.stage import Passage, Span


@cython.cclass
class Sink:
    """Gets the contents of each passage in order, then `settle`. Serves one thread."""

    def add_words(self, words: pointer[cython.const[Words]]) -> cython.int:
        """The text stays where it is until `settle` returns; `starts` and `ends` do not."""
        raise NotImplementedError

    def add_token(self, span: pointer[cython.const[Span]]) -> cython.int:
        """An added token."""
        return 0

    def end_document(self) -> cython.int:
        return 0

    def settle(self, passage: pointer[cython.const[Passage]]) -> cython.int:
        """Finish any work that was put off."""
        return 0
