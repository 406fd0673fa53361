import csv

import pandas as pd
import pytest

from goldless import InputError
from goldless.search.data import logs

QUERIES = ["rent, late", "title", 'say "café"', "007"]
FILES = {
    "plain.txt": "\n".join(QUERIES).encode(),
    "windows.log": ("\r\n".join(QUERIES) + "\r\n\r\n").encode("utf-16"),
    "old mac": "\r".join(QUERIES).encode("cp1252"),
    "headed.txt": "\n".join(["Search term", *QUERIES]).encode("utf-8-sig"),
    "tabs.txt": "".join(f"q{n}\t{text}\n" for n, text in enumerate(QUERIES)).encode(),
    "export.csv": pd.DataFrame({"Top queries": QUERIES, "Clicks": 3}).to_csv(index=False).encode(),
    "export.txt": pd.DataFrame({"day": 1, "q": QUERIES}).to_csv(sep=";", index=False).encode(),
    "events.log": pd.DataFrame({"query": QUERIES}).to_json(orient="records", lines=True).encode(),
    "beir.jsonl": pd.DataFrame({"_id": list("abcd"), "text": QUERIES})
    .to_json(orient="records", lines=True)
    .encode(),
    "topics.txt": "".join(
        f"<top><num>{n}<title>{text}</top>" for n, text in enumerate(QUERIES)
    ).encode(),
}


@pytest.mark.parametrize("name", FILES)
def test_every_layout_gives_the_same_queries(name, tmp_path):
    (tmp_path / name).write_bytes(FILES[name])
    queries, count = logs.read(tmp_path / name)
    assert list(queries.values()) == QUERIES and count == 4


@pytest.mark.parametrize("kind", [list, pd.Series, lambda texts: pd.DataFrame({"query": texts})])
def test_a_repeat_counts_once_and_an_id_outlasts_the_order(kind):
    queries, count = logs.read(kind(["late  rent", "", "deposit", "Late rent"]))
    assert list(queries.values()) == ["late rent", "deposit"] and count == 3
    assert logs.read(["new", "deposit", "late rent"])[0].items() > queries.items()


def test_an_empty_cell_and_a_tag_do_not_change_the_layout(tmp_path):
    (tmp_path / "tabs.txt").write_text("query_id\tquery\n1\tlate rent\n2\t\n")
    assert logs.read(tmp_path / "tabs.txt") == ({"1": "late rent"}, 1)
    (tmp_path / "lines.txt").write_text("dita <topic> element\n")
    assert list(logs.read(tmp_path / "lines.txt")[0].values()) == ["dita <topic> element"]


def test_ids_are_kept_only_if_they_name_queries():
    assert logs.read({7: "a", 8: "b"})[0] == {"7": "a", "8": "b"}
    visits = pd.DataFrame({"id": ["u1", "u1"], "query": ["a", "b"]})
    assert logs.read(visits) == logs.read(["a", "b"])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("log.txt", "\n \n", "is empty"),
        ("log.txt", "x" * 2001, "line 1: a query has over"),
        ("log.txt", "ana\trent\t12\nben\tdeposit\t3\n", "no column 'query'"),
        ("log.csv", "typed,day\nrent,1\n", "no column 'query'"),
        ("log.jsonl", '{"day": 1, "query": {"match": "rent"}}', "line 1: the query must be text"),
    ],
)
def test_a_file_that_is_no_log_is_refused(name, content, cause, tmp_path):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=cause):
        logs.read(tmp_path / name)


def counted(path):
    notes = []
    queries, counts = logs.read_counted(path, logs.COUNTED_COLUMNS.choosing(None), notes)
    return {queries[id_]: count for id_, count in counts.items()}, " ".join(notes)


THREE = {"reset password": 1, "refund policy": 1, "opening hours": 1}


@pytest.mark.parametrize(
    ("name", "expected", "note"),
    [
        ("ubi_plugin.jsonl", THREE, "from 'user_query', and not from 'query'"),
        ("list.json", THREE, ""),
        ("noheader_kw.csv", THREE | {"keywords": 1}, ""),
        ("ga4_report.csv", {"reset password": 40}, "no query: 2, such as (not set)"),
        ("ga4_explore.csv", {"reset password": 40, "refund policy": 20}, "no query: 1"),
        (
            "counts_digit.txt",
            {"iphone15": 40, "refund policy": 20, "opening hours": 7},
            "taken as query and count",
        ),
        ("long.txt", {"reset password": 1, "refund policy": 1}, "log: 1, such as"),
        ("mixed_bytes.txt", {"café crème": 5, "müller straße": 5, "reset password": 5}, "line 16"),
    ],
)
def test_logs_as_other_programs_write_them(faults, name, expected, note):
    counts, notes = counted(faults / "logs" / name)
    assert counts == expected and note in notes and bool(note) == bool(notes)


