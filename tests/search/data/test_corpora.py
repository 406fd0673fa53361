import csv
import gzip
import json

import pytest

from goldless import InputError
from goldless.paths import SAMPLE
from goldless.search.data import corpora
from goldless.search.data.corpora import Document
from goldless.tools.corpus.read import read_documents


def load(tmp_path, *lines):
    (tmp_path / "documents.jsonl").write_text("\r\n".join(lines), "utf-8-sig")
    return corpora.load(str(tmp_path / "documents.jsonl"))


def test_beir_layout_with_a_blank_line(tmp_path):
    lines = ['{"_id": "007", "title": "Foxes", "text": "NA"}', "", '{"id": 8, "text": "a\u2028b"}']
    assert load(tmp_path, *lines) == [Document("007", "Foxes\n\nNA"), Document("8", "a\u2028b")]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"id": "a", "text": "Two."}', "'a' occurs twice"),
        ('{"id": "b"}', "line 2: no column 'text'"),
        ("[1]", "line 2, item 1: each record must be an object"),
        ('{"id": ', "line 2, column 8: not valid JSON"),
    ],
)
def test_bad_lines_are_named(tmp_path, line, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, '{"id": "a", "text": "One."}', line)


def test_downloaded_rulings_are_picked_by_the_list_of_ids(server, tmp_path, monkeypatch):
    folder, address = server
    rows = [
        {"url": f"/jstj.nsf/9/{id_}?OpenDocument", "DecisaoTextoIntegral": id_ * 2} for id_ in "abc"
    ]
    (folder / "datasets/jstj").mkdir(parents=True)
    (folder / "datasets/jstj/one.json").write_text(json.dumps([*rows, {"url": "/d"}]))
    (tmp_path / "ids.txt").write_text("c\na\n")
    monkeypatch.setattr(corpora, "RULINGS_URL", address)
    monkeypatch.setattr(corpora, "RULING_FILES", ["one.json"])
    monkeypatch.setattr(corpora, "RULING_IDS", tmp_path / "ids.txt")
    assert corpora.load("stj") == [Document("a", "aa"), Document("c", "cc")]
    (tmp_path / "ids.txt").write_text("a\nd\n")
    with pytest.raises(InputError, match="lacks 1 of the study's rulings, first d"):
        corpora.load("stj")


def test_the_sample_is_whole():
    documents = {document.id for document in corpora.load("sample:documents")}
    judgments = (SAMPLE / "documents/qrels/test.tsv").read_text().splitlines()[1:]
    assert len(documents) >= 60 and {line.split("\t")[1] for line in judgments} <= documents
    assert len(corpora.load("sample:rulings")) == 20
    assert set(corpora.load("sample:rulings", 5)) < set(corpora.load("sample:rulings", 6))


def test_a_packed_beir_corpus_is_read_and_its_readme_is_not(tmp_path):
    (tmp_path / "README.md").write_text("About this set.")
    (tmp_path / "corpus.jsonl.gz").write_bytes(gzip.compress(b'{"_id": "d", "text": "A mill."}'))
    by_the_tools, _ = read_documents(tmp_path, corpora.COLUMNS, None, 0, [])
    assert corpora.load(str(tmp_path)) == by_the_tools == [corpora.Document("d", "A mill.")]


def test_ms_marcos_collection_needs_no_headings(faults):
    first, second = corpora.load(str(faults / "msmarco_collection.tsv"))
    assert (first.id, second.id, second.text) == ("0", "1", "The shop sells maps.")


@pytest.mark.parametrize(
    "text", ["A paper has a title, abstract, and more.", 'Mill\n\nThe "mill".']
)
def test_without_headings_no_line_is_taken_for_them(tmp_path, text):
    with (tmp_path / "a.tsv").open("w", newline="") as file:
        csv.writer(file, delimiter="\t").writerows([("d1", "Pens, ink, maps."), ("d2", text)])
    documents = corpora.load(str(tmp_path / "a.tsv"))
    assert [document.text for document in documents] == ["Pens, ink, maps.", text]
