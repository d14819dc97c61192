import json
import random

import pytest
from random_normalizers import (
    SIMPLE,
    build_charsmap,
    chain_of,
    check_invalid_bytes,
    check_normalizers,
    check_text,
    normalize,
    precompiled,
    random_letters,
    random_text,
    reference_of,
    sections_of,
)
from shared import CORPORA, documents
from shared import reference as real_reference
from tokenizers import Tokenizer
from tokenizers.normalizers import NFD
from toy import from_document

from tokenmill import InputError, LimitError
from tokenmill.compiler.normalizing.normalizers import compile_normalizers, compile_prefix
from tokenmill.compiler.splits import compile_splits
from tokenmill.kernels.stages.chain import Chain
from tokenmill.spec import normalizers, pre_tokenizers

BERT = {"type": "BertNormalizer", "clean_text": True, "handle_chinese_chars": True, "lowercase": True}
EVERY_CHARACTER = "".join(chr(code) for code in range(0x110000) if not 0xD800 <= code < 0xE000)
STEPS = [*({"type": name} for name in SIMPLE if name != "ByteLevel"), BERT]


def real_steps(name):
    step = json.loads(real_reference(name).normalizer.__getstate__())
    return step.get("normalizers", [step])


def assert_same_text(steps, texts):
    """A long text goes in parts, because `Chain.apply` lists the origin of every byte."""
    chain, reference = chain_of(steps), reference_of(steps).normalizer
    for text in texts:
        assert b"".join(piece for piece, _ in chain.apply(text.encode())).decode() == reference.normalize_str(
            text
        )


def in_parts(text, size=2000):
    return [text[start : start + size] for start in range(0, len(text), size)]


@pytest.mark.parametrize("step", STEPS, ids=lambda step: step["type"])
def test_every_code_point(step):
    assert_same_text([step], in_parts(EVERY_CHARACTER))


def test_every_code_point_with_a_real_map():
    assert_same_text(real_steps("xlm-roberta"), in_parts(EVERY_CHARACTER))


def test_every_mark_sorts_and_every_pair_composes():
    decomposed = NFD().normalize_str(EVERY_CHARACTER[:0x1F000])
    marks = "".join(f"a\u0345{character}\u0323\u0334" for character in EVERY_CHARACTER[0x300:0x1F000])
    assert_same_text([{"type": "NFC"}], in_parts(decomposed + marks))


@pytest.mark.parametrize(
    "template",
    ["a_", "_a", "_\u0301\u0301", "_\u200d©\u0301", "_्क\u0301", "क_क\u0301", "ᄀ_\u0301", "_ᅡ\u0301"],
)
def test_graphemes(template):
    """A map that swallows short graphemes shows where each one starts."""
    characters = (
        EVERY_CHARACTER[1:0x3400] + EVERY_CHARACTER[0xA000:0xAD00] + EVERY_CHARACTER[0xC000:0x1F800:3]
    )
    characters += "".join(map(chr, range(0xE0000, 0xE0200)))
    charsmap = build_charsmap(dict.fromkeys("a©क\u0301\u0600\u0d4e\U000110bdᅡ", "x"))
    probes = [template.replace("_", character) for character in characters]
    assert_same_text([precompiled(charsmap)], map("\n".join, in_parts(probes, 500)))


def test_which_kinds_of_jamo_join():
    """A short grapheme is swallowed with its mark, so the mark shows whether two jamo were one grapheme."""
    kinds = "\u1100\u1161\u11a8가각"
    charsmap = build_charsmap(dict.fromkeys(kinds, "x"))
    assert_same_text([precompiled(charsmap)], (f"{left}{right}\u0327" for left in kinds for right in kinds))


def test_white_space_is_stripped():
    steps = [{"type": "Strip", "strip_left": True, "strip_right": True}]
    assert_same_text(steps, (f"{character}a{character}" for character in EVERY_CHARACTER[:0x3100]))


@pytest.mark.parametrize("seed", range(60))
def test_random_sequences(seed):
    check_normalizers(random.Random(seed))


