"""What the component classes share. Each is a changeable handle on the class of its name in `spec/`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from types import ModuleType
from typing import Any, ClassVar, NamedTuple, Protocol, Self
from weakref import WeakSet

import msgspec

from tokenmill.compat.errors import WrongTypeError
from tokenmill.errors import InputError, UnsupportedError
from tokenmill.formats import tokenizer_json
from tokenmill.spec.base import Pattern

EMPTY_MODEL = {"type": "WordLevel", "vocab": {}}
JSON = msgspec.json.Encoder(decimal_format="number")


class Regex(NamedTuple):
    """Marks a pattern as a regex. A plain `str` is literal text."""

    pattern: str


class Owner(Protocol):
    def _changed(self, component: Component) -> None: ...


class Component:
    """A family, such as `Normalizer`, names its field of `tokenizer.json` and its module of `spec/`.

    A change reaches every tokenizer and sequence that holds the component.
    """

    _field: ClassVar[str]
    _specs: ModuleType
    _classes: ClassVar[dict[type, type[Component]]] = {}
    # The spec's names for attributes that tokenizers calls something else.
    _renamed: ClassVar[dict[str, str]] = {}
    _spec: Any
    _owners: WeakSet[Owner]
    _memo: dict[str, Any]

    def __init_subclass__(cls) -> None:
        if kind := getattr(cls._specs, cls.__name__, None) if "_specs" not in vars(cls) else None:
            cls._classes.setdefault(kind, cls)

    def __new__(cls, *arguments: Any, **options: Any) -> Self:
        component = super().__new__(cls)
        vars(component).update(_owners=WeakSet(), _memo={})
        return component

    def __init__(self) -> None:
        self._define()

    @classmethod
    def _of(cls, spec: Any) -> Any:
        if spec is None:
            return None
        if type(spec) not in cls._classes:
            raise UnsupportedError(f"tokenizers has no {type(spec).__name__}; open this with tokenmill.load")
        component = Component.__new__(cls._classes[type(spec)])
        component._hold(spec)
        return component

    @classmethod
    def _adopt(cls, component: Any) -> Self:
        """The component itself, or a copy of one of the real library's, which pickles as JSON."""
        if isinstance(component, cls):
            return component
        if type(component).__module__ != f"tokenizers.{cls._specs.__name__.rpartition('.')[2]}":
            raise WrongTypeError(f"expected a {cls.__name__}, not {type(component).__name__}")
        return cls._of(cls._read(component.__getstate__()))  # type: ignore[no-any-return]

    @classmethod
    def _read(cls, state: bytes) -> Any:
        document = JSON.encode({"model": EMPTY_MODEL, cls._field: msgspec.Raw(state)})
        return getattr(tokenizer_json.read(document, f"the {cls._field}"), cls._field)

    @staticmethod
    def custom(component: object) -> None:
        raise UnsupportedError("a component written in Python cannot be compiled; use the built-in ones")

    def _define(self, **fields: Any) -> None:
        kind = next(kind for kind, handle in self._classes.items() if isinstance(self, handle))
        try:
            self._hold(
                msgspec.convert({name: self._to_spec(name, value) for name, value in fields.items()}, kind)
            )
        except msgspec.ValidationError as error:
            raise InputError(f"{type(self).__name__}: {error}") from None

    def _to_spec(self, name: str, value: Any) -> Any:
        if name == "pattern" and not isinstance(value, Pattern):
            return {"Regex": value.pattern} if isinstance(value, Regex) else {"String": value}
        return value

    def _hold(self, spec: Any) -> None:
        vars(self).update(_spec=spec, _memo={})
        for owner in self._owners:
            owner._changed(self)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._spec, self._renamed.get(name, name))

    def __setattr__(self, name: str, value: Any) -> None:
        fields = msgspec.structs.asdict(self._spec)
        if self._renamed.get(name, name) not in fields:
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")
        self._define(**{**fields, self._renamed.get(name, name): value})

    def __getstate__(self) -> bytes:
        return JSON.encode(self._spec)

    def __setstate__(self, state: bytes) -> None:
        self._hold(self._read(state))

    def __repr__(self) -> str:
        import reprlib

        fields = (
            f"{name}={reprlib.repr(value)}" for name, value in msgspec.structs.asdict(self._spec).items()
        )
        return f"{type(self).__name__}({', '.join(fields)})"


class Steps:
    """The `Sequence` of any family, of which this is the first base and the family the second."""

    _steps: list[Component]

    def _set_steps(self: Any, steps: Iterable[Any]) -> None:
        family: Any = type(self).__bases__[1]
        vars(self)["_steps"] = [family._adopt(step) for step in steps]
        for step in self._steps:
            step._owners.add(self)
        self._changed(self)

    def _changed(self: Any, component: Component) -> None:
        Component._hold(self, self._specs.Sequence(tuple(step._spec for step in self._steps)))

    def _hold(self, spec: Any) -> None:
        self._set_steps(map(Component._of, spec.steps))

    def __len__(self) -> int:
        return len(self._steps)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._steps)

    def __getitem__(self, index: int) -> Any:
        return self._steps[index]

    def __setitem__(self, index: int, step: Component) -> None:
        steps = self._steps.copy()
        steps[index] = step
        self._set_steps(steps)
