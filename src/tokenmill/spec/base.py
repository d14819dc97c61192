"""What the parts of a spec share."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from tokenmill.limits import LARGEST_ID

Id = Annotated[int, Meta(ge=0, le=LARGEST_ID)]
Count = Annotated[int, Meta(ge=0, lt=1 << 32)]
Character = Annotated[str, Meta(min_length=1, max_length=1)]
PrependScheme = Literal["always", "first", "never"]


class Frozen(Struct, frozen=True):
    pass


class Component(Frozen, frozen=True, tag=True):
    """A step of the pipeline. Its `type` in a file is the name of its class."""


class Pattern(Frozen, frozen=True, omit_defaults=True, rename="pascal"):
    """Literal text, or a regex in tokenizers' dialect."""

    string: str | None = None
    regex: str | None = None

    def __post_init__(self) -> None:
        if (self.string is None) == (self.regex is None):
            raise ValueError("a pattern needs one of `String` and `Regex`")


def steps_of(component: Component | None) -> list[Any]:
    """The steps of a component in order, with every `Sequence` opened."""
    if component is None:
        return []
    nested = getattr(component, "steps", None)
    return [component] if nested is None else [step for child in nested for step in steps_of(child)]
