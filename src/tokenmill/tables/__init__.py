"""Compiled tables: what the compiler hands to the kernels, and how it is stored."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeAlias

# The tables of one kernel, by name. A value is an int, a str or a contiguous buffer (bytes, an array).
# A buffer that has been stored comes back as a memoryview of bytes, so no reader may rely on its shape.
Section: TypeAlias = "dict[str, Any]"


def start_kernel(section: Section, *arguments: Any) -> Any:
    """A new instance of the class that a section names, as in `{"kernel": "splitter.Splitter"}`."""
    module, name = section["kernel"].split(".")
    return getattr(__import__(f"tokenmill.kernels.{module}", fromlist=[name]), name)(section, *arguments)
