"""How likely a pooled document is to be relevant, learnt from its ranks and a few marks.

The model is a logistic regression. With r_s for the document's rank in system s:

    p = sigmoid(intercept + sum of slope_s log(51 / r_s) + sum of top_s / log2(1 + r_s))

The first sum is over the single systems, and reaches down to rank 50. The second is over all the
systems, hybrids too, and counts only their top ten. A vector of weights holds the intercept, the
slopes and the top weights, in that order.

A person errs with some chance, and so says yes with the chance m = mistakes + (1 - 2 mistakes) p.

A few marks cannot fix so many weights, so they start from a Gaussian `Prior`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import block_diag
from scipy.special import expit

from goldless.search.evaluation.leaderboard import CUT
from goldless.search.evaluation.pooling import SEEN, Pool, discount

LEAST_VARIANCE = 0.05  # added to each total's, so that a few alike collections do not fix it
_MAX_STEPS, _SMALL_GAIN = 100, 1e-7  # of a fit, which stops once the log posterior rises no more


def features(pool: Pool) -> np.ndarray:
    """(pairs, features) a constant, log(51 / rank) in each single system, and every discount.

    The discounts leave room for any system, a hybrid too, to be better than the ranks suggest.
    """
    ranks = pool.ranks[:, pool.is_single].clip(max=SEEN + 1)
    by_system = np.column_stack([np.log((SEEN + 1) / ranks), discount(pool.ranks, CUT)])
    if pool.passage_sizes is not None:
        by_system /= _share_of_sizes(pool.ranks, np.array(pool.passage_sizes))[:, None]
    return np.column_stack([np.ones(len(ranks)), by_system])


def _share_of_sizes(ranks: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """(pairs,) the share of the passage sizes at which some system returned the passage.

    A system cannot return a passage that was cut at another size, so its silence says nothing. The
    systems that can must then speak for all.
    """
    is_returned = [np.isfinite(ranks[:, sizes == size]).any(axis=1) for size in np.unique(sizes)]
    return np.mean(is_returned, axis=0)


def mark_information(p: np.ndarray, mistakes: float) -> np.ndarray:
    """The Fisher information of a mark about its pair's logit. With no mistakes it is p (1 - p).

    u = (slope of m in the logit)^2 / (m (1 - m)),  where that slope is (1 - 2 mistakes) p (1 - p)
    """
    slope, yes = _slope_and_chance_of_yes(p, mistakes)
    return slope**2 / (yes * (1 - yes))


def fit(
    x: np.ndarray, y: np.ndarray, mean: np.ndarray, covariance: np.ndarray, mistakes: float = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Fit a logistic regression whose weights w have a Gaussian prior, by Fisher scoring.

    `x` is (marks, features), and `y` is (marks,) from 0 to 1. `mean` and `covariance` are the
    prior's. Return the mode and covariance of the posterior, by Laplace's approximation (Bishop,
    2006, Pattern Recognition and Machine Learning, section 4.5). With P for the prior's precision,
    and u for `mark_information`:

        mode       = argmax of  log likelihood(w) - (w - mean)' P (w - mean) / 2
        covariance = inverse of  P + sum of u_i x_i x_i',  at the mode
    """
    precision = np.linalg.inv(covariance)

    def log_posterior(weights: np.ndarray) -> float:
        return _log_posterior(x, y, weights, mean, precision, mistakes)

    def information_at(weights: np.ndarray) -> np.ndarray:
        return precision + (x.T * mark_information(expit(x @ weights), mistakes)) @ x

    weights = np.asarray(mean, dtype=float)
    for _ in range(_MAX_STEPS):
        slope, yes = _slope_and_chance_of_yes(expit(x @ weights), mistakes)
        gradient = x.T @ ((y - yes) * slope / (yes * (1 - yes))) - precision @ (weights - mean)
        step = np.linalg.solve(information_at(weights), gradient)
        before = log_posterior(weights)
        while log_posterior(weights + step) < before and gradient @ step > _SMALL_GAIN:
            step /= 2  # it overshot
        weights = weights + step
        if gradient @ step < _SMALL_GAIN:
            break
    return weights, np.linalg.inv(information_at(weights))


def log_evidence(
    x: np.ndarray,
    y: np.ndarray,
    prior: tuple[np.ndarray, np.ndarray],
    posterior: tuple[np.ndarray, np.ndarray],
    mistakes: float = 0,
) -> float:
    """The logarithm of the chance that the `prior` gave these marks (Bishop, section 4.4.1).

    The prior and its `fit`, the `posterior`, are each a mean and a covariance. It is the log
    posterior at the mode, less half the logarithm of the factor by which the determinant shrank.
    """
    (mean, covariance), (mode, posterior_covariance) = prior, posterior
    shrinkage = np.linalg.slogdet(covariance)[1] - np.linalg.slogdet(posterior_covariance)[1]
    return _log_posterior(x, y, mode, mean, np.linalg.inv(covariance), mistakes) - shrinkage / 2


def _log_posterior(
    x: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    mean: np.ndarray,
    precision: np.ndarray,
    mistakes: float,
) -> float:
    _, yes = _slope_and_chance_of_yes(expit(x @ weights), mistakes)
    log_likelihood = y @ np.log(yes) + (1 - y) @ np.log(1 - yes)
    return float(log_likelihood - (weights - mean) @ precision @ (weights - mean) / 2)


def _slope_and_chance_of_yes(p: np.ndarray, mistakes: float) -> tuple[np.ndarray, np.ndarray]:
    p = p.clip(1e-12, 1 - 1e-12)
    return (1 - 2 * mistakes) * p * (1 - p), mistakes + (1 - 2 * mistakes) * p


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
        shares = shares_of_totals(pool)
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
        shares = shares_of_totals(pool)
        singles = pool.is_single.sum()
        totals = weights @ (shares > 0)
        straying = weights - shares @ totals
        slopes, tops = np.split(straying[1:], [singles])
        # The slopes' straying adds up to 0, which takes one of their degrees of freedom.
        return cls(totals, slopes * singles / np.sqrt(singles - 1), tops)


def shares_of_totals(pool: Pool) -> np.ndarray:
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
