"""Run files as systems, and `--judge`."""

import json

import ir_measures
import pandas as pd
import pytest

import goldless
from goldless import InputError
from goldless.cli import main
from goldless.search.data import trec
from goldless.tools.changes import compare_results

PAGES = [{"id": f"p{n}", "text": f"{animal} {n}"} for n, animal in enumerate(["bee", "wasp"] * 6)]


def test_runs_alone_from_the_command_to_the_marks(contest, tmp_path, press, capsys):
    (tmp_path / "log.tsv").write_bytes(trec.queries_file(contest.queries))
    out = tmp_path / "out"
    command = ["search", "--out", str(out), "--queries", str(tmp_path / "log.tsv")]
    for name, run in contest.runs.items():
        (tmp_path / name).write_bytes(trec.run_file(run, name))
        command += ["--run", f"{name}={tmp_path / name}"]
    keen = contest.file("keen.qrels", contest.judged.models["a keen judge"])
    assert main([*command, "--judge", str(keen), "--to-judge", "60"]) == 0
    assert capsys.readouterr().out.startswith("Use 1. With no marks, by the judge keen, it")
    page = (out / "report.html").read_text("utf-8")
    assert page.index("Use 1.") < page.index("data:image/png") < page.index("<table")

    sheet = contest.marked(pd.read_csv(out / "to_judge.csv", dtype=str))
    assert sheet["document"].equals(sheet["document_id"])
    (out / "report.ipynb").unlink()
    assert "It agrees with" in press(out, "".join(sheet["relevant"].str[0]) + "q")
    by_key = goldless.SearchComparison.load(out).summary
    by_file = contest.compare(judges=keen, judgments=sheet).summary
    assert by_key["judges"] == by_file["judges"] and by_key["verdict"] == by_file["verdict"]
    (judge,) = by_key["judges"]
    grades = contest.judged.models["a keen judge"]
    says_yes = [grades[q][d] >= 2 for q, d in sheet[["query_id", "document_id"]].to_numpy()]
    assert judge["agreement"] == (sheet["relevant"].eq("yes") == says_yes).mean()
    assert (judge["marks"], judge["scale"], by_key["judgments"]["marks"]) == (60, [0, 3], 60)


@pytest.mark.parametrize("top", [3, 10, 20])
def test_runs_with_qrels_score_as_ir_measures_says(contest, tmp_path, top):
    (tmp_path / "log.tsv").write_bytes(trec.queries_file(contest.queries))
    out = tmp_path / "out"
    result = contest.compare(out, queries=tmp_path / "log.tsv", qrels=contest.qrels, top=top)
    measures = [ir_measures.nDCG @ top, ir_measures.R @ top, ir_measures.RR @ top]
    for row in result.deciding.itertuples():
        run = list(ir_measures.read_trec_run(str(out / f"runs/given/{row.system}.trec")))
        oracle = ir_measures.calc_aggregate(measures, contest.judged.official, run)
        assert [row.ndcg, row.recall, row.mrr] == pytest.approx([oracle[m] for m in measures])
    assert f"nDCG@{top}" in str(result)


def test_a_mark_of_an_id_does_not_move_to_another_id(contest):
    sheet = contest.marked(contest.compare().to_judge)
    gone = sheet["document_id"][0]
    state = contest.compare(judgments=sheet, exclude=gone).summary["judgments"]
    assert state["unused"] == sheet["document_id"].eq(gone).sum()


def test_qrels_serve_as_a_persons_marks(contest):
    summary = contest.compare(judgments=contest.qrels).summary
    assert summary["judgments"]["unmarked"] == 0 and list(summary["markers"]["counts"]) == [
        "official"
    ]
    assert summary["final_ranking"] == ["1", "8", "12"]


def test_each_file_of_qrels_is_one_persons_on_its_own_scale(contest, tmp_path):
    id_ = contest.runs["1"]["q0"][0]
    for person, name, text in [
        ("ana", "qrels.txt", f"q0 0 {id_} 3\n"),
        ("ben", "qrels.txt", f"q0 0 {id_} 1\n"),
        ("cy", "by_text.json", json.dumps({"About q0": {id_: 1}})),
    ]:
        (tmp_path / person).mkdir()
        (tmp_path / person / name).write_text(text)
    markers = contest.compare(judgments=sorted(tmp_path.glob("*/*"))).summary["markers"]
    assert list(markers["counts"]) == ["ana/qrels", "ben/qrels", "by_text"]
    assert (markers["in_common"], markers["agreement"]) == (1, 1)


def test_a_sheet_that_pandas_saved_as_json_is_still_a_sheet(contest, tmp_path):
    contest.marked(contest.compare().to_judge).to_json(tmp_path / "marks.json")
    assert contest.compare(judgments=tmp_path / "marks.json").summary["judgments"]["marks"] == 25


def test_marks_of_ids_still_count_once_the_corpus_is_named():
    run = pd.DataFrame({"query": "stings", "doc_id": ["p1", "p3"], "rank": [1, 2]})
    options = {"queries": ["stings"], "runs": {"mine": run}}
    sheet = goldless.compare_search(**options).to_judge.assign(relevant="yes")
    result = goldless.compare_search(PAGES, encoders=[], judgments=sheet, **options)
    assert result.summary["judgments"]["marks"] == 2


