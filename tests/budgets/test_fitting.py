import random
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest
from random_pipelines import random_document, random_text
from shared import CORPORA, TOKENIZERS, documents, tokenizer_path
from toy import added, from_document, toy, toy_document

import tokenmill
from tokenmill.budgets.chunking import Chunker

RUNS = {
    "letter": "a" * 3000,
    "spaces": " " * 3000 + "x",
    "digits": "7" * 1500,
    "emoji": "😀" * 500,
    "dna": "".join(random.Random(0).choices("ACGT", k=3000)),
    "han": "".join(random.Random(0).choices("的一是不了人我在有他", k=1000)),
}


@pytest.fixture(scope="module")
def cl100k():
    return tokenmill.load("cl100k_base")


@pytest.fixture(scope="module", params=TOKENIZERS)
def real(request):
    return tokenmill.load(tokenizer_path(request.param))


def size(tokenizer, text):
    return len(tokenizer.encode(text, False, special="text"))


def longest_prefix(tokenizer, text, budget):
    return next(text[:end] for end in range(len(text), -1, -1) if size(tokenizer, text[:end]) <= budget)


def check_chunks(tokenizer, text, budget, overlap=0):
    chunks = tokenizer.chunk(text, budget, overlap=overlap)
    assert [chunks[0].start, chunks[-1].end] == [0, len(text)]
    for chunk in chunks:
        assert chunk.text == text[chunk.start : chunk.end] != ""
        assert chunk.tokens == size(tokenizer, chunk.text) <= budget
    for before, after in pairwise(chunks):
        assert before.start < after.start <= before.end < after.end
        assert size(tokenizer, text[after.start : before.end]) <= overlap
        assert overlap or after.start == before.end
    return chunks


def texts_of(chunks):
    return [chunk.text for chunk in chunks]


