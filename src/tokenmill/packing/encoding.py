"""Batches of documents to the ids that are stored: plain text, between the separators asked for."""

import difflib
from array import array
from typing import NamedTuple

from tokenmill.batch import Batch as Encoded
from tokenmill.batch import encode_all
from tokenmill.corpus import Batch
from tokenmill.errors import InputError, UnknownIdError, naming
from tokenmill.kernels.engine.id_lists import largest, narrowed
from tokenmill.kernels.stages.added import SKIP, Policy  # type: ignore[attr-defined]
from tokenmill.packing.dropping import REMEDY, watching_for_drops
from tokenmill.packing.layouts import WIDTHS
from tokenmill.packing.manifest import Job
from tokenmill.tokenizer import Tokenizer


class Ids(NamedTuple):
    """Document `i` has `values[offsets[i]:offsets[i + 1]]`. The rest belong to an open one."""

    values: memoryview
    offsets: memoryview
    resumes: bool


class DocumentEncoder:
    def __init__(self, tokenizer: Tokenizer, job: Job) -> None:
        self.job = job
        watcher = None if job.allow_dropped else watching_for_drops(tokenizer)
        self.is_watching = watcher is not None
        self.tokenizer = watcher or tokenizer
        self.pool = self.tokenizer._mode("text").pool
        actions = bytes(self.tokenizer._program.facts["is_special"]).replace(b"\1", bytes([SKIP]))
        opening, closing = (array("I", [] if id is None else [id]).tobytes() for id in (job.bos, job.eos))
        self.policy = Policy(actions, opening, closing)

    def encode(self, batch: Batch, seed: int) -> Ids:
        """The seed makes a tokenizer with dropout give the same ids on every run."""
        with naming(batch.name):
            output = encode_all(self.pool, self.policy, batch.texts(), 1, False, seed)
            encoded = Encoded(output)
            if self.is_watching and largest(encoded.ids) >= self.job.vocab_size:
                raise InputError(f"the tokenizer would drop {self._dropped(batch)}; {REMEDY}")
        values = memoryview(narrowed(encoded.ids)).cast("H") if WIDTHS[self.job.dtype] == 2 else encoded.ids
        return Ids(values, encoded.offsets, batch.resumes)

    def _dropped(self, batch: Batch) -> str:
        texts = (text if isinstance(text, str) else text.decode(errors="replace") for text in batch.documents)
        for character in dict.fromkeys("".join(texts)):
            if self.job.vocab_size in self.tokenizer.encode(character, False):
                return f"the character {character!r}"
        return "some characters"


def separator_id(tokenizer: Tokenizer, token: str | int | None) -> int | None:
    """The id of a token, which is given as its text, as the vocabulary spells it, or as a number."""
    if isinstance(token, str):
        id = _id_of(tokenizer, token)
        if id is None and token.isascii() and token.isdigit():
            return separator_id(tokenizer, int(token))
        if id is None:
            added = [added.content for added in tokenizer.spec.added_tokens]
            nearest = ", ".join(difflib.get_close_matches(token, added, 5, 0))
            hint = f" (it has {nearest})" if nearest else ""
            raise InputError(f"the separator {token!r} is not a token of this tokenizer{hint}")
        return id
    if token is not None and tokenizer.id_to_token(token) is None:
        raise UnknownIdError(f"the separator {token} is not an id of this tokenizer")
    return token


def _id_of(tokenizer: Tokenizer, token: str) -> int | None:
    """Listing the vocabulary takes longer than packing a small corpus, so special tokens are matched."""
    ids = tokenizer.encode(token, False, special="match")
    is_spelled = len(ids) == 1 and tokenizer.decode(ids) == token
    if is_spelled and not tokenizer.decode(ids, skip_special_tokens=True):
        return ids[0]
    id = tokenizer.token_to_id(token)
    return ids[0] if id is None and is_spelled else id
