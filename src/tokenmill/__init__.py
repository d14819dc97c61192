"""Train tokenizers, run any `tokenizer.json` or tiktoken encoding exactly, and pack corpora."""

from tokenmill.errors import (
    InputError,
    LimitError,
    SpecialTokenError,
    TokenmillError,
    UnknownIdError,
    UnsupportedError,
)

__version__ = "0.1.0"
__all__ = [
    "Batch",
    "Chunk",
    "Corpus",
    "DetailedBatch",
    "Encoding",
    "InputError",
    "LimitError",
    "SpecialTokenError",
    "Tokenizer",
    "TokenmillError",
    "UnknownIdError",
    "UnsupportedError",
    "WordCounts",
    "convert",
    "count_words",
    "extend",
    "load",
    "pack",
    "prune",
    "train",
]

# A name is imported when it is first used, so that a program pays only for what it calls.
_MODULES = {
    "Batch": "batch",
    "Corpus": "corpus",
    "Chunk": "budgets.chunking",
    "DetailedBatch": "detailed.batch",
    "Encoding": "detailed.encoding",
    "Tokenizer": "tokenizer",
    "convert": "conversion",
    "load": "loading",
    "pack": "packing",
    **dict.fromkeys(["count_words", "extend", "prune", "train"], "training.api"),
    "WordCounts": "training.counts",
}

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tokenmill.batch import Batch
    from tokenmill.budgets.chunking import Chunk
    from tokenmill.conversion import convert
    from tokenmill.corpus import Corpus
    from tokenmill.detailed.batch import DetailedBatch
    from tokenmill.detailed.encoding import Encoding
    from tokenmill.loading import load
    from tokenmill.packing import pack
    from tokenmill.tokenizer import Tokenizer
    from tokenmill.training.api import count_words, extend, prune, train
    from tokenmill.training.counts import WordCounts
else:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'tokenmill' has no attribute {name!r}")
        return globals().setdefault(
            name, getattr(__import__(f"tokenmill.{_MODULES[name]}", fromlist=[name]), name)
        )


def __dir__() -> list[str]:
    return __all__