@pytest.mark.parametrize("name", ["bert-uncased", "t5", "xlm-roberta", "qwen3", "llama2"])
def test_real_normalizers(name):
    steps, rng = real_steps(name), random.Random(0)
    chain, reference = chain_of(steps), reference_of(steps)
    for corpus in CORPORA:
        for text in documents(corpus, 10):
            check_text(chain, reference, text)
    for _ in range(2000):
        check_text(chain, reference, random_text(rng, random_letters(rng)))


@pytest.mark.parametrize("name", ["bert-uncased", "xlm-roberta", "qwen3"])
def test_words_of_every_script_end_at_a_seam(name):
    chain = Chain(sections_of(real_steps(name)) + compile_splits([pre_tokenizers.WhitespaceSplit()]))
    assert all(chain.divides(letter, " ") for letter in "aя的かक한ع")


@pytest.mark.parametrize(
    "step", [*STEPS, precompiled(build_charsmap({"\ufffd": "x"}))], ids=lambda s: s["type"]
)
def test_invalid_bytes_pass_through(step):
    text = b"\xff1\xc3 \x80\xed\xa0\x80\xf0\x9f\x98"
    assert [piece for piece, _ in chain_of([step]).apply(text)] == [text]


@pytest.mark.parametrize("seed", range(15))
def test_random_invalid_bytes(seed):
    check_invalid_bytes(random.Random(seed))


def test_the_byte_map_spells_invalid_bytes():
    assert chain_of([{"type": "ByteLevel"}]).apply(b" \xff")[0][0].decode() == "Ġÿ"


def test_lagging_origins_carry_across_windows():
    """tokenizers never claims the origins of what a map deletes at the start, however long the text."""
    document = {
        "version": "1.0",
        "normalizer": precompiled(build_charsmap({"\x01": ""})),
        "pre_tokenizer": {"type": "WhitespaceSplit"},
        "model": {"type": "WordLevel", "vocab": {"?": 0}, "unk_token": "?"},
    }
    text = "\x01\x01" + "some words " * 10_000
    expected = Tokenizer.from_str(json.dumps(document)).encode(text).offsets
    assert from_document(document).encode_detailed(text).offsets == expected


def test_a_long_run_of_marks():
    text, _ = normalize(chain_of([{"type": "NFC"}]), "a" + "\u0301\u0323" * 50_000)
    assert text == "ạ" + "\u0323" * 49_999 + "\u0301" * 50_000


def test_adjacent_maps_share_a_stage():
    assert (
        len(compile_normalizers([normalizers.NFD(), normalizers.StripAccents(), normalizers.Lowercase()]))
        == 1
    )


def test_maps_that_keep_growing_are_still_exact():
    steps = [{"type": "Replace", "pattern": {"String": "é"}, "content": "ééé"}] * 7
    check_text(chain_of(steps), reference_of(steps), "aéb")


def test_a_first_prefix_needs_the_first_character():
    prefix = compile_prefix("▁", unless_present=True, only_first=True)
    chain = Chain([*compile_normalizers([normalizers.Strip(True, False)]), prefix])
    assert [normalize(chain, text)[0] for text in ("a", "▁a", " a")] == ["▁a", "▁a", "a"]


def test_an_empty_prefix_changes_nothing():
    assert normalize(chain_of([{"type": "Prepend", "prepend": ""}]), "ab") == ("ab", [(0, 1), (1, 2)])


GOOD_MAP = build_charsmap({"a": "é"})


@pytest.mark.parametrize("charsmap", [b"", GOOD_MAP[:100], GOOD_MAP[:-2], GOOD_MAP[:-3] + b"\xff\0"])
def test_a_damaged_map_is_refused(charsmap):
    with pytest.raises(InputError, match="precompiled_charsmap is damaged"):
        chain_of([precompiled(charsmap)])


def test_a_map_past_the_limits_is_refused():
    with pytest.raises(LimitError, match="replacement of more than 255 bytes"):
        chain_of([precompiled(build_charsmap({"a": "x" * 256}))])
    units = [byte << 10 | byte for byte in range(256)]  # Every byte leads back to the root.
    with pytest.raises(LimitError, match="short rules"):
        chain_of([precompiled(b"".join(unit.to_bytes(4, "little") for unit in [1024, *units]))])
