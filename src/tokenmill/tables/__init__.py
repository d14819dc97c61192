"""Compiled tables: what the compiler hands to the kernels, and how it is stored."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeAlias

# The tables of one kernel, by name. A value is an int, a str or a contiguous buffer (bytes, an array).
# A buffer that has been stored comes back as a memoryview of bytes, so no reader may rely on its shape.
Section: TypeAlias = "dict[str, Any]"
# Sections by name. Those of a list of stages are named "front.0", "front.1" and so on, in order.
Image: TypeAlias = "dict[str, Section]"


def start_kernel(section: Section, *arguments: Any) -> Any:
    """A new instance of the class that a section names, as in `{"kernel": "stages.splitter.Splitter"}`."""
    module, name = section["kernel"].rsplit(".", 1)
    return getattr(__import__(f"tokenmill.kernels.{module}", fromlist=[name]), name)(section, *arguments)


def as_part(name: str, section: Section) -> Section:
    """A section, renamed so that it can lie inside another."""
    return {f"{name}.{key}": value for key, value in section.items()}


def part_of(section: Section, name: str) -> Section:
    """The inverse of `as_part`."""
    return {key[len(name) + 1 :]: value for key, value in section.items() if key.startswith(f"{name}.")}


def as_stages(name: str, sections: list[Section]) -> Image:
    return {f"{name}.{index}": section for index, section in enumerate(sections)}


def stages_of(image: Image, name: str) -> list[Section]:
    """The inverse of `as_stages`."""
    return list(part_of(image, name).values())