@pytest.mark.parametrize(
    ("name", "content", "bad_lines"),
    [
        ("a.txt", b"      2 late rent\n      1 deposit\n", 0),
        ("a.csv", b"late rent,2\ndeposit,1\nTotal,9\n", 0),
        ("a.csv", b"# --\nq,n\nlate rent,2\n\ndeposit,1\n\nDay,Visits\n1/1,4\n", 0),
        ("a.csv", b'query,count\nlate rent,2\n"open,1\ndeposit,1\nodd,n/a\n', 2),
        ("a.csv", b"query,count\nlate rent,2\nkeys, lost,1\ndeposit,1\n", 1),
        (
            "a.csv",
            b"# ----,\nNth day,n\n" + b"1,2\n" * 60 + b",\n# x,\nq,n\nlate rent,2\ndeposit,1",
            0,
        ),
        (
            "a.log",
            b'ent"}\n{"q": "late rent", "n": 2}\n{"q": "deposit"}\n{"day": 1}\n{"q": "x"}\n',
            2,
        ),
        ("a.json", b'{"hits": {"hits": [{"_source": {"q": "late rent", "n": 2}}, "deposit"]}}', 0),
        ("a.txt", b"late rent\n" + bytes(300) + b"\xff\x81\nlate rent\ndeposit\n", 1),
    ],
)
def test_others_of_those_kinds(tmp_path, name, content, bad_lines):
    (tmp_path / name).write_bytes(content)
    counts, notes = counted(tmp_path / name)
    counts.pop("x", None)
    assert counts == {"late rent": 2, "deposit": 1}
    assert f"log: {bad_lines}," in notes if bad_lines else "Set aside" not in notes


def test_a_workbook_with_one_column_and_no_heading_loses_no_row(tmp_path):
    pd.Series(["rent", "keywords", "deposit"]).to_excel(
        tmp_path / "a.xlsx", header=False, index=False
    )
    assert list(counted(tmp_path / "a.xlsx")[0]) == ["rent", "keywords", "deposit"]


@pytest.mark.parametrize(
    ("name", "content", "queries"),
    [
        ("a.csv", "# ---\n# Search terms\n# ---\nSearch term,Users\nrent,1", ["rent"]),
        ("a.csv", "Site report\nquery\nrent", ["rent"]),
        ("a.csv", "Period,January\nquery,2024\nrent,1", ["rent"]),
        ("a.csv", "rent,4\nkeywords,3", ["rent", "keywords"]),
        ("a.csv", 'question\n"Why?\nHow?"\nrent', ["Why? How?", "rent"]),
        ("a.csv", 'id, query\n1, "rent, late"', ["rent, late"]),
        ("a.txt", "rent\nseo, keywords\n\nquery\nkeys", ["rent", "seo, keywords", "query", "keys"]),
        ("a.txt", "cup, 2018\nvote, 2020", ["cup, 2018", "vote, 2020"]),
        ("a.tsv", "q1\trent\nq2\tkeywords", ["rent", "keywords"]),
        ("a.txt", " query | n\n-------+--\n rent  | 3\n(1 row)\n", ["rent"]),
        ("a.txt", "q1\t401\nq2\t404", ["401", "404"]),
    ],
)
def test_titles_headings_and_queries_are_told_apart(tmp_path, name, content, queries):
    (tmp_path / name).write_text(content)
    assert list(logs.read(tmp_path / name)[0].values()) == queries


def test_a_huge_cell_beside_a_query_does_not_lose_it(tmp_path):
    csv.field_size_limit(131_072)  # as it is until a table has been read
    (tmp_path / "a.csv").write_text(f"query,reply\nrent,{'x' * 200_000}\ndeposit,y\n")
    assert list(logs.read(tmp_path / "a.csv")[0].values()) == ["rent", "deposit"]
