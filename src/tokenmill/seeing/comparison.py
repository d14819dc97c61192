"""Several tokenizers on one corpus, by file and by script, in one pass and in flat memory."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, takewhile
from typing import TYPE_CHECKING

import numpy as np

from tokenmill.errors import InputError
from tokenmill.seeing.scripts import SCRIPTS, Survey

if TYPE_CHECKING:
    from tokenmill.corpus import Corpus
    from tokenmill.tokenizer import Tokenizer

# A longer document is measured in parts, each of which counts as a document.
PART_BYTES = 1 << 20
SAMPLE_LENGTH = 160
SAMPLE_LETTERS = 100
FAILURE_CONTEXT = 30


@dataclass
class Score:
    """One tokenizer on one group of text. `used` counts distinct ids, and `failures` documents."""

    tokens: int = 0
    used: int = 0
    failures: int = 0


@dataclass
class Group:
    """The whole corpus, a file or a script. A document belongs to the script that most of it is in."""

    name: str
    scores: dict[str, Score]
    documents: int = 0
    bytes: int = 0
    words: int = 0

    def bytes_per_token(self, tokenizer: str) -> float | None:
        tokens = self.scores[tokenizer].tokens
        return self.bytes / tokens if tokens else None

    def tokens_per_word(self, tokenizer: str) -> float | None:
        return self.scores[tokenizer].tokens / self.words if self.words else None


@dataclass
class Comparison:
    """`samples` has a passage for each script. `failures` has, for each tokenizer that did not give some
    document back, the text around the first difference and what came back instead.
    """

    tokenizers: Mapping[str, Tokenizer]
    total: Group
    files: list[Group] = field(default_factory=list)
    scripts: list[Group] = field(default_factory=list)
    samples: dict[str, str] = field(default_factory=dict)
    failures: dict[str, tuple[str, str]] = field(default_factory=dict)

    def vocabulary_use(self, group: Group, tokenizer: str) -> float:
        return group.scores[tokenizer].used / max(self.tokenizers[tokenizer].vocab_size, 1)


def compare(
    tokenizers: Mapping[str, Tokenizer], corpus: Corpus, progress: Callable[[int], None] | None = None
) -> Comparison:
    """Encode every document as plain text with nothing added, and decode it again."""
    tally = _Tally(tokenizers)
    source = None
    for batch in corpus.batches(_parts, progress):
        if batch.source != source:
            source = batch.source
            tally.start_file(str(corpus.sources[source]))
        if texts := [*filter(None, batch.strings())]:
            tally.add(Survey(texts))
    if not tally.result.total.bytes:
        raise InputError("the input has no text to compare on")
    return tally.finish()


def _parts(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Cut after a line if there is one, and else before a character."""
    held = b""
    for block in blocks:
        held += block
        while len(held) > PART_BYTES:
            starts = (at for at in range(PART_BYTES, PART_BYTES - 4, -1) if held[at] & 0xC0 != 0x80)
            cut = held.rfind(b"\n", 0, PART_BYTES) + 1 or next(starts, PART_BYTES)
            yield held[:cut]
            held = held[cut:]
    yield held


class _Tally:
    def __init__(self, tokenizers: Mapping[str, Tokenizer]) -> None:
        self.tokenizers = tokenizers
        self.result = Comparison(tokenizers, self._group("All"))
        self.scripts = [self._group(name) for name in SCRIPTS]
        self.sample_letters = np.zeros(len(SCRIPTS), int)
        # Which ids were seen: a row for each script, then one for the current file.
        self.seen = {
            name: np.zeros((len(SCRIPTS) + 1, it.vocab_size), bool) for name, it in tokenizers.items()
        }

    def start_file(self, name: str) -> None:
        self.result.files.append(self._group(name))
        for seen in self.seen.values():
            seen[-1] = False

    def add(self, survey: Survey) -> None:
        main_scripts = survey.main_scripts()
        sizes = np.bincount(survey.scripts, survey.sizes, len(SCRIPTS)).astype(int)
        words = np.bincount(survey.scripts[survey.words], minlength=len(SCRIPTS))
        documents = np.bincount(main_scripts, minlength=len(SCRIPTS))
        for script, group in self._groups(sizes):
            group.bytes += int(sizes[script])
            group.words += int(words[script])
            group.documents += int(documents[script])
        for name in self.tokenizers:
            token_scripts, failed = self._encode(name, survey)
            tokens = np.bincount(token_scripts, minlength=len(SCRIPTS))
            failures = np.bincount(main_scripts[failed], minlength=len(SCRIPTS))
            for script, group in self._groups(sizes):
                group.scores[name].tokens += int(tokens[script])
                group.scores[name].failures += int(failures[script])
            self.result.files[-1].scores[name].used = int(np.count_nonzero(self.seen[name][-1]))
        self._sample(survey)

    def finish(self) -> Comparison:
        for name, seen in self.seen.items():
            self.result.total.scores[name].used = int(np.count_nonzero(seen.any(axis=0)))
            for script, group in enumerate(self.scripts):
                group.scores[name].used = int(np.count_nonzero(seen[script]))
        self.result.scripts = sorted((it for it in self.scripts if it.bytes), key=lambda it: -it.bytes)
        return self.result

    def _group(self, name: str) -> Group:
        return Group(name, {tokenizer: Score() for tokenizer in self.tokenizers})

    def _groups(self, sizes: np.ndarray) -> Iterator[tuple[int, Group]]:
        """Each script that occurs, with each group that its figures add to."""
        for script in np.flatnonzero(sizes).tolist():
            for group in (self.result.total, self.result.files[-1], self.scripts[script]):
                yield script, group

    def _encode(self, name: str, survey: Survey) -> tuple[np.ndarray, list[int]]:
        """The script of each token's last character, and the texts that came back changed."""
        tokenizer = self.tokenizers[name]
        rows = tokenizer.encode_detailed_batch(
            survey.texts, add_special_tokens=False, special="text", padding=False
        )
        ids = [row.ids for row in rows]
        ends = np.fromiter((end for row in rows for _, end in row.offsets), np.int64)
        scripts = survey.scripts[np.repeat(survey.starts, [*map(len, ids)]) + np.maximum(ends - 1, 0)]
        flat = np.fromiter(chain.from_iterable(ids), np.int64)
        self.seen[name][scripts, flat] = self.seen[name][-1, flat] = True
        decoded = tokenizer.decode_batch(ids)
        failed = [index for index, text in enumerate(survey.texts) if text != decoded[index]]
        if failed and name not in self.result.failures:
            text, back = survey.texts[failed[0]], decoded[failed[0]]
            place = sum(takewhile(bool, map(str.__eq__, text, back)))
            around = slice(max(place - FAILURE_CONTEXT, 0), place + FAILURE_CONTEXT)
            self.result.failures[name] = text[around], back[around]
        return scripts, failed

    def _sample(self, survey: Survey) -> None:
        letters = np.minimum(np.bincount(survey.letters, minlength=len(SCRIPTS)), SAMPLE_LETTERS)
        for script in np.flatnonzero(letters > self.sample_letters).tolist():
            self.result.samples[SCRIPTS[script]] = survey.passage(script, letters[script], SAMPLE_LENGTH)
            self.sample_letters[script] = letters[script]
