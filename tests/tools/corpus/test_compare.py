import json
from types import SimpleNamespace

import ir_measures
import numpy as np
import pandas as pd
import pytest

import goldless
from goldless.cli import main
from goldless.paths import SAMPLE
from goldless.progress import duration
from goldless.runtime.provenance import used
from goldless.search.data import corpora, trec
from goldless.search.data.trec import Topics
from goldless.search.engines.encoders import Encoder
from goldless.search.engines.passages import passages
from goldless.search.engines.systems import Systems
from goldless.search.evaluation import track_record
from goldless.search.querying.recipe import hold_out
from goldless.tools.corpus import candidates, estimate

BEIR = SAMPLE / "documents"
GIVEN = {"queries": BEIR / "queries.jsonl", "qrels": BEIR / "qrels/test.tsv"}


@pytest.fixture
def options(tiny):
    return {"encoders": [tiny("bert", head=False)], "report": False}


def test_a_folder_of_notes_gives_standard_files_and_a_report(tiny, tmp_path, capsys):
    notes, out = tmp_path / "my notes", tmp_path / "my notes/out"
    notes.mkdir()
    for document in corpora.load("sample:documents"):
        (notes / f"<{document.id}> $a$.md").write_text(
            "# " + document.text.replace("\n\n", "\n"), "utf-16"
        )
    (notes / "photo.png").write_bytes(b"\x89PNG")
    assert (
        main(["search", str(notes), "--out", str(out), "--encoder", str(tiny("bert", head=False))])
        == 0
    )

    printed = capsys.readouterr()
    assert (
        "Expected time" in printed.err and "photo.png" in printed.err and "too small" in printed.out
    )
    result = goldless.SearchComparison.load(out)
    assert result.summary["ranking"] == list(result.table.sort_values("ndcg")["system"][::-1])
    assert result.summary["ranking"][-1].startswith("bert")  # its weights are random
    qrels = list(ir_measures.read_trec_qrels(str(out / "qrels/hard.txt")))
    for row in result.table.itertuples():
        run = ir_measures.read_trec_run(str(out / f"runs/hard/{row.system}.trec"))
        measures = [ir_measures.nDCG @ 10, ir_measures.R @ 10, ir_measures.RR @ 10]
        scores = ir_measures.calc_aggregate(measures, qrels, list(run))
        ours = [row.ndcg, row.recall, row.mrr]
        assert [scores[measure] for measure in measures] == pytest.approx(ours, abs=1e-5)
    left = {d.id: d.text for d in corpora.load(str(out / "held_out"))}
    queries = dict(line.split("\t") for line in (out / "queries/hard.tsv").read_text().splitlines())
    assert all(queries[qrel.query_id] not in left[qrel.doc_id] for qrel in qrels)
    assert len(corpora.load(str(notes))) == 64  # the results are not documents
    page = (out / "report.html").read_text("utf-8")
    assert "&lt;doc-" in page and "<doc-" not in page and "data:image/png" in page


def test_given_queries_are_scored_and_leave_the_ranking_alone(options):
    alone, both = (
        goldless.compare_search(BEIR, max_documents=50, **options, **more) for more in ({}, GIVEN)
    )
    columns = ["system", "ndcg", "low", "high", "tied"]
    pd.testing.assert_frame_equal(alone.table[columns], both.table[columns])
    assert both.table.set_index("system").loc["bm25", "ndcg_given"] > 0.5
    final = both.table.sort_values("ndcg_given", ascending=False, kind="stable")["system"]
    assert (alone.summary["basis"], both.summary["basis"]) == ("generated", "qrels")
    assert both.summary["recommended"] == final.iloc[0] == both.summary["final_ranking"][0]
    assert alone.summary["final_ranking"] == both.summary["ranking"]
    assert "were not searched" in " ".join(both.summary["notes"]) and "given" not in alone.summary


def test_judgments_need_the_corpuss_own_ids(options):
    table = pd.DataFrame({"article": ["0"], "text": ["One sentence. And another."]})
    with pytest.raises(goldless.InputError, match="--column id=NAME"):
        goldless.compare_search(table, **options, **GIVEN)


