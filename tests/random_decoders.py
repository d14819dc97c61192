"""Seeded random chains of decoders, and their comparison with tokenizers."""

import contextlib
import json

import pytest
import tokenizers
from toy import BYTE_LEVEL, added, from_document

from tokenmill.errors import UnknownIdError

PARTS = [*"ab  ▁▁Ġ.'|Ã©ä¸Ń的", "##", "</w>", "<pad>", "n't", "do not", "'s", "long" * 9]
BYTE_TOKENS = [f"<0x{digits}>" for digits in ["20", "41", "C3", "a9", "E4", "B8", "AD", "80", "+A", "4G"]]


def random_decoder(rng):
    pattern = rng.choice([{"String": rng.choice([*PARTS, ""])}, {"Regex": rng.choice([" +", "a|$", "^."])}])
    cleanup = rng.random() < 0.6
    return rng.choice(
        [
            BYTE_LEVEL,
            {"type": "ByteFallback"},
            {"type": "Fuse"},
            {"type": "Replace", "pattern": pattern, "content": rng.choice(["", " ", "▁a"])},
            {"type": "Strip", "content": rng.choice(" ▁"), "start": rng.randrange(3), "stop": 0},
            {"type": "Metaspace", "replacement": "▁", "prepend_scheme": rng.choice(["always", "never"])},
            {"type": "WordPiece", "prefix": rng.choice(["##", "##", ""]), "cleanup": cleanup},
            {"type": "BPEDecoder", "suffix": rng.choice(["</w>", "</w>", ""])},
            {"type": "CTC", "pad_token": "<pad>", "word_delimiter_token": "|", "cleanup": cleanup},
        ]
    )


def random_chain(rng):
    steps = [random_decoder(rng) for _ in range(rng.choice([0, 1, 1, 1, 2, 2, 3, 5]))]
    if rng.random() < 0.3:
        strip = {"type": "Strip", "content": " ", "start": rng.randrange(3), "stop": 0}
        steps[1:] = [{"type": "ByteFallback"}, {"type": "Fuse"}, strip][: rng.randint(1, 3)]
    return {"type": "Sequence", "decoders": steps} if rng.random() < 0.95 else None


def document_of(tokens, decoder, **fields):
    model = {"type": "BPE", "vocab": {token: id for id, token in enumerate(tokens)}, "merges": []}
    return {"version": "1.0", "decoder": decoder, "model": model, **fields}


def random_document(rng):
    words = ("".join(rng.choices(PARTS, k=rng.randint(1, 3))) for _ in range(25))
    tokens = list(dict.fromkeys([*BYTE_TOKENS, *words]))
    extra = [
        added("<s>", len(tokens), special=True, normalized=rng.random() < 0.3),
        added("Hi There", len(tokens) + 1, normalized=rng.random() < 0.5),
    ]
    normalizer = rng.choice([None, {"type": "Lowercase"}, {"type": "Prepend", "prepend": "▁"}])
    return document_of(tokens, random_chain(rng), added_tokens=extra, normalizer=normalizer)


def streamed(tokenizer, ids, **options):
    stream = tokenizer.decode_stream(**options)
    return [*map(stream.step, ids), stream.finish()]


def check_decoders(rng):
    document = random_document(rng)
    ours, reference = from_document(document), tokenizers.Tokenizer.from_str(json.dumps(document))
    for _ in range(40):
        choices = rng.sample(range(ours.vocab_size), rng.choice([2, 6, ours.vocab_size]))
        ids = rng.choices(choices, k=rng.choice([0, 1, 2, 3, 8, 8, 8, 8, 30, 600]))
        for skip in (False, True):
            expected = reference.decode(ids, skip_special_tokens=skip)
            assert ours.decode(ids, skip_special_tokens=skip) == expected
            assert "".join(streamed(ours, ids, skip_special_tokens=skip)) == expected
            if "\ufffd" not in expected:
                assert ours.decode_bytes(ids, skip_special_tokens=skip) == expected.encode()
    return True


def check_wild_ids(rng):
    """tokenizers leaves out the ids that it does not know."""
    document = random_document(rng)
    ours, reference = from_document(document), tokenizers.Tokenizer.from_str(json.dumps(document))
    wild = [ours.vocab_size, -1, 2**31, 2**32, 2**63, -(2**63), 2**64, 10**5000]
    for _ in range(40):
        ids = rng.choices([*range(ours.vocab_size), rng.choice(wild)], k=rng.choice([1, 8, 600]))
        known = [id for id in ids if 0 <= id < ours.vocab_size]
        expected = reference.decode(known, skip_special_tokens=False)
        assert ours._decoder.decode(ids, False, skip_unknown=True) == expected
        with pytest.raises(UnknownIdError) if known != ids else contextlib.nullcontext():
            assert ours.decode(ids) == expected
    return True


CHECKS = [check_decoders, check_wild_ids]
