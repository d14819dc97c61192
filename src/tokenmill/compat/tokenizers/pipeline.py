"""The changeable definition behind tokenizers' `Tokenizer`. It is compiled when it is next used."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache, cached_property, partial
from typing import Any, Generic, Self, TypeVar

from msgspec.structs import replace

from tokenmill.compat.tokenizers import settings
from tokenmill.compat.tokenizers.added import AddedToken, AddedVocabulary, as_added, flags_of
from tokenmill.compat.tokenizers.component import Component
from tokenmill.compat.tokenizers.decoders import Decoder
from tokenmill.compat.tokenizers.encoding import Encoding
from tokenmill.compat.tokenizers.models import Model
from tokenmill.compat.tokenizers.normalizers import Normalizer
from tokenmill.compat.tokenizers.pre_tokenizers import PreTokenizer
from tokenmill.compat.tokenizers.processors import PostProcessor
from tokenmill.compiler.template import Layout, lay_out
from tokenmill.detailed.options import Padding, Side, Strategy, Truncation
from tokenmill.detailed.source import open_source
from tokenmill.errors import InputError
from tokenmill.formats.packed import pack, unpack
from tokenmill.kernels.detailed.framer import Frame, Framer
from tokenmill.kernels.detailed.tokens import Source
from tokenmill.kernels.stages.added import MATCH, SKIP  # type: ignore[attr-defined]
from tokenmill.spec import Spec
from tokenmill.tokenizer import Tokenizer as Engine

Held = TypeVar("Held")


class Slot(Generic[Held]):
    """An attribute that holds a component of one family."""

    def __init__(self, family: type[Component]) -> None:
        self.family = family

    def __get__(self, pipeline: Pipeline, owner: type) -> Held:
        return self if pipeline is None else pipeline._components[self.family._field]  # type: ignore[no-any-return]

    def __set__(self, pipeline: Pipeline, component: Held) -> None:
        held = None if component is None and self.family is not Model else self.family._adopt(component)
        pipeline._components[self.family._field] = held
        if held is not None:
            held._owners.add(pipeline)
        pipeline._forget(engine=self.family is not PostProcessor)


class Pipeline:
    """Everything about a `Tokenizer` that can change. Its cached properties are what was compiled."""

    model = Slot[Model](Model)
    normalizer = Slot[Normalizer | None](Normalizer)
    pre_tokenizer = Slot[PreTokenizer | None](PreTokenizer)
    post_processor = Slot[PostProcessor | None](PostProcessor)
    decoder = Slot[Decoder | None](Decoder)
    _framers: dict[bool, Framer]

    def __init__(self, model: Model) -> None:
        self._components: dict[str, Any] = dict.fromkeys(
            ["normalizer", "pre_tokenizer", "post_processor", "decoder"]
        )
        self._added = AddedVocabulary(())
        self._truncation: Truncation | None = None
        self._padding: Padding | None = None
        self._encodes_special = False
        self.model = model

    def add_tokens(self, tokens: Iterable[str | AddedToken]) -> int:
        """Returns how many were new or changed."""
        return self._add(as_added(tokens, special=False))

    def add_special_tokens(self, tokens: Iterable[str | AddedToken]) -> int:
        return self._add(as_added(tokens, special=True))

    def get_added_tokens_decoder(self) -> dict[int, AddedToken]:
        return {token.id: AddedToken(token.content, **flags_of(token)) for token in self._added.tokens()}

    @property
    def encode_special_tokens(self) -> bool:
        """Whether special tokens that a text spells go to the model like any other text."""
        return self._encodes_special

    @encode_special_tokens.setter
    def encode_special_tokens(self, value: bool) -> None:
        self._encodes_special, self._framers = value, {}

    def num_special_tokens_to_add(self, is_pair: bool) -> int:
        return self._layouts(bool(is_pair), True).added

    @property
    def truncation(self) -> dict[str, Any] | None:
        if (cut := self._truncation) is None:
            return None
        return {
            "max_length": cut.max_length,
            "stride": cut.stride,
            "strategy": cut.strategy,
            "direction": cut.side,
        }

    def enable_truncation(
        self,
        max_length: int,
        stride: int = 0,
        strategy: Strategy = "longest_first",
        direction: Side = "right",
    ) -> None:
        truncation = Truncation(max_length, stride, strategy, direction)
        if 0 <= (room := max_length - self.num_special_tokens_to_add(False)) < stride:
            raise InputError(
                f"a stride of {stride} is more than the {room} tokens that a window has room for"
            )
        self._truncation, self._framers = truncation, {}

    def no_truncation(self) -> None:
        self._truncation, self._framers = None, {}

    @property
    def padding(self) -> dict[str, Any] | None:
        if (padding := self._padding) is None:
            return None
        return {"length": padding.length, **settings.pad_options(padding), "direction": padding.side}

    def enable_padding(
        self,
        direction: Side = "right",
        pad_id: int = 0,
        pad_type_id: int = 0,
        pad_token: str = "[PAD]",
        length: int | None = None,
        pad_to_multiple_of: int | None = None,
    ) -> None:
        self._padding = Padding(length, pad_to_multiple_of, direction, pad_token, pad_id, pad_type_id)
        self._framers = {}

    def no_padding(self) -> None:
        self._padding, self._framers = None, {}

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (type(self), pack(self._spec()), self._encodes_special)

    @classmethod
    def _of_spec(cls, spec: Spec) -> Self:
        pipeline = cls(Component._of(spec.model))
        for field in pipeline._components.keys() - {"model"}:
            setattr(pipeline, field, Component._of(getattr(spec, field)))
        pipeline._added = AddedVocabulary(spec.added_tokens)
        pipeline._truncation = settings.read_truncation(spec.truncation) if spec.truncation else None
        pipeline._padding = settings.read_padding(spec.padding) if spec.padding else None
        return pipeline

    @classmethod
    def _of_engine(cls, engine: Engine) -> Self:
        pipeline = cls._of_spec(engine.spec)
        pipeline._engine = engine
        return pipeline

    def _spec(self) -> Spec:
        components: dict[str, Any] = {
            field: getattr(held, "_spec", None) for field, held in self._components.items()
        }
        return Spec(
            truncation=settings.write_truncation(self._truncation) if self._truncation else None,
            padding=settings.write_padding(self._padding) if self._padding else None,
            added_tokens=self._added.tokens(),
            **components,
        )

    def _add(self, tokens: list[AddedToken]) -> int:
        count = sum(self._added.add(token, self.model) for token in tokens)
        if count:
            self._forget(engine=True)
        return count

    def _changed(self, component: Component) -> None:
        self._forget(engine=not isinstance(component, PostProcessor))

    def _forget(self, *, engine: bool) -> None:
        """The engine knows nothing of the post-processor, which some models change on every call."""
        for name in ("_engine", "_sources", "_model_vocab", "_model_tokens") if engine else ("_layouts",):
            vars(self).pop(name, None)
        self._framers = {}

    @cached_property
    def _engine(self) -> Engine:
        return Engine.from_spec(replace(self._spec(), truncation=None, padding=None, post_processor=None))

    @cached_property
    def _model_vocab(self) -> dict[str, int]:
        return self.model._vocab()

    @cached_property
    def _model_tokens(self) -> dict[int, str]:
        return self.model._tokens()

    @cached_property
    def _sources(self) -> Callable[[bool], Source]:
        return cache(partial(_source, self._engine))

    @cached_property
    def _layouts(self) -> Callable[[bool, bool], Layout]:
        return cache(partial(lay_out, getattr(self.post_processor, "_spec", None)))

    def _frames(self, add_special_tokens: bool) -> Callable[[bool], Frame]:
        layouts, truncation = self._layouts, self._truncation
        return lambda paired: Frame(layouts(paired, bool(add_special_tokens)), truncation)

    def _framer(self, add_special_tokens: bool) -> Framer:
        framers = self._framers
        if add_special_tokens not in framers:
            source = self._sources(self._encodes_special)
            framers[add_special_tokens] = Framer(
                source, Encoding, self._frames(add_special_tokens), self._padding
            )
        return framers[add_special_tokens]


def _source(engine: Engine, encodes_special: bool) -> Source:
    """Unlike our `special="text"`, tokenizers lets the model spell a special token that was not matched."""
    action = bytes([SKIP if encodes_special else MATCH])
    mode = engine._mode_with(bytes(engine._program.facts["is_special"]).replace(b"\1", action), hiding=False)
    return open_source(engine._program, mode, False, engine._cache_bytes)


def _restore(kind: type[Pipeline], packed: bytes, encodes_special: bool) -> Pipeline:
    """Pickles name this function, so it keeps its name and place."""
    pipeline = kind._of_spec(unpack(packed))
    pipeline.encode_special_tokens = encodes_special
    return pipeline
