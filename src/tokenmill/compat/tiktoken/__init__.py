"""tiktoken's interface. Its encodings are in the package, so nothing is downloaded."""

from tokenmill.compat.tiktoken.core import Encoding, get_encoding, list_encoding_names
from tokenmill.compat.tiktoken.model import encoding_for_model, encoding_name_for_model

__all__ = ["Encoding", "encoding_for_model", "encoding_name_for_model", "get_encoding", "list_encoding_names"]
# The release whose behaviour this has.
__version__ = "0.14.0"
