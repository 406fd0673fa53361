"""Checks on what a whole run wrote: outputs/published, or the run that GOLDLESS_CHECK names."""

import json
import os
import re
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from scipy.stats import kendalltau
from sklearn.metrics import f1_score, roc_auc_score

from goldless.io.storage import file_digest
from goldless.paths import NOTEBOOKS, outputs_folder
from goldless.qa.replication.classifier_inputs import TABLE_3
from goldless.reporting import all_claims
from goldless.study import manifest, steps

RUN = Path(os.environ.get("GOLDLESS_CHECK") or outputs_folder() / "published")
PERFORMANCE = (NOTEBOOKS.parent / "docs/performance.md").read_text("utf-8")
PUBLISHED_ANSWER = "**From the published run:** "
LITTER = re.compile(r"\w*Warning:|\dit/s|%\||(?<![\w.])/(home|Users|tmp|usr)/")


@pytest.mark.parametrize("name", steps.NEEDS)
def test_the_notebook_is_todays_and_ran_cleanly_to_its_end(name):
    path = RUN / "notebooks" / f"{name}.ipynb"
    executed, source = (nbformat.read(p, 4).cells for p in (path, NOTEBOOKS / path.name))
    added = {"injected-parameters", "solution"}
    written = [cell for cell in executed if added.isdisjoint(cell.metadata.get("tags", []))]
    if "GOLDLESS_CHECK" in os.environ:  # a rerun says whose answer it opens with
        title, answer, ours, *rest = written[0].source.split("\n\n")
        assert answer.startswith(PUBLISHED_ANSWER) and ours.endswith(steps.WHOSE_TEXT)
        written[0].source = "\n\n".join([title, answer.removeprefix(PUBLISHED_ANSWER), *rest])
    assert [cell.source for cell in written] == [cell.source for cell in source]
    assert all(cell.execution_count for cell in executed if cell.cell_type == "code")
    text = re.sub(r'"image/png": "[^"]*"', "", path.read_text("utf-8"))
    assert not LITTER.search(text)
    assert str(NOTEBOOKS.parent) not in text and str(Path.home() / ".cache") not in text
    on_sample = manifest.read(RUN)["profile"]["name"] == "sample" and name != "00_start_here"
    assert ("not findings" in text) == on_sample
    assert "returns nothing yet" in text and '"alt": "Figure:' not in text  # each has a title
    if "GOLDLESS_CHECK" in os.environ:
        solutions = [cell for cell in executed if "solution" in cell.metadata.get("tags", [])]
        assert len(solutions) >= 2 and "**Right.**" in str(solutions[0].outputs)


@pytest.mark.parametrize("name", steps.NEEDS)
def test_the_manifest_describes_the_files(name):
    record = manifest.read(RUN)["notebooks"][name]
    assert record["headlines"] and record["seconds"] > 0 and record["hardware"]["cores"] > 0
    assert record["packages"]["torch"].startswith("2.13.0")
    assert bool(record["models"]) == (
        name not in {"01_qa_data", "11c_search_judges", *steps.FROM_TABLES}
    )
    assert record["data"] or record["inputs"] or name in ("00_start_here", "07b_other_systems")
    stated = f"notebook {steps.number(name)} peaked at {record['peak_memory_gb']:.1f} GB"
    assert record["peak_memory_gb"] < 8 or stated in PERFORMANCE
    for file, expected in record["outputs"].items():
        if file.startswith(("tables/", "figures/")):
            assert file_digest(RUN / file) == expected
    assert name not in manifest.outdated(manifest.read(RUN)["notebooks"])


def test_table_3_follows_from_the_saved_predictions():
    table = pd.read_csv(RUN / "tables/table3.csv").set_index(["setting", "protocol", "method"])
    truth = pd.read_parquet(RUN / "tables/qa_measures.parquet")[["setting", "split", "id", "exact"]]
    rows = pd.read_parquet(RUN / "tables/qa_predictions.parquet").query("split == 'test'")
    plain = rows.merge(truth).groupby([*table.index.names, "seed"])[["exact", "probability"]]
    plain = plain.apply(lambda r: f1_score(r["exact"], r["probability"] > 0.5, average="macro"))
    means = plain.groupby(table.index.names).mean().loc[table.index]
    assert list(table["macro_f1"]) == pytest.approx(list(means), abs=1e-5)
    assert table["paper_macro_f1"].count() == truth["setting"].nunique() * 2 * len(TABLE_3)


def test_the_reader_is_good_but_not_perfect_and_late_layers_show_it():
    table = pd.read_csv(RUN / "tables/table1.csv").query("role == 'source' and layer == 6")
    ready_made = table["setting"] == table["setting"].iloc[0]
    published = table[ready_made & table["protocol"].eq("as published")]
    assert (published["right"] / (published["right"] + published["wrong"])).between(0.5, 0.85).all()
    assert (published["difference"] > 0.03).all()


