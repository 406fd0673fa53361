import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from goldless.qa.trust import without_labels
from goldless.qa.trust.without_labels import Drift, Trend


def test_with_no_anchor_the_share_of_answerable_questions_is_recovered(monkeypatch):
    monkeypatch.setattr(without_labels, "ANCHOR", 0)
    rng = np.random.default_rng(0)
    signal = rng.normal(np.where(rng.random(20_000) < 0.4, 1, -1))
    learnt = expit(2 * signal + np.log(9))  # the signal's log likelihood ratio is 2 * signal
    adjusted = without_labels.adjust_to_answerable_share(learnt, 0.9)
    assert adjusted.mean() == pytest.approx(0.4, abs=0.015)


def test_the_trend_recovers_a_known_curve_and_leaves_its_test_set_out():
    def data_set(max_prob):
        exact = np.arange(5000) < 5000 * expit(8 * max_prob - 4)
        return pd.DataFrame({"data_set": str(max_prob), "max_prob": max_prob, "exact": exact})

    truth = pd.concat(map(data_set, [0.3, 0.5, 0.7])).assign(domain="")
    assert Trend.fit(truth, "exact")([0.55, 0.65]) == pytest.approx(expit(0.8), abs=0.003)
    truth.loc[truth["max_prob"] == 0.5, "exact"] = True
    assert without_labels.left_out_errors(truth, "exact")["0.5"] == pytest.approx(-0.5, abs=0.003)


def test_the_rule_of_thumb_by_hand():
    # 49 questions give a margin of 0.14, and 0.14, 0.48 and 0.5 are a right triangle's sides.
    estimate = without_labels.rule_of_thumb(0.7, {"a": 0.1, "b": -0.48}, questions=49)
    assert (estimate.low, estimate.high) == pytest.approx((0.2, 1))


def test_drift_warns_of_strange_states_and_of_strange_confidence_each_alone():
    drift = Drift(centres=np.zeros((1, 2)), spread=np.ones(2), reach=0.3, confidence=[0.5, 0.7])
    usual = np.full(100, 0.6)
    assert drift.warning(np.zeros(2), usual) == ""
    assert "hidden states" in drift.warning(np.ones(2), usual)
    assert "mean MaxProb is 0.10" in drift.warning(np.zeros(2), usual - 0.5)
