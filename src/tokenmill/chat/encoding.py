"""A rendered chat to ids.

The text is encoded whole, as `encode` would, except that a control token is matched only where the template
wrote every character of it. Elsewhere it is text, which the model cannot turn back into the token.
"""

from collections.abc import Iterable, Mapping
from functools import lru_cache

from msgspec.structs import replace

from tokenmill.batch import Batch, encode_all
from tokenmill.chat.config import read_config
from tokenmill.chat.marks import guard_mask
from tokenmill.chat.template import ChatTemplate
from tokenmill.errors import InputError
from tokenmill.kernels.engine.texts import Texts
from tokenmill.kernels.engine.worker import Pool, Worker
from tokenmill.kernels.stages.added import GUARD, MATCH, Policy  # type: ignore[attr-defined]
from tokenmill.program import Program
from tokenmill.spec.models import vocab_of
from tokenmill.tokenizer import Tokenizer

TEMPLATES_KEPT = 8


class ChatEncoder:
    """Serves one tokenizer, and all threads."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.program, self.cache_bytes = tokenizer._program, tokenizer._cache_bytes
        self.config = read_config(tokenizer._companions)
        self.prepare = lru_cache(TEMPLATES_KEPT)(self._prepare)
        self.pool = lru_cache(TEMPLATES_KEPT)(self._pool)

    def encode(
        self, messages: Iterable[object], template: str | None, variables: Mapping[str, object]
    ) -> list[int]:
        source = self.config.choose(template, variables["tools"] is not None)
        # A variable such as `eos_token` is the caller's setting, not part of the conversation.
        tokens = {
            name: it for name, it in variables.items() if name.endswith("_token") and isinstance(it, str)
        }
        compiled, actions, pool = self.prepare(source, frozenset((self.config.tokens | tokens).items()))
        others = {name: value for name, value in variables.items() if name not in tokens}
        text = compiled.render(messages, {"documents": None} | others)
        policy = Policy(actions, guarded=guard_mask(text))
        return Batch(encode_all(pool, policy, Texts([text]), 1, False, None))[0]

    def _prepare(self, source: str, tokens: frozenset[tuple[str, str]]) -> tuple[ChatTemplate, bytes, Pool]:
        if "{" not in source:
            raise InputError(f"{source[:80]!r} is not a chat template; pass its source, not its file's name")
        spec = self.program.spec
        template = ChatTemplate(source, dict(tokens), [token.content for token in spec.added_tokens])
        spelled = set(template.spelled)
        actions = bytes(GUARD if it.special or it.content in spelled else MATCH for it in spec.added_tokens)
        unflagged = frozenset(it.id for it in spec.added_tokens if it.content in spelled and not it.special)
        return template, actions, self.pool(unflagged.intersection(vocab_of(spec.model).values()))

    def _pool(self, hidden: frozenset[int]) -> Pool:
        """Workers that track origins, and whose model produces no special token and none of `hidden`."""
        front, back, model = self._flagging(hidden).encoder(literal=False, hiding=True)
        front = [{**stage, "needs_origins": True} for stage in front]
        cache_bytes = self.cache_bytes
        return Pool(lambda: Worker(front, back, model, cache_bytes), model.get("random", False))

    def _flagging(self, ids: frozenset[int]) -> Program:
        if not ids:
            return self.program
        spec = self.program.spec
        added = tuple(replace(token, special=token.special or token.id in ids) for token in spec.added_tokens)
        return Program.of(replace(spec, added_tokens=added))
