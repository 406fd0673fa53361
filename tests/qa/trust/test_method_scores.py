import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import brier_score_loss, roc_auc_score

from goldless.qa.trust import method_scores


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 4), st.integers(1, 3)), max_size=12))
def test_weighted_auroc_with_ties_is_scikit_learns(rows):
    right, scores, weights = map(np.array, zip((True, 2, 1), (False, 1, 2), *rows, strict=True))
    expected = roc_auc_score(right, scores, sample_weight=weights)
    assert method_scores.auroc(right, scores, weights[None] * 1.0)[0] == pytest.approx(expected)


def test_scores_by_hand():
    rows = pd.DataFrame({"correct": [True, False, True, False], "p": [0.9, 0.8, 0.6, 0.1]})
    rows = rows.assign(flat=0.5, data_set="d", criterion="exact", context=list("abcd"))
    table = method_scores.against_baseline(rows, ["p", "flat"], "flat")
    scores = table.query("method == 'p'").set_index("measure")
    expected = [0.75, (0.8 + 2 / 3) / 2, brier_score_loss(rows["correct"], rows["p"]), 1 / 3]
    assert list(scores["value"]) == pytest.approx(expected)
    assert scores.loc["AUROC", "gain"] == 0.25


def test_the_summary_of_estimates_by_hand():
    answers = pd.DataFrame({"data_set": list("aabb"), "correct": [True, False, True, True]})
    estimates = pd.DataFrame(
        [
            ("a", "interval", 0.6, 0.4, 0.8),
            ("b", "interval", 0.7, 0.5, 0.9),
            ("a", "point", 0.5, np.nan, np.nan),
        ],
        columns=["data_set", "method", "estimate", "low", "high"],
    )
    table = method_scores.with_truth(
        estimates.assign(criterion="exact"), answers.assign(criterion="exact")
    )
    summary = method_scores.by_method(table)
    assert list(summary["interval_holds"]) == ["1 of 2", ""]
    assert list(summary["mean_error"]) == pytest.approx([0.2, 0])


def test_useless_scores_make_labels_worth_no_more_and_good_ones_do():
    rng = np.random.default_rng(0)
    scores = rng.random(2000)
    right = rng.random(2000) < scores  # so the squared correlation is a third
    good = method_scores.simulate_labelling(scores, right, 100, 200, (0.9, 0.9))
    useless = method_scores.simulate_labelling(rng.random(2000), right, 100, 200, (0.9, 0.9))
    assert good["worth"] == pytest.approx(150, abs=12)
    assert useless["worth"] == pytest.approx(100, abs=2)


def test_three_right_answers_get_an_interval_that_covers():
    """The true AUROC is a half. Resampling alone covers it about five times in six."""
    rng, covered = np.random.default_rng(0), []
    for _ in range(40):
        answers = pd.DataFrame({"context": range(60), "p": rng.random(60)})
        answers = answers.assign(data_set="A", criterion="exact", correct=answers.index < 3)
        area = method_scores.against_baseline(answers, ["p"], "p").iloc[0]
        covered.append(area["low"] < 0.5 < area["high"] and area["high"] - area["low"] > 0.4)
    assert np.mean(covered) >= 0.9
