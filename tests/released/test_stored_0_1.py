"""What release 0.1 wrote must always open. Never edit or remake the files in 0.1/.

They come from the bundled sample. The sheet is marked from its model-labelled gold answers. For
its size, the run keeps its manifest, claims and tables, but only one notebook.
"""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import goldless
from goldless.cli import main
from goldless.qa.trust.calibrator import Calibrator
from goldless.reporting import all_claims
from goldless.search.data import corpora
from goldless.search.querying import central, paraphrase
from goldless.study import manifest
from goldless.study.execution import execute

RELEASE = Path(__file__).with_name("0.1")


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(RELEASE / "stored", tmp_path / "stored")


def test_a_runs_tables_give_the_figures_that_they_gave(stored):
    """Some intervals were too narrow, and the verdicts' rules have changed. The figures stand."""
    then = pd.read_csv(stored / "run/claims.csv", index_col="claim")
    now = all_claims.gather(lambda name: manifest.read_table(stored / "run" / name)).set_index(
        "claim"
    )
    kept = then.index.intersection(now.index)
    assert all(text.startswith("Ours: ") for text in then.index.difference(kept))
    assert len(kept) > 0.8 * len(then)
    unrelated = kept[kept.str.contains("beats untuned BERT")]  # they compared two other models
    assert list(now.loc[unrelated, "verdict"]) == ["not testable here"] * 2
    kept, columns = kept.difference(unrelated), ["paper", "ours", "notebook"]
    pd.testing.assert_frame_equal(now.loc[kept, columns], then.loc[kept, columns], atol=1e-5)


def test_a_run_is_continued_compared_and_rendered(stored, tmp_path):
    run, out = str(stored / "run"), str(tmp_path / "out")
    assert main(["run", "--only", "04,05,07,12", "--from", run, "--out", out]) == 0
    tables = (pd.read_csv(Path(folder, "tables/table1.csv")) for folder in (out, run))
    now, then = tables
    pd.testing.assert_frame_equal(now[then.columns], then, rtol=1e-4)
    assert main(["compare", run, out]) == 0
    assert main(["site", run]) == 0 and (stored / "run/site/01_qa_data.html").is_file()


def test_a_runs_queries_and_paraphrases_open(stored):
    tables = stored / "run/tables"
    asked = central.load(tables / "queries.csv", corpora.load("sample:rulings"))
    reworded = paraphrase.paraphraser(str(tables / "paraphrases.csv"))(list(asked["text"]), "pt")
    assert len(asked) == 20 and reworded == list(pd.read_csv(tables / "paraphrases.csv").paraphrase)


def test_a_qa_folder_opens_and_its_marks_still_count(stored):
    folder = stored / "qa"
    then = goldless.AnswerAssessment.load(folder)
    assert then.summary == json.loads((folder / "summary.json").read_text())
    sheet = (folder / "to_label.csv").read_bytes()
    options = {"labels": folder / "to_label.csv", "to_label": 12, "report": False}
    now = goldless.assess_answers(stored / "questions.csv", out=folder, **options)
    assert (folder / "to_label.csv").read_bytes() == sheet
    assert list(now.table["answer"]) == list(then.table["answer"])
    for key in ("labels", "estimated_accuracy", "interval"):
        assert now.summary[key] == pytest.approx(then.summary[key], abs=0.01)


def test_a_search_folder_opens_and_is_written_again(stored):
    folder = stored / "search"
    then = goldless.SearchComparison.load(folder)
    options = {"encoders": [], "max_documents": 20, "report": False}
    now = goldless.compare_search("sample:documents", out=folder, **options)
    assert list(now.table["ndcg"]) == pytest.approx(list(then.table["ndcg"]), abs=1e-4)
    assert not list(folder.rglob("*.edited-*"))


def test_a_calibrator_gives_the_probabilities_that_it_gave(stored):
    assert Calibrator.load(stored / "calibrator.json").trained_on["questions"]
    now = goldless.assess_answers(stored / "questions.csv", calibrator=stored / "calibrator.json")
    then = json.loads((stored / "calibrated.json").read_text())
    assert list(now.table["p_correct"]) == pytest.approx(then, abs=0.005)


@pytest.mark.parametrize(("name", "folder"), [("your_questions", "qa"), ("your_corpus", "search")])
def test_a_copy_of_a_tools_notebook_reports_on_its_folder(stored, tmp_path, name, folder):
    shutil.unpack_archive(RELEASE / "notebooks.zip", tmp_path)
    target = tmp_path / "executed.ipynb"
    execute(tmp_path / f"{name}.ipynb", target, {"saved": str(stored / folder)}, {})
    assert "image/png" in target.read_text("utf-8")
