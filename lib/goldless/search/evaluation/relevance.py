"""How likely a pooled document is to be relevant, learnt from its ranks and a few marks.

It is a logistic regression with a Gaussian prior, and Laplace's approximation of its posterior.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import block_diag
from scipy.optimize import minimize
from scipy.special import expit

from goldless.search.evaluation.pooling import SEEN, Pool


@dataclass(frozen=True)
class Prior:
    """What to expect of the weights before any mark. It favours no system.

    `mean` and `covariance` are those of three totals: the intercept, the sum of the slopes on the
    single systems' log ranks, and the sum of the weights on all the systems' rank discounts.
    """

    mean: Sequence[float]
    covariance: Sequence[Sequence[float]]
    slope_spread: float  # of one system's slope round its share, times the root of their number
    top_spread: float  # of the weight on one system's discount, round its share

    @classmethod
    def learnt(cls, fitted: Sequence["Weights"]) -> Self:
        """From how the weights vary between collections."""
        totals, slopes, tops = zip(*fitted, strict=True)
        covariance = np.cov(totals, rowvar=False) + LEAST_VARIANCE * np.eye(3)
        parts = (
            np.mean(totals, axis=0),
            covariance,
            *(np.hstack(own).std() for own in (slopes, tops)),
        )
        return cls(*(np.round(part, 3).tolist() for part in parts))

    def of(self, pool: Pool) -> tuple[np.ndarray, np.ndarray]:
        """Return the mean and covariance of this pool's weights."""
        shares, singles = _layout(pool), pool.is_single.sum()
        own = np.r_[0, [self.slope_spread**2 / singles] * singles]
        own = np.r_[own, [self.top_spread**2] * len(pool.systems)]
        return shares @ self.mean, shares @ np.array(self.covariance) @ shares.T + np.diag(own)


VAGUE = Prior([-4, 1.5, 0], np.diag([9, 2, 25]).tolist(), 1, 0.3)  # it only steadies a full fit
LEAST_VARIANCE = 0.05


class Weights(NamedTuple):
    """One collection's weights: the three totals, and how far each system is from its share."""

    totals: np.ndarray
    slopes: np.ndarray
    tops: np.ndarray

    @classmethod
    def of(cls, pool: Pool, relevant: np.ndarray) -> Self:
        weights, _ = fit(features(pool), relevant * 1.0, *VAGUE.of(pool))
        shares, singles = _layout(pool), pool.is_single.sum()
        totals = weights @ (shares > 0)
        slopes, tops = np.split((weights - shares @ totals)[1:], [singles])
        return cls(totals, slopes * singles / np.sqrt(singles - 1), tops)


def _layout(pool: Pool) -> np.ndarray:
    """Weights x totals: each weight's share of its total. Systems that rank alike share a say."""
    singles, systems = _shares(pool.discounts[:, pool.is_single]), _shares(pool.discounts)
    return block_diag(1.0, singles[:, None], systems[:, None])


def _shares(discounts: np.ndarray) -> np.ndarray:
    """Two copies of a system get half each of what it would get alone."""
    unit = discounts / np.linalg.norm(discounts, axis=0).clip(min=1e-9)
    own = 1 / ((unit.T @ unit) ** 4).sum(axis=0).clip(min=1)
    return own / own.sum()


def features(pool: Pool) -> np.ndarray:
    """A constant, log(51 / rank) in each single system, and every system's rank discount.

    The discounts leave room for any system, a hybrid too, to be better than the ranks suggest.
    """
    logs = np.log((SEEN + 1) / pool.ranks[:, pool.is_single].clip(max=SEEN + 1))
    return np.column_stack([np.ones(len(logs)), logs, pool.discounts])


def fit(
    x: np.ndarray, y: np.ndarray, mean: np.ndarray, covariance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the posterior's mode and covariance, given the prior's."""
    precision = np.linalg.inv(covariance)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits, pull = x @ weights, precision @ (weights - mean)
        value = (np.logaddexp(0, logits) - y * logits).sum() + pull @ (weights - mean) / 2
        return value, x.T @ (expit(logits) - y) + pull

    def curvature(weights: np.ndarray) -> np.ndarray:
        p = expit(x @ weights)
        return (x.T * p * (1 - p)) @ x + precision

    mode = minimize(loss, mean, jac=True, hess=curvature, method="trust-exact").x
    return mode, np.linalg.inv(curvature(mode))
