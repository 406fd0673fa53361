"""Tests and intervals that both halves of the study use."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats
from scipy.optimize import brentq
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint


def compare_means(first: ArrayLike, second: ArrayLike, alpha: float = 0.05) -> dict[str, float]:
    """Student's t-test of first minus second, with its interval and Cohen's d.

    The values are NaN unless each side has two observations.
    """
    a, b = np.asarray(first, dtype=float), np.asarray(second, dtype=float)
    if min(len(a), len(b)) < 2:
        return dict.fromkeys(["difference", "low", "high", "d", "p"], np.nan)
    test = stats.ttest_ind(a, b)
    low, high = test.confidence_interval(1 - alpha)
    d = test.statistic * np.sqrt(1 / len(a) + 1 / len(b))
    return {"difference": a.mean() - b.mean(), "low": low, "high": high, "d": d, "p": test.pvalue}


def bonferroni(p: ArrayLike) -> np.ndarray:
    """Adjust one family of p-values. A test that could not be made still counts, and stays NaN."""
    values = np.asarray(p, dtype=float)
    adjusted = multipletests(np.nan_to_num(values, nan=1), method="bonferroni")[1]
    return np.where(np.isnan(values), np.nan, adjusted)


def student_mean(values: ArrayLike, alpha: float = 0.05) -> tuple[float, float, float]:
    """The mean of a few data sets' figures, with Student's interval. One figure has no interval."""
    known = pd.Series(np.asarray(values, dtype=float)).dropna()
    reach = stats.t.isf(alpha / 2, len(known) - 1) * known.sem()
    return known.mean(), known.mean() - reach, known.mean() + reach


def proportion(hits: ArrayLike, alpha: float = 0.05) -> dict[str, float]:
    """Return the share of true values, with Wilson's interval."""
    values = np.asarray(hits, dtype=bool)
    low, high = proportion_confint(values.sum(), len(values), alpha, method="wilson")
    return {"rate": values.mean(), "low": low, "high": high}


def paired_proportions(first: ArrayLike, second: ArrayLike) -> float:
    """Return the p-value of McNemar's exact test, for two systems' hits on the same items."""
    a, b = np.asarray(first, dtype=bool), np.asarray(second, dtype=bool)
    differing = int((a != b).sum())
    return stats.binomtest(int((a & ~b).sum()), differing).pvalue if differing else 1.0


def paired_difference(
    first: ArrayLike, second: ArrayLike, alpha: float = 0.05
) -> tuple[float, float, float]:
    """First's hit rate less second's on the same items, with Tango's score interval."""
    a, b = np.asarray(first, dtype=bool), np.asarray(second, dtype=bool)
    count, wins, losses = len(a), int((a & ~b).sum()), int((b & ~a).sum())
    if not count:
        return np.nan, np.nan, np.nan
    gap, z = (wins - losses) / count, stats.norm.isf(alpha / 2)

    def is_rejected(tried: float) -> float:
        """Above zero where the score test rejects the difference `tried`."""
        middle = (2 * count - wins + losses) * tried - wins - losses
        root = np.sqrt(max(middle**2 + 8 * count * losses * tried * (1 - tried), 0))
        lost = (root - middle) / (4 * count)  # the likeliest share of losses, given `tried`
        return count * (gap - tried) ** 2 - z**2 * (2 * lost + tried * (1 - tried))

    low, high = (
        end if gap == end else brentq(is_rejected, gap + end * 1e-9, end) for end in (-1.0, 1.0)
    )
    return gap, low, high


def bootstrap_weights(clusters: Sequence[str], resamples: int = 1000, seed: int = 0) -> np.ndarray:
    """Return resamples x rows: how often each row is drawn when whole clusters are resampled."""
    codes, names = pd.factorize(np.asarray(clusters), sort=True)
    chance = np.full(len(names), 1 / len(names))
    return np.random.default_rng(seed).multinomial(len(names), chance, resamples)[:, codes] * 1.0


def clustered_mean(
    values: ArrayLike, clusters: Sequence[str], alpha: float = 0.05, seed: int = 0
) -> dict[str, float]:
    """Return the mean, with a percentile interval from resampling whole clusters."""
    x, weights = np.asarray(values, dtype=float), bootstrap_weights(clusters, seed=seed)
    low, high = np.quantile(weights @ x / weights.sum(axis=1), [alpha / 2, 1 - alpha / 2])
    return {"mean": x.mean(), "low": low, "high": high}
