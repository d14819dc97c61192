"""Seeded random normalizers and texts, and their comparison with tokenizers."""

import base64
import json
import struct

import msgspec
import tokenizers

from tokenmill.compiler.normalizing.normalizers import compile_normalizers
from tokenmill.compiler.splits import compile_splits
from tokenmill.kernels.stages.chain import Chain
from tokenmill.spec.base import Pattern
from tokenmill.spec.normalizers import Normalizer
from tokenmill.spec.pre_tokenizers import Split

LETTERS = [
    "aeoAEZ  .<=",
    " \t\r\n\0\x01\x7f\x85\xa0\u2000\u3000\u200b\ufeff\ufffd▁",
    "éÅệǖİẞΣΐяЙÆ´ﬁ½ｅ㌀ﷺ\u212b\u1e9b",
    "\u0301\u0301\u0308\u0323\u0327\u031b\u0334\u0344\u0345\u0338\u034f",
    "的かガｶﾞ\u3099\uf900\U0002f800，가각\u1100\u1161\u11a8\u302e",
    "कषड़\u093c\u093e\u094d\u09c7\u09be\u0dd9\u0dcf\u0dca\u0f71\u0f73\u0f72\u1b44",
    "ا\u0653\u0651\u064e\u0600\u0d4e\U000110bd",
    "©😀\u200d\ufe0f\U0001f3fb🇫🇷\U0001d15e\U0001d165\U0001e944",
]
SIMPLE = ["NFC", "NFD", "NFKC", "NFKD", "Lowercase", "StripAccents", "Nmt", "ByteLevel"]


def random_letters(rng):
    return "".join(rng.sample(LETTERS, rng.randint(1, 4)))


def random_text(rng, letters, most=24):
    parts = rng.choices(letters, k=rng.randrange(most))
    return "".join(part * (rng.randrange(80) if rng.random() < 0.02 else 1) for part in parts)


def build_charsmap(entries):
    """A double array with a block of 256 units for each node, and a last block that leads nowhere."""
    units, texts, blocks = {0: 256 << 10}, b"", {b"": 256}
    for key, text in entries.items():
        data = key.encode()
        for size in range(1, len(data) + 1):
            place = blocks[data[: size - 1]] + data[size - 1]
            block = blocks.setdefault(data[:size], 256 * (len(blocks) + 1))
            units[place] = (
                units.get(place, 0) | (place ^ block) << 10 | (size == len(data)) << 8 | data[size - 1]
            )
        units[blocks[data]] = 1 << 31 | len(texts)
        texts += text.encode() + b"\0"
    count = 256 * (len(blocks) + 1)
    return struct.pack(f"<{count + 1}I", 4 * count, *(units.get(place, 0) for place in range(count))) + texts


def precompiled(charsmap):
    return {"type": "Precompiled", "precompiled_charsmap": base64.b64encode(charsmap).decode()}


def random_charsmap(rng, letters):
    def word(*sizes):
        return "".join(rng.choices(letters.replace("\0", ""), k=rng.choice(sizes)))

    return build_charsmap({word(1, 2, 2, 2, 3): word(0, 1, 1, 2, 3) for _ in range(rng.randrange(30))})


def random_normalizer(rng, letters):
    def flags(*names):
        return {name: rng.random() < 0.6 for name in names}

    bert = flags("clean_text", "handle_chinese_chars", "lowercase")
    match rng.randrange(9):
        case 0:
            return {"type": "BertNormalizer", **bert, "strip_accents": rng.choice([None, True, False])}
        case 1:
            return {"type": "Strip", **flags("strip_left", "strip_right")}
        case 2:
            return {"type": "Prepend", "prepend": rng.choice(letters) + random_text(rng, letters, 2)}
        case 3:
            pattern = {"String": "".join(rng.choices(letters, k=rng.choice([1, 1, 1, 2])))}
            return {"type": "Replace", "pattern": pattern, "content": random_text(rng, letters, 4)}
        case 4 | 5:
            return precompiled(random_charsmap(rng, letters))
    return {"type": rng.choice(SIMPLE)}


def sections_of(steps):
    return compile_normalizers(msgspec.json.decode(json.dumps(steps), type=list[Normalizer]))


