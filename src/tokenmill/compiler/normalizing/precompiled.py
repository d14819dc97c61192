"""The tables of `kernels/stages/precompiled.py`, from SentencePiece's map of characters.

The map is read here, with checks, and the kernel never sees it.
"""

import numpy as np

from tokenmill.compiler.normalizing.character_map import (
    RULE,
    CharacterMap,
    Rules,
    bounds_of,
    codes_of,
)
from tokenmill.compiler.normalizing.charsmap import UNIT_BYTES, Trie, divide, trie_size
from tokenmill.errors import InputError, LimitError
from tokenmill.kernels.stages import precompiled as kernel
from tokenmill.kernels.stages.mapper import (  # type: ignore[attr-defined]
    CONTEXTUAL,
    LONGEST_REPLACEMENT,
    LOOSE_END,
    LOOSE_START,
    STRAY,
)
from tokenmill.kernels.stages.precompiled import JAMO_KINDS, LONGEST_KEY  # type: ignore[attr-defined]
from tokenmill.limits import CHARSMAP_SHORT_PREFIXES
from tokenmill.tables import Section
from tokenmill.unicode.rewrites import codes_in

JAMO = ["leading", "vowel", "trailing"]
GRAPHEME_SETS = {
    "breaking": "BREAKING",
    "extending": "EXTENDING",
    "prepending": "PREPENDING",
    "pictographs": "PICTOGRAPH",
    "inside_emoji": "INSIDE_EMOJI",
    "consonants": "CONSONANT",
    "linkers": "LINKER",
    "inside_conjunct": "INSIDE_CONJUNCT",
}


def compile_precompiled(charsmap: bytes) -> Section:
    entries = _short_entries(charsmap)
    rules = Rules(CharacterMap.of({key: text for key, text in entries.items() if len(key) == 1}))
    _mark_graphemes(rules, list(entries))
    keys = sorted(entries)
    texts = [entries[key].encode() for key in keys]
    key_rules = np.zeros(len(keys), RULE)
    key_rules["size"] = sizes = list(map(len, texts))
    key_rules["offset"] = len(rules.texts) + bounds_of(sizes)[:-1]
    rules.texts += b"".join(texts)
    packed = np.array([key.encode() for key in keys], "S8").view(">u8").astype(np.uint64)
    return rules.section("stages.precompiled.Precompiled") | {
        "keys": packed,
        "key_rules": key_rules.tobytes(),
    }


def _mark_graphemes(rules: Rules, keys: list[str]) -> None:
    for name, trait in GRAPHEME_SETS.items():
        rules.traits[codes_in(name)] |= getattr(kernel, trait)
    rules.traits[STRAY] = rules.traits[0]
    for bit, kind in enumerate(JAMO):
        rules.traits[codes_in(f"after_{kind}_jamo")] |= 1 << bit
        rules.traits[codes_in(f"before_{kind}_jamo")] |= 1 << JAMO_KINDS + bit
    # A leading jamo can precede a vowel, but not the trailing jamo that can follow one.
    rules.traits[codes_in("before_leading_jamo")] ^= 1 << JAMO_KINDS + JAMO.index("vowel")
    prepending = codes_in("prepending")
    rules.flags[codes_in("extending")] |= CONTEXTUAL | LOOSE_START | LOOSE_END
    rules.flags[np.append(prepending, ord("\r"))] |= CONTEXTUAL | LOOSE_END
    rules.flags[np.append(codes_in("before_leading_jamo"), ord("\n"))] |= LOOSE_END
    rules.flags[codes_in("after_vowel_jamo")] |= LOOSE_START
    rules.flags[codes_of("".join(key[0] for key in keys if len(key) > 1))] |= LOOSE_START
    if np.isin(codes_of("".join(key[0] for key in keys)), prepending).any():
        rules.flags[:] |= LOOSE_END  # Any character may vanish into the one before it.


def _short_entries(charsmap: bytes) -> dict[str, str]:
    """The keys that a short grapheme can match, none of which starts with another, and their texts."""
    size = trie_size(charsmap) // UNIT_BYTES * UNIT_BYTES
    units, texts = divide(charsmap, size)
    if not 0 < size == len(units):
        raise _damaged("it is empty or cut short")
    texts += b"\0"
    try:
        return {key.decode(): _text_at(texts, start).decode() for key, start in _walk(Trie(units))}
    except UnicodeDecodeError:
        raise _damaged("a rule is not UTF-8") from None


def _walk(trie: Trie) -> list[tuple[bytes, int]]:
    """Each path to a first leaf, with the leaf's value, a level at a time."""
    bases, labels = trie.bases, trie.labels
    children = np.flatnonzero(trie.is_node & (labels > 0))
    children = children[np.argsort(trie.parent_bases[children])]
    parents = trie.parent_bases[children]
    leaves: list[tuple[bytes, int]] = []
    nodes, paths = np.zeros(1, np.int64), np.zeros(1, np.int64)
    for depth in range(1, LONGEST_KEY + 1):
        starts, ends = (np.searchsorted(parents, bases[nodes] + step) for step in (0, 1))
        bounds = bounds_of(ends - starts)
        if len(leaves) + bounds[-1] > CHARSMAP_SHORT_PREFIXES:
            raise LimitError(f"precompiled_charsmap has more than {CHARSMAP_SHORT_PREFIXES:,} short rules")
        nodes = children[np.repeat(starts - bounds[:-1], ends - starts) + np.arange(bounds[-1])]
        paths = np.repeat(paths, ends - starts) << 8 | labels[nodes]
        ending = trie.ends_key[nodes]
        if (bases[nodes[ending]] >= len(bases)).any():
            raise _damaged("a rule lies outside its trie")
        values = trie.values[bases[nodes[ending]]]
        leaves += zip((path.to_bytes(depth) for path in paths[ending].tolist()), values.tolist(), strict=True)
        nodes, paths = nodes[~ending], paths[~ending]
    return leaves


def _text_at(texts: bytes, start: int) -> bytes:
    if start >= len(texts):
        raise _damaged("a rule lies outside its texts")
    end = texts.find(0, start, start + LONGEST_REPLACEMENT + 1)
    if end < 0:
        raise LimitError(f"precompiled_charsmap has a replacement of more than {LONGEST_REPLACEMENT} bytes")
    return texts[start:end]


def _damaged(reason: str) -> InputError:
    return InputError(f"precompiled_charsmap is damaged: {reason}; get the tokenizer again from its source")
