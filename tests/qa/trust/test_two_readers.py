import numpy as np
import pandas as pd

from goldless.qa.trust import left_out, two_readers
from goldless.qa.trust.evidence import Evidence
from goldless.qa.trust.graded_answers import GradedAnswers
from goldless.qa.trust.two_readers import CHECKED, NULL_ODDS, TwoReaderJudge

COLUMNS = two_readers.COLUMNS[CHECKED]


def made_up(name, answerable_share, seed, size=600):
    """Four in five of the answerable questions are answered rightly, and the checker sees which."""
    rng = np.random.default_rng(seed)
    answerable = rng.random(size) < answerable_share
    right_if_answerable = rng.random(size) < 0.8
    numbers = pd.DataFrame(rng.normal(size=(size, len(COLUMNS))), columns=COLUMNS)
    numbers[NULL_ODDS] += 2.5 * ~answerable
    numbers["checker_near_odds"] += 3 * right_if_answerable
    right = answerable & right_if_answerable
    truth = pd.DataFrame({"answerable": answerable, "overlap": right, "exact": right, "end": 1})
    truth = truth.assign(data_set=name, family=name[0], domain="all", half="reserved", max_prob=0.5)
    ids = np.arange(size).astype(str)
    truth = truth.assign(id=ids, context=ids, group=ids)
    return GradedAnswers(Evidence(numbers, np.zeros((size, 3), "f4")), truth)


def test_a_file_with_many_unanswerable_questions_is_not_overrated():
    train = GradedAnswers.stack([made_up(name, 0.85, seed) for seed, name in enumerate("abc")])
    judge = TwoReaderJudge.fit(train, COLUMNS)
    test = made_up("new", 0.5, 9, 3000)
    rows, truth = judge.predict(test, "overlap"), test.truth["overlap"].mean()
    assert abs(judge.accuracy(rows) - truth) < 0.05 < rows["p_correct"].mean() - truth
    assert list(judge.errors["overlap"]) == ["a", "b", "c"]


def test_no_prediction_sees_the_labels_of_its_own_family():
    parts = [made_up(name, 0.8, seed, 120) for seed, name in enumerate(["a1", "a2", "b", "c"])]
    before = left_out.leave_each_family_out(GradedAnswers.stack(parts))
    for part in parts[:2]:
        part.truth[["answerable", "overlap", "exact"]] ^= True
    after = left_out.leave_each_family_out(GradedAnswers.stack(parts))
    compared = [left_out.METHODS, ["estimate", "low"]]
    for old, new, columns in zip(before, after, compared, strict=True):
        is_flipped = old["data_set"].str.startswith("a")
        assert old.loc[is_flipped, columns].equals(new.loc[is_flipped, columns])
        assert not old.loc[~is_flipped, columns].equals(new.loc[~is_flipped, columns])
