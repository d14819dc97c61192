"""`vocab.json` with `merges.txt`."""

import json

import pytest
import tokenizers
from shared import CORPORA, documents, reference
from toy import toy_document

import tokenmill
from tokenmill import InputError

VOCAB = toy_document([("a", "b"), ("#", "#"), ("1", "2")])["model"]["vocab"]
MERGES = "#version: 0.2\na b\n# #\n1 2\n"


def write(folder, vocab=VOCAB, merges=MERGES, encoding="utf-8"):
    (folder / "vocab.json").write_bytes(json.dumps(vocab, ensure_ascii=False).encode(encoding))
    (folder / "merges.txt").write_bytes(merges.encode(encoding))
    return folder


def test_real_files(tmp_path):
    paths = reference("roberta").model.save(str(tmp_path))
    texts = [text for corpus in CORPORA for text in documents(corpus, 5)]
    expected = [each.ids for each in tokenizers.ByteLevelBPETokenizer(*paths).encode_batch(texts)]
    assert tokenmill.load(tmp_path).encode_batch(texts).tolist() == expected


@pytest.mark.parametrize("name", ["", "vocab.json", "merges.txt"])
def test_the_folder_or_either_file_loads_both(tmp_path, name):
    assert tokenmill.load(write(tmp_path) / name).encode("ab##") == [256, 257]


@pytest.mark.parametrize("merges", [MERGES.replace("\n", " \r\n\r\n"), MERGES.partition("\n")[2].strip()])
def test_files_as_editors_save_them(tmp_path, merges):
    assert tokenmill.load(write(tmp_path, merges=merges, encoding="utf-8-sig")).encode("ab12") == [256, 258]


def test_pattern_and_special_tokens(tmp_path):
    tokenizer = tokenmill.load(write(tmp_path), pattern="tekken", special_tokens={"<x>": 300})
    assert tokenizer.encode("ab<x>12") == [256, 300, 49, 50]
    for taken_or_impossible in (5, -1):
        with pytest.raises(InputError, match="special token '<x>'"):
            tokenmill.load(tmp_path, special_tokens={"<x>": taken_or_impossible})


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"merges": "a b c"}, "merges.txt: merge 1"),
        ({"merges": "x y"}, "merges.txt: .*do the files match"),
        ({"merges": "#version: 0.2\n"}, "merges.txt: there are no merges"),
        ({"vocab": ["a"]}, "vocab.json: .*JSON object"),
        ({"vocab": {"a": 0, "b</w>": 1}}, "vocab.json: .*byte-level"),
        ({"encoding": "utf-16"}, "vocab.json: .*UTF-8"),
    ],
)
def test_bad_files_are_named(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        tokenmill.load(write(tmp_path, **files))


@pytest.mark.parametrize(("name", "partner"), [("vocab.json", "merges.txt"), ("merges.txt", "vocab.json")])
def test_a_file_alone_asks_for_the_other(tmp_path, name, partner):
    (write(tmp_path) / partner).unlink()
    with pytest.raises(InputError, match=f"needs its {partner}"):
        tokenmill.load(tmp_path / name)
