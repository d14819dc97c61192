"""The Unicode data of the references, which is not that of the running Python."""

from tokenmill.unicode.sets import characters

__all__ = ["characters"]
