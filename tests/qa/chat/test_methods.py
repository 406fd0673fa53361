"""The analysis of a chat model's answers, on made-up answers whose signal is known."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_ind
from sklearn.metrics import roc_auc_score

from goldless import InputError
from goldless.qa.chat import methods, names
from goldless.qa.trust.graded_answers import folds_within_data_set, leave_data_set_out
from goldless.reporting import nb06b_chat_model as report


@pytest.fixture
def answers():
    """Layer 1 follows only the length, and layer 2 the truth. The states know nothing."""
    rng = np.random.default_rng(0)
    right = rng.random(600) < 0.5
    tokens = np.where(rng.random(600) < np.where(right, 0.8, 0.2), 2, 6)
    table = pd.DataFrame({"id": np.arange(600).astype(str), "overlap": right, "exact": right})
    return table.assign(
        data_set=np.repeat(["A", "B"], 300),
        group=table.index // 5,
        context=table["id"],
        tokens=tokens,
        probability=rng.random(600),
        in_passage=True,
        cos_1=-0.05 * tokens + rng.normal(0, 0.1, 600),
        cos_2=0.2 * right + rng.normal(0, 0.1, 600),
        state=list(rng.normal(size=(600, 8)).astype("f4")),
    )


def test_a_gap_that_is_only_length_goes_among_answers_of_equal_length(answers):
    tests = methods.gaps_by_layer(answers, 0.05).query("criterion == 'overlap'")
    assert tests.groupby(["comparison", "layer"])["significant"].sum().to_dict() == {
        (names.ALL_ANSWERS, 1): 2,
        (names.ALL_ANSWERS, 2): 2,
        (names.EQUAL_LENGTH, 1): 0,
        (names.EQUAL_LENGTH, 2): 2,
    }
    wrong, right = (rows for _, rows in answers.head(300).groupby("overlap")["cos_1"])
    assert tests["p_bonferroni"].iloc[0] == pytest.approx(2 * ttest_ind(right, wrong).pvalue)
    assert report.on_gaps(tests[tests["layer"] == 1]).endswith(
        "on both data sets. Among answers of equal length they do on none of the 2"
    )


@pytest.mark.parametrize("splits", [folds_within_data_set, leave_data_set_out])
def test_only_the_methods_that_see_the_signal_find_it(answers, splits):
    rows = methods.predict(answers, splits).query("criterion == 'overlap'")
    assert sorted(rows["id"]) == sorted(answers["id"])
    areas = {method: roc_auc_score(rows["correct"], rows[method]) for method in names.METHODS}
    assert min(areas[names.COSINES], areas[names.WITH_COSINES]) > 0.9 > areas[names.PLAIN] > 0.7
    assert max(areas[names.PROBE], areas[names.PROBABILITY]) < 0.58


def test_folds_that_differ_in_accuracy_do_not_put_a_useless_method_below_guessing(answers):
    articles = np.arange(len(answers)) % 5
    right = np.random.default_rng(1).random(len(answers)) < 0.1 + 0.2 * articles
    rows = methods.predict(answers.assign(group=articles, overlap=right), folds_within_data_set)
    rows = rows.query("criterion == 'overlap'")
    assert roc_auc_score(rows["correct"], rows[names.PLAIN]) == pytest.approx(0.5, abs=0.08)


def test_a_data_set_that_is_left_out_is_judged_without_its_labels(answers):
    is_first = answers["data_set"] == "A"
    flipped = answers.assign(overlap=answers["overlap"] ^ is_first)
    before, after = (
        methods.predict(table, leave_data_set_out).query("data_set == 'A'")[names.METHODS]
        for table in (answers, flipped)
    )
    pd.testing.assert_frame_equal(before, after)


def test_an_addition_is_compared_with_the_plain_numbers_and_not_with_the_probability(answers):
    predictions = methods.predict(answers, leave_data_set_out).assign(test=report.LEFT_OUT)
    claims = {
        claim.id: claim for claim in report.chat_claims(report.scores_table(predictions, 0.05, 0))
    }
    gains = [
        roc_auc_score(rows["correct"], rows[names.WITH_COSINES])
        - roc_auc_score(rows["correct"], rows[names.PLAIN])
        for _, rows in predictions.query("criterion == 'overlap'").groupby("data_set")
    ]
    with_cosines = claims[f"ours/chat-gain/left out/overlap/{names.WITH_COSINES}"]
    assert (with_cosines.ours, with_cosines.verdict) == (
        pytest.approx(np.mean(gains)),
        "reproduced",
    )
    assert claims[f"ours/chat-gain/left out/overlap/{names.WITH_PROBE}"].verdict != "reproduced"


def test_one_article_is_split_by_passage_and_one_passage_is_refused(answers):
    assert len(methods.predict(answers.assign(group=0), folds_within_data_set)) == 2 * 600
    with pytest.raises(InputError, match="questions of A must be on two or more passages"):
        methods.predict(answers.assign(context="c"), folds_within_data_set)


def test_a_data_set_with_no_right_answer_is_left_out_of_the_mean(answers):
    answers["overlap"] &= answers["data_set"] == "A"
    predictions = methods.predict(answers, folds_within_data_set).assign(test=report.SAME_SET)
    assert "nan" not in " ".join(report.on_gains(report.scores_table(predictions, 0.05, 0)))
