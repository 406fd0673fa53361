import numpy as np
import pytest
from scipy.stats import binom
from statsmodels.stats.proportion import proportion_confint

from goldless.qa.trust import with_labels

COVERAGE_BOUND = 0.93  # which a 95% interval must reach, and a 90% one must not


def calibrated_answers(rng, shape, size=5000):
    """Scores from a beta distribution, and answers that are right as often as they score."""
    scores = rng.beta(*shape, size)
    return scores, rng.random(size) < scores


def coverage(estimates, truth):
    return np.mean([estimate.low <= truth <= estimate.high for estimate in estimates])


def mean_width(estimates):
    return np.mean([estimate.high - estimate.low for estimate in estimates])


def test_labels_alone_give_wilsons_interval_and_all_labels_the_truth():
    labels = np.arange(50) < 40
    estimate = with_labels.labels_alone(labels, population=10**9)
    expected = proportion_confint(40, 50, method="wilson")
    assert (estimate.low, estimate.high) == pytest.approx(expected)
    assert with_labels.labels_alone(labels, 50) == with_labels.AccuracyEstimate(0.8, 0.8, 0.8)


@pytest.mark.parametrize(
    ("shape", "misleading"), [((0.6, 0.6), False), ((4, 0.6), False), ((2, 2), True)]
)
@pytest.mark.parametrize("count", [50, 200])
def test_intervals_cover_and_are_no_wider_than_the_labels_alone(shape, misleading, count):
    rng = np.random.default_rng(0)
    scores, right = calibrated_answers(rng, shape)
    scores = 1 - scores if misleading else scores**3
    draws = [rng.choice(len(scores), count, replace=False) for _ in range(2500)]
    at_95, at_90 = (
        [with_labels.prediction_powered(scores, rows, right[rows], alpha) for rows in draws]
        for alpha in (0.05, 0.10)
    )
    assert coverage(at_90, right.mean()) < COVERAGE_BOUND <= coverage(at_95, right.mean())
    alone = [with_labels.labels_alone(right[rows], len(scores)) for rows in draws]
    assert mean_width(at_95) <= mean_width(alone) * (1 if misleading else 0.97)


@pytest.mark.parametrize(("rates", "bound"), [((0.95, 0.5), 0.95), ((0.6, 0.1), COVERAGE_BOUND)])
def test_parts_that_are_labelled_unequally_still_cover(rates, bound):
    """Where 20 labels are nearly all right, both levels cover more, and so the bound is higher."""
    rng = np.random.default_rng(0)
    parts = [rng.random(size) < rate for size, rate in zip((1600, 400), rates, strict=True)]
    scores = [0.3 * right + 0.7 * rng.random(len(right)) for right in parts]

    def stratum(part, count):
        rows = rng.choice(len(parts[part]), count, replace=False)
        return scores[part], rows, parts[part][rows]

    draws = [[stratum(0, 20), stratum(1, 40)] for _ in range(2000)]
    at_95, at_90 = (
        [with_labels.stratified(strata, alpha) for strata in draws] for alpha in (0.05, 0.10)
    )
    truth = np.concatenate(parts).mean()
    assert coverage(at_90, truth) < bound <= coverage(at_95, truth)


def test_a_part_without_labels_may_be_anything():
    scores, no_rows = np.full(10, 0.5), np.array([], int)
    all_right = scores, np.arange(10), np.ones(10, bool)
    estimate = with_labels.stratified([all_right, (scores, no_rows, no_rows)])
    assert (estimate.accuracy, estimate.low, estimate.high) == pytest.approx((0.75, 0.5, 1))


def test_the_threshold_keeps_its_promise_and_still_accepts():
    rng = np.random.default_rng(0)
    scores, right = calibrated_answers(rng, (1, 0.4))
    broken, yields = [], []
    for _ in range(300):
        rows = rng.choice(len(scores), 200, replace=False)
        accepted = scores >= with_labels.threshold(scores, rows, right[rows], 0.9, 0.9)
        broken.append(accepted.any() and right[accepted].mean() < 0.9)
        yields.append(accepted.mean())
    assert np.mean(broken) <= 0.1 and np.mean(yields) > 0.4


def test_answers_just_short_of_the_precision_pass_only_as_often_as_the_confidence_allows():
    """With equal scores the threshold's two passes are one, which has half of the risk."""
    scores, rows, right_counts = np.full(1000, 0.7), np.arange(400), np.arange(401)

    def chance_of_passing(confidence):
        passes = [
            with_labels.threshold(scores, rows, rows < right, 0.8, confidence) < np.inf
            for right in right_counts
        ]
        return binom.pmf(right_counts, 400, 0.8 - 1e-9) @ passes

    assert chance_of_passing(0.95) <= 0.025 < chance_of_passing(0.9) <= 0.05


def test_twenty_nine_right_answers_vouch_for_ninety_percent_and_twenty_eight_do_not():
    scores = np.full(100, 0.7)  # 0.9 ** 29 < 0.05 < 0.9 ** 28
    thresholds = [
        with_labels.threshold(scores, np.arange(count), np.ones(count, bool), 0.9)
        for count in (28, 29)
    ]
    assert thresholds == [np.inf, 0.7] and with_labels.labels_needed(0.9) == 29