def test_holding_the_sentence_out_makes_search_harder():
    table = pd.read_csv(RUN / "tables/search_table1.csv").query("measure == 'Top 1'")
    rates = table.pivot(index="system", columns="condition", values="rate")
    assert len(rates) >= 3 and (rates["kept"] > 0.9).all() and (rates["held out"] < 0.9).all()


@pytest.mark.parametrize(
    ("test", "file"),
    [
        ("left out", "confidence_left_out"),
        ("same data set", "confidence_at_home"),
        ("as they come", "checked_left_out"),
    ],
)
def test_every_methods_auroc_follows_from_the_saved_predictions(test, file):
    table = pd.read_csv(RUN / "tables/confidence_scores.csv")
    rows = pd.read_parquet(RUN / f"tables/{file}.parquet")
    rows = rows if test == "as they come" else rows[rows["answerable"]]
    table = table.query("test == @test and measure == 'AUROC'").dropna(subset="value")
    if test == "as they come":
        truth, numbers = (
            pd.read_parquet(RUN / f"tables/checked_{n}.parquet") for n in ("truth", "support")
        )
        untrained = {
            "support": numbers["checker_near_odds"],
            "expected F1": numbers["checker_expected_f1"],
        }
        rows = rows.merge(truth[["data_set", "id"]].assign(**untrained))
    assert len(table) >= 2 * 2 * 3
    for row in table.itertuples():
        answers = rows[rows["data_set"].eq(row.data_set) & rows["criterion"].eq(row.criterion)]
        assert roc_auc_score(answers["correct"], answers[row.method]) == pytest.approx(
            row.value, abs=1e-5
        )


def test_the_abstaining_readers_table_follows_from_the_saved_predictions():
    table = pd.read_csv(RUN / "tables/abstention_table3.csv")
    table = table[table["setting"] == "from the ready-made reader"].set_index(
        ["protocol", "method"]
    )
    answers, rows = (
        pd.read_parquet(RUN / f"tables/abstention_ready_made_{kind}.parquet")
        for kind in ("answers", "predictions")
    )
    dev, test = (set(part["context"]) for _, part in answers.groupby("split"))
    assert dev.isdisjoint(test) and not (answers["abstains"] & answers["exact"]).any()
    plain = rows.merge(answers).groupby([*table.index.names, "seed"])[["exact", "probability"]]
    plain = plain.apply(lambda r: f1_score(r["exact"], r["probability"] > 0.5, average="macro"))
    means = plain.groupby(table.index.names).mean().loc[table.index]
    assert list(table["macro_f1"]) == pytest.approx(list(means), abs=1e-5)


def test_the_chat_models_aurocs_follow_from_the_saved_confidences():
    table = pd.read_csv(RUN / "tables/chat_scores.csv")
    keys = ["test", "data_set", "criterion"]
    groups = pd.read_parquet(RUN / "tables/chat_confidences.parquet").groupby(keys)
    assert table["method"].nunique() == 6
    for _, row in table.iterrows():
        answers = groups.get_group(tuple(row[keys]))
        area = roc_auc_score(answers["correct"], answers[row["method"]])
        assert area == pytest.approx(row["value"], abs=1e-5)


def test_the_hard_queries_tau_and_regret_follow_from_the_saved_scores():
    methods = pd.read_csv(RUN / "tables/label_free.csv").set_index(["method", "collection"])
    table, hybrid = methods.loc["hard queries"], methods.loc["always the biggest hybrid", "regret"]
    files = sorted((RUN / "tables").glob("about_*.json"))
    assert len(files) == len(table)
    for file in files:
        about = json.loads(file.read_text())
        rows = pd.read_parquet(file.with_name(f"ndcg_{file.stem.removeprefix('about_')}.parquet"))
        means = rows.query("share == 1").groupby("style")[list(about["kinds"])].mean().round(10)
        real, hard, row = means.loc["real"], means.loc["hard"], table.loc[about["collection"]]
        assert row["tau"] == pytest.approx(kendalltau(real, hard).statistic, abs=1e-5)
        assert row["regret"] == pytest.approx(
            real.max() - real[hard == hard.max()].mean(), abs=1e-5
        )
        lost = real.max() - real[about["biggest"]]
        assert hybrid[about["collection"]] == pytest.approx(lost, abs=1e-5)


def test_the_claims_follow_from_the_tables():
    saved = pd.read_csv(RUN / "claims.csv")
    assert list(saved) == [
        "claim",
        "paper",
        "ours",
        "low",
        "high",
        "verdict",
        "notebook",
        "id",
        "part",
        "otherwise",
    ]
    assert saved["id"].is_unique and saved["claim"].is_unique and saved["verdict"].nunique() >= 4
    gathered = all_claims.gather(lambda name: manifest.read_table(RUN / name))
    pd.testing.assert_frame_equal(saved, gathered, atol=1e-5, check_dtype=False)
