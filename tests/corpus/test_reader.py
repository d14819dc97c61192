import bz2
import csv
import gzip
import io
import json
import lzma
import random

import fsspec
import pyarrow
import pytest
from pyarrow import feather, parquet

from tokenmill import Corpus, InputError, LimitError
from tokenmill.corpus import records
from tokenmill.corpus.parts import divide

TEXTS = ["plain", 'a "quote", and; more', "two\nlines\r\nthree", "é 你好 😀", " spaced "]
RECORDS = [{"id": number, "text": text} for number, text in enumerate(TEXTS)]
BLOCKS = [1, 7, 1 << 20]


def lines(rows, end="\n"):
    return "".join(json.dumps(row, ensure_ascii=False) + end for row in rows)


def table(delimiter=",", header=("id", "text"), above="", end="\r\n"):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, lineterminator=end).writerows([header, *enumerate(TEXTS)])
    return above + out.getvalue()


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


SAME_RECORDS = [
    ("a.jsonl", lines(RECORDS)),
    ("a.NDJSON", lines(RECORDS, "\r\n\r\n")),
    ("a.jsonl", lines(RECORDS).rstrip()),
    ("a.jsonl", lines(RECORDS, "\r")),
    ("a.jsonl", lines(RECORDS).replace('"text"', '"Text"', 2)),
    ("a.jsonl", lines([{"text": None}, *RECORDS, None])),
    ("a.jsonl", lines([{**record, "score": float("nan")} for record in RECORDS])),
    ("a.json", lines(RECORDS)),
    ("a.json", json.dumps(RECORDS)),
    ("a.json", json.dumps(RECORDS, indent=2)),
    ("a.json", json.dumps(TEXTS)),
    ("a.json", json.dumps({"text": TEXTS})),
    ("a.json", "".join(json.dumps(record, indent=1) for record in RECORDS)),
    ("a.csv", table()),
    ("a.csv", table(";", ("ID", " Text "), end="\n")),
    ("a.csv", table(";", above="sep=;\n")),
    ("a.csv", table(above="Report, as of May\n\nSource: us,\n") + ",\n\n"),
    ("a.tsv", table("\t")),
]


@pytest.mark.parametrize(("name", "content"), SAME_RECORDS, ids=range(len(SAME_RECORDS)))
def test_records_as_people_save_them(saved, name, content):
    for encoding in ["utf-8", "utf-8-sig", "utf-16", "utf-32"]:
        for block_bytes in BLOCKS:
            assert list(Corpus(saved(name, content.encode(encoding)), block_bytes=block_bytes)) == TEXTS
    assert list(Corpus(saved(name, content.encode("gb18030")), encoding="gb18030")) == TEXTS


@pytest.mark.parametrize("texts", [['"Opens', "between", 'closes"'], ['"Hello," she said', "next"]])
def test_tsv_whose_quotes_are_text(saved, texts):
    path = saved("a.tsv", "id\ttext\n" + "".join(f"{number}\t{text}\n" for number, text in enumerate(texts)))
    with pytest.raises(InputError, match=r"a\.tsv, line 2.*unquoted_tsv"):
        list(Corpus(path))
    assert list(Corpus(path, format="unquoted_tsv")) == texts


COMPRESSORS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pyarrow.compress(data, "zstd", asbytes=True),
}


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_compressed_files(saved, suffix):
    data = COMPRESSORS[suffix](lines(RECORDS).encode())
    corpus, sizes = Corpus(saved(f"a.jsonl.{suffix}", data * 2)), []
    assert [text for batch in corpus.batches(progress=sizes.append) for text in batch.documents] == TEXTS * 2
    assert sum(sizes) == corpus.size == 2 * len(data)
    with pytest.raises(InputError, match=r"cut\.jsonl.*damaged"):
        list(Corpus(saved(f"cut.jsonl.{suffix}", data[:-12])))


def write_stream(content, path):
    with pyarrow.ipc.new_stream(path, content.schema) as writer:
        writer.write_table(content, 2)


@pytest.mark.parametrize(
    ("name", "write"),
    [("a.parquet", parquet.write_table), ("a.feather", feather.write_feather), ("a.arrow", write_stream)],
)
def test_tables(tmp_path, name, write):
    values = [None, *TEXTS]
    columns = {
        "n": range(6),
        "Text": values,
        "coded": pyarrow.array(values).dictionary_encode(),
        "meta": [{"turns": [{"say": text}]} for text in values],
    }
    write(pyarrow.table(columns), path := str(tmp_path / name))
    for field in [None, "coded", "meta.turns.SAY"]:
        for block_bytes in BLOCKS:
            corpus = Corpus(path, text_field=field, block_bytes=block_bytes)
            assert list(corpus) == TEXTS
            assert corpus.summary.losses() == ["Skipped null values: 1"]
    with pytest.raises(InputError, match=r"'n', 'Text', 'coded', 'meta\.turns\.say'"):
        list(Corpus(path, text_field="body"))
    with pytest.raises(InputError, match="int64, which is not text"):
        list(Corpus(path, text_field="n"))


