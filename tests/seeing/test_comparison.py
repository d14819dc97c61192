import json

import pytest
from shared import CORPORA, TOKENIZERS, documents, tokenizer_path
from toy import added, toy

import tokenmill
from tokenmill.corpus import Corpus
from tokenmill.seeing import comparison
from tokenmill.seeing.comparison import Score, compare
from tokenmill.seeing.pieces import Piece, pieces_of


def write_records(path, texts):
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    return path


@pytest.mark.parametrize("name", TOKENIZERS)
def test_pieces_join_to_the_text_and_to_its_ids(name):
    tokenizer = tokenmill.load(tokenizer_path(name))
    for text in ["", "  a  \n\n 😀\0b ", *(documents(corpus)[1][:500] for corpus in CORPORA)]:
        pieces = pieces_of(tokenizer, text, add_special_tokens=True)
        assert "".join(piece.text for piece in pieces) == text
        assert [id for piece in pieces for id in piece.ids] == tokenizer.encode(text, special="text")


def test_a_space_stays_with_its_token_when_offsets_are_trimmed():
    pieces = pieces_of(tokenmill.load(tokenizer_path("roberta")), "a big   cat", add_special_tokens=True)
    assert [piece.text for piece in pieces] == ["", "a", " big", " ", " ", " cat", ""]


def test_tokens_that_share_a_character_share_a_piece():
    tokenizer = toy(
        added_tokens=[added("<x>")], normalizer={"type": "Strip", "strip_left": True, "strip_right": True}
    )
    expected = [Piece(" ", [], []), Piece("é", [195, 169], ["Ã", "©"]), Piece("<x>", [256], ["<x>"])]
    assert pieces_of(tokenizer, " é<x>") == expected


def test_figures_by_file_and_by_script(tmp_path):
    write_records(tmp_path / "a.jsonl", ["ab Ab", "", "«да» ab"])
    write_records(tmp_path / "b.jsonl", ["中文", "12"])
    tokenizers = {"merging": toy([("a", "b")]), "lower": toy(normalizer={"type": "Lowercase"})}
    result = compare(tokenizers, Corpus(tmp_path))
    groups = [result.total, *result.files, *result.scripts]
    assert [(it.name.rpartition("/")[2], it.documents, it.bytes, it.words) for it in groups] == [
        *[("All", 4, 24, 7), ("a.jsonl", 2, 16, 4), ("b.jsonl", 2, 8, 3)],
        *[("Cyrillic", 1, 9, 1), ("Latin", 1, 7, 3), ("Han", 1, 6, 2), ("No letters", 1, 2, 1)],
    ]
    assert [it.scores["merging"].tokens for it in groups] == [22, 14, 8, 9, 5, 6, 2]
    latin = result.scripts[1]
    assert latin.scores == {"merging": Score(5, used=4, failures=0), "lower": Score(7, used=3, failures=1)}
    assert (latin.bytes_per_token("merging"), latin.tokens_per_word("merging")) == (7 / 5, 5 / 3)
    assert result.vocabulary_use(result.files[1], "lower") == 8 / 256
    assert result.failures == {"lower": ("ab Ab", "ab ab")}
    assert result.samples["Han"] == "中文"


@pytest.mark.parametrize("name", ["llama3", "llama2", "bert-uncased", "xlm-roberta"])
def test_totals_agree_with_encode(name, tmp_path):
    tokenizer, texts = tokenmill.load(tokenizer_path(name)), [documents(corpus)[4] for corpus in CORPORA]
    result = compare({name: tokenizer}, Corpus(write_records(tmp_path / "a.jsonl", texts)))
    batch = tokenizer.encode_batch(texts, False, special="text")
    failures = sum(tokenizer.decode(ids) != text for ids, text in zip(batch, texts, strict=True))
    assert result.total.scores[name] == Score(len(batch.ids), len(set(batch.ids)), failures)
    assert sum(script.scores[name].tokens for script in result.scripts) == len(batch.ids)
    assert result.total.bytes == len("".join(texts).encode())


def test_a_long_document_goes_in_parts(tmp_path, monkeypatch):
    monkeypatch.setattr(comparison, "PART_BYTES", 10)
    (tmp_path / "a.txt").write_bytes(("one\ntwo three\n" + "€" * 20).encode())
    total = compare({"toy": toy()}, Corpus(tmp_path, block_bytes=16)).total
    assert (total.bytes, total.scores["toy"].tokens, total.scores["toy"].failures) == (74, 74, 0)
    assert total.documents > 7


def test_no_text(tmp_path):
    with pytest.raises(tokenmill.InputError, match="no text"):
        compare({"toy": toy()}, Corpus(write_records(tmp_path / "a.jsonl", [""])))