def test_no_text_is_embedded_twice(options, monkeypatch):
    seen, compute = [], Encoder._with_bar
    monkeypatch.setattr(
        Encoder,
        "_with_bar",
        lambda self, texts, role: seen.extend(texts) or compute(self, texts, role),
    )
    goldless.compare_search(BEIR, max_queries=20, **options, **GIVEN)
    assert len(seen) == len(set(seen)) == 64 + 20 + 20 + 32
    used.clear()
    goldless.compare_search(BEIR, max_queries=20, **options, **GIVEN)
    assert not used.computed


def test_fast_is_named_and_ranks_much_alike(options):
    exact, fast = (goldless.compare_search(BEIR, max_queries=20, fast=f, **options) for f in (0, 1))
    (route,) = fast.summary["routes"].values()
    assert fast.summary["fast"] and "int" in route and "ran in 8 bits" in str(fast)
    assert "8 bits" not in str(exact)
    assert list(fast.table["ndcg"]) == pytest.approx(list(exact.table["ndcg"]), abs=0.05)


def test_the_expected_time_is_the_pace_of_a_share_times_what_is_not_cached(options, monkeypatch):
    """A stand-in clock advances by a second for each hundred characters that are embedded."""
    held, now = hold_out(corpora.load("sample:documents"), "en", 20), [0.0]
    encoder = Encoder(options["encoders"][0])
    parts = passages([d.text for d in held.documents], encoder)[0]
    encoder.embed(parts[::2], "passage")
    truth = sum(map(len, [*parts[1::2], *held.queries["text"]])) / 100 + candidates.OTHER_SECONDS

    def vectors(texts, role):
        now[0] += sum(map(len, texts)) / 100
        yield from real_vectors(texts, role)

    real_vectors = encoder.vectors
    monkeypatch.setattr(encoder, "vectors", vectors)
    monkeypatch.setattr(candidates, "time", SimpleNamespace(perf_counter=lambda: now[0]))
    said = candidates.expected_time(held, [encoder], twice=False)
    assert said == f"Expected time: about {duration(truth)}." and now[0] < truth / 3


def test_another_engines_run_joins_the_ranking_only_by_its_hard_queries(options, tmp_path):
    goldless.compare_search(BEIR, tmp_path, **options, **GIVEN)
    judged = (line.split() for line in (tmp_path / "qrels/given.txt").read_text().splitlines())
    (tmp_path / "given").write_text("".join(f"{q} Q0 {d} 1 {g} x\n" for q, _, d, g in judged))
    runs = {"../copy:hard": tmp_path / "runs/hard/bm25.trec", "late:given": tmp_path / "given"}
    result = goldless.compare_search(BEIR, tmp_path, runs=runs, **options, **GIVEN)
    scores = result.table.set_index("system")["ndcg"]
    assert "../copy" in result.summary["ranking"] and scores["../copy"] == scores["bm25"]
    assert (
        "late" not in result.summary["ranking"] and result.summary["given"]["ranking"][0] == "late"
    )
    assert result.summary["recommended"] == "late"
    assert {path.name for path in (tmp_path / "runs").iterdir()} == {
        "hard",
        "title",
        "sentence",
        "given",
    }
    with pytest.raises(goldless.InputError, match="answers none of the hard queries"):
        goldless.compare_search(BEIR, runs={"mixed up:hard": tmp_path / "given"}, **options)


def test_a_run_on_the_original_documents_is_never_recommended(options, tmp_path):
    honest = goldless.compare_search(BEIR, tmp_path, **options)
    asked = Topics(trec.read_queries(tmp_path / "queries/hard.tsv"), {})
    run = Systems(corpora.load(str(BEIR)), "en", {}).runs_by_style({"s": asked})["s"]["bm25"]
    scored = {q: {d: -rank for rank, d in enumerate(found)} for q, found in run.items()}
    runs = {"first:hard": run, "second:hard": scored}
    result = goldless.compare_search(BEIR, tmp_path, runs=runs, **options)
    assert result.table["ndcg"].tail(2).min() > 0.95 > honest.table["ndcg"].max()
    for key in ("ranking", "recommended", "tied", "verdict"):
        assert result.summary[key] == honest.summary[key]
    assert [note.split()[:3] for note in result.summary["notes"]] == [
        [name, "is", "suspiciously"] for name in ("first", "second")
    ]
    assert goldless.SearchComparison.load(tmp_path).table["rank"].isna().sum() == 2