def test_bad_bytes_in_a_table(tmp_path, saved):
    parquet.write_table(pyarrow.table({"text": [b"a", b"b\xff", b"c"]}), path := tmp_path / "a.parquet")
    with pytest.raises(InputError, match=r"row 2.*--errors"):
        list(Corpus(path))
    assert list(Corpus(path, errors="skip")) == ["a", "c"]
    assert list(Corpus(path, errors="replace")) == ["a", "b\ufffd", "c"]
    with pytest.raises(InputError, match="not parquet"):
        list(Corpus(saved("b.parquet", "text")))


def test_nested_fields(saved):
    path = saved("a.jsonl", lines([{"a": {"b": "x"}}, {"a.b": "y"}, {"A": [{"b": "z"}, {"b": ["w"]}]}]))
    assert list(Corpus(path, text_field="a.b")) == ["x", "y", "z", "w"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", lines([{"q": "one", "n": 1, "more": {"a": ["two"]}}])),
        ("a.csv", "Title\nq;more\none;two\n"),
    ],
)
def test_records_without_the_field(saved, name, content):
    corpus = Corpus(saved(name, content), all_strings=True)
    assert list(corpus) == ["one", "two"]
    assert "Text from all string values: 2 documents" in corpus.summary.lines()
    with pytest.raises(InputError, match=r"fields found: 'q', .*'more.*--text_field"):
        list(Corpus(saved(name, content)))


def test_a_space_after_every_delimiter(saved):
    assert list(Corpus(saved("a.csv", 'id, text\n1, a\n2, "b, c"\n'))) == ["a", "b, c"]
    assert list(Corpus(saved("a.csv", 'id, text\n1, a\n2," b, c"\n'))) == ["a", " b, c"]


def test_a_first_row_that_may_be_text_is_counted(saved):
    corpus = Corpus(saved("a.csv", "one\ntwo\n"), all_strings=True)
    assert (list(corpus), corpus.summary.losses()) == (["two"], ["Skipped first rows, taken as headers: 1"])


@pytest.mark.parametrize("content", ['{"text": "a"}\n', '[\n  {\n    "text": "a"\n  }\n]'])
def test_json_is_known_by_its_start_if_not_by_its_name(saved, content):
    assert list(Corpus(saved("part-00000", content))) == ["a"]
    assert list(Corpus(saved("part-00000", content), format="text")) == [content]
    assert list(Corpus(saved("a.txt", content))) == [content]


def test_a_cell_named_text_is_not_a_header(saved):
    assert list(Corpus(saved("a.csv", "kind,body\ntext,x\n"), all_strings=True)) == ["text", "x"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", b'{"text":"a"}\n\n{"text":"b\n{"text":"c"}\n', "line 3: this is not JSON"),
        ("a.jsonl", b'{"text":"a"}\n{"text":"\xff"}\n{"text":"c"}', "line 2: .*--encoding"),
        ("a.jsonl", b'{"text":"a"}\n{"text":5}\n{"text":"c"}', "line 2: .*holds 5"),
        ("a.jsonl", b'{"text":"a"}\n' + b"[" * 200_000 + b'\n{"text":"c"}', "line 2: .*nested"),
        ("a.json", b'[{"text":"a"},\n{"body":"b"},{"text":"c"}]', "line 2, record 2: .*'body'"),
        ("a.csv", b"id,text\n1,a\n2,b,b\n3,c\n", "line 3: the row has 3 cells"),
        ("a.csv", b'id,text\n1,a\n2,"b"b\n3,c\n', "line 3: the quotes"),
        ("a.csv", b"id,text\n1,a\n2,\xff\n3,c\n", "line 3: .*--encoding"),
    ],
    ids=range(8),
)
def test_a_broken_record_stops_or_is_counted(saved, name, content, message):
    for block_bytes in BLOCKS:
        with pytest.raises(InputError, match=f"{name}, {message}"):
            list(Corpus(saved(name, content), block_bytes=block_bytes))
        corpus = Corpus(saved(name, content), errors="skip", block_bytes=block_bytes)
        assert list(corpus) == ["a", "c"]
        assert corpus.summary.skipped.total() == 1


