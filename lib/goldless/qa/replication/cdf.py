"""How typical a cosine is of right and of wrong training answers (Eq. 3, 6, 7 and 8)."""

from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Cdf:
    """An empirical distribution function, linear between the observed values."""

    values: np.ndarray
    levels: np.ndarray
    mean: float

    @classmethod
    def of(cls, sample: np.ndarray) -> Self:
        sample = sample[~np.isnan(sample)]
        values, counts = np.unique(sample, return_counts=True)
        return cls(values, counts.cumsum() / len(sample), sample.mean())

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return np.interp(x, self.values, self.levels, left=0)

    def interval(self, x: np.ndarray, delta: float) -> np.ndarray:
        """Eq. 3: the probability of a value within `delta` of x."""
        return self(x + delta) - self(x - delta)

    def weight(self, x: np.ndarray, approximation: str) -> np.ndarray:
        """Eq. 6 ("distance", taken as absolute) or Eq. 7 ("cdf"): how central x is."""
        return 1 - np.abs({"distance": x - self.mean, "cdf": 2 * self(x) - 1}[approximation])


def known(x: np.ndarray, right: Cdf, wrong: Cdf, delta: float, labels: np.ndarray) -> np.ndarray:
    """Let each row's true label pick the distribution."""
    return np.where(labels, right.interval(x, delta), wrong.interval(x, delta))


def approximate(x: np.ndarray, right: Cdf, wrong: Cdf, delta: float, how: str) -> np.ndarray:
    """Eq. 8, with each distribution's probability under its own weight. It needs no label."""
    terms = [cdf.interval(x, delta) * cdf.weight(x, how) for cdf in (right, wrong)]
    return np.mean(terms, axis=0)
