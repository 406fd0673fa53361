"""How likely a pooled document is to be relevant, learnt from its ranks and a few marks.

The model is a logistic regression. With r_s for the document's rank in system s:

    p = sigmoid(intercept + sum of slope_s log(51 / r_s) + sum of top_s / log2(1 + r_s))

The first sum is over the single systems, and reaches down to rank 50. The second is over all the
systems, hybrids too, and counts only their top ten. A vector of weights holds the intercept, the
slopes and the top weights, in that order.

A few marks cannot fix so many weights, so they start from a Gaussian `Prior`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import block_diag
from scipy.optimize import minimize
from scipy.special import expit

from goldless.search.evaluation.pooling import SEEN, Pool

LEAST_VARIANCE = 0.05  # added to each total's, so that a few alike collections do not fix it


def features(pool: Pool) -> np.ndarray:
    """(pairs, features) a constant, log(51 / rank) in each single system, and every discount.

    The discounts leave room for any system, a hybrid too, to be better than the ranks suggest.
    """
    ranks = pool.ranks[:, pool.is_single].clip(max=SEEN + 1)
    log_ranks = np.log((SEEN + 1) / ranks)
    return np.column_stack([np.ones(len(log_ranks)), log_ranks, pool.discounts])


def fit(
    x: np.ndarray, y: np.ndarray, mean: np.ndarray, covariance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Fit a logistic regression whose weights w have a Gaussian prior.

    `x` is (marks, features), and `y` is (marks,) of 0 and 1. `mean` and `covariance` are the
    prior's. Return the mode and covariance of the posterior, by Laplace's approximation (Bishop,
    2006, Pattern Recognition and Machine Learning, section 4.5). With P for the prior's precision:

        mode       = argmin of  log loss(w) + (w - mean)' P (w - mean) / 2
        covariance = inverse of  P + sum of p_i (1 - p_i) x_i x_i',  at the mode
    """
    precision = np.linalg.inv(covariance)

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = x @ weights
        prior_gradient = precision @ (weights - mean)
        log_loss = (np.logaddexp(0, logits) - y * logits).sum()
        penalty = prior_gradient @ (weights - mean) / 2
        return log_loss + penalty, x.T @ (expit(logits) - y) + prior_gradient

    def hessian(weights: np.ndarray) -> np.ndarray:
        p = expit(x @ weights)
        return (x.T * p * (1 - p)) @ x + precision

    mode = minimize(loss_and_gradient, mean, jac=True, hess=hessian, method="trust-exact").x
    return mode, np.linalg.inv(hessian(mode))


@dataclass(frozen=True)
class Prior:
    """What to expect of the weights before any mark, for any set of systems. It favours none.

    `mean` (3,) and `covariance` (3, 3) are those of three totals: the intercept, the sum of the
    slopes, and the sum of the top weights. Each system gets a share of the last two, and strays
    from that share by itself. The two spreads are the standard deviations of that straying.
    """

    mean: Sequence[float]
    covariance: Sequence[Sequence[float]]
    slope_spread: float  # of one system's slope, times the root of the number of single systems
    top_spread: float  # of one system's top weight

    @classmethod
    def learnt(cls, fitted: Sequence["Weights"]) -> Self:
        """Learn it from how the weights vary between collections (empirical Bayes)."""
        totals, slopes, tops = zip(*fitted, strict=True)
        covariance = np.cov(totals, rowvar=False) + LEAST_VARIANCE * np.eye(3)
        return cls(
            mean=np.mean(totals, axis=0).round(3).tolist(),
            covariance=covariance.round(3).tolist(),
            slope_spread=float(np.hstack(slopes).std().round(3)),
            top_spread=float(np.hstack(tops).std().round(3)),
        )

    def for_pool(self, pool: Pool) -> tuple[np.ndarray, np.ndarray]:
        """The mean (features,) and covariance (features, features) of this pool's weights.

        With A for each weight's share of each total, they are A mean, and A covariance A' plus
        the variance of each weight's straying on the diagonal.
        """
        shares = _shares_of_totals(pool)
        singles = pool.is_single.sum()
        slope_variances = np.full(singles, self.slope_spread**2 / singles)
        top_variances = np.full(len(pool.systems), self.top_spread**2)
        straying = np.diag(np.r_[0, slope_variances, top_variances])
        return shares @ self.mean, shares @ np.array(self.covariance) @ shares.T + straying


# So wide that it only steadies the fit to a collection's full judgments.
VAGUE = Prior([-4, 1.5, 0], np.diag([9, 2, 25]).tolist(), slope_spread=1, top_spread=0.3)


class Weights(NamedTuple):
    """One collection's weights, in the terms of a `Prior`."""

    totals: np.ndarray  # (3,)
    slopes: np.ndarray  # (single systems,) how far each strays, on the scale of `slope_spread`
    tops: np.ndarray  # (systems,) how far each strays

    @classmethod
    def of(cls, pool: Pool, relevant: np.ndarray) -> Self:
        """Fit them to full judgments. `relevant` is (pairs,) of true and false."""
        weights, _ = fit(features(pool), relevant.astype(float), *VAGUE.for_pool(pool))
        shares = _shares_of_totals(pool)
        singles = pool.is_single.sum()
        totals = weights @ (shares > 0)
        straying = weights - shares @ totals
        slopes, tops = np.split(straying[1:], [singles])
        # The slopes' straying adds up to 0, which takes one of their degrees of freedom.
        return cls(totals, slopes * singles / np.sqrt(singles - 1), tops)


def _shares_of_totals(pool: Pool) -> np.ndarray:
    """(features, 3) each weight's share of the total to which it belongs."""
    slope_shares = _system_shares(pool.discounts[:, pool.is_single])
    top_shares = _system_shares(pool.discounts)
    return block_diag(1.0, slope_shares[:, None], top_shares[:, None])


def _system_shares(discounts: np.ndarray) -> np.ndarray:
    """(systems,) shares that add up to 1. Systems that rank alike split one share between them.

    A system's share goes with 1 / (sum of cosine^4 between its discounts and each system's). So
    two copies of a system get half each of what it would get alone.
    """
    unit_columns = discounts / np.linalg.norm(discounts, axis=0).clip(min=1e-9)
    copies = ((unit_columns.T @ unit_columns) ** 4).sum(axis=0).clip(min=1)
    shares = 1 / copies
    return shares / shares.sum()
