"""What a few random labels prove: an interval for accuracy, and a threshold to accept by."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np
from scipy.special import betaincinv, ndtri

THRESHOLDS = 40  # tried at most, evenly spaced among the scores
LEVELS = (0.99, 0.98, 0.95, 0.9, 0.85, 0.8, 0.75, 0.7, 0.6, 0.5)  # of precision


@dataclass(frozen=True)
class Estimate:
    accuracy: float
    low: float
    high: float


def _wilson(rate: float, labels: float, alpha: float) -> Estimate:
    """Wilson's interval, for a number of labels that need not be whole."""
    pull = ndtri(alpha / 2) ** 2 / labels
    centre = (rate + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * rate * (1 - rate) + pull**2 / 4) / (1 + pull)
    return Estimate(rate, max(min(centre - reach, rate), 0.0), min(max(centre + reach, rate), 1.0))


def _worth(labels: int, population: int) -> float:
    """Labels drawn without replacement are worth more as they near the whole population."""
    return labels * (population - 1) / (population - labels) if labels < population else math.inf


def labels_alone(correct: np.ndarray, population: int, alpha: float = 0.05) -> Estimate:
    return _wilson(float(correct.mean()), _worth(len(correct), population), alpha)


def prediction_powered(
    scores: np.ndarray, rows: np.ndarray, correct: np.ndarray, alpha: float = 0.05
) -> Estimate:
    """Estimate the accuracy of all the scored answers, from the labels of the random `rows`.

    The labels' mean is corrected for how much better or worse those rows score than all do, by
    the slope of label on score (PPI++, Angelopoulos et al. 2023). The variance that this explains
    makes each label worth more. Scores that explain no more than chance would are left out.
    """
    own, count = scores[rows], len(rows)
    if count < 20 or not np.ptp(own) or len(set(correct)) < 2:
        return labels_alone(correct, len(scores), alpha)
    r = np.corrcoef(own, correct)[0, 1]
    left = (1 - r**2) * (count - 1) / (count - 5)  # of the variance; the slope is estimated too
    if r <= 0 or left >= 1:
        return labels_alone(correct, len(scores), alpha)
    rate = correct.mean() + r * correct.std() / own.std() * (scores.mean() - own.mean())
    worth = _worth(count, len(scores)) / max(left, 0.25)
    return _wilson(float(np.clip(rate, 0, 1)), worth, alpha)


def stratified(strata: Sequence[tuple[np.ndarray, np.ndarray, np.ndarray]]) -> Estimate:
    """The same where each part has its own random labels: its scores, their rows and the labels.

    Each side's margins add in squares (Zou and Donner, 2008). A part with no label may be anything.
    """
    weights = np.array([len(scores) for scores, *_ in strata]) / sum(len(s[0]) for s in strata)
    known = np.array([len(rows) > 0 for _, rows, _ in strata])
    parts = [prediction_powered(*s) if len(s[1]) else Estimate(s[0].mean(), 0, 1) for s in strata]
    rates, lows, highs = np.array([astuple(part) for part in parts], float).T * weights
    below, above = (
        np.linalg.norm(m[known]) + m[~known].sum() for m in (rates - lows, highs - rates)
    )
    rate = float(rates.sum().clip(0, 1))
    return Estimate(rate, max(rate - below, 0.0), min(rate + above, 1.0))


def threshold(
    scores: np.ndarray,
    rows: np.ndarray,
    correct: np.ndarray,
    precision: float,
    confidence: float = 0.9,
) -> float:
    """Return the lowest score to accept at which the labels vouch for `precision`, or infinity.

    Thresholds are tested from strict to lax by Clopper and Pearson's bound, until one fails
    (Learn then Test, Angelopoulos et al. 2021). One early slip would end that at once, so a second
    pass starts half-way down, and each has half of the risk. No score may depend on the labels.
    """
    risk, own = (1 - confidence) / 2, scores[rows]
    cuts = np.unique(np.quantile(scores, np.arange(THRESHOLDS) / THRESHOLDS, method="lower"))[::-1]
    above = own >= cuts[:, None]
    counts, rights = above.sum(axis=1), above @ correct.astype(int)
    passes = np.nan_to_num(betaincinv(rights, counts - rights + 1, risk)) >= precision
    lowest = math.inf
    for fewest in (labels_needed(precision, confidence), len(rows) / 2):
        tested = counts >= fewest
        run = np.logical_and.accumulate(passes[tested])
        lowest = min(lowest, cuts[tested][run].min(initial=math.inf))
    return float(lowest)


def best_vouched(
    scores: np.ndarray, rows: np.ndarray, correct: np.ndarray, confidence: float = 0.9
) -> float:
    """The highest of `LEVELS` for which `threshold` accepts something, or 0."""
    vouched = (p for p in LEVELS if threshold(scores, rows, correct, p, confidence) < math.inf)
    return next(vouched, 0.0)


def labels_needed(precision: float, confidence: float = 0.9) -> int:
    """How many labelled answers, all right, it takes to vouch for `precision`."""
    return math.ceil(math.log((1 - confidence) / 2) / math.log(precision))
