import re

import pytest
from pattern_checks import pieces, tiktoken_pieces, tokenizers_pieces

from tokenmill import InputError, LimitError, UnsupportedError, limits
from tokenmill.compiler.splits import compile_splits
from tokenmill.kernels.stages.chain import Chain
from tokenmill.patterns import leaves_gaps, translate
from tokenmill.spec.base import Pattern
from tokenmill.spec.named_patterns import NAMED_PATTERNS
from tokenmill.spec.pre_tokenizers import FixedLength, RankSplit, Split, Whitespace


def finder(regex, dialect):
    return RankSplit(regex) if dialect == "tiktoken" else Split(Pattern(regex=regex), "Removed", invert=True)


def matches(regex, dialect, text):
    return pieces(Chain(compile_splits([finder(regex, dialect)])), text)


def reference_matches(regex, dialect, text):
    if dialect == "tiktoken":
        return tiktoken_pieces(regex, [text])[0]
    return tokenizers_pieces([finder(regex, dialect)], [text])[0]


SAME = [
    (r"[a-c&&[^b]]+", "abc", ["a", "c"]),
    (r"a+?b*?", "aab", ["a", "a"]),
    (r"a*+a|b", "aab", ["b"]),
    (r"(?>a|ab)c", "abc ac", ["ac"]),
    (r"(?>(?>a+)b|a)a", "aa aba", ["aa", "aba"]),
    (r"\d{1,3}(?=(?:\d{3})*\b)", "1234567 12a", ["1", "234", "567"]),
    (r"(?<=^|\s)\w", "ab cd", ["a", "c"]),
    (r"(?<![a-z])\d", "a1 2", ["2"]),
    (r"\s", "\x1c\x85", ["\x85"]),
    (r"(?i:s)", "sSſß", ["s", "S", "ſ"]),
    (r"\p{Han}+|\p{Cyrillic}", "中文да", ["中文", "д", "а"]),
    (r"\p{Emoji_Presentation}|\p{Uppercase Letter}", "a😀B", ["😀", "B"]),
    (r"\p{L}+", "a\ua7ceb", ["a", "b"]),
    (r"(a*)*b", "aab", ["aab"]),
    ("(?x) a \\  b # a comment", "a b", ["a b"]),
    (r"(?<name>a)(?#comment)b", "ab", ["ab"]),
    (r"\R", "\r\n\n", ["\r\n", "\n"]),
    (r"[]a-]+{", "]a-{", ["]a-{"]),
]
DIFFERENT = [
    (r"\p{N}{1,3}+", "1234", ["1234"], ["123", "4"]),
    (r"a$", "a\na", ["a", "a"], ["a"]),
    (r"^a", "a\na", ["a", "a"], ["a"]),
    (r"a\Z", "a\n\n", [], ["a"]),
    (r"(?m).+", "a\nb", ["a\nb"], ["a", "b"]),
    (r"(?i)ss", "ß", ["ß"], []),
    (r"(?i)[ß]", "SS", ["SS"], []),
    (r"a{2}?b", "b", ["b"], []),
    (r"a(?i)b|c", "C", [], ["C"]),
    (r"[[:alpha:]]", "é", ["é"], []),
    (r"\w", "²\u200d", ["²"], ["\u200d"]),
    (r"(?i)\p{Lu}", "a", [], ["a"]),
]
CASES = [
    *[(regex, text, found, found) for regex, text, found in SAME],
    *DIFFERENT,
]


@pytest.mark.parametrize(("regex", "text", "for_tokenizers", "for_tiktoken"), CASES)
def test_each_dialect_and_its_translation(regex, text, for_tokenizers, for_tiktoken):
    for source, target, expected in [
        ("tokenizers", "tiktoken", for_tokenizers),
        ("tiktoken", "tokenizers", for_tiktoken),
    ]:
        assert matches(regex, source, text) == reference_matches(regex, source, text) == expected
        assert reference_matches(translate(regex, source, target), target, text) == expected


def test_a_search_start_follows_the_last_match():
    assert matches(r"\A\d|\G\d{2}", "tokenizers", "12345 67") == ["1", "23", "45"]
    with pytest.raises(UnsupportedError, match="cannot be written for tiktoken"):
        translate(r"\G\d", "tokenizers", "tiktoken")


def test_empty_matches_split():
    chain = Chain(compile_splits([Split(Pattern(regex=r"[^\S\n]*"), "Isolated")]))
    assert pieces(chain, "ab  c") == ["a", "b", "  ", "c"]