def test_count_is_exact_up_to_the_limit_and_above_it_after(real):
    for corpus in CORPORA:
        text = documents(corpus)[3][:3000]
        for wrapped in (False, True):
            whole = real.count(text, wrapped)
            for limit in (0, 1, 10, whole // 2, max(whole - 1, 0), whole, whole + 1, 10**30):
                counted = real.count(text, wrapped, limit=limit)
                assert counted == whole if whole <= limit else limit < counted <= whole


def test_count_stops_early(cl100k):
    line = "The quick brown fox jumps over the lazy dog. "
    assert 10 < cl100k.count(line * 25, limit=10) == cl100k.count(line * 250_000, limit=10) < 20
    assert cl100k.count(line.encode() * 25, limit=10) < 20
    assert cl100k.count(line * 25 + "<|endoftext|>", special="refuse", limit=10) < 20


def test_truncate_gives_the_longest_prefix(real):
    for corpus in CORPORA:
        text = documents(corpus)[5][:120]
        for budget in (0, 1, 2, 7, 20, 10**30):
            assert real.truncate(text, budget) == longest_prefix(real, text, budget)


@pytest.mark.parametrize("run", RUNS.values(), ids=RUNS)
def test_long_runs(real, run):
    for budget in (5, 100):
        prefix = real.truncate(run, budget)
        assert run.startswith(prefix) and size(real, prefix) <= budget
        assert prefix == run or size(real, run[: len(prefix) + 1]) > budget < size(real, run)
    check_chunks(real, run, 50, 10)


@pytest.mark.parametrize("run", RUNS.values(), ids=RUNS)
def test_truncate_keeps_the_first_tokens_of_a_run(cl100k, run):
    for budget in (1, 10, 20):
        first = cl100k.decode_bytes(cl100k.encode(run)[:budget]).decode(errors="ignore")
        assert cl100k.truncate(run, budget).startswith(first)


def test_chunking_a_run_measures_a_linear_amount(cl100k, monkeypatch):
    windows = []
    reach_in = Chunker._reach_in

    def recording(self, start, covered, stop):
        windows.append(stop - start)
        return reach_in(self, start, covered, stop)

    monkeypatch.setattr(Chunker, "_reach_in", recording)
    assert {chunk.tokens for chunk in cl100k.chunk("a" * 200_000, 250)} == {250}
    assert sum(windows) < 2 * 200_000


@pytest.mark.parametrize("corpus", CORPORA)
def test_chunks_fit_and_cover(real, corpus):
    text = documents(corpus)[7][:4000]
    for budget, overlap in [(16, 0), (16, 15), (100, 0), (100, 20)]:
        check_chunks(real, text[: budget * 40], budget, overlap)


@pytest.mark.parametrize("seed", range(40))
def test_random_pipelines(seed):
    rng = random.Random(seed)
    tokenizer = from_document(random_document(rng))
    for _ in range(8):
        text, budget = random_text(rng) + "a", rng.randrange(20)
        prefix = tokenizer.truncate(text, budget)
        assert text.startswith(prefix) and size(tokenizer, prefix) <= budget
        assert len(text) > 100 or prefix == longest_prefix(tokenizer, text, budget)
        whole = tokenizer.count(text * 9)
        assert tokenizer.count(text * 9, limit=whole) == whole
        if max(size(tokenizer, character) for character in text) <= budget > 0:
            check_chunks(tokenizer, text, budget, rng.randrange(budget))


def test_cuts_prefer_paragraphs_then_sentences_then_lines_then_words():
    chunk = toy().chunk
    assert texts_of(chunk("One.\n\nTwo. Three. Four.", 18)) == ["One.\n\n", "Two. Three. Four."]
    assert texts_of(chunk("One.\r\n \r\nTwo. Three", 16)) == ["One.\r\n \r\n", "Two. Three"]
    assert texts_of(chunk('"One." Two\nthree four', 17)) == ['"One."', " Two\nthree four"]
    assert texts_of(chunk("one\ntwo 3.5 four", 13)) == ["one\n", "two 3.5 four"]
    assert texts_of(chunk("one two three", 9)) == ["one two", " three"]
    assert texts_of(chunk("一二。三四，五六", 18)) == ["一二。", "三四，五六"]


def test_a_pause_counts_even_if_its_white_space_does_not_fit():
    assert texts_of(toy().chunk("A. Bc\n\nDe", 5)) == ["A. Bc", "\n\nDe"]


def test_overlap_starts_at_a_word(cl100k):
    chunks = cl100k.chunk("one two three four five six seven eight", 4, overlap=2)
    assert texts_of(chunks) == ["one two three four", " three four five six", " five six seven eight"]


def test_no_cut_falls_inside_a_character():
    assert toy().chunk("ab€c", 3) == [("ab", 0, 2, 2), ("€", 2, 3, 3), ("c", 3, 4, 1)]
    assert [toy().truncate("a€c".encode(), budget) for budget in (3, 4)] == [b"a", "a€".encode()]
    assert toy().truncate(b"a\x80\x80\x80\x80", 3) == b"a\x80\x80"
    assert toy().truncate("a\ud83d\ude00", 4) == "a"


def test_a_character_over_the_budget():
    assert toy().truncate("€a", 2) == ""
    with pytest.raises(tokenmill.InputError, match="'€' at index 2 takes 3 tokens"):
        toy().chunk("ab€c", 2)


def test_special_tokens_count_as_text():
    tokenizer = toy(added_tokens=[added("<x>", special=True)])
    assert tokenizer.truncate("<x>a", 2) == "<x"
    assert tokenizer.chunk("<x>", 3)[0].tokens == 3


def test_empty_text():
    assert (toy().chunk("", 1), toy().truncate("", 0), toy().count("", limit=0)) == ([], "", 0)


def test_threads_with_different_limits():
    tokenizer, text = toy(), "a b c d " * 50
    with ThreadPoolExecutor(2) as pool:
        lengths = pool.map(lambda limit: {len(tokenizer.truncate(text, limit)) for _ in range(2000)}, [2, 4])
    assert list(lengths) == [{2}, {4}]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda it: it.count("a", limit=-1), "limit must be at least 0"),
        (lambda it: it.truncate("a", -1), "max_tokens must be at least 0"),
        (lambda it: it.chunk("a", 0), "max_tokens must be at least 1"),
        (lambda it: it.chunk("a", 2, overlap=-1), "overlap must be at least 0"),
        (lambda it: it.chunk("a", 2, overlap=2), "must be less than max_tokens"),
    ],
)
def test_bad_budgets(call, message):
    with pytest.raises(tokenmill.InputError, match=message):
        call(toy())


def test_dropout_has_no_budget():
    document = toy_document([("a", "b")])
    document["model"]["dropout"] = 0.5
    with pytest.raises(tokenmill.UnsupportedError, match="dropout"):
        from_document(document).truncate("ab", 1)
