"""Damaged tokenizer files: tokenizer.json in both formats, rank files and SentencePiece models."""

import copy
import functools
import json
import os
import tempfile
from base64 import b64decode
from contextlib import suppress
from pathlib import Path

import tiktoken
import tokenizers
from random_models import disturbed, random_model, random_sentence, random_words, trained
from random_pipelines import random_document, random_text
from sentencepiece import SentencePieceProcessor
from toy import toy

import tokenmill
from tokenmill import TokenmillError
from tokenmill.conversion.ranks import to_rank_file
from tokenmill.formats.tokenizer_json import write
from tokenmill.spec.named_patterns import NAMED_PATTERNS

ODD_VALUES = [
    *[None, True, False, 0, 1, -1, 2**21, 2**32, 2**64, 0.5, 1.0, -1e300],
    *["", "a", "ab", "▁", " ", "\0", "(", "<unk>", "Sequence", "ByteLevel", "Pieces", "Ranks", "never"],
    *[[], {}, [[]], ["a", "b"], [["a", 0]], {"a": 0}, {"String": ""}, {"Regex": ""}, {"type": "NFC"}],
]


def damage_bytes(rng, data):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 5])):
        at = rng.randrange(min(len(data), rng.choice([4000, len(data)])) + 1)
        elsewhere = rng.randrange(len(data) + 1)
        new = rng.choice(
            [b"", rng.randbytes(1), b"0", b"\n", data[elsewhere : elsewhere + rng.randrange(20)]]
        )
        data[at : at + rng.choice([len(new), len(new), 0, 1, 7])] = new
    return bytes(data)


def damage_document(rng, document):
    """Replace, copy or delete a value, chosen by walking down from the top."""
    for _ in range(rng.choice([1, 1, 2])):
        parent, key = document, rng.choice(list(document))
        while isinstance(child := parent[key], dict | list) and child and rng.random() < 0.85:
            parent, key = child, rng.choice(list(child) if isinstance(child, dict) else range(len(child)))
        siblings = list(parent.values() if isinstance(parent, dict) else parent)
        parent[key] = copy.deepcopy(rng.choice(rng.choice([ODD_VALUES, siblings])))
        if rng.random() < 0.3:
            del parent[key]
    return document


def json_case(rng):
    document = random_document(rng)
    if rng.random() < 0.5:
        document["model"] = random_model(rng, rng.choice(["WordPiece", "WordLevel", "Unigram"]))
    if rng.random() < 0.2:
        data = damage_bytes(rng, json.dumps(document, ensure_ascii=False).encode())
    else:
        data = json.dumps(damage_document(rng, document)).encode()
    return data, {}, lambda tokenizer: ids_in_tokenizers(data.decode())


def format_two_case(rng):
    """0.23.3 cannot read this format, so it is given what we make of the file."""
    document = random_document(rng)
    regex = {"pattern": rng.choice([*NAMED_PATTERNS.values(), "a{1,2}+$"]), "syntax": "fancy_regex"}
    marks = {"type": "Metaspace", "replacement": "▁", "prepend": "first", "whitespace_match": "only_space"}
    single = [{"ids": [1, 2]}, {"seq": "A"}]
    document["model"]["byte_level"] = rng.random() < 0.5
    document |= {
        "version": "2.0",
        "normalizer": {"type": "Replace", "pattern": {"Regex": {**regex, "pattern": "b+"}}, "content": "c"},
        "piece_normalizer": rng.choice([None, marks, {"type": "PrefixSpace"}]),
        "pre_tokenizer": {
            "type": "Sequence",
            "pretokenizers": [{"type": "Split", "pattern": {"Regex": regex}}],
        },
        "post_processor": {"type": "TemplateProcessing", "single": single, "pair": [*single, {"seq": "B"}]},
    }
    data = json.dumps(damage_document(rng, document)).encode()
    return data, {}, lambda tokenizer: ids_in_tokenizers(write(tokenizer.spec).decode())


def ids_in_tokenizers(text):
    reference = tokenizers.Tokenizer.from_str(text)
    reference.no_padding()
    reference.no_truncation()
    spellings = [token.content for token in reference.get_added_tokens_decoder().values() if token.normalized]
    if reference.normalizer:
        spellings = list(map(reference.normalizer.normalize_str, spellings))
    if "" in spellings or len(set(spellings)) < len(spellings):
        raise ValueError("the reference panics, or picks one token by chance")
    if getattr(reference.model, "dropout", None):
        raise ValueError("the reference's ids are random")
    return lambda text: reference.encode(text).ids


@functools.cache
def rank_file():
    return to_rank_file(toy([("a", "b"), ("b", "b"), ("a", "a"), ("ab", "b"), ("Ġ", "aa")]).spec).data


def rank_case(rng):
    data, pattern = damage_bytes(rng, rank_file()[::-1])[::-1], NAMED_PATTERNS["gpt2"]

    def reference(tokenizer):
        ranks = {
            b64decode(token): int(rank) for token, rank in map(bytes.split, filter(None, data.splitlines()))
        }
        return tiktoken.Encoding("", pat_str=pattern, mergeable_ranks=ranks, special_tokens={}).encode

    return data, {"pattern": pattern}, reference


def sentencepiece_case(rng):
    options = {
        "byte_fallback": rng.random() < 0.2,
        "normalization_rule_name": rng.choice(["identity", "nmt_nfkc"]),
    }
    data = disturbed(rng, trained(rng.choice(["unigram", "bpe"]), **options))
    data = damage_bytes(rng, data) if rng.random() < 0.8 else data
    return data, {}, lambda tokenizer: SentencePieceProcessor(model_proto=data).encode


def answer(function, argument):
    """A reference's result, or None if it has none. Its panics are not `Exception`s."""
    try:
        return function(argument)
    except KeyboardInterrupt:
        raise
    except BaseException:
        return None


def check_file(rng):
    """False if we read a file that the reference rejects; it must still encode and decode without harm."""
    make_case = rng.choice([json_case, json_case, format_two_case, rank_case, sentencepiece_case])
    data, options, open_reference = make_case(rng)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TOKENMILL_CACHE"] = folder
        Path(folder, "file").write_bytes(data)
        tokenizer = tokenmill.load(Path(folder, "file"), **options)
        reference = answer(open_reference, tokenizer)
        for text in (make(rng) for make in [random_text, random_words, random_sentence] * 6):
            expected = reference and answer(reference, text)
            ids = None
            with suppress(TokenmillError):
                ids = tokenizer.encode(text)
                tokenizer.decode(ids)
                tokenizer.encode(damage_bytes(rng, text.encode()), special="text")
            assert expected is None or ids == expected, text
    return reference is not None


CHECKS = [check_file]
