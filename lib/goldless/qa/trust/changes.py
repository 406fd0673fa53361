"""Notebook 07c: is a new batch of answers worse than the last?

A batch is taken for a random sample of what its system will be asked. So even two batches whose
every answer is marked can differ by chance. Each function returns new less old, with an interval.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import stats

from goldless.qa.trust.with_labels import AccuracyEstimate, labels_alone
from goldless.stats import student_mean

LEAST_CHANGE = 0.02  # in a judge's mean score. A smaller one raises no alarm, however sure it is


class Change(NamedTuple):
    difference: float
    low: float
    high: float


def in_scores(old: np.ndarray, new: np.ndarray, is_paired: bool, alpha: float = 0.05) -> Change:
    """The change in a judge's mean score: Student's interval for pairs, and otherwise Welch's."""
    if min(len(old), len(new)) < 2:
        return Change(float(new.mean() - old.mean()), -1, 1)
    if is_paired:
        return Change(*map(float, student_mean(new - old, alpha)))
    difference = float(new.mean() - old.mean())
    variances = [scores.var(ddof=1) / len(scores) for scores in (old, new)]
    if not sum(variances):
        return Change(difference, difference, difference)
    shares = [
        variance**2 / (len(scores) - 1)
        for variance, scores in zip(variances, (old, new), strict=True)
    ]
    margin = stats.t.isf(alpha / 2, sum(variances) ** 2 / sum(shares)) * math.sqrt(sum(variances))
    return Change(difference, difference - margin, difference + margin)


def in_estimates(old: AccuracyEstimate, new: AccuracyEstimate) -> Change:
    """The change between two independent estimates, by Newcombe's rule.

    Each end lies as far from the difference as the root of the summed squares of the two margins
    that lead that way.
    """
    difference = new.accuracy - old.accuracy
    below = math.hypot(new.accuracy - new.low, old.high - old.accuracy)
    above = math.hypot(new.high - new.accuracy, old.accuracy - old.low)
    return Change(difference, max(difference - below, -1), min(difference + above, 1))


def beyond_the_batch(estimate: AccuracyEstimate, answers: int) -> AccuracyEstimate:
    """Widen an interval for one batch of `answers` by the chance in which questions it holds."""
    rate = estimate.accuracy
    of_batch = labels_alone(np.full(answers, rate), population=10**12)
    low = rate - math.hypot(rate - estimate.low, rate - of_batch.low)
    high = rate + math.hypot(estimate.high - rate, of_batch.high - rate)
    return AccuracyEstimate(rate, max(low, 0), min(high, 1))


def is_clear(change: Change) -> bool:
    """Whether a judge's mean score has moved beyond chance, and by `LEAST_CHANGE` or more."""
    return (change.high < 0 or change.low > 0) and abs(change.difference) >= LEAST_CHANGE
