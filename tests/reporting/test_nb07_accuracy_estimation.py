"""Notebook 07's sentences and claims say what their numbers show."""

import numpy as np
import pandas as pd
import pytest

from goldless.reporting import nb07_accuracy_estimation as report

TWO = "two readers"
ESTIMATES = pd.DataFrame(
    {
        "data_set": [*"ABC"] * 2,
        "method": ["trend"] * 3 + [TWO] * 3,
        "error": [0.02, 0.4, 0.04, 0.13, 0.05, 0.03],
    }
)
SCATTER = np.array([-0.002, 0, 0.002])  # of three data sets, so that their mean has an interval


def test_the_estimates_title_is_about_our_method():
    assert "off by 7 points on average, and by up to 13" in report.on_estimates(ESTIMATES, TWO)
    assert "by 15 points on average, and by up to 40" in report.on_estimates(ESTIMATES, "trend")


def test_the_trends_worst_data_set_is_set_apart():
    text = report.on_the_trend(ESTIMATES)
    assert "worst on B, by 40.0 points, where two readers miss by 5.0 points" in text
    assert "misses by 3.0 points on average, and two readers by 8.0 points" in text


@pytest.mark.parametrize(
    ("shares", "little", "much"),
    [([0.05, 0.3, 0.7], "1 of 3", "C"), ([0.0, 0.05, 0.05], "all 3", "none")],
)
def test_acceptance_is_described_at_the_most_labels(shares, little, much):
    table = pd.DataFrame({"with 10 labels": 0.9, "with 40 labels": shares}, index=[*"ABC"])
    assert report.on_accepted(table) == (
        f"Even with 40 labels, under a tenth of the answers passes on {little} data sets. More "
        f"than half passes on {much}."
    )


def test_kept_answers_are_set_beside_all_the_unlabelled_ones():
    rest = pd.DataFrame({"correct": [True, True, False, False, False]})
    text = report.on_data_set("A", 40, rest, rest.head(3))
    assert "keeps 60% of the other answers. Of those, 66.7% are right, against 40.0%" in text
    assert report.on_data_set("A", 40, rest, rest.head(0)).endswith("40 labels accepts nothing.")


@pytest.mark.parametrize(
    ("last", "most", "count"),
    [(0.8, "B, where AUROC changes by +0.10", "1 of 2"), (0.6, "A, where", "none of the 2")],
)
def test_refitting_gains_from_the_first_point_to_the_last(last, most, count):
    curve = pd.DataFrame({"data_set": [*"AABB"], "auroc": [0.9, 0.91, 0.7, last]})
    text = report.on_refitting(curve)
    assert f"help most on {most}" in text
    assert text.endswith(f"on {count} data sets")


@pytest.mark.parametrize(("warned", "names"), [([False, True], "B"), ([False] * 2, "none of them")])
def test_warnings_name_the_data_sets_that_were_warned_of(warned, names):
    drift = pd.DataFrame({"data_set": [*"AB"], "warned": warned})
    assert report.on_warnings(drift) == f"The tool would warn of {names}."


@pytest.mark.parametrize(("atc", "is_tie"), [(0.15, False), (0.105, True), (0.05, False)])
def test_takeaways_name_the_baseline_with_the_least_error(atc, is_tie):
    summary = pd.DataFrame({"method": [TWO, "thresholded", "trend"], "mean_error": [0.1, atc, 0.3]})
    (text,) = report.takeaways(summary.assign(criterion="exact"), TWO)
    assert "exact match, our estimate with no labels is off by 10.0 points" in text
    assert f"baseline, ATC, is off by {100 * atc:.1f} points" in text
    assert ("about a tie" in text) == is_tie


def test_an_interval_is_given_as_half_its_width_at_the_middle_count():
    ours = pd.DataFrame({"labels": [10, 20, 40], "width": [0.5, 0.3, 0.1], "worth": [11, 26, 60]})
    ours = ours.assign(method=TWO, criterion="overlap", coverage=0.94)
    (text,) = report.on_intervals(pd.concat([ours.assign(method="other"), ours]), TWO)
    assert "20 labels give an interval of ±15.0 points, which holds the truth 94%" in text
    assert "would take 26 labels" in text


@pytest.mark.parametrize(
    ("error", "verdict"), [(0.01, "reproduced"), (0.1, "not reproduced"), (0.03, "inconclusive")]
)
def test_an_estimate_is_useful_if_its_absolute_error_is_small(error, verdict):
    estimates = 0.5 + (error + SCATTER) * [1, -1, 1]
    table = pd.DataFrame({"criterion": "exact", "whole": True, "truth": 0.5, "trend": estimates})
    (claim,) = report.estimation_claims(table)
    assert claim.ours == pytest.approx(error)
    assert (claim.id, claim.verdict) == ("ours/estimate/exact/trend", verdict)


@pytest.mark.parametrize(
    ("coverage", "width", "verdict"),
    [(0.95, 0.15, "reproduced"), (0.9, 0.25, "not reproduced"), (0.93, 0.2, "inconclusive")],
)
def test_intervals_should_cover_often_and_be_narrower(coverage, width, verdict):
    table = pd.DataFrame({"coverage": coverage + SCATTER, "width": width + SCATTER})
    claims = report.interval_claims(table.assign(data_set=[*"ABC"], width_alone=0.2))
    assert {claim.id: claim.verdict for claim in claims} == {
        "ours/interval-coverage": verdict,
        "ours/interval-width": verdict,
    }


@pytest.mark.parametrize(
    ("worth", "verdict"), [(130, "reproduced"), (80, "not reproduced"), (100, "inconclusive")]
)
def test_labels_with_scores_should_be_worth_more_than_their_number(worth, verdict):
    table = pd.DataFrame({"criterion": "exact", "labels": 100, "worth": worth + SCATTER})
    (claim,) = report.label_worth_claims(table)
    assert claim.verdict == verdict
    assert not list(report.label_worth_claims(table.drop(columns="worth")))
