"""Train tokenizers, run any `tokenizer.json` or tiktoken encoding exactly, and pack corpora."""

from tokenmill.errors import InputError, LimitError, TokenmillError, UnsupportedError

__version__ = "0.1.0"
__all__ = ["InputError", "LimitError", "TokenmillError", "UnsupportedError"]
