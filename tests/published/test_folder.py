"""outputs/published: whole, free of the data's text, and enough to rerun the statistics."""

import re

import pandas as pd
import pytest

from goldless.cli import main
from goldless.paths import CHECKOUT
from goldless.qa.grounding import judge
from goldless.qa.trust import calibrator
from goldless.search.evaluation import first_guess, track_record
from goldless.study import manifest, steps

PUBLISHED = CHECKOUT / "outputs" / "published"


def test_it_holds_every_question_and_no_text():
    measures = pd.read_parquet(PUBLISHED / "tables/qa_measures.parquet").query("split != 'sample'")
    assert list(measures.groupby("setting", sort=False).size()) == [5928, 5928, 2160, 2160]
    words = measures.drop(columns="setting").select_dtypes(exclude=["number", "bool"])
    assert not words.stack().str.contains(" ").any()
    assert len(pd.read_csv(PUBLISHED / "tables/queries.csv")) >= 200
    assert not re.search(r'["\s:]/\w', (PUBLISHED / "manifest.json").read_text())  # no local path
    records = manifest.read(PUBLISHED)["notebooks"].values()
    assert not any(record["parameters"].get("show_text") for record in records)


def test_it_is_under_45_mb():
    folders = [PUBLISHED / name for name in ("notebooks", "figures", "tables")]
    assert sum(path.stat().st_size for folder in folders for path in folder.iterdir()) < 45e6


def test_the_t_tests_rerun_from_it_with_no_model_or_data(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert main(["run", "--only", "04", "--from", str(PUBLISHED), "--out", str(tmp_path)]) == 0
    tables = (pd.read_csv(folder / "tables/table1.csv") for folder in (tmp_path, PUBLISHED))
    pd.testing.assert_frame_equal(*tables, rtol=1e-4)
    assert main(["compare", str(PUBLISHED), str(tmp_path)]) == 0


def test_no_other_table_holds_text_either():
    """Only short names hold spaces: of settings, methods, styles and the like."""
    for path in (PUBLISHED / "tables").glob("*.parquet"):
        for name, column in pd.read_parquet(path).select_dtypes(["object", "string"]).items():
            spaced = {value for value in column.dropna().unique() if " " in str(value)}
            assert len(spaced) < 30 and all(len(value) < 60 for value in spaced), (path, name)


@pytest.mark.parametrize(
    "shipped",
    [calibrator.SHIPPED, judge.SHIPPED, track_record.SHIPPED, first_guess.SHIPPED_JUDGE_PRIOR],
    ids=lambda p: p.name,
)
def test_what_ships_is_the_published_one(shipped):
    assert shipped.read_bytes() == (PUBLISHED / "tables" / shipped.name).read_bytes()


def test_scifact_is_near_its_anchors():
    """Unlike the anchor's, our encoder reads all of a long abstract, and does so in 8 bits."""
    ours = pd.read_parquet(PUBLISHED / "tables/scifact_whole.parquet").mean(numeric_only=True)
    assert ours["bm25"] == pytest.approx(0.686, abs=0.01)
    assert ours["all-MiniLM-L6-v2"] == pytest.approx(0.645, abs=0.02)


def test_compare_names_the_claim_and_the_model_that_differ(tmp_path, capsys):
    assert main(["compare", str(PUBLISHED), str(PUBLISHED)]) == 0
    table, whole = pd.read_csv(PUBLISHED / "claims.csv"), manifest.read(PUBLISHED)
    table.loc[0, ["ours", "low", "high"]] += 0.5
    table.to_csv(tmp_path / "claims.csv", index=False)
    whole["notebooks"]["06_confidence"]["models"]["other/reader"] = "abc"
    manifest.update(tmp_path, whole["profile"], whole["notebooks"])
    capsys.readouterr()
    assert main(["compare", str(PUBLISHED), str(tmp_path)]) == 1
    lines = capsys.readouterr().out.splitlines()
    (differing,) = (line for line in lines if line.startswith("DIFFERS"))
    assert table["claim"][0] in differing and "The models differ: other/reader." in lines


def test_the_site_has_every_page_no_dead_link_and_nothing_from_outside(tmp_path):
    assert main(["site", str(PUBLISHED), "--out", str(tmp_path)]) == 0
    pages = {path.name: path.read_text("utf-8") for path in tmp_path.glob("*.html")}
    assert set(pages) == {"index.html", "glossary.html", *(f"{name}.html" for name in steps.NEEDS)}
    for name, text in pages.items():
        assert set() < set(re.findall(r'<a [^>]*href="(?!https:)([^#"]+)', text)) <= set(pages)
        assert not re.search("<script|<link", text) and not re.search(r'src="(?!data:)', text)
        assert name in ("index.html", "glossary.html") or (
            "<img" in text and text.count("<details>") >= 2
        )
    answer = "With no labels you can sort, but you cannot measure."
    assert answer in pages["index.html"] and 'href="06_confidence.html"' in pages["glossary.html"]
    assert answer in pages["12_findings.html"] and "<math" in pages["05_classifiers.html"]
