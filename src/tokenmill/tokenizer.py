"""The public object."""

from __future__ import annotations

from tokenmill.batch import Batch, encode_all
from tokenmill.errors import InputError
from tokenmill.kernels.engine.encoder import Encoder, Mode
from tokenmill.kernels.engine.scanner import Scanner
from tokenmill.kernels.engine.texts import Texts
from tokenmill.kernels.engine.worker import Pool, Worker
from tokenmill.kernels.stages.added import MATCH, REFUSE, SKIP, Policy  # type: ignore[attr-defined]
from tokenmill.program import Program
from tokenmill.tables import cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    import os
    from collections.abc import Iterable
    from typing import Any, AnyStr, Unpack

    from tokenmill.budgets.chunking import Chunk
    from tokenmill.decoding.stream import DecodeStream
    from tokenmill.detailed.batch import DetailedBatch
    from tokenmill.detailed.encoding import Encoding
    from tokenmill.detailed.options import Options
    from tokenmill.formats.companions import Companions
    from tokenmill.kernels.detailed.framer import Framer
    from tokenmill.kernels.detailed.tokens import Text
    from tokenmill.kernels.engine.decoder import Decoder
    from tokenmill.kernels.engine.encoder import Special
    from tokenmill.kernels.engine.output import Output
    from tokenmill.spec import Spec

DEFAULT_CACHE_BYTES = 56 << 20
LARGEST_CACHE_BYTES = 4 << 30
ACTIONS = {"match": MATCH, "text": SKIP, "refuse": REFUSE}


