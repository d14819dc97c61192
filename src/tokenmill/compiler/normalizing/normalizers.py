"""Normalizers to the sections of their kernels.

Maps of single characters cost no pass of their own: each is folded into the map or normal form before it.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tokenmill.compiler.normalizing.character_map import (
    IDENTITY,
    CharacterMap,
    Integers,
    Rules,
    Spellings,
    codes_of,
)
from tokenmill.compiler.normalizing.normal_forms import compile_form
from tokenmill.compiler.normalizing.precompiled import compile_precompiled
from tokenmill.compiler.splits import compile_replace
from tokenmill.errors import UnsupportedError
from tokenmill.kernels.stages.mapper import LONGEST_REPLACEMENT  # type: ignore[attr-defined]
from tokenmill.spec import normalizers
from tokenmill.spec.byte_level import ALPHABET
from tokenmill.spec.normalizers import Normalizer
from tokenmill.tables import Section
from tokenmill.unicode.rewrites import codes_in, rewrites

MOST_CHARACTERS = LONGEST_REPLACEMENT // 4  # That a rule is sure to hold.
LONGEST_DECOMPOSITION = 18


class Pass(NamedTuple):
    """A map of characters, perhaps after a normal form, which `dropped` characters never reach."""

    changes: CharacterMap = IDENTITY
    form: str | None = None
    dropped: Integers = IDENTITY.codes

    def can_absorb(self, other: Pass) -> bool:
        longest = self.changes.longest() * other.changes.longest()
        return not other.form and longest * (LONGEST_DECOMPOSITION if self.form else 1) <= MOST_CHARACTERS

    def section(self) -> Section:
        if self.form:
            return compile_form(self.form, self.dropped, self.changes)
        return Rules(self.changes).section()


def compile_normalizers(steps: list[Normalizer]) -> list[Section]:
    """The stages for some steps, none of which is a `Sequence`."""
    stages: list[Pass | Section] = []
    for stage in filter(None, map(_lower, steps)):
        last = stages[-1] if stages else None
        if isinstance(last, Pass) and isinstance(stage, Pass) and last.can_absorb(stage):
            stages[-1] = last._replace(changes=last.changes.then(stage.changes))
        else:
            stages.append(stage)
    return [stage.section() if isinstance(stage, Pass) else stage for stage in stages]


def compile_prefix(
    text: str, *, unless_present: bool, only_first: bool, after_split: bool = False
) -> Section:
    """Put `text` before each piece. With `unless_present` it is one character, which no seam can split."""
    return {
        "kernel": "stages.edges.Prefix",
        "prefix": text.encode(),
        "unless_present": int(unless_present),
        "only_first": int(only_first),
        # A split drops `RESUMES`, so after one a cut is safe only where the prefix is there already.
        "cuts_before": ord(text) if after_split and not only_first else -1,
    }


def _lower(step: Normalizer) -> Pass | Section | None:
    match step:
        case normalizers.NFC() | normalizers.NFD() | normalizers.NFKC() | normalizers.NFKD():
            return Pass(form=type(step).__name__)
        case normalizers.Lowercase() | normalizers.Nmt():
            return Pass(CharacterMap.of(rewrites(type(step).__name__.lower())))
        case normalizers.StripAccents():
            return Pass(CharacterMap.replacing(codes_in("marks"), ""))
        case normalizers.BertNormalizer():
            return _bert(step)
        case normalizers.Replace(pattern=pattern, content=content):
            if pattern.string and len(pattern.string) == 1 and len(content) <= MOST_CHARACTERS:
                return Pass(CharacterMap.of({pattern.string: content}))
            return compile_replace(pattern, content)
        case normalizers.Precompiled():
            return compile_precompiled(step.precompiled_charsmap)
        case normalizers.Prepend(prepend=text):
            return compile_prefix(text, unless_present=False, only_first=False) if text else None
        case normalizers.Strip(strip_left=left, strip_right=right):
            spaces = codes_in("white_space")
            return {"kernel": "stages.edges.Strip", "spaces": spaces, "left": int(left), "right": int(right)}
        case normalizers.ByteLevel():
            return {"kernel": "stages.byte_map.ByteMap", "alphabet": codes_of(ALPHABET).astype(np.uint32)}
    raise UnsupportedError(f"the normalizer {type(step).__name__} cannot run here")


def _bert(step: normalizers.BertNormalizer) -> Pass:
    """Of the parts before NFD, only deleting controls affects it, so the others move behind it."""
    strips = step.lowercase if step.strip_accents is None else step.strip_accents
    controls = codes_in("bert_controls") if step.clean_text else IDENTITY.codes
    changes = CharacterMap.replacing(codes_in("bert_spaces"), " ") if step.clean_text else IDENTITY
    if strips:
        changes = changes.then(CharacterMap.replacing(codes_in("bert_accents"), ""))
    if step.lowercase:
        changes = changes.then(CharacterMap.of(rewrites("lowercase")))
    if step.handle_chinese_chars:
        changes = changes.then(_between_spaces(codes_in("bert_ideographs")))
    if strips:
        return Pass(changes, "NFD", controls)
    return Pass(CharacterMap.replacing(controls, "").then(changes))


def _between_spaces(codes: Integers) -> CharacterMap:
    spaces = np.full_like(codes, ord(" "))
    parts = np.column_stack([spaces, codes, spaces])
    return CharacterMap(codes, Spellings(parts.ravel(), np.arange(len(codes) + 1) * parts.shape[1]))