def test_compare_goes_by_a_judge_and_not_by_the_rivals(contest, tmp_path):
    runs = contest.runs
    for name, own in {
        "old": {"live": runs["8"]},
        "rivals": {"live": runs["8"], "next": runs["1"]},
        "broken": {"live": {query: ids[::-1] for query, ids in runs["8"].items()}},
    }.items():
        contest.compare(tmp_path / name, runs=own, judges=contest.qrels)
        contest.compare(tmp_path / f"{name} marked", runs=own, judgments=contest.qrels)
    assert compare_results(tmp_path / "old", tmp_path / "broken").is_worse
    assert list(compare_results(tmp_path / "old", tmp_path / "rivals").table["change"]) == [0]
    with pytest.raises(InputError, match="falls when a good rival joins"):
        compare_results(tmp_path / "old marked", tmp_path / "rivals marked")


def test_every_form_of_a_judge_gives_the_same(contest, tmp_path):
    grades = contest.judged.models["a keen judge"]
    rows = [(f"About  {q}", id_, grade) for q in grades for id_, grade in grades[q].items()]
    table = pd.DataFrame(rows, columns=["query", "docid", "rating"])
    table.to_csv(tmp_path / "by_text.csv", index=False)
    table.rename(columns={"rating": "gpt"}).to_csv(tmp_path / "wide.csv", index=False)
    (tmp_path / "ranx.json").write_text(json.dumps(grades))

    def function(items):
        return [grades[item["query_id"]][item["document_id"]] for item in items]

    sources = [tmp_path / "by_text.csv", f"{tmp_path}/wide.csv#gpt", tmp_path / "ranx.json"]
    expected = contest.compare(judges=contest.file("keen", grades)).deciding
    for source in [*sources, table, grades, {"mine": grades}, function]:
        result = contest.compare(judges=source)
        pd.testing.assert_frame_equal(result.deciding, expected)
        assert result.summary["basis"] == "log" and result.summary["judgments"]["marks"] == 0


def test_marks_overrule_a_judge_that_has_it_backwards(contest):
    official = contest.judged.official
    backwards = {query: {d: 3 - g for d, g in official[query].items()} for query in official}
    first = contest.compare(judges=backwards, to_judge=100)
    result = contest.compare(judges=backwards, judgments=contest.marked(first.to_judge))
    assert (first.summary["recommended"], result.summary["recommended"]) == ("12", "1")
    assert "No marks have checked" in str(first)
    assert result.summary["judges"][0]["agreement"] == result.summary["judges"][0]["trust"] == 0


def test_a_list_of_relevant_documents_says_no_to_the_rest(contest):
    official = contest.judged.official
    both = {query: {d: int(g >= 2) for d, g in official[query].items()} for query in official}
    only_yes = {query: {d: 1 for d, g in both[query].items() if g} for query in both}
    listed, whole = contest.compare(judges=only_yes), contest.compare(judges=both)
    pd.testing.assert_frame_equal(listed.deciding, whole.deciding)
    assert "list only relevant documents" in str(listed)


def test_a_judge_may_miss_verdicts_or_say_nothing_useful(contest):
    half = dict(list(contest.judged.official.items())[:15])
    result = contest.compare(judges={"half": half, "kind": lambda items: ["yes"] * len(items)})
    assert "half has no verdict on" in str(result) and "kind says the same" in str(result)
    assert result.summary["verdict"].startswith("Use 1. With no marks, by the judge half, it")


def test_an_endpoint_is_asked_once_for_each_result_with_the_rubric(chat_endpoint):
    address, prompts = chat_endpoint(
        lambda prompt: "Yes" if '"document": "wasp' in prompt else "No"
    )
    runs = {"odd": {"q": ["p1", "p3"]}, "even": {"q": ["p0", "p2"]}}
    options = {"queries": {"q": "stings"}, "runs": runs, "rubric": "Only wasps count."}
    for _ in range(2):
        result = goldless.compare_search(PAGES, encoders=[], judges=address, **options)
    assert (
        result.summary["recommended"] == "odd" and result.summary["judges"][0]["name"] == "critic"
    )
    assert len(prompts) == 4 and all("Only wasps count." in prompt for prompt in prompts)
    with pytest.raises(InputError, match="needs the documents' texts"):
        goldless.compare_search(judges=address, **options)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"judges": {"other": {"d1": 0}}}, "no grade for any of the log's queries"),
        ({"judges": {"q0": {"other": 1}}}, "no verdict on any result"),
        ({"judges": {"q0": {"d1": "maybe"}}}, "'maybe' is no score"),
        ({"judges": "missing.qrels"}, "missing.qrels"),
        ({"judges": lambda items: [1]}, "It returned 1"),
        ({"runs": {"x": {"other": ["d1"]}}}, "whose ids are like 'q0'"),
        ({"runs": {"x": {"q0": ["d1"]}, "X:given": {"q0": ["d1"]}}}, "no other system has"),
        ({"exclude": "typo"}, "matches no document"),
        ({"exclude": "*"}, "any result to score"),
        ({"runs": pd.DataFrame({"query": ["q0"]})}, "must be a dictionary"),
        ({"top": 0}, "top"),
        ({"top": 101}, "from 1 to 100"),
        ({"passages": True}, "without a corpus"),
        ({"columns": {"count": "n"}}, "only with --by-frequency"),
    ],
)
def test_a_mistake_is_refused_with_its_cause(contest, options, cause):
    with pytest.raises(InputError, match=cause):
        contest.compare(**options)
