"""outputs/published: whole, free of the data's text, and enough to rerun the statistics."""

import re

import pandas as pd

from goldless.cli import main
from goldless.paths import CHECKOUT
from goldless.study import manifest
from goldless.study.notebook import Run

PUBLISHED = CHECKOUT / "outputs" / "published"


def test_it_holds_every_question_and_no_text():
    measures = pd.read_parquet(PUBLISHED / "tables/qa_measures.parquet").query("split != 'sample'")
    assert list(measures.groupby("setting", sort=False).size()) == [5928, 2160, 2160]
    words = measures.drop(columns="setting").select_dtypes(exclude=["number", "bool"])
    assert not words.stack().str.contains(" ").any()
    assert len(pd.read_csv(PUBLISHED / "tables/queries.csv")) >= 200
    records = manifest.read(PUBLISHED)["notebooks"].values()
    assert not any(record["parameters"].get("show_text") for record in records)


def test_it_is_under_40_mb():
    folders = [PUBLISHED / name for name in ("notebooks", "figures", "tables")]
    assert sum(path.stat().st_size for folder in folders for path in folder.iterdir()) < 40e6


def test_the_t_tests_rerun_from_it_with_no_model_or_data(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert main(["run", "--only", "04", "--from", str(PUBLISHED), "--out", str(tmp_path)]) == 0
    tables = (pd.read_csv(folder / "tables/table1.csv") for folder in (tmp_path, PUBLISHED))
    pd.testing.assert_frame_equal(*tables, rtol=1e-4)


def test_the_vector_baseline_can_be_carried_over_from_it(tmp_path):
    run = Run("05_classifiers", {}, tmp_path, {"03_representations": PUBLISHED})
    rows = run.read_previous("tables/qa_predictions.parquet", beside="tables/qa_measures.parquet")
    assert rows.loc[rows["method"] == "QA concat", "seed"].nunique() == 5


def test_the_readmes_findings_are_its_headline_figures():
    figure = re.compile(r"[-+]?\d+\.\d+%?")
    records = manifest.read(PUBLISHED)["notebooks"].values()
    headlines = " ".join(headline for record in records for headline in record["headlines"])
    findings = (CHECKOUT / "README.md").read_text("utf-8").split("## Findings")[1].split("\n## ")[0]
    assert set() < set(figure.findall(findings)) <= set(figure.findall(headlines))