def test_a_runaway_pattern_is_answered():
    assert matches(r"(x+)+y", "tokenizers", "x" * 40) == []
    assert matches(r"(x+)+y", "tokenizers", "x" * 40 + "y") == ["x" * 40 + "y"]


def test_a_translation_keeps_the_spelling():
    assert translate(NAMED_PATTERNS["o200k"], "tiktoken", "tokenizers") == NAMED_PATTERNS["o200k"]
    assert translate(r"\p{N}{1,3}+|\s++$", "tiktoken", "tokenizers") == r"(?>\p{N}{1,3})|\s++\z"


@pytest.mark.parametrize(
    ("regex", "expected"),
    [
        (r"\s+|\S+", False),
        (r".+", True),
        (r"\S+|\s+(?!\S)", True),
        (r"(?s).{2}|.$", False),
        (r"(?s)..?", False),
    ],
)
def test_gaps(regex, expected):
    assert leaves_gaps(regex, "tiktoken") == expected


@pytest.mark.parametrize(
    ("regex", "dialect", "named"),
    [
        (r"(a)\1", "tokenizers", "a back-reference"),
        (r"(?P<a>b)(?P=a)", "tiktoken", "a back-reference"),
        (r"(a)\g<1>", "tokenizers", "a subroutine call"),
        (r"(a)?(?(1)b|c)", "tokenizers", "a conditional"),
        (r"(?~a)", "tokenizers", "an absent group"),
        (r"(?<=ab)c", "tiktoken", "a lookbehind of more than one character"),
        (r"a\Kb", "tokenizers", r"\K"),
        (r"\X", "tokenizers", "text segments"),
        (r"\p{InBasicLatin}", "tokenizers", "inbasiclatin"),
        (r"\pL", "tokenizers", r"\p"),
        (r"\xE9", "tokenizers", r"\x"),
        (r"(?W)\w", "tokenizers", "the flag 'W'"),
        (r"(|a)*", "tiktoken", "prefers to match nothing"),
        (r"(?i)s(?:s)", "tokenizers", "'ss' with case ignored"),
        (r"[a[^\x00-\x{ff}]]", "tokenizers", "a negated class inside another"),
        (r"[^a[^\P{ASCII}]]", "tokenizers", "a negated class of ASCII"),
        (r"\w+\.?\w+", "tiktoken", "which tiktoken rewrites"),
        (r"(?:a+(?:ba+)?)+", "tiktoken", "which tiktoken rewrites"),
        ("\ud800", "tokenizers", "U+D800"),
    ],
)
def test_the_rest_is_refused_by_name(regex, dialect, named):
    with pytest.raises(UnsupportedError, match=re.escape(named)):
        matches(regex, dialect, "a")


@pytest.mark.parametrize("dialect", ["tokenizers", "tiktoken"])
@pytest.mark.parametrize("regex", ["(a", "a)", "[a", "[b-a]", "*a", "a\\"])
def test_a_broken_regex_names_the_place(regex, dialect):
    with pytest.raises(InputError, match=r"is not valid at character \d"):
        matches(regex, dialect, "a")


@pytest.mark.parametrize(
    ("regex", "named"),
    [
        ("a" * (limits.PATTERN_LENGTH + 1), "is longer than"),
        ("(" * (limits.PATTERN_DEPTH + 1), "nests more than"),
        ("[" * (limits.PATTERN_DEPTH + 1), "nests more than"),
        ("((a{99}){99}){99}", "once its repeats are written out"),
        ("".join(map(chr, range(0x4E00, 0x4E00 + limits.PATTERN_CLASSES))), "kinds of character"),
        (".{20}a", "too many steps"),
        (r"\p{L}" * 9000, "too many steps"),
    ],
    ids=lambda value: value[:20],
)
def test_limits(regex, named):
    with pytest.raises(LimitError, match=named):
        matches(regex, "tokenizers", "a")


def test_the_deepest_nesting_runs():
    depth = limits.PATTERN_DEPTH - 1
    assert matches("(?>a" * depth + "b)?" * depth, "tokenizers", "aabb") == ["aabb"]


def test_a_chain_has_one_budget():
    with pytest.raises(LimitError, match="too many steps"):
        compile_splits([Whitespace()] * 1000)


def test_a_fixed_length_of_zero_is_an_error():
    with pytest.raises(InputError, match="length of 0"):
        compile_splits([FixedLength(0)])
