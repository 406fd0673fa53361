"""Release 0.2's estimate, which has one prior and believes every mark, and its trials."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.special import expit

from goldless.search.evaluation import marking_trials, relevance, track_record
from goldless.search.evaluation.expected_ndcg import mean_ndcg
from goldless.search.evaluation.few_marks import NdcgEstimate
from goldless.search.evaluation.first_guess import FirstGuess, Gaussian
from goldless.search.evaluation.pooling import Pair, Pool
from goldless.search.evaluation.relevance import Prior


def _guess(pool: Pool, prior: Prior | None) -> FirstGuess:
    priors = [Gaussian(*(prior or track_record.shipped().prior).for_pool(pool))]
    no_judges = np.zeros((len(pool.pairs), 0))
    return FirstGuess(pool, relevance.features(pool), priors, None, no_judges, mistakes=0)


class Estimate(NdcgEstimate):
    def __init__(
        self, pool: Pool, marks: Mapping[Pair, bool], seed: int = 0, prior: Prior | None = None
    ) -> None:
        super().__init__(_guess(pool, prior), marks, seed)
        self.weights = self.posterior.mean

    def on(self, other: Pool) -> np.ndarray:
        """The same systems' mean nDCG@10 on other queries, none of whose results is marked."""
        return mean_ndcg(other, expit(relevance.features(other) @ self.weights))

    def board(self, alpha: float = 0.05) -> pd.DataFrame:
        return super().board(alpha).drop(columns=["behind", "behind_low", "behind_high"])


def simulate(
    pool: Pool,
    relevant: np.ndarray,
    truth: pd.Series,
    prior: Prior,
    counts: Sequence[int],
    wrong: float = 0,
    seed: int = 0,
) -> pd.DataFrame:
    labels = marking_trials.person(relevant, wrong, seed)
    trial = marking_trials.compare_ways(_guess(pool, prior), labels, truth, counts, seed)
    return trial[["way", "marks", "tau", "regret", "named", "holds", "settled"]]


def in_rounds(
    pool: Pool, answers: dict[Pair, bool], counts: Sequence[int], prior: Prior, seed: int
) -> Iterator[tuple[int, Estimate]]:
    labels = np.array([answers[pair] for pair in pool.pairs])
    for count, estimate in marking_trials.mark_in_rounds(_guess(pool, prior), labels, counts, seed):
        marked = [pool.pairs[position] for position in estimate.marked]
        yield count, Estimate(pool, {pair: answers[pair] for pair in marked}, seed, prior)