@pytest.mark.parametrize(
    "content", ['[{"text":"a"}', '[{"text":"a"} {"text":"b"}]', '[{"text":"a"},]', '{"text":"a']
)
def test_broken_json(saved, content):
    with pytest.raises(InputError, match="not JSON"):
        list(Corpus(saved("a.json", content), block_bytes=3))


@pytest.mark.parametrize("block_bytes", BLOCKS)
def test_undecodable_text(saved, block_bytes):
    path = saved("a.txt", "é\r\n\ufffd\n".encode() + b"a\xffb\xe4")
    with pytest.raises(InputError, match=r"a\.txt, line 3.*--encoding.*--errors"):
        list(Corpus(path, block_bytes=block_bytes))
    replacing, skipping = (Corpus(path, errors=how, block_bytes=block_bytes) for how in ("replace", "skip"))
    assert (list(replacing), replacing.summary.replaced) == (["é\r\n\ufffd\na\ufffdb\ufffd"], 2)
    assert (list(skipping), skipping.summary.skipped.total()) == (["é\r\n\ufffd\nab"], 2)


def test_separators_do_not_depend_on_blocks(saved):
    chance = random.Random(1)
    for _ in range(200):
        text, separator = (
            "".join(chance.choices("ab-é\n", k=40)),
            chance.choice(["-", "\n\n", "-a-", "\n-\n"]),
        )
        expected = [piece for piece in text.split(separator) if piece.strip()]
        for end in ["\n", "\r\n"]:
            corpus = Corpus(
                saved("a.txt", text.replace("\n", end)), separator=separator, block_bytes=chance.randint(1, 9)
            )
            parts = [
                (b"\0" * (not batch.resumes)) + b"\0".join(batch.documents) for batch in corpus.batches(iter)
            ]
            assert b"".join(parts).decode().split("\0")[1:] == [
                piece.replace("\n", end) for piece in expected
            ]
            assert corpus.summary.documents == len(expected)


def test_folders_and_globs(saved, tmp_path):
    for name in ["b.TXT", "a/z.md", "c.png", ".git/x.txt", "out/y.txt", "a/._z.md"]:
        saved(name, name)
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    corpus = Corpus(tmp_path, exclude=tmp_path / "out")
    assert list(corpus) == ["a/z.md", "b.TXT"]
    assert corpus.summary.losses() == ["Skipped files of other kinds: 2", "Skipped hidden folders: 1"]
    (tmp_path / "a" / "loop").unlink()
    assert list(Corpus([f"{tmp_path}/*/*.md", tmp_path / "c.png"])) == ["a/z.md", "c.png"]
    assert list(Corpus(f"{tmp_path}/**")) == ["a/z.md", "b.TXT", "c.png", "out/y.txt"]
    assert list(Corpus(f"{tmp_path}/*/*.txt", exclude=tmp_path / "out")) == []
    assert list(Corpus(f"{tmp_path}/*/*.txt", exclude=tmp_path)) == ["out/y.txt"]
    with pytest.raises(InputError, match="no such file"):
        Corpus(tmp_path / "missing")


def test_urls():
    memory = fsspec.filesystem("memory")
    memory.pipe({"/corpus/a.jsonl.gz": gzip.compress(lines(RECORDS).encode()), "/corpus/b.bin": b"x"})
    for url in ["memory://corpus", "memory://corpus/*.gz", "memory://corpus/a.jsonl.gz"]:
        assert list(Corpus(url)) == TEXTS
    with pytest.raises(InputError, match="nowhere"):
        Corpus("memory://nowhere")


@pytest.mark.parametrize("part_bytes", [1, 13, 100, 10_000])
def test_parts_hold_each_record_once(saved, tmp_path, part_bytes):
    saved("a.jsonl", "\ufeff" + lines(RECORDS))
    saved("b.jsonl", lines(RECORDS).encode("utf-16"))
    parquet.write_table(pyarrow.table({"text": TEXTS}), tmp_path / "c.parquet", row_group_size=2)
    corpus = Corpus(tmp_path)
    parts = divide(corpus, part_bytes)
    assert [text for part in parts for text in part] == TEXTS * 3
    assert sum(part.size for part in parts) == corpus.size


def test_a_part_names_the_line_in_its_file(saved):
    parts = divide(Corpus(saved("a.jsonl", lines(RECORDS * 4) + "oops\n")), 100)
    with pytest.raises(InputError, match="line 21:"):
        [text for part in parts for text in part]


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.csv"])
def test_record_limit(saved, monkeypatch, name):
    monkeypatch.setattr(records, "RECORD_BYTES", 100)
    with pytest.raises(LimitError):
        list(Corpus(saved(name, json.dumps({"text": "x" * 1000})), block_bytes=10))
