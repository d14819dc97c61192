"""Documents in the forms that the kernels read."""

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

from tokenmill.kernels.engine.texts import Texts

# Blocks of one long document, cut anywhere, become parts that a tokenizer can take one at a time.
Regroup = Callable[[Iterable[bytes]], Iterable[bytes]]


class Column:
    """Documents end to end, as Arrow holds them: number `i` is `data[offsets[i]:offsets[i + 1]]`."""

    def __init__(self, data: memoryview, offsets: memoryview) -> None:
        self.data = data
        self.offsets = offsets

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[bytes]:
        return (self.data[start:end].tobytes() for start, end in pairwise(self.offsets))


class Batch:
    """About a block of one file: whole documents, or one part of a long document.

    A part `resumes` the batch before it, or is `open` for the next one, or both. `size` is how many stored
    bytes the batch accounts for.
    """

    def __init__(
        self, documents: list[str] | list[bytes] | Column, *, resumes: bool = False, open: bool = False
    ) -> None:
        self.documents = documents
        self.resumes = resumes
        self.open = open
        self.size = 0
        self.source = 0  # The file's place in `Corpus.sources`.
        self.name = ""

    def strings(self) -> list[str]:
        return [text if isinstance(text, str) else text.decode(errors="replace") for text in self.documents]

    def texts(self) -> Texts:
        if isinstance(self.documents, Column):
            return Texts.from_arrays(self.documents.data, self.documents.offsets)
        return Texts(self.documents, self.resumes, self.open)
