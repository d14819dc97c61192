"""Write `src/tokenmill/unicode/sets.xz` by asking tokenizers and tiktoken about every code point.

    python scripts/character_sets.py

The `regex` package and Python's `casefold` only suggest what to ask; every answer is a reference's.
"""

import json
import lzma
from collections import defaultdict
from pathlib import Path

import numpy as np
import regex
import tiktoken
from tokenizers import Regex, decoders, pre_tokenizers

TARGET = Path(__file__).parents[1] / "src/tokenmill/unicode/sets.xz"
EVERYTHING = "".join(map(chr, [*range(0xD800), *range(0xE000, 0x110000)]))
BYTES = {bytes([byte]): byte for byte in range(256)}
POSIX = "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit".split()  # noqa: SIM905
ESCAPES = [r"\d", r"\h", r"\s", r"\w", r"[\d]", r"[\h]", r"[\s]", r"[\w]"]


def tokenizers_finder(pattern):
    """A function that keeps the characters of a text that match a one-character pattern."""
    remover = decoders.Replace(Regex(rf"(?:(?!{pattern})\O){{1,999}}"), "")
    return lambda text: remover.decode([text])


def tiktoken_finder(pattern):
    encoding = tiktoken.Encoding("probe", pat_str=pattern, mergeable_ranks=BYTES, special_tokens={})
    return lambda text: bytes(encoding.encode_ordinary(text)).decode()


FINDERS = {"tokenizers": tokenizers_finder, "tiktoken": tiktoken_finder}


def steps_of(text):
    """A set as the distances between the code points at which membership changes."""
    members = np.zeros(0x110002, bool)
    members[np.frombuffer(text.encode("utf-32-le"), np.uint32) + 1] = True
    return " ".join(map(str, np.diff(np.flatnonzero(np.diff(members)), prepend=0)))


def property_names():
    """Names that a reference may know: categories, scripts and binary properties."""
    properties = regex._regex.get_properties()
    binary = [name for name, (_, values) in properties.items() if "YES" in values and "MAYBE" not in values]
    names = [*properties["GC"][1], *properties["SC"][1], *binary, "ascii"]
    return sorted({name.lower() for name in names if name.isalnum()})


def regex_sets(dialect):
    finder = FINDERS[dialect]
    for pattern in [*ESCAPES, *(f"[[:{name}:]]" for name in POSIX)]:
        yield f"{dialect} {pattern}", finder(pattern)(EVERYTHING)
    for name in property_names():
        try:
            find = finder(rf"\p{{{name}}}")
        except Exception:  # Neither reference has a narrower type for an unknown name.
            continue
        yield rf"{dialect} \p{{{name}}}", find(EVERYTHING)


def pieces(pre_tokenizer, text):
    return [piece for piece, _ in pre_tokenizer.pre_tokenize_str(text)]


def own_sets():
    """The tables of the pre-tokenizers that have their own."""
    for name, remover in [
        ("white_space", pre_tokenizers.WhitespaceSplit()),
        ("punctuation", pre_tokenizers.Punctuation("removed")),
    ]:
        ends = [0, *(end for _, span in remover.pre_tokenize_str(EVERYTHING) for end in span)]
        yield name, "".join(EVERYTHING[start:end] for start, end in zip(ends[::2], ends[1::2], strict=False))
    yield "numeric", "".join(pieces(pre_tokenizers.Digits(individual_digits=False), EVERYTHING)[1::2])
    words = pre_tokenizers.Whitespace()
    runs = pieces(words, EVERYTHING)
    yield "rust_word", "".join(run for run in runs if len(pieces(words, "a" + run[0])) == 1)


def script_sets():
    """The groups of characters that `UnicodeScripts` keeps together. One in no group joins any."""
    scripts = pre_tokenizers.UnicodeScripts()
    groups = {}
    for run in pieces(scripts, EVERYTHING):
        members = "".join(character for character in run if pieces(scripts, character))
        same = (first for first in groups if len(pieces(scripts, first + members[0])) == 1)
        first = next(same, members[0])
        groups[first] = groups.get(first, "") + members
    for number, members in enumerate(groups.values()):
        yield f"script {number}", members


def cased_characters(dialect):
    return FINDERS[dialect](r"[\p{Cased}\p{CWCM}\p{CWCF}]")(EVERYTHING)


def case_groups(dialect):
    """The groups of characters that match one another when case is ignored."""
    cased = " ".join(cased_characters(dialect))
    groups = {FINDERS[dialect](f"(?i:{letter})")(cased) for letter in cased.split(" ")}
    groups = sorted(group for group in groups if len(group) > 1)
    assert len(set("".join(groups))) == sum(map(len, groups)), "groups overlap"
    return groups


def long_folds():
    """The characters that tokenizers takes for several others when case is ignored."""
    folds = {letter: letter.casefold() for letter in cased_characters("tokenizers")}
    return {
        letter: folded
        for letter, folded in folds.items()
        if len(folded) > 1 and not decoders.Replace(Regex(f"(?i:{letter})"), "").decode([folded])
    }


def main():
    names = defaultdict(list)
    for found in (own_sets(), script_sets(), *map(regex_sets, FINDERS)):
        for name, members in found:
            names[steps_of(members)].append(name)
    data = {
        "version": 1,
        "sets": list(names),
        "names": {name: number for number, group in enumerate(names.values()) for name in group},
        "cases": {dialect: case_groups(dialect) for dialect in FINDERS},
        "long_folds": long_folds(),
    }
    TARGET.write_bytes(lzma.compress(json.dumps(data, ensure_ascii=False).encode()))


if __name__ == "__main__":
    main()
