"""Detailed encodings against tokenizers 0.23.3, field by field."""

import json
import random

import msgspec
import random_normalizers
import tokenizers
from random_patterns import random_step
from random_pipelines import random_document, random_pre_tokenizer, random_text
from toy import BYTE_LEVEL, added, from_document, toy_document

from tokenmill import InputError

FIELDS = [
    *["ids", "tokens", "offsets", "word_ids", "type_ids"],
    *["attention_mask", "special_tokens_mask", "sequence_ids", "n_sequences"],
]


def fields_of(encoding):
    fields = {name: getattr(encoding, name) for name in FIELDS}
    return fields | {"overflowing": list(map(fields_of, encoding.overflowing))}


def is_panic(error):
    return type(error).__name__ == "PanicException"


def random_template(rng):
    def pieces(*sequences):
        slots = [{"Sequence": {"id": name, "type_id": rng.randrange(3)}} for name in sequences]
        slots += [
            {"SpecialToken": {"id": rng.choice("mn"), "type_id": rng.randrange(3)}}
            for _ in range(rng.randrange(3))
        ]
        return rng.sample(slots, len(slots))

    tokens = {
        "m": {"id": "m", "ids": [3, 4], "tokens": ["m", " n"]},
        "n": {"id": "n", "ids": [5], "tokens": ["Ġ"]},
    }
    return {
        "type": "TemplateProcessing",
        "single": pieces("A"),
        "pair": pieces(*rng.choice(["AB", "AB", "AB", "ABA"])),
        "special_tokens": tokens,
    }


def random_post_processor(rng):
    def step():
        flags = {"trim_offsets": rng.random() < 0.7, "add_prefix_space": rng.random() < 0.5}
        ends = {"cls": ["<s>", 1], "sep": ["</s>", 2]}
        return rng.choice(
            [
                {**BYTE_LEVEL, **flags},
                {"type": "RobertaProcessing", **ends, **flags},
                {"type": "BertProcessing", **ends},
            ]
        )

    steps = [step() for _ in range(rng.randrange(3))]
    if rng.random() < 0.6:
        steps.insert(rng.randrange(len(steps) + 1), random_template(rng))
    if len(steps) < 2 and rng.random() < 0.8:
        return steps[0] if steps else None
    return {"type": "Sequence", "processors": steps}


def random_options(rng, reference):
    """Keywords of `encode_detailed`. The reference is set up to match."""
    options = {}
    reference.no_truncation()
    reference.no_padding()
    if rng.random() < 0.6:
        room = rng.randrange(24)
        max_length, stride = reference.num_special_tokens_to_add(True) + room, rng.randrange(room // 2 + 1)
        max_length = max(max_length, reference.num_special_tokens_to_add(False) + stride)
        strategy = rng.choice(["longest_first", "longest_first", "only_first", "only_second"])
        side = rng.choice(["left", "right"])
        reference.enable_truncation(max_length, stride=stride, strategy=strategy, direction=side)
        options |= {
            "max_length": max_length,
            "stride": stride,
            "truncation": strategy,
            "truncation_side": side,
        }
    if rng.random() < 0.5:
        length, side = rng.choice([None, rng.randrange(40)]), rng.choice(["left", "right"])
        pad = {
            "pad_id": 7,
            "pad_token": "<p>",
            "pad_type_id": 5,
            "pad_to_multiple_of": rng.choice([None, 0, 8]),
        }
        reference.enable_padding(length=length, direction=side, **pad)
        options |= {"padding": True if length is None else length, "padding_side": side, **pad}
    return options


def check_random_calls(rng, tokenizer, reference, make_text, calls):
    """Returns how many calls gave encodings to compare. Where the oracle reports an error, so must we."""
    compared = 0
    for _ in range(calls):
        options, split, add = random_options(rng, reference), rng.random() < 0.25, rng.random() < 0.7

        def sequence(split=split):
            return (
                [make_text(6) for _ in range(rng.randrange(5))] if split else make_text(rng.choice([4, 30]))
            )

        inputs = [
            (sequence(), sequence() if rng.random() < 0.5 else None) for _ in range(rng.randrange(1, 4))
        ]
        try:
            expected = [reference.encode(*pair, split, add) for pair in inputs]
            expected += reference.encode_batch([a if b is None else (a, b) for a, b in inputs], split, add)
        except BaseException as error:
            if is_panic(error):
                continue
            expected = None
        try:
            found = [tokenizer.encode_detailed(*pair, add_special_tokens=add, **options) for pair in inputs]
            options.setdefault("padding", False)
            found += tokenizer.encode_detailed_batch(
                *zip(*inputs, strict=True), add_special_tokens=add, **options
            )
        except InputError:
            assert expected is None, (inputs, options)
            continue
        assert expected is not None, (inputs, options)
        for ours, theirs in zip(map(fields_of, found), map(fields_of, expected), strict=True):
            for name in theirs:
                assert ours[name] == theirs[name], (name, inputs, add, options, ours[name], theirs[name])
        compared += 1
    return compared


def check_details(seed, make_model=None):
    """One random pipeline. `make_model` may replace its BPE model."""
    rng = random.Random(seed)
    document = random_document(rng) | {"post_processor": random_post_processor(rng)}
    if make_model:
        document["model"] = make_model(rng)
    return check_document(rng, document, lambda most: random_text(rng, most))


def check_details_of_any_steps(seed):
    """Every kind of normalizer and pre-tokenizer, on the letters that they act on."""
    rng = random.Random(seed)
    letters = random_normalizers.random_letters(rng) + " a."
    normalizers = [random_normalizers.random_normalizer(rng, letters) for _ in range(rng.randint(1, 3))]
    # Some of these steps' regexes are invalid, so regexes come from the other generator.
    steps = (msgspec.to_builtins(random_step(rng)) for _ in range(rng.randrange(3)))
    splits = [random_pre_tokenizer(rng) if step["type"] == "Split" else step for step in steps]
    document = toy_document(
        normalizer={"type": "Sequence", "normalizers": normalizers},
        pre_tokenizer={"type": "Sequence", "pretokenizers": [*splits, {**BYTE_LEVEL, "use_regex": False}]},
        added_tokens=[added(rng.choice(letters), normalized=rng.random() < 0.5, rstrip=rng.random() < 0.5)],
    )
    return check_document(rng, document, lambda most: random_normalizers.random_text(rng, letters, most))


def check_document(rng, document, make_text):
    reference = tokenizers.Tokenizer.from_str(json.dumps(document))
    spellings = [token.content for token in reference.get_added_tokens_decoder().values() if token.normalized]
    spellings = list(map(reference.normalizer.normalize_str, spellings))
    if "" in spellings or len(set(spellings)) < len(spellings):
        return 0  # The oracle then panics, or picks one token by chance.
    tokenizer = from_document(document, cache_bytes=rng.choice([0, 1 << 10, 1 << 20]))
    return check_random_calls(rng, tokenizer, reference, make_text, 12)
