"""Write the Unicode data of the normalizers, by asking tokenizers 0.23.3 about every code point.

Its parts follow different versions of Unicode, so no one copy of the standard would do.

    python scripts/generate_rewrites.py
"""

import functools
import itertools
import json
import lzma
import struct
from collections.abc import Iterable
from pathlib import Path

from tokenizers import normalizers

OUTPUT = Path(__file__).parent.parent / "src/tokenmill/unicode/rewrites.json.xz"
CHARACTERS = [chr(code) for code in range(0x110000) if not 0xD800 <= code < 0xE000]
SYLLABLES = range(0xAC00, 0xD7A4)  # Hangul, which arithmetic decomposes.
FENCE = "\0"  # No normal form or grapheme reaches across it.

LOWEST_MARK, HIGHEST_MARK, ACUTE, JOINER = "\u0334", "\u0345", "\u0301", "\u200d"
CONSONANT, LINKER, PICTOGRAPH = "\u0915", "\u094d", "©"
LEADING_JAMO, VOWEL_JAMO, TRAILING_JAMO = "\u1100", "\u1161", "\u11a8"


def answers(normalizer: normalizers.Normalizer, texts: Iterable[str]) -> list[str]:
    return normalizer.normalize_str(FENCE.join(texts)).split(FENCE)


def changes(normalizer: normalizers.Normalizer) -> dict[str, str]:
    results = zip(CHARACTERS, map(normalizer.normalize_str, CHARACTERS), strict=True)
    return {character: result for character, result in results if result != character}


def ranges(characters: Iterable[str]) -> list[tuple[int, int]]:
    runs = itertools.groupby(enumerate(sorted(map(ord, characters))), lambda item: item[1] - item[0])
    return [(run[0][1], run[-1][1] + 1) for run in (list(run) for _, run in runs)]


def combining_classes(decomposable: dict[str, str]) -> list[str]:
    """The marks of each class, lowest class first."""
    decompose = normalizers.NFD()
    plain = [character for character in CHARACTERS[1:] if character not in decomposable]
    probes = [HIGHEST_MARK + character + LOWEST_MARK for character in plain]
    results = zip(probes, answers(decompose, probes), strict=True)
    marks = [probe[1] for probe, result in results if result != probe]

    def compare(left: str, right: str) -> int:
        swapped = [decompose.normalize_str(pair) != pair for pair in (left + right, right + left)]
        return swapped[0] - swapped[1]

    order = functools.cmp_to_key(compare)
    return ["".join(group) for _, group in itertools.groupby(sorted(marks, key=order), order)]


def compositions(canonical: dict[str, str], excluded: dict[str, str]) -> dict[str, str]:
    """Each character that composing builds, with the two that it is built from."""
    compose = normalizers.NFC().normalize_str
    return {
        character: compose(parts[:-1]) + parts[-1]
        for character, parts in canonical.items()
        if character not in excluded
    }


def grapheme_counter() -> normalizers.Normalizer:
    """Turns each grapheme of under six bytes into one `x`, and each character of a longer one too."""
    units = [256 << 10] + [0] * 767
    for byte in range(1, 256):
        units[256 + byte] = ((256 + byte) ^ 512) << 10 | 1 << 8 | byte
    return normalizers.Precompiled(struct.pack(f"<{len(units) + 1}I", 4 * len(units), *units) + b"x\0")


def grapheme_sets() -> dict[str, list[str]]:
    counter = grapheme_counter()

    def fitting(template: str, characters: list[str], *, merged: bool) -> list[str]:
        """The characters for which the template has, or has not, a short grapheme of several characters."""
        results = answers(counter, (template.replace("_", character) for character in characters))
        pairs = zip(characters, results, strict=True)
        return [character for character, result in pairs if (len(result) < len(template)) == merged]

    def joining(template: str, characters: list[str]) -> list[str]:
        """The characters for which the end of the template stays in the grapheme before it."""
        return fitting(template + ACUTE, characters, merged=False)

    extending = fitting("a_", CHARACTERS[1:], merged=True)
    prepending = fitting("_a", CHARACTERS[1:], merged=True)
    others = sorted({*CHARACTERS[1:]} - {*extending, *prepending})
    wide = [character for character in others if character > "\x7f"]
    controls = fitting("_" + ACUTE * 2, wide, merged=True)
    narrow = sorted({character for character in wide if character <= "\uffff"} - {*controls})
    return {
        "extending": extending,
        "prepending": prepending,
        "breaking": [FENCE, *controls, *map(chr, [*range(1, 32), 127])],
        "pictographs": joining("_" + JOINER + PICTOGRAPH, wide),
        "inside_emoji": joining(PICTOGRAPH + "_" + JOINER + PICTOGRAPH, extending),
        "consonants": joining("_" + LINKER + CONSONANT, wide),
        "linkers": joining(CONSONANT + "_" + CONSONANT, extending),
        "inside_conjunct": joining(CONSONANT + LINKER + "_" + CONSONANT, extending),
        "before_leading_jamo": joining("_" + LEADING_JAMO, wide),
        "before_vowel_jamo": joining("_" + VOWEL_JAMO, wide),
        "before_trailing_jamo": joining("_" + TRAILING_JAMO, wide),
        "after_leading_jamo": joining(LEADING_JAMO + "_", narrow),
        "after_vowel_jamo": joining(VOWEL_JAMO + "_", narrow),
        "after_trailing_jamo": joining(TRAILING_JAMO + "_", narrow),
    }


def bert(**options: bool) -> dict[str, str]:
    parts = dict.fromkeys(["clean_text", "handle_chinese_chars", "strip_accents", "lowercase"], False)
    return changes(normalizers.BertNormalizer(**parts | options))


def becoming(result: str, changed: dict[str, str]) -> list[str]:
    return [character for character in changed if changed[character] == result]


def main() -> None:
    forms = {name: changes(getattr(normalizers, name)()) for name in ("NFC", "NFD", "NFKC", "NFKD")}
    maps = forms | {
        "compositions": compositions(forms["NFD"], forms["NFC"]),
        "lowercase": changes(normalizers.Lowercase()),
        "nmt": changes(normalizers.Nmt()),
    }
    cleaned = bert(clean_text=True)
    sets = grapheme_sets() | {
        "marks": list(changes(normalizers.StripAccents())),
        "white_space": list(changes(normalizers.Strip())),
        "bert_controls": becoming("", cleaned),
        "bert_spaces": becoming(" ", cleaned),
        "bert_ideographs": list(bert(handle_chinese_chars=True)),
        "bert_accents": becoming("", bert(strip_accents=True)),
    }
    data = {
        "maps": {
            name: {character: text for character, text in changed.items() if ord(character) not in SYLLABLES}
            for name, changed in maps.items()
        },
        "sets": {name: ranges(characters) for name, characters in sets.items()},
        "combining_classes": combining_classes(forms["NFD"]),
    }
    OUTPUT.write_bytes(lzma.compress(json.dumps(data, ensure_ascii=False, separators=(",", ":")).encode()))


if __name__ == "__main__":
    main()
