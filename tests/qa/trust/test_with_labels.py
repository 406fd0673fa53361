import numpy as np
import pytest
from statsmodels.stats.proportion import proportion_confint

from goldless.qa.trust import with_labels


def population(rng, shape, size=5000):
    scores = rng.beta(*shape, size)
    return scores, rng.random(size) < scores


def test_labels_alone_give_wilsons_interval_and_all_labels_the_truth():
    labels = np.arange(50) < 40
    found = with_labels.labels_alone(labels, population=10**9)
    assert (found.low, found.high) == pytest.approx(proportion_confint(40, 50, method="wilson"))
    assert with_labels.labels_alone(labels, 50) == with_labels.Estimate(0.8, 0.8, 0.8)


@pytest.mark.parametrize(
    ("shape", "misleading"), [((0.6, 0.6), False), ((4, 0.6), False), ((2, 2), True)]
)
@pytest.mark.parametrize("count", [50, 200])
def test_intervals_cover_and_are_no_wider_than_the_labels_alone(shape, misleading, count):
    rng = np.random.default_rng(0)
    scores, right = population(rng, shape)
    scores, covered, widths = 1 - scores if misleading else scores**3, [], []
    for _ in range(800):
        rows = rng.choice(len(scores), count, replace=False)
        both = (
            with_labels.prediction_powered(scores, rows, right[rows]),
            with_labels.labels_alone(right[rows], len(scores)),
        )
        covered.append(both[0].low <= right.mean() <= both[0].high)
        widths.append([found.high - found.low for found in both])
    powered, alone = np.mean(widths, axis=0)
    assert np.mean(covered) >= 0.93 and powered <= alone * (1 if misleading else 0.97)


def test_the_threshold_keeps_its_promise_and_still_accepts():
    rng = np.random.default_rng(0)
    scores, right = population(rng, (1, 0.4))
    broken, yields = [], []
    for _ in range(300):
        rows = rng.choice(len(scores), 200, replace=False)
        accepted = scores >= with_labels.threshold(scores, rows, right[rows], 0.9, 0.9)
        broken.append(accepted.any() and right[accepted].mean() < 0.9)
        yields.append(accepted.mean())
    assert np.mean(broken) <= 0.1 and np.mean(yields) > 0.4


def test_twenty_nine_right_answers_vouch_for_ninety_percent_and_twenty_eight_do_not():
    scores = np.full(100, 0.7)  # 0.9 ** 29 < 0.05 < 0.9 ** 28
    cuts = [with_labels.threshold(scores, np.arange(n), np.ones(n, bool), 0.9) for n in (28, 29)]
    assert cuts == [np.inf, 0.7] and with_labels.labels_needed(0.9) == 29


@pytest.mark.parametrize("rates", [(0.95, 0.5), (0.6, 0.1)])
def test_parts_that_are_labelled_unequally_still_cover(rates):
    rng, covered = np.random.default_rng(0), []
    parts = [rng.random(size) < rate for size, rate in zip((1600, 400), rates, strict=True)]
    scores = [0.3 * right + 0.7 * rng.random(len(right)) for right in parts]
    for _ in range(500):
        rows = [
            rng.choice(len(own), n, replace=False) for own, n in zip(parts, (20, 40), strict=True)
        ]
        found = with_labels.stratified(
            [(s, r, y[r]) for s, r, y in zip(scores, rows, parts, strict=True)]
        )
        covered.append(found.low <= np.concatenate(parts).mean() <= found.high)
    assert np.mean(covered) >= 0.93


def test_a_part_without_labels_may_be_anything():
    half, none = np.full(10, 0.5), np.array([], int)
    found = with_labels.stratified([(half, np.arange(10), np.ones(10, bool)), (half, none, none)])
    assert (found.accuracy, found.low, found.high) == pytest.approx((0.75, 0.5, 1))
