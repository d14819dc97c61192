"""`tokenmill.train` and word counts."""

import pickle
import random
import sqlite3
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from training_oracle import as_reference, random_texts

import tokenmill
from tokenmill import InputError, LimitError, UnsupportedError, WordCounts, count_words, train
from tokenmill.corpus import Corpus
from tokenmill.training import counting, totals

AWKWARD = ["", " ", "  azb ", "\r\n\0", "[BOS]x[EOS]", "<0x41>", "né 中🙂\U0010ffff"]


def many_words(count, seed=0):
    """Short and long words, with a long tail of rare ones."""
    chance = random.Random(seed)
    words = ["".join(chance.choices("abcdefgé", k=chance.randrange(1, 22))) for _ in range(count)]
    text = chance.choices(words, [1 / rank for rank in range(1, count + 1)], k=5 * count)
    return [" " + " ".join(text[at : at + 50]) for at in range(0, len(text), 50)]


@pytest.mark.parametrize("style", ["byte_level", "sentencepiece"])
def test_every_text_round_trips(style):
    tokenizer = train(["aa bb", "<0x41> [BOS"] * 9, vocab_size=400, style=style)
    reference = as_reference(tokenizer.spec)
    for text in AWKWARD:
        assert tokenizer.decode(tokenizer.encode(text, False, special="text")) == text
        assert tokenizer.encode(text) == reference.encode(text).ids


def test_defaults():
    tokenizer = train(iter(["aa bb"] * 2))
    assert [tokenizer.id_to_token(id) for id in range(8)] == [
        *["[PAD]", "[UNK]", "[BOS]", "[EOS]", "[MASK]", "[SEP]", "[CLS]", "!"]
    ]
    assert list(map(tokenizer.id_to_token, tokenizer.encode("aa bb"))) == ["[BOS]", "aa", "Ġbb", "[EOS]"]
    assert pickle.loads(pickle.dumps(tokenizer)).encode("aa") == tokenizer.encode("aa")
    assert train(["aa"], special_tokens=["[BOS]"]).encode("") == []


def test_no_part_of_a_marker_is_learned():
    assert train(["a<|eot|>b"] * 10, special_tokens=["<|eot|>"]).spec.model.merges == []


def test_a_special_token_that_normalizing_spells_is_not_learned():
    tokenizer = train(["END"] * 10, special_tokens=["end"], normalizers=["lowercase"])
    assert 0 not in tokenizer.encode("END")


def test_reserved_tokens_follow_the_special_ones():
    tokenizer = train(["aa"], special_tokens=["<|reserved_0|>"], reserved_tokens=2)
    assert tokenizer.encode("<|reserved_2|><|reserved_1|>!") == [2, 1, 3]


def test_single_digits():
    tokenizer = train(["in 2024, 2024 a1"] * 9, single_digits=True)
    assert list(map(tokenizer.id_to_token, tokenizer.encode("in 2024", False))) == ["in", *"Ġ2024"]


def test_characters_outside_a_limited_alphabet_fall_back_to_bytes():
    tokenizer = train(["aébaébaab"] * 9, style="sentencepiece", limit_alphabet=3, min_frequency=10)
    assert tokenizer.spec.model.merges == [("b", "a")]
    assert tokenizer.decode(tokenizer.encode("aéb", False)) == "aéb"


def test_several_sizes_equal_separate_runs():
    texts, sizes = many_words(300), [400, 300, 400]
    together = train(texts, vocab_size=sizes)
    assert [each.spec for each in together] == [train(texts, vocab_size=size).spec for size in sizes]


def test_an_iterator_is_read_by_the_calling_thread(monkeypatch):
    monkeypatch.setattr(counting, "JOB_SIZE", 100)
    database = sqlite3.connect(":memory:")
    rows = database.execute(
        "with recursive n(i) as (select 1 union select i + 1 from n limit 900) select 'ab' from n"
    )
    assert dict(count_words((text for (text,) in rows), threads=3).items()) == {b"ab": 900}
    database.close()


def test_an_iterators_error_stops_the_count(monkeypatch):
    monkeypatch.setattr(counting, "JOB_SIZE", 100)
    with pytest.raises(ZeroDivisionError):
        train((str(1 / number) for number in range(900, -1, -1)), threads=3)


@pytest.mark.parametrize("max_memory", [None, 400_000])
def test_threads_and_order_change_nothing(monkeypatch, max_memory):
    monkeypatch.setattr(counting, "JOB_SIZE", 20_000)
    texts = many_words(3000)
    specs = [
        train(order, vocab_size=900, threads=threads, max_memory=max_memory).spec
        for order, threads in ((texts, 1), (texts[::-1], 2), (sorted(texts), 5))
    ]
    assert specs[0] == specs[1] == specs[2]


def test_counts_are_exact_as_tables_grow_and_are_emptied(monkeypatch):
    monkeypatch.setattr(counting, "JOB_SIZE", 50_000)
    monkeypatch.setattr(totals, "WORDS_PER_THREAD", 5000)
    texts = many_words(30_000)
    expected = Counter(b" " + word for text in texts for word in text.encode().split())
    assert dict(count_words(texts).items()) == expected


