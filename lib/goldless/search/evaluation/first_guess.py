"""What is known of a log's results before any mark: from generated queries, and from judges.

Each is a guide that may mislead. So each gives three priors for the weights of `relevance`'s
regression, which say that real relevance is close to it, some way off, or far off. The marks then
show which prior to believe. Notebook 11b teaches the first guide, and 11c the second.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import block_diag
from scipy.special import expit

from goldless.search.evaluation import relevance, track_record
from goldless.search.evaluation.pooling import Pool
from goldless.search.evaluation.relevance import VAGUE, Prior

MISTAKES = 0.1  # the share of a person's marks that is taken to be wrong
DISTANCES = (0.25, 0.6, 1.5)  # c: how far real relevance may be from a guide's
SLOPE_SPREAD, TOP_SPREAD = 0.7, 0.25  # of the `Prior` at c = 1
# The two totals that are not the intercept are held closer than other collections would suggest. A
# few marks cannot tell them apart, and would be spent on trying.
TOTALS_SCALE = np.diag([1, 0.3, 0.3])
JUDGED_TOTALS_COVARIANCE = np.diag([1, 0.25, 1])
JUDGE_WEIGHT_SPREAD, OTHER_JUDGE_SPREAD = 1.0, 0.5  # in a judge's own priors, and in the others
JUDGE_PRIOR_FORMAT = 1
SHIPPED_JUDGE_PRIOR = Path(__file__).with_name("judge_prior.json")


class Gaussian(NamedTuple):
    mean: np.ndarray  # (features,)
    covariance: np.ndarray  # (features, features)


@dataclass(frozen=True)
class Taught:
    """The regression's weights, fitted to generated queries, whose relevant documents are known.

    `slopes` has the single systems by name, and `tops` has all of them.
    """

    intercept: float
    slopes: Mapping[str, float]
    tops: Mapping[str, float]

    @classmethod
    def of(cls, pool: Pool, relevant: np.ndarray, prior: Prior | None = None) -> Self:
        """Fit them to the generated queries' pool. `relevant` is (pairs,) of true and false."""
        prior = prior or track_record.shipped().prior
        features, labels = relevance.features(pool), relevant.astype(float)
        intercept, *weights = relevance.fit(features, labels, *prior.for_pool(pool))[0].tolist()
        singles = pool.single_systems
        slopes = dict(zip(singles, weights[: len(singles)], strict=True))
        return cls(intercept, slopes, dict(zip(pool.systems, weights[len(singles) :], strict=True)))

    def for_pool(self, pool: Pool) -> np.ndarray:
        """(features,) the weights for another pool of these systems, and perhaps of more.

        A system that searched no generated query gets its usual share of the totals, and the
        others give up as much. So it is neither favoured nor held back.
        """
        slopes = [self.slopes.get(name, np.nan) for name in pool.single_systems]
        tops = [self.tops.get(name, np.nan) for name in pool.systems]
        weights = np.array([self.intercept, *slopes, *tops])
        totals = [self.intercept, sum(self.slopes.values()), sum(self.tops.values())]
        is_known = ~np.isnan(weights)
        shares = relevance.shares_of_totals(pool)
        share_kept = (shares > 0) @ shares[is_known].sum(axis=0)
        return np.where(is_known, weights * share_kept, shares @ totals)


@dataclass(frozen=True)
class JudgePrior:
    """The usual weights of a regression that also sees a judge's score: judge_prior.json."""

    totals: Sequence[float]  # the three of a `Prior`
    weight: float  # of the judge's score, which runs from 0 to 1

    @classmethod
    def learnt(cls, examples: Sequence[tuple[Pool, np.ndarray, np.ndarray]]) -> Self:
        """The mean over fits. An example is a pool, a judge's scores, and which are relevant."""
        fits = []
        for pool, scores, relevant in examples:
            features = np.column_stack([relevance.features(pool), _filled_in(pool, scores)])
            mean, covariance = VAGUE.for_pool(pool)
            wide = np.append(mean, 0), block_diag(covariance, 25)
            weights, _ = relevance.fit(features, relevant.astype(float), *wide)
            fits.append([*weights[:-1] @ (relevance.shares_of_totals(pool) > 0), weights[-1]])
        *totals, weight = np.mean(fits, axis=0).round(2).tolist()
        return cls(totals, weight)

    @classmethod
    def shipped(cls) -> Self:
        """The one that comes with the package, which notebook 11c wrote."""
        record = json.loads(SHIPPED_JUDGE_PRIOR.read_bytes())
        return cls(record["totals"], record["weight"])

    def to_json(self) -> bytes:
        return json.dumps({"format": JUDGE_PRIOR_FORMAT, **asdict(self)}, indent=1).encode() + b"\n"


