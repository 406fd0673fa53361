"""How likely a pooled document is to be relevant, learnt from its ranks and a few marks.

It is a logistic regression with a Gaussian prior, and Laplace's approximation of its posterior.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag
from scipy.optimize import minimize
from scipy.special import expit

from goldless.search.evaluation.pooling import SEEN, Pool


@dataclass(frozen=True)
class Prior:
    """It favours no system. Its values were set on Cranfield, CISI and simulated systems."""

    intercept: float = -3.5
    intercept_spread: float = 1.2
    slope: float = 1.6  # on the single systems' log ranks, in all
    slope_spread: float = 0.6
    own_slope_spread: float = 0.25  # of one system's, before dividing by the root of their number
    top: float = -2.0  # on all the systems' rank discounts, in all
    top_spread: float = 2.0
    own_top_spread: float = 0.15

    def of(self, pool: Pool) -> tuple[np.ndarray, np.ndarray]:
        """Return the weights' mean and covariance. Systems that rank alike share their say."""
        singles, systems = _shares(pool.discounts[:, pool.is_single]), _shares(pool.discounts)
        slopes = np.outer(singles, singles) * self.slope_spread**2
        slopes += np.eye(len(singles)) * self.own_slope_spread**2 / len(singles)
        tops = np.outer(systems, systems) * self.top_spread**2
        tops += np.eye(len(systems)) * self.own_top_spread**2
        mean = np.r_[self.intercept, self.slope * singles, self.top * systems]
        return mean, block_diag(self.intercept_spread**2, slopes, tops)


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
