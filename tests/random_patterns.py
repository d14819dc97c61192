"""Random regexes, splits and texts, and what the references make of them."""

import json

import msgspec
import tiktoken
import tokenizers

from tokenmill.spec import pre_tokenizers as spec
from tokenmill.spec.base import Pattern

BEHAVIORS = ["Removed", "Isolated", "MergedWithPrevious", "MergedWithNext", "Contiguous"]
# Every width of UTF-8, and the characters on which the dialects, or the cases, disagree.
CHARACTERS = [*"aaabbc  \n\n\r\t12.'-_sStkABfi", *"ßſKéÉя²٣\u0301\x85\x1c\u3000中あ€ﬆ𝒳😀\ufffd"]
LITERALS = [*"aaabbc  12'sStkABfißéя中😀", r"\n", r"\r", r"\.", r"\-", r"\x61", r"\x{4E2D}", r"\u00e9"]
SETS = [r"\s", r"\S", r"\d", r"\D", r"\w", r"\W", r"\h", r"\p{L}", r"\P{L}", r"\p{Lu}", r"\p{N}", r"\p{Han}"]
RANGES = ["a-c", "A-Z", "0-9", "r-t", "а-я", "[:alpha:]", "[:^space:]", "[:upper:]", "[:punct:]"]
ANCHORS = ["^", "$", r"\b", r"\B", r"\A", r"\z", r"\Z"]
REPEATS = ["?", "*", "+", "?", "*", "+", "{2}", "{1,3}", "{0,2}", "{2,}", "{,2}"]
GROUPS = ["(", "(?:", "(?:", "(?>", "(?=", "(?!", "(?i:", "(?m:", "(?-i:", "(?x:"]
OWN = {
    "tokenizers": {"operators": ["&&"], "atoms": [r"\R", r"\G", "(?i)", r"\p{^Ll}", r"\N"]},
    "tiktoken": {
        "operators": ["&&", "--", "~~"],
        "atoms": [r"\R", r"\<", r"\>", "(?i)", "(?s)", "(?U)", r"\pL"],
    },
}
SYNTAX = [
    *r"()[]{}|*+?\\^$.-,&:<>=!#ixmpPbdwsu 01239aß",
    "(?",
    "[:",
    ":]",
    r"\p{",
    r"\x",
    "{1,",
    "&&",
    "[^",
    "L}",
]


def random_text(rng, longest=24):
    characters = rng.sample(CHARACTERS, rng.randint(1, 12))
    return "".join(rng.choices(characters, k=rng.randint(1, longest)))


def random_class(rng, dialect, depth=0):
    def members():
        pools = rng.choices([LITERALS, SETS, RANGES, None], [4, 2, 2, depth < 2], k=rng.randint(1, 3))
        return "".join(rng.choice(pool) if pool else random_class(rng, dialect, depth + 1) for pool in pools)

    operation = rng.choice(OWN[dialect]["operators"]) + members() if rng.random() < 0.15 else ""
    return f"[{'^' * (rng.random() < 0.3)}{members()}{operation}]"


def random_item(rng, dialect, depth):
    kind = rng.choices(range(8), [8, 4, 3, 1, 5 * (depth < 3), 1, 1, 0.5])[0]
    if kind == 5:
        return rng.choice(ANCHORS)
    if kind == 6:
        inner = rng.choice([*LITERALS, *SETS, "a|b", "^|a", random_class(rng, dialect)])
        return f"(?<{rng.choice('=!')}{inner})"
    if kind == 7:
        return rng.choice(OWN[dialect]["atoms"])
    if kind == 4:
        atom = f"{rng.choice(GROUPS)}{random_regex(rng, dialect, depth + 1)})"
    else:
        atom = [rng.choice(LITERALS), rng.choice(SETS), random_class(rng, dialect), "."][kind]
    if rng.random() < 0.45 and not atom.startswith(("(?=", "(?!")):
        atom += rng.choice(REPEATS) + rng.choice(["", "", "", "?", "+"])
    return atom


def random_regex(rng, dialect, depth=0):
    def branch():
        return "".join(random_item(rng, dialect, depth) for _ in range(rng.choice([0, *[1, 1, 2, 2, 3] * 4])))

    return "|".join(branch() for _ in range(rng.choice([1, 1, 2, 3])))


def garbage_regex(rng, dialect):
    """Scraps of syntax, or a regex with some of them in the wrong places."""
    parts = list(random_regex(rng, dialect, depth=2)) if rng.random() < 0.5 else []
    for _ in range(rng.randint(1, 2 if parts else 8)):
        place = rng.randint(0, len(parts))
        parts[place : place + rng.randint(0, 1)] = [rng.choice(SYNTAX)]
    return "".join(parts)


def random_pattern(rng, depth=1):
    if rng.random() < 0.15:
        return Pattern(string=random_text(rng, 3)[rng.random() < 0.1 :])
    return Pattern(regex=random_regex(rng, "tokenizers", depth))


def random_step(rng):
    if rng.random() < 0.7:
        return spec.Split(random_pattern(rng, 2), rng.choice(BEHAVIORS), rng.random() < 0.4)
    return rng.choice(
        [
            spec.Digits(rng.random() < 0.5),
            spec.Punctuation(rng.choice(BEHAVIORS)),
            spec.Whitespace(),
            spec.WhitespaceSplit(),
            spec.BertPreTokenizer(),
            spec.UnicodeScripts(),
            spec.CharDelimiterSplit(rng.choice(CHARACTERS)),
            spec.FixedLength(rng.randint(1, 5)),
        ]
    )


def reference_splitter(steps):
    """A function from a text to tokenizers' pieces."""
    model = {"type": "WordLevel", "vocab": {}, "unk_token": ""}
    file = {"model": model, "pre_tokenizer": msgspec.to_builtins(spec.Sequence(tuple(steps)))}
    pre_tokenizer = tokenizers.Tokenizer.from_str(json.dumps(file)).pre_tokenizer
    return lambda text: [piece for piece, _ in pre_tokenizer.pre_tokenize_str(text)]


def reference_rank_pieces(regex, texts):
    """tiktoken's pieces of short texts. It has a token for every substring, so each piece is one token."""
    parts = {text[start:end] for text in texts for end in range(len(text) + 1) for start in range(end + 1)}
    tokens = sorted({"", *parts})
    ranks = {token.encode(): rank for rank, token in enumerate(tokens)}
    encoding = tiktoken.Encoding("pieces", pat_str=regex, mergeable_ranks=ranks, special_tokens={})
    return [[tokens[rank] for rank in encoding.encode_ordinary(text) if rank] for text in texts]