class Tokenizer(Encoder):
    """Text to ids and back. Immutable, picklable, and safe across threads and fork.

    Get one from `tokenmill.load` or `tokenmill.train`.
    """

    _program: Program
    _cache_bytes: int
    _companions: Companions
    _memo: dict[Any, Any]

    def __init__(
        self,
        program: Program,
        *,
        cache_bytes: int = DEFAULT_CACHE_BYTES,
        companions: Companions | None = None,
    ) -> None:
        if not 0 <= cache_bytes <= LARGEST_CACHE_BYTES:
            raise InputError(f"cache_bytes must be from 0 to {LARGEST_CACHE_BYTES:,}")
        super().__init__(program.vocab_size)
        vars(self).update(
            _program=program,
            _cache_bytes=cache_bytes,
            _companions=companions or {},
            _memo={},
        )

    @classmethod
    def from_spec(cls, spec: Spec, *, cache_bytes: int = DEFAULT_CACHE_BYTES) -> Tokenizer:
        return cls(Program.of(spec), cache_bytes=cache_bytes)

    @property
    def spec(self) -> Spec:
        """The definition. It is shared: leave its vocabulary and merges unchanged."""
        return self._program.spec

    def encode_batch(
        self,
        texts: Iterable[str | bytes] | Texts,
        add_special_tokens: bool = True,
        *,
        special: Special = None,
        threads: int | None = None,
        seed: int | None = None,
    ) -> Batch:
        """`encode` for each text, on all cores unless `threads` says otherwise."""
        return Batch(self._encode_all(texts, add_special_tokens, special, threads, seed))

    def count_batch(
        self,
        texts: Iterable[str | bytes] | Texts,
        add_special_tokens: bool = True,
        *,
        special: Special = None,
        threads: int | None = None,
        seed: int | None = None,
    ) -> list[int]:
        """`count` for each text, on all cores unless `threads` says otherwise."""
        output = self._encode_all(texts, add_special_tokens, special, threads, seed, counting=True)
        ends = memoryview(output.ends).cast("q").tolist()
        return list(map(int.__sub__, ends[1:], ends))

    def truncate(self, text: AnyStr, max_tokens: int) -> AnyStr:
        """The longest prefix for which `count(prefix, False, special="text")` is at most `max_tokens`.

        >>> tokenmill.load("cl100k_base").truncate("one two three", 2)
        'one two'
        """
        from tokenmill.budgets.fitting import Fitter, checked

        return text[: Fitter(self, text).longest(0, len(text), checked("max_tokens", max_tokens))]

    def chunk(self, text: str, max_tokens: int, *, overlap: int = 0) -> list[Chunk]:
        """Slices that cover a text and have at most `max_tokens` tokens each.

        Cuts prefer the ends of paragraphs, then of sentences, lines and words. A chunk starts with up to
        `overlap` tokens of the one before. A character that does not fit by itself is an `InputError`.
        """
        from tokenmill.budgets.chunking import Chunker

        return list(Chunker(self, text, max_tokens, overlap))

    def encode_chat(
        self,
        messages: Iterable[object],
        *,
        tools: Iterable[object] | None = None,
        add_generation_prompt: bool = False,
        template: str | None = None,
        **variables: object,
    ) -> list[int]:
        """The ids of a conversation, in the model's chat template or in `template`, which sees `variables`.

        A control token that a message, a tool or a variable spells stays text.
        """
        if "chat" not in self._memo:
            from tokenmill.chat.encoding import ChatEncoder

            self._memo["chat"] = ChatEncoder(self)
        variables |= {
            "tools": None if tools is None else [*tools],
            "add_generation_prompt": add_generation_prompt,
        }
        ids: list[int] = self._memo["chat"].encode(messages, template, variables)
        return ids

    def encode_detailed(
        self,
        text: Text,
        pair: Text | None = None,
        *,
        add_special_tokens: bool = True,
        special: Special = None,
        max_length: int | None = None,
        stride: int = 0,
        seed: int | None = None,
        **options: Unpack[Options],
    ) -> Encoding:
        """Ids with their offsets, words, masks and overflow windows. A list is a text split into words.

        >>> tokenmill.load("cl100k_base").encode_detailed("hello world").offsets
        [(0, 5), (5, 11)]
        """
        framer = self._framer(add_special_tokens, special, max_length, stride, options)
        return framer.encode(text, pair, seed)  # type: ignore[no-any-return]

    def encode_detailed_batch(
        self,
        texts: Iterable[Text],
        pairs: Iterable[Text | None] | None = None,
        *,
        add_special_tokens: bool = True,
        special: Special = None,
        max_length: int | None = None,
        stride: int = 0,
        threads: int | None = None,
        seed: int | None = None,
        **options: Unpack[Options],
    ) -> DetailedBatch:
        """`encode_detailed` for each text, on all cores, padded to the longest, with fields as arrays."""
        from tokenmill.detailed.batch import encode_rows

        framer = self._framer(add_special_tokens, special, max_length, stride, {"padding": True, **options})
        return encode_rows(framer, texts, pairs, threads, seed)

    def pre_tokenize(self, text: str | bytes, *, special: Special = None) -> list[str]:
        """The added tokens and the normalized words of a text. No token spans two of them."""
        from tokenmill.kernels.engine.word_list import list_words

        return list_words(self._program.word_stages(), self._mode(special).bare, text)

    def decode(self, ids: Iterable[int], *, skip_special_tokens: bool = False) -> str:
        """The text of some ids. Bytes that are not UTF-8 become U+FFFD."""
        return self._decoder.decode(ids, skip_special_tokens)

    def decode_bytes(self, ids: Iterable[int], *, skip_special_tokens: bool = False) -> bytes:
        """The bytes of some ids, valid UTF-8 or not."""
        return self._decoder.decode_bytes(ids, skip_special_tokens)

    def decode_batch(self, batch: Iterable[Iterable[int]], *, skip_special_tokens: bool = False) -> list[str]:
        return [self._decoder.decode(ids, skip_special_tokens) for ids in batch]

    def decode_stream(self, *, skip_special_tokens: bool = False) -> DecodeStream:
        """Decode as ids arrive: `step(id)` gives the newly complete text, and `finish()` the rest."""
        return self._decoder.stream(skip_special_tokens)

    @property
    def vocab_size(self) -> int:
        """One more than the largest id."""
        return self._program.vocab_size

    def get_vocab(self) -> dict[str, int]:
        """Every token with its id. Byte-level tokens are spelled with "Ġ" for a space, and so on."""
        from tokenmill.spec.models import vocab_of

        return vocab_of(self.spec.model) | {token.content: token.id for token in self.spec.added_tokens}

    def token_to_id(self, token: str) -> int | None:
        if "ids" not in self._memo:
            self._memo["ids"] = self.get_vocab()
        ids: dict[str, int] = self._memo["ids"]
        return ids.get(token)

    def id_to_token(self, id: int) -> str | None:
        if "tokens" not in self._memo:
            self._memo["tokens"] = {id: token for token, id in self.get_vocab().items()}
        tokens: dict[int, str] = self._memo["tokens"]
        return tokens.get(id)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a `tokenizer.json` at `path`, or in it, with the chat template, if it is a folder."""
        from tokenmill.formats.writing import save

        save(self.spec, path, self._companions)

    def __repr__(self) -> str:
        return f"<Tokenizer of {self.vocab_size:,} ids>"

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("a Tokenizer is immutable")

    def __reduce__(self) -> tuple[object, ...]:
        return _restore, (bytes(self._program.facts["spec"]), self._cache_bytes, self._companions)

    @property
    def _decoder(self) -> Decoder:
        return self._program.decoder

    def _scanner(self) -> Scanner:
        """A new scanner, to find seams with."""
        return Scanner(self._program.encoder(literal=False, hiding=False)[0])

    def _framer(
        self,
        add_special_tokens: bool,
        special: Special,
        max_length: int | None,
        stride: int,
        options: Options,
    ) -> Framer:
        """The kernel for one set of options. The last is kept, because calls mostly repeat them."""
        # A padding of True equals one of 1.
        key = (add_special_tokens, special, max_length, stride, options, type(options.get("padding")))
        last: tuple[object, Framer] | None = self._memo.get("framer")
        if last is None or last[0] != key:
            from tokenmill.detailed.framing import framer_for

            last = self._memo["framer"] = (key, framer_for(self, *key[:-1]))
        return last[1]

    def _make_mode(self, special: Special) -> Mode:
        if special is None:
            return self._mode(self._program.facts["default_special"])
        if special not in ACTIONS:
            raise InputError(f'special must be "match", "text" or "refuse", not {special!r}')
        actions = bytes(self._program.facts["is_special"]).replace(b"\1", bytes([ACTIONS[special]]))
        return self._mode_with(actions, hiding=special != "match")

    def _mode_with(self, actions: bytes, *, hiding: bool) -> Mode:
        """A mode with an action for each added token. If `hiding`, the model produces no special token."""
        program, cache_bytes = self._program, self._cache_bytes
        front, back, model = program.encoder(literal=False, hiding=hiding)
        new_pool = Pool(lambda: Worker(front, back, model, cache_bytes), model.get("random", False))
        pool = self._memo.setdefault(("pool", id(model)), new_pool)

        def spell(index: int) -> str:
            return program.spec.added_tokens[index].content

        opening, closing = bytes(program.facts["opening"]), bytes(program.facts["closing"])
        return Mode(pool, Policy(actions, spell=spell), Policy(actions, opening, closing, spell))

    def _encode_all(
        self,
        texts: Iterable[str | bytes] | Texts,
        add_special_tokens: bool,
        special: Special,
        threads: int | None = None,
        seed: int | None = None,
        counting: bool = False,
    ) -> Output:
        mode = self._mode(special)
        policy = mode.policy(add_special_tokens)
        return encode_all(
            mode.pool, policy, texts if isinstance(texts, Texts) else Texts(texts), threads, counting, seed
        )


def _restore(packed: bytes, cache_bytes: int, companions: Companions) -> Tokenizer:
    """Pickles name this function, so it keeps its name and place."""

    def unpack() -> Spec:
        from tokenmill.formats import packed as packed_format

        return packed_format.unpack(packed)

    return Tokenizer(
        Program.open(cache.key_of(packed), unpack), cache_bytes=cache_bytes, companions=companions
    )
