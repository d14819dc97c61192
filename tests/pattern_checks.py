"""Comparisons with the references on one random case each. The tests and the fuzzer both run them.

A check returns without comparing if the reference rejects its regex, and raises a `TokenmillError` if we do.
"""

from itertools import pairwise

import tokenizers
from random_patterns import (
    BEHAVIORS,
    garbage_regex,
    random_pattern,
    random_regex,
    random_step,
    random_text,
    reference_rank_pieces,
    reference_splitter,
)

from tokenmill.compiler.splits import compile_replace, compile_splits
from tokenmill.kernels.stages.chain import Chain
from tokenmill.patterns import leaves_gaps, translate
from tokenmill.spec.base import Pattern
from tokenmill.spec.pre_tokenizers import RankSplit, Split, Whitespace

TEXTS = 20


def pieces(chain, text):
    return [piece.decode() for piece, _ in chain.apply(text.encode())]


def texts(rng):
    return [random_text(rng) for _ in range(TEXTS)]


def attempt(reference, *arguments):
    """A reference's answer, or None if it rejects the regex or gives up."""
    try:
        return reference(*arguments)
    except KeyboardInterrupt:
        raise
    except BaseException:  # A panic in Rust is not an `Exception`.
        return None


def tokenizers_pieces(steps, samples):
    return attempt(lambda: list(map(reference_splitter(steps), samples)))


def tiktoken_pieces(regex, samples):
    return attempt(reference_rank_pieces, regex, samples)


def assert_seams(chain, text, case):
    """Cutting at every place that is judged safe changes nothing."""
    cuts = [place for place in range(1, len(text)) if chain.divides(text[place - 1], text[place])]
    whole = pieces(chain, text)
    for places in [cuts, *([cut] for cut in cuts[:4])]:
        parts = [text[start:end] for start, end in pairwise([0, *places, len(text)])]
        assert [piece for part in parts for piece in pieces(chain, part)] == whole, (case, parts)


def compare_splits(steps, samples, expected):
    chain = Chain(compile_splits(steps))
    for text, wanted in zip(samples, expected or [], strict=False):
        assert pieces(chain, text) == wanted, (steps, text, pieces(chain, text), wanted)
        assert_seams(chain, text, steps)
    return expected is not None


def check_split(rng, make_regex=random_regex):
    steps = [Split(Pattern(regex=make_regex(rng, "tokenizers")), rng.choice(BEHAVIORS), rng.random() < 0.4)]
    samples = texts(rng)
    return compare_splits(steps, samples, tokenizers_pieces(steps, samples))


def check_rank_split(rng, make_regex=random_regex):
    regex, samples = make_regex(rng, "tiktoken"), texts(rng)
    return compare_splits([RankSplit(regex)], samples, tiktoken_pieces(regex, samples))


def check_garbage(rng):
    return rng.choice([check_split, check_rank_split])(rng, garbage_regex)


def check_chain(rng):
    steps, samples = [random_step(rng) for _ in range(rng.randint(1, 4))], texts(rng)
    expected = tokenizers_pieces(steps, samples)
    unfused = Chain([section for step in steps for section in compile_splits([step])])
    for text in samples[:5]:
        assert_seams(unfused, text, steps)
    return compare_splits(steps, samples, expected)


def reference_replace(pattern, content, text):
    """Each character of the result, with its place in the text."""
    target = pattern.string if pattern.regex is None else tokenizers.Regex(pattern.regex)
    replace = tokenizers.normalizers.Replace(target, content)
    # If Oniguruma gives up, this raises; inside `normalize` it would end the process.
    result = replace.normalize_str(text)
    whole = tokenizers.PreTokenizedString(text)
    whole.normalize(replace.normalize)
    whole.tokenize(lambda _: [tokenizers.Token(0, "", place) for place in byte_places(result)])
    return result, whole.to_encoding().offsets


def byte_places(text):
    return list(pairwise(len(text[:end].encode()) for end in range(len(text) + 1)))


def check_replace(rng):
    pattern, content = random_pattern(rng), rng.choice(["", " ", "▁", "a b"])
    section = compile_replace(pattern, content)
    replacer, then_split = Chain([section]), Chain([section, *compile_splits([Whitespace()])])
    for text in texts(rng):
        if not (expected := attempt(reference_replace, pattern, content, text)):
            return False
        data, origins = (replacer.apply(text.encode()) or [(b"", [])])[0]
        found = data.decode(), [origins[start] for start, _ in byte_places(data.decode())]
        assert found == expected, (pattern, content, text, found, expected)
        assert_seams(then_split, text, (pattern, content))
    return True


def check_translation(rng):
    def matches(regex, dialect, samples):
        if dialect == "tiktoken":
            return tiktoken_pieces(regex, samples)
        return tokenizers_pieces([Split(Pattern(regex=regex), "Removed", invert=True)], samples)

    source, target = rng.sample(["tokenizers", "tiktoken"], 2)
    regex, samples = random_regex(rng, source, depth=1), texts(rng)
    translated = translate(regex, source, target)
    if (expected := matches(regex, source, samples)) is None:
        return False
    # A reference may give up on a search, but it must accept the regex.
    assert matches(translated, target, []) == [], (regex, source, translated)
    assert matches(translated, target, samples) in (expected, None), (regex, source, translated)
    assert leaves_gaps(regex, source) or list(map("".join, expected)) == samples, (regex, source)
    return True


CHECKS = [check_split, check_rank_split, check_garbage, check_chain, check_replace, check_translation]
