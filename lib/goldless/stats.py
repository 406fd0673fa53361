"""Tests and intervals that both halves of the study use.

Each array of observations has the shape (observations,). An interval's level is 1 - alpha.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats
from scipy.optimize import brentq
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint


def compare_means(first: ArrayLike, second: ArrayLike, alpha: float = 0.05) -> dict[str, float]:
    """Student's t-test of two independent samples that share one variance.

    Returns the `difference` of their means, first minus second, between `low` and `high`. `p` is
    two-sided, and Cohen's `d` is the difference over the pooled standard deviation. All are NaN
    unless each sample has two observations.
    """
    first, second = np.asarray(first, dtype=float), np.asarray(second, dtype=float)
    if min(len(first), len(second)) < 2:
        return dict.fromkeys(["difference", "low", "high", "d", "p"], np.nan)
    test = stats.ttest_ind(first, second)
    low, high = test.confidence_interval(1 - alpha)
    difference = first.mean() - second.mean()
    cohens_d = test.statistic * np.sqrt(1 / len(first) + 1 / len(second))
    return {"difference": difference, "low": low, "high": high, "d": cohens_d, "p": test.pvalue}


def bonferroni(p: ArrayLike) -> np.ndarray:
    """Bonferroni's correction for one family of m p-values: min(m * p, 1).

    A NaN is a test that could not be made. It counts towards m, and stays NaN.
    """
    p_values = np.asarray(p, dtype=float)
    adjusted = multipletests(np.nan_to_num(p_values, nan=1), method="bonferroni")[1]
    return np.where(np.isnan(p_values), np.nan, adjusted)


def student_mean(values: ArrayLike, alpha: float = 0.05) -> tuple[float, float, float]:
    """Return the mean of n values, and the ends of Student's interval: mean ± t * sd / sqrt(n).

    t has n - 1 degrees of freedom. NaNs are left out, and the ends are NaN if one value remains.
    """
    sample = pd.Series(np.asarray(values, dtype=float)).dropna()
    mean = sample.mean()
    margin = stats.t.isf(alpha / 2, len(sample) - 1) * sample.sem()
    return mean, mean - margin, mean + margin


def proportion(hits: ArrayLike, alpha: float = 0.05) -> dict[str, float]:
    """The `rate` of true values, between the `low` and `high` of Wilson's score interval.

    That holds each p with n * (rate - p)^2 <= z^2 * p * (1 - p).
    """
    is_hit = np.asarray(hits, dtype=bool)
    low, high = proportion_confint(is_hit.sum(), len(is_hit), alpha, method="wilson")
    return {"rate": is_hit.mean(), "low": low, "high": high}


def paired_proportions(first: ArrayLike, second: ArrayLike) -> float:
    """The two-sided p-value of McNemar's exact test, for two systems' hits on the same items.

    It is a binomial test of whether first wins half of the items that only one system hits.
    """
    _, wins, losses = _count_pairs(first, second)
    if not wins + losses:
        return 1.0
    return stats.binomtest(wins, wins + losses).pvalue


def paired_difference(
    first: ArrayLike, second: ArrayLike, alpha: float = 0.05
) -> tuple[float, float, float]:
    """Return first's hit rate less second's on the same n items, and the ends of its interval.

    The interval is Tango's (1998). It holds each difference d that a score test does not reject:

        n * (observed - d)^2 <= z^2 * (2 * q + d * (1 - d))

    Here q is the likeliest chance that only second hits an item, if the true difference is d.
    With no items, all three are NaN.
    """
    items, wins, losses = _count_pairs(first, second)
    if not items:
        return np.nan, np.nan, np.nan
    observed = (wins - losses) / items
    z = stats.norm.isf(alpha / 2)

    def excess(d: float) -> float:
        """The left side above less the right, which is zero at an end of the interval."""
        # q is the larger root of 2n * q^2 + b * q - losses * d * (1 - d).
        b = (2 * items - wins + losses) * d - wins - losses
        discriminant = max(b**2 + 8 * items * losses * d * (1 - d), 0)
        q = (np.sqrt(discriminant) - b) / (4 * items)
        return items * (observed - d) ** 2 - z**2 * (2 * q + d * (1 - d))

    def end_towards(limit: float) -> float:
        if observed == limit:
            return limit
        return brentq(excess, observed + limit * 1e-9, limit)

    return observed, end_towards(-1.0), end_towards(1.0)


def _count_pairs(first: ArrayLike, second: ArrayLike) -> tuple[int, int, int]:
    """Count the items, those that only first hits, and those that only second hits."""
    first, second = np.asarray(first, dtype=bool), np.asarray(second, dtype=bool)
    return len(first), int((first & ~second).sum()), int((second & ~first).sum())


def bootstrap_weights(clusters: Sequence[str], resamples: int = 1000, seed: int = 0) -> np.ndarray:
    """The cluster bootstrap: how often each row is drawn, with shape (resamples, rows).

    `clusters` names each row's cluster. A resample draws as many clusters as there are, with
    replacement, and takes each one whole.
    """
    cluster_of_row, names = pd.factorize(np.asarray(clusters), sort=True)
    chances = np.full(len(names), 1 / len(names))
    times_drawn = np.random.default_rng(seed).multinomial(len(names), chances, resamples)
    return times_drawn[:, cluster_of_row].astype(float)


def clustered_mean(
    values: ArrayLike, clusters: Sequence[str], alpha: float = 0.05, seed: int = 0
) -> dict[str, float]:
    """The `mean`, between the `low` and `high` percentiles of its cluster bootstrap."""
    values = np.asarray(values, dtype=float)
    weights = bootstrap_weights(clusters, seed=seed)
    resampled_means = weights @ values / weights.sum(axis=1)
    low, high = np.quantile(resampled_means, [alpha / 2, 1 - alpha / 2])
    return {"mean": values.mean(), "low": low, "high": high}
