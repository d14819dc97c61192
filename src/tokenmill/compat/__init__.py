"""Stand-ins for tiktoken, tokenizers and transformers' tokenizers, on tokenmill's engine.

>>> from tokenmill.compat import tiktoken
>>> tiktoken.get_encoding("cl100k_base").encode("hello world")
[15339, 1917]
"""

from typing import TypeVar

from tokenmill.errors import UnsupportedError

__all__ = ["accelerate", "tiktoken", "tokenizers"]
T = TypeVar("T")


def accelerate(hf_tokenizer: T) -> T:
    """A copy of a transformers tokenizer that runs on tokenmill. The original is left as it is."""
    try:
        from tokenmill.compat.transformers import accelerated
    except ImportError as error:
        raise UnsupportedError("accelerate needs transformers 5: pip install 'transformers>=5'") from error
    return accelerated(hf_tokenizer)  # type: ignore[no-any-return]
