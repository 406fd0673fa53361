"""What release 0.2 wrote must always open. Never edit or remake the files in 0.2/.

They come from the bundled sample, and the sheets are marked from its model-labelled gold answers.
For its size, the run keeps its manifest, claims and tables, but only one notebook.
"""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import goldless
from goldless.cli import main
from goldless.study import manifest, measurements, runner
from goldless.study.execution import execute

RELEASE = Path(__file__).with_name("0.2")
FROM_TABLES = "04,05,07,11b,12"
REPLACED = "simulate_marking()"  # 11b has another method now. It is made again, from the tables


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(RELEASE / "stored", tmp_path / "stored")


def marks_in(sheet):
    rows = pd.read_csv(sheet, dtype=str, keep_default_na=False)
    rows = rows.filter(["id", "answer", "correct", "query_id", "document_id", "relevant"])
    return {tuple(row) for row in rows.to_numpy() if row[-1]}


@pytest.mark.whole
@pytest.mark.parametrize("notebooks", ["today's", "its own"])
def test_a_run_is_continued_with_no_data_or_model(stored, tmp_path, monkeypatch, capsys, notebooks):
    if notebooks == "its own":
        copies = shutil.copytree(runner.NOTEBOOKS, tmp_path / "copies")
        shutil.unpack_archive(RELEASE / "notebooks.zip", copies)
        monkeypatch.setattr(runner, "NOTEBOOKS", copies)
    run, out = stored / "run", tmp_path / "out"
    assert main(["run", "--only", FROM_TABLES, "--from", str(run), "--out", str(out)]) == 0
    taken = 6 if notebooks == "its own" else 5
    said = capsys.readouterr().out
    assert f"Other code made {taken} of the measurements taken: goldless 0.1.0." in said
    now, then = (pd.read_csv(folder / "claims.csv") for folder in (out, run))
    assert set(then["id"]) <= set(now["id"])
    now = now.set_index("id").loc[then["id"]].reset_index()[then.columns]
    if notebooks == "its own":
        assert main(["compare", str(run), str(out)]) == 0
    else:
        now, then = (rows[rows["notebook"] != "11b_search_marks"] for rows in (now, then))
    figures = ["id", "paper", "ours", "low", "high"]
    pd.testing.assert_frame_equal(now[figures], then[figures], rtol=1e-4, atol=1e-6)
    now = now.assign(otherwise=now["otherwise"].where(then["otherwise"].notna()))  # some are new
    # A majority of right answers is no longer taken for the paper's, which was of wrong ones.
    now, then = (rows[~rows["id"].str.match("qa-table-3/.*/majority")] for rows in (now, then))
    pd.testing.assert_frame_equal(now, then, rtol=1e-4, atol=1e-6)


def test_every_measurement_of_a_run_is_that_of_todays_notebook(stored):
    """The published run has today's code for each. A rename must not cost users their runs."""
    published = manifest.read(RELEASE.parents[2] / "outputs/published")["notebooks"]
    compared = 0
    for notebook, record in manifest.read(stored / "run")["notebooks"].items():
        codes = [today.code for today in measurements.saved_in(published[notebook]).values()]
        for saved in measurements.saved_in(record).values():
            assert any(map(saved.has_code, codes)) != (saved.name == REPLACED), saved.name
            compared += 1
    assert compared > 20


def test_a_run_is_rendered(stored):
    assert main(["site", str(stored / "run")]) == 0
    assert (stored / "run/site/01_qa_data.html").is_file()


@pytest.mark.parametrize(("name", "answers"), [("qa", None), ("qa_systems", ["A", "B"])])
def test_a_qa_folder_opens_and_its_marks_give_what_they_gave(stored, name, answers):
    folder, sheet = stored / name, stored / name / "to_label.csv"
    then, marks = goldless.AnswerAssessment.load(folder), marks_in(sheet)
    assert then.summary == json.loads((folder / "summary.json").read_text()) and len(marks) >= 12
    options = {"labels": sheet, "answers": answers, "report": False}
    now = goldless.assess_answers(stored / "questions.csv", folder, **options)
    assert list(now.table["answer"]) == list(then.table["answer"]) and marks_in(sheet) == marks
    for key in ("labels", "estimated_accuracy", "interval"):
        assert now.summary[key] == pytest.approx(then.summary[key], abs=0.01)


def test_a_search_folder_opens_and_its_marks_give_the_same_order(stored):
    """The estimator is another since then, so the scores are only near."""
    folder, sheet = stored / "search", stored / "search/to_judge.csv"
    then, marks = goldless.SearchComparison.load(folder), marks_in(sheet)
    options = {"encoders": [], "queries": stored / "log.txt", "max_queries": 12, "report": False}
    now = goldless.compare_search("sample:documents", folder, judgments=sheet, **options)
    assert now.summary["judgments"]["marks"] == len(marks) == 20 and marks_in(sheet) == marks
    assert list(now.deciding["ndcg"]) == pytest.approx(list(then.deciding["ndcg"]), abs=0.05)
    assert now.summary["final_ranking"] == then.summary["final_ranking"] and str(then)


def test_marking_goes_on_in_a_search_folder(stored, press):
    marks = marks_in(stored / "search/to_judge.csv")
    assert "21 pairs are marked" in press(stored / "search", "y")
    assert marks < marks_in(stored / "search/to_judge.csv")


def test_marking_goes_on_in_a_qa_folder(stored, press):
    """Its options name the questions by a whole path, which has to follow the copy."""
    options, sheet = stored / "qa/.goldless.options.json", stored / "qa/to_label.csv"
    record, marks = json.loads(options.read_text()), marks_in(sheet)
    record["options"]["questions"] = str(stored / "questions.csv")
    options.write_text(json.dumps(record))
    assert "from 13 labels" in press(stored / "qa", "y") and marks < marks_in(sheet)


def test_a_calibrator_gives_the_probabilities_that_it_gave(stored):
    now = goldless.assess_answers(stored / "questions.csv", calibrator=stored / "calibrator.json")
    then = json.loads((stored / "calibrated.json").read_text())
    assert list(now.table["p_correct"]) == pytest.approx(then, abs=0.005)


@pytest.mark.parametrize(
    ("name", "folder"), [("your_questions", "qa_systems"), ("your_corpus", "search")]
)
def test_a_copy_of_a_tools_notebook_reports_on_its_folder(stored, tmp_path, name, folder):
    shutil.unpack_archive(RELEASE / "notebooks.zip", tmp_path)
    target = tmp_path / "executed.ipynb"
    execute(tmp_path / f"{name}.ipynb", target, {"saved": str(stored / folder)}, {})
    assert "image/png" in target.read_text("utf-8")
