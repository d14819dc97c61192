"""Everything about a new tokenizer but its vocabulary."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, TypedDict, get_args

from msgspec.structs import asdict, replace

from tokenmill.errors import InputError
from tokenmill.spec import AddedToken, Spec, decoders, normalizers, pre_tokenizers, processors
from tokenmill.spec.base import Frozen, Pattern, steps_of
from tokenmill.spec.models import BPE
from tokenmill.spec.named_patterns import NAMED_PATTERNS
from tokenmill.training.editing import bpe_spec, named_ids, renumbered

if TYPE_CHECKING:
    from tokenmill.tokenizer import Tokenizer

Style = Literal["byte_level", "sentencepiece"]
STYLES: tuple[Style, ...] = get_args(Style)
NORMALIZERS = {"nfc": normalizers.NFC(), "nfkc": normalizers.NFKC(), "lowercase": normalizers.Lowercase()}
SPECIAL_TOKENS = ("[PAD]", "[UNK]", "[BOS]", "[EOS]", "[MASK]", "[SEP]", "[CLS]")
OPENING, CLOSING = "[BOS]", "[EOS]"
SPACE_MARK = "▁"


class PipelineOptions(TypedDict, total=False):
    """The keywords that say how text is split. Their defaults are in `Pipeline`."""

    special_tokens: Iterable[str]
    pattern: str
    prefix_space: bool
    normalizers: Iterable[str]
    single_digits: bool
    style: Style
    like: "Tokenizer"


class Pipeline(Frozen, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """`like` is another tokenizer with an empty vocabulary. It stands in for all the other fields."""

    special_tokens: tuple[str, ...] = SPECIAL_TOKENS
    pattern: str = "gpt2"
    prefix_space: bool = False
    normalizers: tuple[str, ...] = ()
    single_digits: bool = False
    style: Style = "byte_level"
    like: Spec | None = None

    def __post_init__(self) -> None:
        if self.style not in STYLES:
            raise InputError(f"the style is {self.style!r}, but must be one of {', '.join(STYLES)}")
        if unknown := [name for name in self.normalizers if name not in NORMALIZERS]:
            raise InputError(f"unknown normalizer {unknown[0]!r}; choose from {', '.join(NORMALIZERS)}")
        if self.style == "sentencepiece" and self.pattern != "gpt2":
            raise InputError("the sentencepiece style splits at spaces and takes no pattern; leave it out")
        _check_pattern(self.pattern)
        for token in self.special_tokens:
            if not token or token.encode(errors="replace").decode() != token:
                raise InputError(f"the special token {token!r} is empty or not valid text; remove it")

    def updated(self, options: PipelineOptions) -> "Pipeline":
        changes: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
        for name in {"special_tokens", "normalizers"} & changes.keys():
            values = changes[name]
            changes[name] = (values,) if isinstance(values, str) else tuple(dict.fromkeys(values))
        if "like" in changes:
            changes["like"] = _emptied(options["like"].spec)
        pipeline = Pipeline(**asdict(self) | changes)
        if pipeline.like and (others := sorted({*changes, *self.differences(Pipeline())} - {"like"})):
            raise InputError(f"`like` gives the whole pipeline; leave out {', '.join(others)}")
        return pipeline

    def differences(self, other: "Pipeline") -> list[str]:
        return [name for name in self.__struct_fields__ if getattr(self, name) != getattr(other, name)]

    @property
    def lossless(self) -> bool:
        """Whether decoding gives back exactly the text that was encoded."""
        return not (self.like or self.prefix_space or self.normalizers)

    def spec(self) -> Spec:
        """The tokenizer, with an empty vocabulary."""
        if self.like:
            return self.like
        ids = {token: id for id, token in enumerate(self.special_tokens)}
        base = self._byte_level() if self.style == "byte_level" else self._sentencepiece()
        steps: list[Any] = [*(NORMALIZERS[name] for name in self.normalizers), *steps_of(base.normalizer)]
        return replace(
            base,
            added_tokens=tuple(AddedToken(id, token, special=True) for token, id in ids.items()),
            normalizer=normalizers.Sequence(tuple(steps)) if len(steps) > 1 else next(iter(steps), None),
            post_processor=_template(ids) if ids.keys() >= {OPENING, CLOSING} else None,
        )

    def _byte_level(self) -> Spec:
        splits: list[pre_tokenizers.PreTokenizer] = [pre_tokenizers.Digits(True)] * self.single_digits
        if self.pattern != "gpt2":
            regex = NAMED_PATTERNS.get(self.pattern, self.pattern)
            splits.append(pre_tokenizers.Split(Pattern(regex=regex), "Isolated"))
        # After another split, `ByteLevel` would put its space before every word.
        last = pre_tokenizers.ByteLevel(self.prefix_space and not splits, use_regex=self.pattern == "gpt2")
        return Spec(
            normalizer=normalizers.Prepend(" ") if self.prefix_space and splits else None,
            pre_tokenizer=pre_tokenizers.Sequence((*splits, last)) if splits else last,
            decoder=decoders.ByteLevel(),
            model=BPE(vocab={}, merges=[]),
        )

    def _sentencepiece(self) -> Spec:
        spaces = pre_tokenizers.Metaspace(SPACE_MARK, "first" if self.prefix_space else "never")
        digits = pre_tokenizers.Sequence((spaces, pre_tokenizers.Digits(True)))
        steps = (decoders.Replace(Pattern(string=SPACE_MARK), " "), decoders.ByteFallback(), decoders.Fuse())
        return Spec(
            pre_tokenizer=digits if self.single_digits else spaces,
            decoder=decoders.Sequence((*steps, *[decoders.Strip(" ", 1, 0)] * self.prefix_space)),
            model=BPE(byte_fallback=True, vocab={}, merges=[]),
        )


def _check_pattern(pattern: str) -> None:
    """A misspelled name would pass for a regex that matches almost nothing."""
    if pattern not in NAMED_PATTERNS and (not pattern or pattern.replace("-", "_").isidentifier()):
        raise InputError(f"unknown pattern {pattern!r}; give {', '.join(NAMED_PATTERNS)} or a regex")


def _template(ids: dict[str, int]) -> processors.TemplateProcessing:
    def wrapped(sequence: Literal["A", "B"], type_id: int) -> tuple[processors.Piece, ...]:
        return (
            processors.Piece(special_token=processors.TokenSlot(OPENING, type_id)),
            processors.Piece(sequence=processors.SequenceSlot(sequence, type_id)),
            processors.Piece(special_token=processors.TokenSlot(CLOSING, type_id)),
        )

    tokens = {
        token: processors.TemplateTokens(token, (ids[token],), (token,)) for token in (OPENING, CLOSING)
    }
    return processors.TemplateProcessing(wrapped("A", 0), wrapped("A", 0) + wrapped("B", 1), tokens)


def _emptied(spec: Spec) -> Spec:
    """The same pipeline with no vocabulary, and only the special tokens, numbered from 0."""
    spec, model = bpe_spec(spec)
    added = {token.id: token for token in spec.added_tokens}
    needed = named_ids(spec, model) | {id for id, token in added.items() if token.special}
    spellings = {id: token for token, id in model.vocab.items() if id in needed}
    tokens = tuple(added.get(id) or AddedToken(id, spellings[id], special=True) for id in sorted(needed))
    blank = replace(spec, added_tokens=tokens, model=replace(model, vocab={}, merges=[], dropout=None))
    return renumbered(blank, {token.id: index for index, token in enumerate(tokens)})
