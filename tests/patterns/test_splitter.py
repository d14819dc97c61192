import functools
import random

import msgspec
import pytest
from pattern_checks import assert_seams, pieces
from random_patterns import CHARACTERS, reference_splitter
from shared import CORPORA, documents, tokenizer_path

from tokenmill.compiler.splits import compile_replace, compile_splits
from tokenmill.kernels.stages.chain import Chain
from tokenmill.spec import pre_tokenizers as spec
from tokenmill.spec.base import Pattern, steps_of
from tokenmill.spec.named_patterns import NAMED_PATTERNS


def isolating(regex):
    return spec.Split(Pattern(regex=regex), "Isolated")


# One for each loop of the kernel: packed or not, with gaps or not, four bytes a step or one.
KINDS = {
    "packed": [isolating(NAMED_PATTERNS["o200k"])],
    "packed with gaps": [spec.BertPreTokenizer()],
    "unpacked": [isolating(r"\d{1,9}|\s+(?=\S)|\p{So}")],
    "unpacked with gaps": [spec.WhitespaceSplit(), spec.FixedLength(7)],
    "bytewise": [spec.UnicodeScripts()],
}
REAL = ["gpt2", "llama3", "gpt-oss", "qwen3", "deepseek-v3", "smollm2", "tiny-arithmetic", "bert-uncased"]


class File(msgspec.Struct):
    pre_tokenizer: spec.PreTokenizer


def real_steps(name):
    file = msgspec.json.decode(tokenizer_path(name).read_bytes(), type=File)
    return [
        isolating(NAMED_PATTERNS["gpt2"]) if isinstance(step, spec.ByteLevel) else step
        for step in steps_of(file.pre_tokenizer)
        if getattr(step, "use_regex", True)
    ]


@functools.cache
def splitters(kind):
    return Chain(compile_splits(KINDS[kind])), reference_splitter(KINDS[kind])


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_takes_its_own_loop(kind):
    [section] = compile_splits(KINDS[kind])
    assert ("quads" in section) == (kind != "bytewise")
    assert ("packed_forth" in section) == kind.startswith("packed")
    assert section["gaps"] == kind.endswith(("gaps", "bytewise"))


@pytest.mark.parametrize("kind", ["packed", "bytewise"])
def test_every_code_point(kind):
    ours, theirs = splitters(kind)
    codes = [*range(0xD800), *range(0xE000, 0x110000)]
    for start in range(0, len(codes), 1 << 16):
        block = codes[start : start + (1 << 16)]
        random.Random(start).shuffle(block)
        text = "a" + "".join(map(chr, block))
        assert pieces(ours, text) == theirs(text)


@pytest.mark.parametrize("kind", KINDS)
def test_every_length_around_the_blocks(kind):
    ours, theirs = splitters(kind)
    rng = random.Random(kind)
    for length in range(140):
        for last in ["a", " ", "é", "中", "😀", "'s", "1"]:
            text = "".join(rng.choices("ab 1.\n", k=length)) + last + rng.choice(["", "", *CHARACTERS])
            assert pieces(ours, text) == theirs(text)


@pytest.mark.parametrize("regex", [r"\s*\n|\s", r"\d{1,3}(?=(?:\d{3})*\b)"])
@pytest.mark.parametrize("run", [" ", "1"])
def test_the_end_of_a_long_run_decides_its_start(regex, run):
    ours, theirs = Chain(compile_splits([isolating(regex)])), reference_splitter([isolating(regex)])
    for length in range(300, 320):
        for text in (run * length + "\n", run * length + "x"):
            assert pieces(ours, text) == theirs(text)


def test_a_million_spaces():
    chain = Chain(compile_splits([spec.RankSplit(NAMED_PATTERNS["cl100k"])]))
    assert pieces(chain, " " * 1_000_000 + "x") == [" " * 999_999, " x"]


@pytest.mark.parametrize("kind", KINDS)
def test_each_invalid_byte_is_a_replacement_character(kind):
    ours, theirs = splitters(kind)
    scraps = [b"a", b" ", b"1", *(character.encode() for character in "é中😀"), b"\xc0\x80", b"\xed\xa0\x80"]
    scraps += [b"\xe0\x80\x80", b"\xf4\x90\x80\x80", b"\xf0\x9f\x98", b"\xe4\xb8", b"\xc3", b"\x80", b"\xff"]
    replaced = dict.fromkeys(range(0xDC80, 0xDD00), "\ufffd")

    def decoded(data):
        return data.decode(errors="surrogateescape").translate(replaced)

    rng = random.Random(kind)
    for _ in range(400):
        data = b"".join(rng.choices(scraps, k=rng.randint(1, 60)))
        assert [decoded(piece) for piece, _ in ours.apply(data)] == theirs(decoded(data))


@pytest.mark.parametrize("name", REAL)
def test_real_pre_tokenizers(name):
    steps = real_steps(name)
    [section] = compile_splits(steps)
    assert "quads" in section and "packed_forth" in section
    ours, theirs = Chain([section]), reference_splitter(steps)
    assert all(ours.divides(left, right) for left in "aя中" for right in " \n。")
    for corpus in CORPORA:
        for document in documents(corpus)[::8]:
            assert pieces(ours, document[:5000]) == theirs(document[:5000])
            assert_seams(ours, document[:1000], name)


def test_long_counted_runs_compile():
    runs = "".join(rf"\s{{{1 << power}}}(?!\S)|" for power in range(9, 0, -1))
    steps = [isolating(NAMED_PATTERNS["cl100k"].replace(r"\s+(?!\S)|\s+", runs + r"\s"))]
    text = "a" + " " * 1500 + "b \n  c"
    assert pieces(Chain(compile_splits(steps)), text) == reference_splitter(steps)(text)


def test_a_chain_too_large_to_fuse_stays_in_stages():
    steps = [spec.FixedLength(200), isolating(r"a{1,150}|.{6}b")]
    sections = compile_splits(steps)
    text = "a" * 500 + "b" + "xyz" * 100 + "b"
    assert len(sections) == 2
    assert pieces(Chain(sections), text) == reference_splitter(steps)(text)


def test_a_seam_follows_a_replaced_character():
    marked = spec.Split(Pattern(string="▁"), "MergedWithNext")
    chain = Chain([compile_replace(Pattern(string=" "), "▁"), *compile_splits([marked])])
    assert chain.divides("a", " ")
    assert not chain.divides(" ", "a")


def test_long_content_and_long_gaps_are_copied_whole():
    text, content = "x" * 40 + "-" + "y" * 17 + "--", "0123456789" * 4
    assert pieces(Chain([compile_replace(Pattern(string="-"), content)]), text) == [
        text.replace("-", content)
    ]