@pytest.mark.parametrize(("lost", "tied"), [(40, []), (2, ["quick"])])
def test_generated_queries_give_a_leader_and_a_shortlist_with_its_record(lost, tied):
    """`slow` finds 160 of 200 documents, `quick` `lost` fewer, and `poor` 20."""
    qrels = {f"q{n}": {f"d{n}": 1} for n in range(200)}
    found = {"poor": 20, "quick": 160 - lost, "slow": 160}
    runs = {name: {f"q{n}": [f"d{n}"] for n in range(count)} for name, count in found.items()}
    styles = {"hard": Topics(dict.fromkeys(qrels, "text"), qrels)}
    costs = pd.DataFrame({"system": list(found), "query_ms": [1, 2, 9], "index_mb": 1})
    summary = estimate.summarise(
        estimate.systems_table(styles, {"hard": runs}, costs, 0), 200, styles, []
    )
    assert (summary["recommended"], summary["tied"]) == ("slow", tied)
    assert summary["ranking"] == ["slow", "quick", "poor"]
    assert summary["shortlist"] == ["slow", "quick"] and "ahead of every" not in summary["verdict"]
    record = track_record.shipped()
    assert f"on {record.leader_was_best} of {record.collections} collections" in summary["verdict"]
    assert f"held the best on {record.shortlist_held_best} of them" in summary["verdict"]


def test_a_retriever_added_as_the_manual_says_is_scored_and_timed():
    class LastFirst:
        def search(self, queries, depth):
            return [np.array([1, 0])[:depth] for _ in queries]

    systems = Systems([corpora.Document("a", "fox"), corpora.Document("b", "hen")], "en", {})
    systems.add("mine", LastFirst())
    scores = systems.ndcg_table({"s": Topics({"q": "fox"}, {"q": {"b": 1}})})
    assert (scores["mine"].item(), scores["bm25"].item(), systems.kinds["mine"]) == (1, 0, "other")
    assert list(systems.costs(["fox"])["system"]) == ["bm25", "bm25-unstemmed", "mine"]


def test_given_prefixes_are_used_and_named(options, tmp_path, capsys):
    (model,) = options["encoders"]
    command = ["search", str(BEIR), "--out", str(tmp_path), "--encoder", str(model), "--no-report"]
    assert main([*command, "--prefixes", model.name, "ask: ", ""]) == 0
    assert "reads 'ask: ' before queries, '' before documents" in capsys.readouterr().out
    assert goldless.SearchComparison.load(tmp_path).summary["similarity"] == {model.name: "cosine"}
    assert main([*command, "--prefixes", "another", "ask: ", ""]) == 2


@pytest.mark.parametrize("name", ["corpus", "encoders", "runs", "prefixes", "paraphraser", "qrels"])
def test_another_type_is_refused_without_showing_the_data(name):
    with pytest.raises(goldless.InputError, match="must be") as error:
        goldless.compare_search(**{"corpus": BEIR, "encoders": []} | GIVEN | {name: b"secret"})
    assert "secret" not in str(error.value)


def test_the_end_of_a_long_document_is_found_by_an_encoder(tiny):
    documents = corpora.load("sample:documents")[:12]
    filler = " ".join(document.text for document in corpora.load("sample:documents")[12:])
    encoder = Encoder(tiny("bert", head=False))
    systems = Systems([*documents, corpora.Document("long", filler)], "en", {"e": encoder})
    (run,) = systems.runs_by_style({"s": Topics({"q": passages([filler], encoder)[0][-1]}, {})})[
        "s"
    ]["e"].values()
    assert run[0] == "long" and sorted(run) == sorted([*(d.id for d in documents), "long"])


def test_paraphrases_from_a_file_are_a_style_and_copies_are_counted(options, tmp_path):
    goldless.compare_search(BEIR, tmp_path, **options)
    result = goldless.compare_search(BEIR, paraphraser=tmp_path / "queries/hard.tsv", **options)
    assert result.table["ndcg_paraphrase"].equals(result.table["ndcg"])
    assert "30 only copy" in result.summary["notes"][0]
    assert (
        json.loads((tmp_path / "summary.json").read_text())["ranking"] == result.summary["ranking"]
    )
