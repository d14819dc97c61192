"""The interface of tokenizers 0.23. docs/compatibility.md lists what it has."""

from tokenmill.compat.tokenizers import decoders, models, normalizers, pre_tokenizers, processors, trainers
from tokenmill.compat.tokenizers.added import AddedToken
from tokenmill.compat.tokenizers.component import Regex
from tokenmill.compat.tokenizers.encoding import Encoding
from tokenmill.compat.tokenizers.models import Token
from tokenmill.compat.tokenizers.tokenizer import Tokenizer

__all__ = [
    "AddedToken",
    "Encoding",
    "Regex",
    "Token",
    "Tokenizer",
    "decoders",
    "models",
    "normalizers",
    "pre_tokenizers",
    "processors",
    "trainers",
]
# The release whose behaviour this has.
__version__ = "0.23.3"
