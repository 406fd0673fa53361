import math

import pandas as pd
import pytest
from scipy import stats

from goldless.reporting import nb12_findings as report

NAN = math.nan


def claims_of(*rows):
    columns = ["id", "paper", "ours", "low", "high", "verdict"]
    return pd.DataFrame(rows, columns=columns).assign(notebook="04_significance")


def test_the_error_bars_are_students_over_the_collections():
    marks = {"way": "chosen pairs", "wrong": 0, "marks": 100, "regret": [0, 0.01, 0.05]}
    tables = {
        "tables/marks.csv": marks,
        "tables/label_free.csv": {"method": "log", "regret": [0.1] * 3},
    }
    margins = report.regret_margins(lambda name: pd.DataFrame(tables[name]), "log")
    _, high = stats.ttest_1samp([0, 1, 5], 0).confidence_interval()
    assert margins.to_dict() == pytest.approx({0: 0, 100: high - 2}, abs=1e-9)


@pytest.mark.parametrize(("width", "regret"), [(0.1, 0.01), (0.5, 0.06)])
def test_a_hundred_labels_stand_beside_none_whether_or_not_they_help(width, regret):
    ours = {"criterion": "overlap", "method": "two readers"}
    tables = {
        "tables/label_worth.csv": {**ours, "labels": [25, 100, 400], "width": [0.9, width, 0.02]},
        "tables/estimation_summary.csv": {**ours, "mean_width": [0.3]},
        "tables/marks.csv": {
            "way": ["chosen pairs", "chosen pairs", "chosen pairs", "random pairs"],
            "wrong": [0, 0, 0.1, 0],
            "marks": [25, 90, 90, 90],
            "regret": [0.9, regret, 0.9, 0.9],
        },
        "tables/label_free.csv": {"method": ["hard queries", "a log"], "regret": [0.03, 0.9]},
    }
    widths, regrets = report.widths_and_regrets(lambda name: pd.DataFrame(tables[name]))
    assert report.on_labels(widths, regrets) == (
        f"With 100 labels, a reader's accuracy is known to ±{50 * width:.1f} points, not ±15.0. "
        f"With 90 labels, the chosen search system is {100 * regret:.1f} points behind the best, "
        "not 3.0"
    )


def test_the_clustering_is_that_of_the_first_readers_last_layer():
    claims = claims_of(
        ("qa-table-1/first/test/2", 0.1, -0.1, -0.2, 0.0, "not reproduced"),
        ("qa-table-1/first/test/12", 0.3, 0.2, 0.1, 0.3, "reproduced"),
        ("qa-table-1/second/test/12", 0.3, 0.0, -0.1, 0.1, "inconclusive"),
    )
    (row,) = report.answering_table(claims).to_numpy().tolist()
    assert row[0] == "Right answers' tokens cluster more"
    assert row[1:] == ["+0.30", "+0.20", "+0.10 to +0.30", "reproduced", "04"]


def test_a_search_headline_keeps_its_sign_and_its_verdict():
    claims = claims_of(
        ("tuned/paraphrase/over/BM25/paraphrase", 0.14, -0.2, -0.3, -0.1, "not reproduced"),
        ("BM25/keywords/over/tuned/keywords", 0.06, NAN, NAN, NAN, "not testable here"),
        ("BM25/sentence/over/tuned/sentence", 0.06, 0.2, 0.1, 0.3, "reproduced"),
    )
    table = report.searching_table(claims.assign(id="search-headline/" + claims["id"]))
    assert table.iloc[:, 1:-1].to_numpy().tolist() == [
        ["+6.0", "+20.0", "+10.0 to +30.0", "reproduced"],
        ["+6.0", "", "", "not testable here"],
        ["+14.0", "-20.0", "-30.0 to -10.0", "not reproduced"],
    ]
    assert report.on_verdicts(table, "search") == (
        "The search paper's 3 main claims: 1 reproduced, 1 not reproduced and 1 not testable here."
    )
    assert report.on_verdicts(table.iloc[[2, 2]], "search").endswith(": 2 not reproduced.")


def test_the_strongest_baseline_has_the_highest_auroc_or_the_lowest_loss():
    figures = {
        "ours/checked/overlap/two readers": 0.9,
        "ours/checked/overlap/MaxProb": 0.7,
        "ours/checked/overlap/agreement": 0.8,
        "ours/label-free-regret/hard queries": 0.01,
        "ours/label-free-regret/a fixed order": 0.02,
        "ours/label-free-regret/always the biggest hybrid": 0.03,
    }
    claims = claims_of(
        *((id_, NAN, figure, NAN, NAN, "") for id_, figure in figures.items()),
        ("ours/checked-lead/overlap/MaxProb", NAN, 0.2, 0.1, 0.3, ""),
        ("ours/checked-lead/overlap/agreement", NAN, 0.1, -0.05, 0.25, ""),
        ("ours/label-free-lead/a fixed order", NAN, 0.01, 0.005, 0.015, ""),
    )
    table = report.our_methods_table(claims, report.WITH_NO_LABELS)
    assert table.loc[:, "ours":"that is"].to_numpy().tolist() == [
        ["0.900", "0.800 (agreement)", "+0.100 (-0.050 to +0.250)", "within chance"],
        ["1.0", "2.0 (a fixed order)", "+1.0 (+0.5 to +1.5)", "clearly ahead"],
    ]
    assert report.on_leads(table, table.head(1)) == (
        "Our own 3 comparisons with a strongest baseline: 2 within chance and 1 clearly ahead."
    )


@pytest.mark.parametrize(("untestable", "listed"), [(False, ["a"]), (True, ["a", "b"])])
def test_an_untestable_claim_is_always_counted_but_listed_only_if_asked(untestable, listed):
    claims = pd.DataFrame(
        [
            ("Ours: c", "Ours", "11b_search_marks", "inconclusive"),
            ("QA Table 1: a", "QA Table 1", "04_significance", "reproduced"),
            ("QA Table 1: b", "QA Table 1", "04_significance", "not testable here"),
        ],
        columns=["claim", "part", "notebook", "verdict"],
    ).assign(id="")
    (papers_heading, papers), (our_heading, _) = report.claim_tables(claims, untestable)
    assert papers_heading == "QA Table 1: 1 reproduced and 1 not testable here"
    assert our_heading == "Our own, from notebook 11b: 1 inconclusive"
    assert list(papers["claim"]) == listed


def test_a_claim_that_is_tried_in_two_ways_counts_once():
    table = pd.DataFrame(
        {"the paper says": ["It wins", "The same, again"], "verdict": "reproduced"}
    )
    assert report.on_verdicts(table, "search").endswith("1 main claims: 1 reproduced.")
