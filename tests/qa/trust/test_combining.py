"""Several judges made one, and the change between two batches."""

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.proportion import confint_proportions_2indep

from goldless.qa.trust import changes, combining
from goldless.qa.trust.with_labels import labels_alone, prediction_powered

RNG = np.random.default_rng(0)
TRUTH = RNG.random(2000) < 0.7
SHARP = TRUTH + 0.4 * RNG.normal(size=2000)
NOISE = RNG.normal(size=(2000, 12))
ROWS = np.arange(100)


def test_no_mark_has_a_say_in_the_scores_of_its_own_question():
    scores, systems, questions = np.c_[SHARP, NOISE], np.arange(2000) % 2, np.arange(2000) // 2
    flipped = TRUTH[ROWS] ^ (ROWS < 2)
    for method, given in [(combining.combined, scores), (combining.probabilities, SHARP)]:
        before, after = (
            method(given, ROWS, marks, systems, questions) for marks in (TRUTH[ROWS], flipped)
        )
        assert after[:2] == pytest.approx(before[:2], abs=1e-12)
        assert not np.allclose(after[100:], before[100:])


@pytest.mark.parametrize("others", [NOISE[:, :3], -SHARP], ids=["noise", "backwards"])
def test_a_good_judge_is_not_drowned_by_bad_ones(others):
    combined = combining.combined(np.c_[SHARP, others], ROWS, TRUTH[ROWS])
    assert np.corrcoef(combined, SHARP)[0, 1] > 0.95 and combined.std() > 0.3


def test_many_useless_judges_do_not_narrow_the_interval():
    rng, held, widths = np.random.default_rng(1), [], []
    for _ in range(300):
        rows = rng.choice(2000, 60, replace=False)
        combined = combining.combined(NOISE, rows, TRUTH[rows])
        helped, alone = (
            prediction_powered(combined, rows, TRUTH[rows]),
            labels_alone(TRUTH[rows], 2000),
        )
        held.append(helped.low <= TRUTH.mean() <= helped.high)
        widths.append((helped.high - helped.low) / (alone.high - alone.low))
    assert np.mean(held) > 0.92 and np.mean(widths) > 0.99


def test_a_missing_verdict_counts_as_its_judges_mean():
    scores = np.array([[1, 0.2], [0, np.nan], [np.nan, 0.4]])
    assert combining.plain_mean(scores) == pytest.approx([0.6, 0.15, 0.45])


def test_probabilities_follow_each_systems_marks():
    systems = np.arange(2000) % 2
    flattered = SHARP + systems  # the judge likes the second system, which is no better
    chances = combining.probabilities(
        flattered, np.arange(400), TRUTH[:400], systems, np.arange(2000)
    )
    assert [chances[systems == s].mean() for s in (0, 1)] == pytest.approx([0.7, 0.7], abs=0.06)


def test_a_change_in_scores_is_students_or_welchs():
    old, new = SHARP[:40], 2 * SHARP[40:80]
    assert changes.in_scores(old, new, True)[1:] == pytest.approx(
        stats.ttest_rel(new, old).confidence_interval()
    )
    welch = stats.ttest_ind(new[:25], old, equal_var=False).confidence_interval()
    assert changes.in_scores(old, new[:25], False)[1:] == pytest.approx(welch)


def test_two_wholly_marked_batches_differ_as_newcombe_says():
    old, new = (
        changes.beyond_the_batch(labels_alone(np.arange(count) < right, count), count)
        for right, count in [(80, 100), (33, 50)]
    )
    expected = confint_proportions_2indep(33, 50, 80, 100, method="newcomb")
    assert changes.in_estimates(old, new)[1:] == pytest.approx(expected)
