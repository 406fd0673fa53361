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
        ("log.txt", "fine\n" + "x" * 2001, "line 2: a query has over"),
        ("log.txt", "late rent\t12\ndeposit\t3\n", "no column 'query'"),
        ("log.csv", "typed,day\nrent,1\n", "no column 'query'"),
        ("log.jsonl", '{"day": 1, "query": {"match": "rent"}}', "line 1: the query must be text"),
    ],
)
def test_a_file_that_is_no_log_is_refused(name, content, cause, tmp_path):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=cause):
        logs.read(tmp_path / name)
