"""The evidence, its division into training and test rows, and the methods that learn from it."""

from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from goldless.qa.data import datasets
from goldless.qa.data.examples import NO_GOLD, Question
from goldless.qa.reading.reader import Reader
from goldless.qa.trust import one_reader
from goldless.qa.trust.evidence import Evidence, text_signals
from goldless.qa.trust.graded_answers import (
    GradedAnswers,
    folds_within_data_set,
    in_halves,
    leave_data_set_out,
)
from goldless.qa.trust.logistic import LogisticModel

EXAMPLES = datasets.load("sample:encyclopedia-test")


def test_the_evidence_is_the_same_without_the_gold_answers(tiny):
    blind = [replace(example, gold=NO_GOLD) for example in EXAMPLES[:6]]
    with_gold = GradedAnswers.of(Reader(tiny()), EXAMPLES[:6]).evidence
    without_gold = GradedAnswers.of(Reader(tiny()), blind).evidence
    pd.testing.assert_frame_equal(with_gold.numbers, without_gold.numbers)
    assert (with_gold.states == without_gold.states).all()


def test_text_signals_by_hand():
    question = Question("Who never paints Rome?", "Rome is old. Ana paints doors, and walls. Go.")
    expected = {
        "asked_in_context": 1,
        "asked_in_sentence": 0.5,
        "question_negated": 1,
        "asks_who": 1,
        "opens_clause": 1,
        "closes_clause": 0,
    }
    assert text_signals(question, 13, 16).items() >= expected.items()


def test_halves_share_no_article_and_unanswerable_questions_follow_theirs():
    unanswerable = datasets.unanswerable("sample:encyclopedia-test")
    first, second = in_halves(EXAMPLES, 40, unanswerable, 6).values()
    assert {example.group for example in first}.isdisjoint(example.group for example in second)
    for half in (first, second):
        assert len(half) == 23 and sum(example.gold == NO_GOLD for example in half) == 3


def test_no_split_trains_on_what_it_predicts():
    truth = pd.DataFrame(
        {"data_set": list("aaaaaabb"), "group": list("ppqqrrpz"), "answerable": True}
    )
    folds = list(folds_within_data_set(truth, "a"))
    assert sorted(row for _, test in folds for row in test) == list(range(6))
    assert all(set(truth["group"][train]).isdisjoint(truth["group"][test]) for train, test in folds)
    ((train, test),) = leave_data_set_out(truth, "b")
    assert (list(train), list(test)) == (list(range(6)), [6, 7])


def test_a_refit_learns_a_signal_that_the_old_domain_lacked():
    numbers = pd.DataFrame(np.random.default_rng(0).normal(size=(900, 2)), columns=["a", "b"])
    evidence = Evidence(numbers, np.zeros((900, 3), "f4"))
    old_labels, new_labels = (numbers[name].to_numpy() > 0 for name in "ab")
    model = LogisticModel.fit(evidence[range(300)], old_labels[:300])
    refitted = model.refit(evidence[range(300, 600)], new_labels[300:600])
    test = evidence[range(600, 900)]
    assert roc_auc_score(old_labels[600:], model.probability(test)) > 0.99
    assert roc_auc_score(new_labels[600:], model.probability(test)) < 0.6
    assert roc_auc_score(new_labels[600:], refitted.probability(test)) > 0.9


def test_other_hidden_states_never_meet_a_cached_prediction(tiny):
    parts = [
        GradedAnswers.of(Reader(tiny()), examples, data_set=half, half="reserved")
        for half, examples in in_halves(EXAMPLES, 24).items()
    ]
    data = GradedAnswers.stack(parts)
    data = replace(data, truth=data.truth.assign(exact=np.arange(24) % 2 == 0))
    other = replace(data, evidence=replace(data.evidence, states=data.evidence.states[::-1]))
    first = one_reader.predict(data, ["reserved"], leave_data_set_out)
    second = one_reader.predict(other, ["reserved"], leave_data_set_out)
    assert first["MaxProb"].equals(second["MaxProb"])
    assert not first["calibrator"].equals(second["calibrator"])
