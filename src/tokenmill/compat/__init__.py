"""Stand-ins for tiktoken, tokenizers and transformers' tokenizers, on tokenmill's engine.

>>> from tokenmill.compat import tiktoken
>>> tiktoken.get_encoding("cl100k_base").encode("hello world")
[15339, 1917]
"""

from typing import TypeVar

__all__ = ["accelerate", "tiktoken", "tokenizers"]
T = TypeVar("T")


def accelerate(hf_tokenizer: T) -> T:
    """A copy of a transformers tokenizer that runs on tokenmill. The original is left as it is."""
    from tokenmill.compat.transformers import accelerated

    return accelerated(hf_tokenizer)  # type: ignore[no-any-return]
