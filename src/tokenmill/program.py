"""A compiled tokenizer: its main image, and the variants of it that are compiled when first needed."""

from __future__ import annotations

import gc

from tokenmill.tables import Image, Section, cache, stages_of, start_kernel

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from tokenmill.kernels.engine.decoder import Decoder
    from tokenmill.spec import Spec


class Program:
    """Threads may race to fill in the same part; they get equal results."""

    def __init__(self, key: str, image: Image, spec: Spec | None = None) -> None:
        self.key = key
        self.image = image
        self.facts = image["facts"]
        self.vocab_size: int = self.facts["vocab_size"]
        self.decoder: Decoder = start_kernel(image["decoder"])
        self._spec = spec
        self._variants = {(False, False): image}
        self._words: Image | None = None

    @classmethod
    def open(cls, key: str, read_spec: Callable[[], Spec], name: str | None = None) -> Program:
        """From the cache, or else by compiling. Errors in the spec are blamed on the file `name`."""
        if image := cache.fetch(key):
            return cls(key, image)
        from tokenmill.compiler.pipeline import compile_tokenizer
        from tokenmill.errors import naming

        # A vocabulary is many objects and no garbage. Collecting meanwhile would add a tenth to the time.
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            spec = read_spec()
            with naming(name):
                return cls(key, cache.store(key, compile_tokenizer(spec)), spec)
        finally:
            if was_collecting:
                gc.enable()

    @classmethod
    def of(cls, spec: Spec) -> Program:
        from tokenmill.formats.packed import pack

        return Program.open(cache.key_of(pack(spec)), lambda: spec)

    @property
    def spec(self) -> Spec:
        if self._spec is None:
            from tokenmill.formats.packed import unpack

            self._spec = unpack(self.facts["spec"])
        return self._spec

    def encoder(self, *, literal: bool, hiding: bool) -> tuple[list[Section], list[Section], Section]:
        """The stages in front of the word cache and behind it, and the model: see `compile_encoder`."""
        hiding = hiding and bool(self.facts["spells_special"])
        if (literal, hiding) not in self._variants:
            key = cache.key_of(self.key, f"literal={literal} hiding={hiding}")
            variant = cache.cached(key, lambda: self._compile_encoder(literal, hiding))
            self._variants[literal, hiding] = variant
        image = self._variants[literal, hiding]
        model = image.get("model") or self.encoder(literal=False, hiding=hiding)[2]
        return stages_of(image, "front"), stages_of(image, "back"), model

    def word_stages(self) -> list[Section]:
        """The stages that give the tokenizer's words, as text."""
        if self._words is None:
            self._words = cache.cached(cache.key_of(self.key, "words"), self._compile_words)
        return stages_of(self._words, "front")

    def _compile_encoder(self, literal: bool, hiding: bool) -> Image:
        from tokenmill.compiler.pipeline import compile_encoder

        return compile_encoder(self.spec, literal=literal, hiding=hiding)

    def _compile_words(self) -> Image:
        from tokenmill.compiler.pipeline import compile_words

        return compile_words(self.spec)


class DeferredProgram(Program):
    """A spec that is known to be valid, compiled only when something other than the spec is asked for."""

    def __init__(self, spec: Spec, vocab_size: int) -> None:
        self._spec, self.vocab_size = spec, vocab_size

    def __getattr__(self, name: str) -> object:
        vars(self).update(vars(Program.of(self.spec)), _spec=self.spec)
        return object.__getattribute__(self, name)
