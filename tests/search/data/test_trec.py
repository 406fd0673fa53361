import pytest
from hypothesis import given
from hypothesis import strategies as st

from goldless import InputError
from goldless.search.data import trec
from goldless.search.data.run_files import read_run
from goldless.tools.corpus.read import judged_topics, other_runs


@pytest.mark.parametrize(
    ("queries", "qrels"),
    [
        (
            '{"_id": "1", "text": "red fox"}\n{"_id": "2", "text": "x"}',
            "query-id\tcorpus-id\tscore\n1\t007\t2\n",
        ),
        ("1\tred fox\r\n2\tx\r\n", "1 0 007 2\n2 0 008 -1\n"),
        ("<top>\n<num> Number: 1\n<title> red\nfox\n<desc> Not this</top>", "1\tQ0\t007\t2"),
        ("<topics><topic><number>1</number><query>red fox</query></topic></topics>", "1 0 007 2"),
        ('<topics>\n<topic number="1" type="a">\n<query>red&#32;fox</query></topic>', "1 0 007 2"),
    ],
)
def test_beirs_and_trecs_layouts(tmp_path, queries, qrels):
    (tmp_path / "q").write_text(queries)
    (tmp_path / "r").write_text(qrels)
    assert trec.read_topics(tmp_path / "q", tmp_path / "r") == trec.Topics(
        {"1": "red fox"}, {"1": {"007": 2}}
    )


@given(st.lists(st.text("a %20\t\u00a0é", min_size=1), min_size=1, max_size=4, unique=True))
def test_any_ids_survive_a_run_file(tmp_path_factory, ids):
    path = tmp_path_factory.mktemp("run") / "run"
    path.write_bytes(trec.run_file({"q": ids}, "my engine"))
    assert [trec.unescape_id(id_, ids) for id_ in read_run(path)["q"]] == ids


def test_a_run_is_ordered_by_score_and_a_bad_line_is_named(tmp_path):
    (tmp_path / "run").write_text("q Q0 a 1 0.1 x\nq Q0 b 2 0.9 x\nq Q0 b 3 0.0 x\n")
    assert read_run(tmp_path / "run") == {"q": ["b", "a"]}
    (tmp_path / "run").write_text("q Q0 a 1 0.1 x\nq Q0 b 2 high x\n")
    with pytest.raises(InputError, match="line 2: write it as"):
        read_run(tmp_path / "run")


def test_a_topic_without_a_title_is_asked_by_its_own_description(tmp_path):
    first = "<top>\n<num> Number: 201\n<desc> Description:\nWho sells maps?\n</top>\n"
    (tmp_path / "q").write_text(f"{first}<top>\n<num> 202\n<title> mill\n<desc> Where?\n</top>")
    assert trec.read_queries(tmp_path / "q") == {"201": "Who sells maps?", "202": "mill"}
    (tmp_path / "q").write_text(f"{first}<top>\n<num> 202\n</top>")
    with pytest.raises(InputError, match="topic 2 needs"):
        trec.read_queries(tmp_path / "q")


def test_topic_051_meets_the_judgments_and_the_run_of_51(tmp_path):
    files = {"q": "<top><num> Number: 051\n<title> Topic: mill</top>", "r": "51 0 d 1"}
    for name, text in (files | {"run": "51 Q0 d 1 1.0 x"}).items():
        (tmp_path / name).write_text(text)
    topics = trec.read_topics(tmp_path / "q", tmp_path / "r")
    assert topics == trec.Topics({"051": "mill"}, {"051": {"d": 1}})
    runs = other_runs({"x:given": tmp_path / "run"}, {"given": topics}, {"d"}, [], [])
    assert runs == {"given": {"x": {"051": ["d"]}}}


@pytest.mark.parametrize(("ids", "meant"), [({"a b", "a%20b"}, "a%20b"), ({"a b"}, "a b")])
def test_a_judged_id_is_first_taken_as_it_stands(tmp_path, ids, meant):
    (tmp_path / "q").write_text("1\tmill")
    (tmp_path / "r").write_text("1 0 a%20b 1")
    assert judged_topics(tmp_path / "q", tmp_path / "r", ids, []).qrels == {"1": {meant: 1}}


@pytest.mark.parametrize(
    ("name", "run"),
    [
        ("eq.trec", {"q1": ["d1", "d2", "d3", "d4", "d5", "d6"]}),
        ("marco.tsv", {"q1": ["d1", "d2"]}),
        ("ranx_run.json", {"q1": ["d1", "d2"], "q2": ["d2"]}),
    ],
)
def test_runs_as_other_programs_export_them(faults, name, run):
    assert read_run(faults / "exports" / name) == run


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("scores.tsv", "q\ta\t0.2\nq\tb\t7.5\n"),
        ("from_zero.txt", "q b 0.0\nq a 1.0\n"),
        ("whole_scores.txt", "q b 2\nq a 1\n"),
        ("colbert.tsv", "q\tb\t1\t20.5\nq\ta\t2\t19\n"),
        ("pandas.json", '{"qid": ["q", "q"], "docno": ["a", "b"], "score": [1, 2]}'),
        ("table.csv", "Query ID;Doc ID;Score\nq;a;0,2\nq;b;0,9\n"),
        ("table.csv", "query_id,query,doc_id,rank\nq,red fox,a,2\nq,red fox,b,1\nr,hen,,\n"),
        ("rows.jsonl", '{"qid": "q", "pid": "a", "rank": 2}\n{"qid": "q", "pid": "b", "rank": 1}'),
        ("lists.json", '{"q": ["b", "a"]}'),
    ],
)
def test_other_layouts_of_a_run(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert read_run(tmp_path / name) == {"q": ["b", "a"]}


@pytest.mark.parametrize(
    ("text", "note"),
    [("q Q0 a 0 1 x\nq Q0 b 0 1 x\n", "by lot"), ("q Q0 a 1 0.1 x\nq Q0 b 2 0.9 x\n", "distances")],
)
def test_a_doubtful_order_gets_a_note(tmp_path, text, note):
    (tmp_path / "run").write_text(text)
    notes = []
    read_run(tmp_path / "run", notes)
    assert len(notes) == 1 and note in notes[0]


def test_a_query_is_found_however_its_accents_are_encoded():
    assert trec.query_finder({"q": "caf\u00e9 hours"})("Cafe\u0301  hours") == "q"


def test_tabs_let_an_id_hold_spaces(tmp_path):
    (tmp_path / "run").write_text("q\tHow to pay\t1\n")
    assert read_run(tmp_path / "run") == {"q": ["How to pay"]}


def test_a_grade_is_preferred_to_a_systems_score(tmp_path):
    (tmp_path / "graded.csv").write_text("query_id,doc_id,score,relevance\nq,a,17,0\n")
    assert trec.read_qrels(tmp_path / "graded.csv") == {"q": {"a": 0}}


def test_judgments_as_ranx_and_quepid_export_them(faults, tmp_path):
    assert trec.read_qrels(faults / "exports/ranx_qrels.json") == {"q1": {"d1": 1}, "q2": {"d2": 2}}
    (tmp_path / "log.txt").write_text("Reset password\nrefund policy\nopening hours\n")
    ids = {"d1", "d2", "d3"}
    topics = judged_topics(tmp_path / "log.txt", faults / "exports/quepid_basic.csv", ids, [])
    by_text = {topics.queries[query]: grades for query, grades in topics.qrels.items()}
    assert by_text == {"Reset password": {"d1": 3, "d2": 0}, "refund policy": {"d3": 1}}
