"""Notebook 07, with a few labels: an interval for the accuracy, and a threshold to accept by.

The functions share three arrays:

    scores    (answers,)  a confidence in every answer; higher is better
    rows      (labels,)   the positions of the labelled answers, drawn at random without replacement
    correct   (labels,)   their labels: true if the answer is right
"""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np
from scipy.special import betaincinv, ndtri

THRESHOLDS = 40  # tried at most, evenly spaced among the scores
LEVELS = (0.99, 0.98, 0.95, 0.9, 0.85, 0.8, 0.75, 0.7, 0.6, 0.5)  # of precision
_MIN_LABELS_FOR_SLOPE = 20
_MIN_VARIANCE_RATIO = 0.25  # so the scores can make a label worth four at most


@dataclass(frozen=True)
class AccuracyEstimate:
    """The estimated share of answers that is right, and the ends of its interval."""

    accuracy: float
    low: float
    high: float


def labels_alone(correct: np.ndarray, population: int, alpha: float = 0.05) -> AccuracyEstimate:
    """The labels' mean, with Wilson's 1 - alpha interval for the accuracy of `population` answers.

    The interval shrinks to a point as the labels near the whole population.
    """
    return _wilson(float(correct.mean()), _effective_labels(len(correct), population), alpha)


def prediction_powered(
    scores: np.ndarray, rows: np.ndarray, correct: np.ndarray, alpha: float = 0.05
) -> AccuracyEstimate:
    """Estimate the accuracy of all the scored answers by PPI++ (Angelopoulos and others, 2023).

        accuracy = mean(correct) + slope * (mean(scores) - mean(scores[rows]))

    The slope is that of the least-squares line from score to label. If the n labels have the
    correlation r with their scores, the estimate's variance is that of their mean times

        variance ratio = (1 - r^2) * (n - 1) / (n - 5)

    whose second factor pays for estimating the slope. The 1 - alpha interval is Wilson's, as if
    there were n / ratio labels, but 4n at most. The result is that of `labels_alone` if there are
    fewer than 20 labels, or if the scores do not help: r is not positive, or the ratio not below 1.
    """
    labelled_scores = scores[rows]
    labels = len(rows)
    if labels < _MIN_LABELS_FOR_SLOPE or not np.ptp(labelled_scores) or len(set(correct)) < 2:
        return labels_alone(correct, len(scores), alpha)
    correlation = np.corrcoef(labelled_scores, correct)[0, 1]
    variance_ratio = (1 - correlation**2) * (labels - 1) / (labels - 5)
    if correlation <= 0 or variance_ratio >= 1:
        return labels_alone(correct, len(scores), alpha)
    slope = correlation * correct.std() / labelled_scores.std()
    accuracy = correct.mean() + slope * (scores.mean() - labelled_scores.mean())
    effective = _effective_labels(labels, len(scores)) / max(variance_ratio, _MIN_VARIANCE_RATIO)
    return _wilson(float(np.clip(accuracy, 0, 1)), effective, alpha)


def stratified(
    strata: Sequence[tuple[np.ndarray, np.ndarray, np.ndarray]], alpha: float = 0.05
) -> AccuracyEstimate:
    """Estimate the accuracy of a file whose parts were each labelled by a separate random draw.

    Each stratum is a part's (scores, rows, correct), and gets a `prediction_powered` estimate. The
    accuracy is their mean, weighted by the parts' sizes. On each side, the margin is the root of
    the sum of the squared weighted margins (Zou and Donner, 2008). A part with no label may be all
    right or all wrong: its estimate is its mean score, and its margins are added in full.
    """
    sizes = np.array([len(scores) for scores, _, _ in strata])
    is_labelled = np.array([len(rows) > 0 for _, rows, _ in strata])
    estimates = []
    for scores, rows, correct in strata:
        if len(rows):
            estimates.append(astuple(prediction_powered(scores, rows, correct, alpha)))
        else:
            estimates.append((scores.mean(), 0, 1))
    accuracies, lows, highs = np.array(estimates, float).T * (sizes / sizes.sum())

    def combined(margins: np.ndarray) -> float:
        return np.linalg.norm(margins[is_labelled]) + margins[~is_labelled].sum()

    accuracy = float(accuracies.sum().clip(0, 1))
    low = max(accuracy - combined(accuracies - lows), 0.0)
    high = min(accuracy + combined(highs - accuracies), 1.0)
    return AccuracyEstimate(accuracy, low, high)


def threshold(
    scores: np.ndarray,
    rows: np.ndarray,
    correct: np.ndarray,
    precision: float,
    confidence: float = 0.9,
) -> float:
    """The lowest score to accept at which the labels vouch for `precision`, or infinity.

    With probability `confidence`, at least that share of the accepted answers is right. This is
    Learn then Test (Angelopoulos and others, 2021): thresholds are tested from strict to lax, until
    one fails. If k of the n labels that reach a threshold are right, it passes when Clopper and
    Pearson's lower bound, the `risk` quantile of Beta(k, n - k + 1), is at least `precision`.

    One early wrong answer would end that at once. So a second pass starts at the first threshold
    that half of the labels reach, and each pass has risk = (1 - confidence) / 2. No score may
    depend on the labels.
    """
    risk = (1 - confidence) / 2
    quantiles = np.quantile(scores, np.arange(THRESHOLDS) / THRESHOLDS, method="lower")
    candidates = np.unique(quantiles)[::-1]
    is_accepted = scores[rows] >= candidates[:, None]  # (candidates, labels)
    accepted = is_accepted.sum(axis=1)
    right = is_accepted @ correct.astype(int)
    lower_bounds = np.nan_to_num(betaincinv(right, accepted - right + 1, risk))
    passes = lower_bounds >= precision
    lowest = math.inf
    for min_labels in (labels_needed(precision, confidence), len(rows) / 2):
        is_tested = accepted >= min_labels
        before_first_failure = np.logical_and.accumulate(passes[is_tested])
        lowest = min(lowest, candidates[is_tested][before_first_failure].min(initial=math.inf))
    return float(lowest)


def best_vouched(
    scores: np.ndarray, rows: np.ndarray, correct: np.ndarray, confidence: float = 0.9
) -> float:
    """The highest precision among `LEVELS` for which `threshold` accepts something, or 0."""
    for precision in LEVELS:
        if threshold(scores, rows, correct, precision, confidence) < math.inf:
            return precision
    return 0.0


def labels_needed(precision: float, confidence: float = 0.9) -> int:
    """How many labelled answers, all right, `threshold` needs to vouch for `precision`.

    It is the smallest n with precision^n <= (1 - confidence) / 2.
    """
    return math.ceil(math.log((1 - confidence) / 2) / math.log(precision))


def _wilson(rate: float, labels: float, alpha: float) -> AccuracyEstimate:
    """Wilson's interval, for a number of labels that need not be whole.

    With c = z^2 / labels, its ends are

        (rate + c/2 ± sqrt(c * rate * (1 - rate) + c^2/4)) / (1 + c)
    """
    c = ndtri(alpha / 2) ** 2 / labels
    centre = (rate + c / 2) / (1 + c)
    margin = math.sqrt(c * rate * (1 - rate) + c**2 / 4) / (1 + c)
    # Rounding must neither leave the rate outside the interval, nor the interval outside 0 to 1.
    low = max(min(centre - margin, rate), 0.0)
    high = min(max(centre + margin, rate), 1.0)
    return AccuracyEstimate(rate, low, high)


def _effective_labels(labels: int, population: int) -> float:
    """The finite population correction: what labels drawn without replacement are worth."""
    if labels >= population:
        return math.inf
    return labels * (population - 1) / (population - labels)
