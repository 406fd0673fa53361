from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.metrics import brier_score_loss, roc_auc_score

from goldless.qa.data import datasets
from goldless.qa.data.examples import NO_GOLD, Question
from goldless.qa.reading.reader import Reader
from goldless.qa.trust import method_scores, methods, text_signals, without_labels
from goldless.qa.trust.drift import Drift
from goldless.qa.trust.evidence import Evidence
from goldless.qa.trust.graded_answers import GradedAnswers, in_halves
from goldless.qa.trust.logistic import Linear

EXAMPLES = datasets.load("sample:encyclopedia-test")


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 4), st.integers(1, 3)), max_size=12))
def test_weighted_auroc_with_ties_is_scikit_learns(rows):
    right, scores, weights = map(np.array, zip((True, 2, 1), (False, 1, 2), *rows, strict=True))
    expected = roc_auc_score(right, scores, sample_weight=weights)
    assert method_scores.auroc(right, scores, weights[None] * 1.0)[0] == pytest.approx(expected)


def test_scores_by_hand():
    rows = pd.DataFrame(
        {"correct": [True, False, True, False], "p": [0.9, 0.8, 0.6, 0.1], "flat": 0.5}
    )
    rows = rows.assign(data_set="d", criterion="exact", context=list("abcd"))
    found = (
        method_scores.against_baseline(rows, ["p", "flat"], "flat")
        .query("method == 'p'")
        .set_index("measure")
    )
    expected = [0.75, (0.8 + 2 / 3) / 2, brier_score_loss(rows["correct"], rows["p"]), 1 / 3]
    assert list(found["value"]) == pytest.approx(expected)
    assert found.loc["AUROC", "gain"] == 0.25


def test_the_evidence_is_the_same_without_the_gold_answers(tiny):
    blind = [replace(example, gold=NO_GOLD) for example in EXAMPLES[:6]]
    first, second = (
        GradedAnswers.of(Reader(tiny()), examples).evidence for examples in (EXAMPLES[:6], blind)
    )
    pd.testing.assert_frame_equal(first.numbers, second.numbers)
    assert (first.states == second.states).all()


def test_halves_share_no_article_and_unanswerable_questions_follow_theirs():
    first, second = in_halves(
        EXAMPLES, 40, datasets.unanswerable("sample:encyclopedia-test"), 6
    ).values()
    assert {e.group for e in first}.isdisjoint(e.group for e in second)
    assert [sum(e.gold == NO_GOLD for e in half) for half in (first, second)] == [3, 3]
    assert len(first) == len(second) == 23


def test_no_split_trains_on_what_it_predicts():
    truth = pd.DataFrame(
        {"data_set": list("aaaaaabb"), "group": list("ppqqrrpz"), "answerable": True}
    )
    folds = list(methods.same_data_set(truth, "a"))
    assert sorted(row for _, test in folds for row in test) == list(range(6))
    assert all(set(truth["group"][train]).isdisjoint(truth["group"][test]) for train, test in folds)
    ((train, test),) = methods.left_out(truth, "b")
    assert (list(train), list(test)) == (list(range(6)), [6, 7])


def test_a_refit_learns_a_signal_that_the_old_domain_lacked():
    rng = np.random.default_rng(0)
    evidence = Evidence(
        pd.DataFrame(rng.normal(size=(900, 2)), columns=["a", "b"]), np.zeros((900, 3), "f4")
    )
    old, new = (evidence.numbers[name].to_numpy() > 0 for name in "ab")
    model = Linear.fit(evidence[range(300)], old[:300])
    refitted, test = model.refit(evidence[range(300, 600)], new[300:600]), evidence[range(600, 900)]
    assert roc_auc_score(old[600:], model.probability(test)) > 0.99
    assert roc_auc_score(new[600:], model.probability(test)) < 0.6
    assert roc_auc_score(new[600:], refitted.probability(test)) > 0.9


def test_the_trend_recovers_a_known_curve_and_leaves_its_test_set_out():
    truth = pd.concat(
        pd.DataFrame(
            {
                "data_set": str(x),
                "domain": "",
                "max_prob": x,
                "exact": np.arange(5000) < 5000 * expit(8 * x - 4),
            }
        )
        for x in (0.3, 0.5, 0.7)
    )
    assert without_labels.Trend.fit(truth, "exact")([0.55, 0.65]) == pytest.approx(
        expit(0.8), abs=0.003
    )
    truth.loc[truth["max_prob"] == 0.5, "exact"] = True
    assert without_labels.left_out_errors(truth, "exact")["0.5"] == pytest.approx(-0.5, abs=0.003)


def test_wording_by_hand():
    question = Question("Who never paints Rome?", "Rome is old. Ana paints doors, and walls. Go.")
    found = text_signals.signals(question, 13, 16)
    expected = {
        "asked_in_context": 1,
        "asked_in_sentence": 0.5,
        "question_negated": 1,
        "asks_who": 1,
    }
    assert found.items() >= (expected | {"opens_clause": 1, "closes_clause": 0}).items()


def test_other_hidden_states_never_meet_a_cached_prediction(tiny):
    halves = in_halves(EXAMPLES, 24).items()
    parts = [
        GradedAnswers.of(Reader(tiny()), own, data_set=side, half="reserved")
        for side, own in halves
    ]
    data = GradedAnswers.stack(parts)
    data = replace(data, truth=data.truth.assign(exact=np.arange(24) % 2 == 0))
    other = replace(data, evidence=replace(data.evidence, states=data.evidence.states[::-1]))
    first, second = (methods.predict(d, ["reserved"], methods.left_out) for d in (data, other))
    assert first["margin"].equals(second["margin"]) and not first["probe"].equals(second["probe"])


def test_drift_warns_of_strange_states_and_of_strange_confidence_each_alone():
    drift, usual = Drift(np.zeros((1, 2)), np.ones(2), 0.3, [0.5, 0.7]), np.full(100, 0.6)
    assert drift.warning(np.zeros(2), usual) == ""
    assert "hidden states" in drift.warning(np.ones(2), usual)
    assert "mean MaxProb is 0.10" in drift.warning(np.zeros(2), usual - 0.5)
