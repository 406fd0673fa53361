import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from goldless.qa.trust import judges, left_out, trials
from goldless.qa.trust.evidence import Evidence
from goldless.qa.trust.graded_answers import GradedAnswers
from goldless.qa.trust.judges import CHECKED, NULL_ODDS, Judge

COLUMNS = judges.COLUMNS[CHECKED]


def made_up(name, answerable_share, seed, size=600):
    """Four in five of the answerable questions are answered rightly, and the checker sees which."""
    rng = np.random.default_rng(seed)
    answerable, found = rng.random(size) < answerable_share, rng.random(size) < 0.8
    numbers = pd.DataFrame(rng.normal(size=(size, len(COLUMNS))), columns=COLUMNS)
    numbers[NULL_ODDS] += 2.5 * ~answerable
    numbers["checker_near_odds"] += 3 * found
    right = answerable & found
    truth = pd.DataFrame({"answerable": answerable, "overlap": right, "exact": right, "end": 1})
    truth = truth.assign(data_set=name, family=name[0], domain="all", half="reserved", max_prob=0.5)
    truth[["id", "context", "group"]] = np.arange(size).astype(str)[:, None].repeat(3, axis=1)
    return GradedAnswers(Evidence(numbers, np.zeros((size, 3), "f4")), truth)


def test_with_no_anchor_the_share_of_answerable_questions_is_recovered(monkeypatch):
    monkeypatch.setattr(judges, "ANCHOR", 0)
    rng = np.random.default_rng(0)
    x = rng.normal(np.where(rng.random(20_000) < 0.4, 1, -1))  # whose likelihood ratio is exp(2x)
    assert judges.in_this_file(expit(2 * x + np.log(9)), 0.9).mean() == pytest.approx(
        0.4, abs=0.015
    )


def test_a_file_with_many_unanswerable_questions_is_not_overrated():
    judge = Judge.fit(
        GradedAnswers.stack([made_up(n, 0.85, at) for at, n in enumerate("abc")]), COLUMNS
    )
    new = made_up("new", 0.5, 9, 3000)
    rows, truth = judge.on(new, "overlap"), new.truth["overlap"].mean()
    assert abs(judge.accuracy(rows) - truth) < 0.05 < rows["p_correct"].mean() - truth
    assert list(judge.errors["overlap"]) == ["a", "b", "c"]


def test_no_prediction_sees_the_labels_of_its_own_family():
    parts = [made_up(name, 0.8, at, 120) for at, name in enumerate(["a1", "a2", "b", "c"])]
    before = left_out.each_in_turn(GradedAnswers.stack(parts))
    for part in parts[:2]:
        part.truth[["answerable", "overlap", "exact"]] ^= True
    after = left_out.each_in_turn(GradedAnswers.stack(parts))
    for was, now, columns in zip(
        before, after, [left_out.METHODS, ["estimate", "low"]], strict=True
    ):
        own = was["data_set"].str.startswith("a")
        assert was.loc[own, columns].equals(now.loc[own, columns])
        assert not was.loc[~own, columns].equals(now.loc[~own, columns])


def test_useless_scores_make_labels_worth_no_more_and_good_ones_do():
    rng = np.random.default_rng(0)
    scores = rng.random(2000)
    right = rng.random(2000) < scores  # so the squared correlation is a third
    good, useless = (
        trials.simulate(own, right, 100, 200, (0.9, 0.9)) for own in (scores, rng.random(2000))
    )
    assert good["worth"] == pytest.approx(150, abs=12) and useless["worth"] == pytest.approx(
        100, abs=2
    )
