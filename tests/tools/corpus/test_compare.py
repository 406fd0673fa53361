import json

import ir_measures
import pandas as pd
import pytest

import goldless
from goldless.cli import main
from goldless.paths import SAMPLE
from goldless.runtime.provenance import used
from goldless.search.data import corpora
from goldless.search.data.trec import Topics
from goldless.search.engines.encoders import Encoder
from goldless.search.engines.passages import passages
from goldless.search.engines.systems import Systems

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
        (score,) = ir_measures.calc_aggregate([ir_measures.nDCG @ 10], qrels, run).values()
        assert score == pytest.approx(row.ndcg, abs=1e-5)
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
    assert "were not searched" in " ".join(both.summary["notes"]) and "given" not in alone.summary


def test_judgments_need_the_corpuss_own_ids(options):
    table = pd.DataFrame({"article": ["0"], "text": ["One sentence. And another."]})
    with pytest.raises(goldless.InputError, match="--column id=NAME"):
        goldless.compare_search(table, **options, **GIVEN)


def test_no_text_is_embedded_twice(options, monkeypatch):
    seen, compute = [], Encoder._compute
    monkeypatch.setattr(
        Encoder, "_compute", lambda self, texts: seen.extend(texts) or compute(self, texts)
    )
    goldless.compare_search(BEIR, max_queries=20, **options, **GIVEN)
    assert len(seen) == len(set(seen)) == 64 + 20 + 20 + 32
    used.clear()
    goldless.compare_search(BEIR, max_queries=20, **options, **GIVEN)
    assert not used.computed


def test_another_engines_run_joins_the_ranking_only_by_its_hard_queries(options, tmp_path):
    goldless.compare_search(BEIR, tmp_path, **options, **GIVEN)
    for style in ("hard", "given"):
        judgments = (
            line.split() for line in (tmp_path / f"qrels/{style}.txt").read_text().splitlines()
        )
        (tmp_path / style).write_text(
            "".join(f"{q} Q0 {d} 1 {grade} x\n" for q, _, d, grade in judgments)
        )
    runs = {"../oracle:hard": tmp_path / "hard", "late:given": tmp_path / "given"}
    result = goldless.compare_search(BEIR, tmp_path, runs=runs, **options, **GIVEN)
    assert result.summary["recommended"] == "../oracle" and result.table["ndcg"][0] == 1
    assert (
        "late" not in result.summary["ranking"] and result.summary["given"]["ranking"][0] == "late"
    )
    assert "suspiciously good" in " ".join(result.summary["notes"])
    assert {path.name for path in (tmp_path / "runs").iterdir()} == {
        "hard",
        "title",
        "sentence",
        "given",
    }
    with pytest.raises(goldless.InputError, match="answers none of the hard queries"):
        goldless.compare_search(BEIR, runs={"mixed up:hard": tmp_path / "given"}, **options)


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