def test_a_cap_drops_the_rarest_words_and_says_how_many(monkeypatch):
    monkeypatch.setattr(counting, "JOB_SIZE", 20_000)
    texts = many_words(3000)
    exact, capped = dict(count_words(texts).items()), count_words(texts, max_memory=400_000)
    kept = dict(capped.items())
    lost = [count for word, count in exact.items() if word not in kept]
    assert kept.items() < exact.items()
    assert max(lost) <= min(kept.values())
    assert (capped.origin.dropped.words, capped.origin.dropped.occurrences) == (len(lost), sum(lost))
    assert dict(count_words(texts, max_memory=1 << 30).items()) == exact


@pytest.mark.parametrize(
    "options", [{}, {"pattern": "cl100k", "prefix_space": True}, {"style": "sentencepiece"}]
)
def test_a_streamed_file_is_one_document(tmp_path, options):
    text = "[EOS]".join("".join(random_texts(seed, 4)) for seed in range(8))
    (tmp_path / "a.txt").write_bytes(text.encode())
    streamed = count_words(Corpus(tmp_path, block_bytes=7), **options)
    assert dict(streamed.items()) == dict(count_words([text], **options).items())
    assert streamed.origin.documents == 1


def test_counts_add_up_and_survive_a_file(tmp_path):
    first, second = many_words(200, 1), [*many_words(200, 2), b"\xff\xff\xff"]
    sum(count_words(texts, pattern="cl100k") for texts in (first, second)).save(tmp_path / "words.parquet")
    counts = pickle.loads(pickle.dumps(WordCounts.load(tmp_path / "words.parquet")))
    assert train(counts, vocab_size=500).spec == train(first + second, vocab_size=500, pattern="cl100k").spec


def test_weights_are_exact():
    first, second = many_words(200, 1), many_words(200, 2)
    mixed = 0.25 * count_words(first) + count_words(second) * 1.5
    assert train(mixed, min_frequency=2).spec == train(first + 6 * second, min_frequency=8).spec


def test_counts_have_64_bits():
    counts = count_words(["xy"]) * 3_000_000_000 + count_words(["pq"]) * 5
    assert train(counts).spec.model.merges == [("x", "y"), ("p", "q")]
    with pytest.raises(LimitError, match="smaller weights"):
        counts * 1e12
    with pytest.raises(LimitError, match="smaller weights"):
        train(count_words(["x" * 100]) * 1e12 * 1e6)


def test_counts_keep_their_options():
    counts = count_words(["ab"], pattern="cl100k")
    with pytest.raises(InputError, match=r"other options \(pattern\)"):
        counts + count_words(["ab"])
    with pytest.raises(InputError, match=r"other options \(special_tokens\)"):
        train(counts, special_tokens=["b" * 2])


def test_files_that_are_not_our_counts(tmp_path):
    path = tmp_path / "words.parquet"
    count_words(["ab"]).save(path)
    table = pq.read_table(path)
    header = table.schema.metadata
    for columns in ({"word": [None], "count": [1]}, {"word": ["a"], "count": [-1]}, {"word": ["a"]}):
        pq.write_table(pa.table(columns, metadata=header), path)
        with pytest.raises(InputError, match="cannot read word counts"):
            WordCounts.load(path)
    pq.write_table(table.replace_schema_metadata({"tokenmill.words": '{"version": 2}'}), path)
    with pytest.raises(UnsupportedError, match="format 2"):
        WordCounts.load(path)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(InputError, match=r"words\.parquet"):
        WordCounts.load(path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"vocab_size": 262}, "at least 263"),
        ({"vocab_size": []}, "at least one"),
        ({"vocab_size": 1 << 30}, "at most"),
        ({"min_frequency": -1}, "min_frequency"),
        ({"special_tokens": [""]}, "empty"),
        ({"special_tokens": ["!"]}, "needed to spell"),
        ({"pattern": "cl100"}, "unknown pattern"),
        ({"pattern": "(a"}, "not closed"),
        ({"normalizers": ["nfx"]}, "unknown normalizer"),
        ({"style": "sentencepiece", "pattern": "o200k"}, "no pattern"),
        ({"limit_alphabet": 9}, "256 bytes"),
        ({"max_memory": 0}, "max_memory"),
    ],
    ids=str,
)
def test_bad_options_are_refused_before_any_text_is_read(options, message):
    texts = iter(["ab"])
    with pytest.raises(InputError, match=message):
        train(texts, **options)
    assert list(texts) == ["ab"]


def test_bad_texts():
    for texts in ([], [""], ["[BOS]"]):
        with pytest.raises(InputError, match="no text"):
            train(texts)
    with pytest.raises(InputError, match="not one"):
        train("corpus.txt")
    with pytest.raises(TypeError, match="NoneType"):
        train(["a", None])
    with pytest.raises(InputError, match="limit_alphabet"):
        train(["abcdef"], vocab_size=265, style="sentencepiece")
    with pytest.raises(InputError, match="leave out pattern"):
        train(["ab"], like=tokenmill.load("gpt2"), pattern="o200k")
    with pytest.raises(InputError, match="leave out pattern"):
        train(["ab"], like=tokenmill.load("cl100k_base"), pattern="gpt2")