def chain_of(steps):
    return Chain(sections_of(steps))


def reference_of(steps):
    """Its model makes a token of each character, so its offsets are the normalizer's alignments."""
    document = {
        "version": "1.0",
        "normalizer": {"type": "Sequence", "normalizers": steps},
        "model": {"type": "BPE", "vocab": {"?": 0}, "merges": [], "unk_token": "?"},
    }
    return tokenizers.Tokenizer.from_str(json.dumps(document))


def normalize(chain, text):
    """The normalized text, and the origin of each of its characters."""
    pieces = chain.apply(text.encode())
    pairs = [pair for data, origins in pieces for pair in zip(data, origins, strict=True)]
    return bytes(byte for byte, _ in pairs).decode(), [origin for byte, origin in pairs if byte >> 6 != 2]


def check_text(chain, reference, text):
    assert normalize(chain, text) == (
        reference.normalizer.normalize_str(text),
        reference.encode(text).offsets,
    )


def check_normalizers(rng):
    letters = random_letters(rng)
    steps = [random_normalizer(rng, letters) for _ in range(rng.choice([1, 1, 2, 3, 4]))]
    chain, reference = chain_of(steps), reference_of(steps)
    for _ in range(150):
        check_text(chain, reference, random_text(rng, letters))
    check_text(chain, reference, random_text(rng, letters, 1500))
    check_seams(rng, steps, letters)
    return True


def check_damaged_map(rng):
    """Returns whether tokenizers had an answer for every text."""
    letters = random_letters(rng)
    charsmap = bytearray(random_charsmap(rng, letters))
    used = [place for place, byte in enumerate(charsmap) if byte]
    for _ in range(rng.randint(1, 4)):
        charsmap[(rng.choice(used) + rng.randrange(2)) % len(charsmap)] ^= 1 << rng.randrange(8)
    steps = [precompiled(charsmap[: rng.choice([None] * 9 + [rng.randrange(len(charsmap))])])]
    chain, texts = chain_of(steps), [random_text(rng, letters) for _ in range(50)]
    results = [normalize(chain, text)[0] for text in texts]
    try:
        expected = list(map(reference_of(steps).normalizer.normalize_str, texts))
    except BaseException as error:
        if type(error).__name__ not in ("Exception", "PanicException"):
            raise
        return False
    assert results == expected
    return True


def keeps_invalid_bytes(step):
    """The byte map spells them, and a pattern of several characters reads them as U+FFFD."""
    literal = step.get("pattern", {}).get("String", "")
    return step["type"] != "ByteLevel" and not (len(literal) > 1 and "\ufffd" in literal)


def check_invalid_bytes(rng):
    """There is no reference: a byte that no character holds must survive, each with an origin."""
    letters = random_letters(rng)
    steps = [random_normalizer(rng, letters) for _ in range(rng.randint(1, 3))]
    chain = chain_of(list(filter(keeps_invalid_bytes, steps)))
    for _ in range(100):
        data = random_text(rng, letters).encode()
        text = bytes(rng.choice([byte] * 20 + [0xFF, rng.randrange(256)]) for byte in data)
        pieces = chain.apply(text)
        assert sum(piece.count(0xFF) for piece, _ in pieces) == text.count(0xFF)
        assert all(start < end <= len(text) for _, origins in pieces for start, end in origins)
    return True


def check_seams(rng, steps, letters):
    """Where a split after the normalizers is said to divide, the two sides must normalize alone."""
    steps = [step for step in steps if step["type"] not in ("Prepend", "Strip")]
    marked = "".join(f"\\x{{{ord(letter):x}}}" for letter in rng.sample(letters + "ĠÃ", 5))
    chain = Chain(sections_of(steps) + compile_splits([Split(Pattern(regex=f"[{marked}]"), "Isolated")]))

    def pieces(text):
        return [piece for piece, _ in chain.apply(text.encode())]

    for _ in range(60):
        text = random_text(rng, letters, 10)
        for cut in range(1, len(text)):
            if chain.divides(text[cut - 1], text[cut]):
                assert pieces(text[:cut]) + pieces(text[cut:]) == pieces(text)


CHECKS = [check_damaged_map, check_invalid_bytes, check_normalizers]
