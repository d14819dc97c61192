"""Seeded random `tokenizer.json` documents with BPE models, and texts that exercise them."""

from toy import BYTE_LEVEL, added

from tokenmill.spec.byte_level import ALPHABET, spell
from tokenmill.spec.named_patterns import NAMED_PATTERNS

LETTERS = "aaabbbcA   ▁\n1.'éßя的の스😀́"
MARKERS = ["<x>", "<x>>", "ab", " b", "  ", "é", "的の", "A", "\n", "<unk>", "1"]
BEHAVIORS = ["Removed", "Isolated", "MergedWithPrevious", "MergedWithNext", "Contiguous"]


def random_text(rng, most=40):
    parts = [rng.choice(MARKERS if rng.random() < 0.1 else LETTERS) for _ in range(rng.randrange(most))]
    return "".join(part * (rng.randrange(90) if rng.random() < 0.01 else 1) for part in parts)


def random_normalizer(rng):
    def replace(pattern, content):
        return {"type": "Replace", "pattern": pattern, "content": content}

    return rng.choice(
        [
            {"type": rng.choice(["NFC", "NFD", "NFKC", "NFKD", "Lowercase", "StripAccents"])},
            {"type": "Prepend", "prepend": rng.choice(["▁", "a "])},
            {"type": "Strip", "strip_left": rng.random() < 0.5, "strip_right": rng.random() < 0.5},
            replace({"String": " "}, "▁"),
            replace({"String": rng.choice(["ab", ".", " "])}, rng.choice(["c", "  ", "▁"])),
            replace({"Regex": rng.choice([" {2,}", r"\d+", "a$"])}, rng.choice([" ", "b"])),
        ]
    )


def random_pre_tokenizer(rng):
    pattern = rng.choice(
        [{"String": rng.choice(" ▁a")}, {"Regex": rng.choice([*NAMED_PATTERNS.values(), r"\s+", "b*"])}]
    )
    scheme = rng.choice(["always", "first", "never"])
    return rng.choice(
        [
            {"type": rng.choice(["Whitespace", "WhitespaceSplit"])},
            {"type": "Digits", "individual_digits": rng.random() < 0.5},
            {"type": "Punctuation", "behavior": rng.choice(BEHAVIORS)},
            {
                "type": "Split",
                "pattern": pattern,
                "behavior": rng.choice(BEHAVIORS),
                "invert": rng.random() < 0.2,
            },
            {"type": "Metaspace", "replacement": "▁", "prepend_scheme": scheme, "split": rng.random() < 0.5},
        ]
    )


def random_bpe(rng, byte_level):
    """Merges are learned from random text, so they apply; their order and their ids are then disturbed."""
    prefix, suffix = (affix if rng.random() < 0.1 else "" for affix in ("##", "</w>"))
    fallback = rng.random() < (0.1 if byte_level else 0.5)
    unknown = ["<unk>"] * (rng.random() < (0.2 if byte_level else 0.7))
    loss = rng.choice([0, 0, 0.1])
    letters = [
        letter for letter in (ALPHABET if byte_level else sorted(set(LETTERS))) if rng.random() >= loss
    ]
    tokens = [
        before + letter + after
        for letter in letters
        for before in sorted({"", prefix})
        for after in sorted({"", suffix})
    ]
    tokens += unknown + [f"<0x{byte:02X}>" for byte in range(256) if fallback and rng.random() >= loss]
    known, merges = set(tokens), []
    for _ in range(rng.randrange(40)):
        text = random_text(rng, 5) or "ab"
        symbols = [
            prefix * (at > 0) + letter
            for at, letter in enumerate(spell(text.encode()) if byte_level else text)
        ]
        symbols[-1] += suffix
        while len(symbols) > 1 and known >= set(symbols) and rng.random() < 0.9:
            at = rng.randrange(len(symbols) - 1)
            merges.append(symbols[at : at + 2])
            symbols[at : at + 2] = [symbols[at] + symbols[at + 1][len(prefix) :]]
            known.add(symbols[at])
            tokens.append(symbols[at])
    if unknown and "a" in known and not prefix and rng.random() < 0.1:
        merges.append(["a", "<unk>"])
        tokens.append("a<unk>")
    tokens = list(dict.fromkeys(tokens))
    for sequence in (merges, tokens):
        if rng.random() < 0.3:
            rng.shuffle(sequence)
    return {
        "type": "BPE",
        "vocab": {token: id for id, token in enumerate(tokens)},
        "merges": merges,
        "unk_token": unknown[0] if unknown else None,
        "continuing_subword_prefix": prefix or None,
        "end_of_word_suffix": suffix or None,
        "fuse_unk": rng.random() < 0.5,
        "byte_fallback": fallback,
        "ignore_merges": rng.random() < 0.3,
    }


def random_processor(rng):
    ends = {"cls": ["<s>", 1], "sep": ["</s>", 2]}
    first, second, mark = (
        {"Sequence": {"id": "A", "type_id": 0}},
        {"Sequence": {"id": "B", "type_id": 1}},
        {"SpecialToken": {"id": "m", "type_id": 0}},
    )
    template = {
        "type": "TemplateProcessing",
        "single": rng.choice([[mark, first], [first, mark, mark]]),
        "pair": [first, mark, second],
        "special_tokens": {"m": {"id": "m", "ids": [3, 4], "tokens": ["m", "n"]}},
    }
    roberta = {
        "type": "RobertaProcessing",
        **ends,
        "trim_offsets": True,
        "add_prefix_space": rng.random() < 0.5,
    }
    sequence = {"type": "Sequence", "processors": [BYTE_LEVEL, template]}
    return rng.choice([None, BYTE_LEVEL, template, roberta, {"type": "BertProcessing", **ends}, sequence])


def random_document(rng):
    pre_tokenizers = [random_pre_tokenizer(rng) for _ in range(rng.choice([0, 0, 1, 1, 2, 3]))]
    if byte_level := rng.random() < 0.5:
        step = {**BYTE_LEVEL, "add_prefix_space": rng.random() < 0.3, "use_regex": rng.random() < 0.6}
        pre_tokenizers.insert(len(pre_tokenizers) if rng.random() < 0.9 else 0, step)
    flags = ["single_word", "lstrip", "rstrip", "normalized", "special"]
    return {
        "version": "1.0",
        "added_tokens": [
            added(content, **{flag: rng.random() < 0.25 for flag in flags})
            for content in rng.sample(MARKERS, rng.choice([0, 0, 1, 2, 4]))
        ],
        "normalizer": {
            "type": "Sequence",
            "normalizers": [random_normalizer(rng) for _ in range(rng.choice([0, 0, 1, 2, 3]))],
        },
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": pre_tokenizers},
        "post_processor": random_processor(rng),
        "model": random_bpe(rng, byte_level),
    }