@dataclass(frozen=True, eq=False)
class FirstGuess:
    """All that an `NdcgEstimate` starts from.

    Attributes:
        features: (pairs, features) `relevance.features`, and then each judge's score.
        priors: equally likely priors for the features' weights.
        taught_p: (pairs,) each pair's chance by the generated queries alone, or None without them.
        judged_p: (pairs, judges) the judges' scores, with the missing ones filled in.
        mistakes: the chance that a mark is wrong.
    """

    pool: Pool
    features: np.ndarray
    priors: list[Gaussian]
    taught_p: np.ndarray | None
    judged_p: np.ndarray
    mistakes: float = MISTAKES

    @classmethod
    def of(
        cls,
        pool: Pool,
        taught: Taught | None = None,
        judges: Sequence[np.ndarray] = (),
        record: track_record.TrackRecord | None = None,
        judge_prior: JudgePrior | None = None,
    ) -> Self:
        """Each of the `judges` is (pairs,) of scores from 0 to 1, with NaN where it gave none.

        Without `taught`, the first guide is the `record`'s prior, which favours no system. The
        record and the judges' prior are by default those that ship.
        """
        record = record or track_record.shipped()
        by_ranks = relevance.features(pool)
        if taught:
            weights, totals_covariance = taught.for_pool(pool), record.drift
        else:
            weights, totals_covariance = record.prior.for_pool(pool)[0], record.prior.covariance
        scaled_covariance = TOTALS_SCALE @ np.array(totals_covariance) @ TOTALS_SCALE
        priors = _priors_round(pool, weights, scaled_covariance, np.zeros(len(judges)))

        judged_p = np.zeros((len(pool.pairs), len(judges)))
        for position, scores in enumerate(judges):
            judged_p[:, position] = _filled_in(pool, scores)
            usual = judge_prior or JudgePrior.shipped()
            rank_weights = relevance.shares_of_totals(pool) @ usual.totals
            judge_weights = usual.weight * np.eye(len(judges))[position]
            priors += _priors_round(pool, rank_weights, JUDGED_TOTALS_COVARIANCE, judge_weights)
        taught_p = expit(by_ranks @ weights) if taught else None
        return cls(pool, np.column_stack([by_ranks, judged_p]), priors, taught_p, judged_p)


def _priors_round(
    pool: Pool, rank_weights: np.ndarray, totals_covariance: np.ndarray, judge_weights: np.ndarray
) -> list[Gaussian]:
    """A prior for each of the `DISTANCES`, all centred on these weights."""
    mean = np.concatenate([rank_weights, judge_weights])
    judge_spreads = np.where(judge_weights != 0, JUDGE_WEIGHT_SPREAD, OTHER_JUDGE_SPREAD)
    priors = []
    for c in DISTANCES:
        prior = Prior([0, 0, 0], totals_covariance.tolist(), c * SLOPE_SPREAD, c * TOP_SPREAD)
        _, rank_covariance = prior.for_pool(pool)
        priors.append(Gaussian(mean, block_diag(rank_covariance, *judge_spreads**2)))
    return priors


def _filled_in(pool: Pool, scores: np.ndarray) -> np.ndarray:
    """Where the judge gave no score, predict it from the pair's ranks."""
    is_given = ~np.isnan(scores)
    if is_given.all():
        return scores
    features = relevance.features(pool)
    weights, _ = relevance.fit(features[is_given], scores[is_given], *VAGUE.for_pool(pool))
    return np.where(is_given, scores, expit(features @ weights))
