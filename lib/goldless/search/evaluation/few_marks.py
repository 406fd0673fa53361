"""Score systems on a log, from a first guess and any number of marks, and say how sure that is.

Notebook 11b works through the method by hand. Its steps are:

1. Guess. A logistic regression gives each pooled pair its chance p of being relevant. Its weights
   start from the `FirstGuess`, and are fitted to the marks, any of which may be wrong.
2. Score. A system's score is its nDCG with p in place of the judgments. While the marks are few,
   the gaps between the systems stay close to those of the first guess.
3. Weigh the doubt. Plausible scores are drawn. They give the intervals, and each system's chance of
   being the best.
4. Choose the next pairs to mark, by `next_marks`.
"""

from collections.abc import Callable, Mapping
from functools import cached_property
from numbers import Real

import numpy as np
import pandas as pd
from scipy.special import expit, logit, softmax

from goldless.errors import InputError
from goldless.search.evaluation import leaderboard, relevance
from goldless.search.evaluation.expected_ndcg import (
    effect_of_a_yes,
    mean_ndcg,
    mean_recall,
    mean_reciprocal_rank,
    ndcg_by_query,
)
from goldless.search.evaluation.first_guess import FirstGuess, Gaussian
from goldless.search.evaluation.next_marks import MarkValues
from goldless.search.evaluation.pooling import Pair, Pool

DRAWS, WEIGHT_DRAWS = 4000, 100  # of the scores, and of the weights behind them
ROUND = 25  # marks between one fit and the next
GENERATED_WORTH, JUDGE_WORTH = 25, 100  # in marks: how long the scores stay close to each guide's
MIN_MARKS = 50  # before the choice may be called settled
NEGLIGIBLE = 0.003  # a gain in nDCG that is not worth more marks
# The chance, by the model, that the best system is among those called possibly best. Users are
# promised 9 in 10, which leaves room for the model's own error.
POSSIBLY_BEST_CHANCE = 0.93
# Added to the variance of each system's total score, as if one more query had been far from the
# mean. Without it, a handful of queries that happen to agree would seem certain.
VARIANCE_FLOOR = 0.1
# The marks are chosen to show the gaps between systems, and misjudge the level that all share by
# about this much more than the model expects. It widens the intervals, and changes no choice.
LEVEL_ERROR = 0.04


class NdcgEstimate:
    """Each system's nDCG on a pool, from a `guess` and yes-or-no `marks` of some of its pairs.

    A mark multiplies its pair's odds by (1 - mistakes) / mistakes, or divides them by that. Once
    every pair is marked, nothing is guessed: the scores are those of the marks as they stand.

    Attributes:
        marked: (marks,) the positions of the marked pairs in `pool.pairs`.
        prior_chances: (priors,) how likely each of the guess's priors is, given the marks.
        posterior: the mean and covariance of the regression's weights, over all those priors.
        p: (pairs,) each pair's chance of being relevant.
        scores: (queries, systems) nDCG by those chances.
        ndcg: (systems,) the estimate: the mean of `scores`, drawn towards the first guess.
    """

    def __init__(self, guess: FirstGuess, marks: Mapping[Pair, bool], seed: int = 0) -> None:
        _require_yes_or_no(marks)
        self.guess, self.pool, self.seed = guess, guess.pool, seed
        self.marked = np.array([self.pool.position[pair] for pair in marks], dtype=int)
        self._labels = np.array(list(marks.values()), dtype=float)
        self._is_all_marked = len(marks) == len(self.pool.pairs)

        self._fits, self.prior_chances = self._fit_each_prior()
        self.posterior = _as_one_gaussian(self._fits, self.prior_chances)
        self.p = self._chances(self.posterior.mean[:, None])[:, 0]
        self.scores = ndcg_by_query(self.pool, self.p)
        self.ndcg = self._estimate(mean_ndcg)

    @property
    def judge_trust(self) -> np.ndarray:
        """(judges,) the share of each judge's weight that the marks have left it, from 0 to 1."""
        first_judge = self.guess.features.shape[1] - self.guess.judged_p.shape[1]
        before = np.mean([prior.mean for prior in self.guess.priors], axis=0)
        return (self.posterior.mean[first_judge:] / before[first_judge:]).clip(0, 1)

    @cached_property
    def chance_best(self) -> np.ndarray:
        """(systems,) each one's chance of having the highest mean score on queries like these."""
        winners = self._draws_on_like_queries.argmax(axis=1)
        return np.bincount(winners, minlength=len(self.ndcg)) / DRAWS

    @cached_property
    def to_gain(self) -> float:
        """The nDCG that knowing every pair's relevance is expected to gain, by changing the choice.

        It is the leader's expected regret on these queries: E[best score - the leader's score].
        """
        draws = self._draws(self._sampling_covariance(self.pool.query_shares**2))
        return float((draws.max(axis=1) - draws[:, self.ndcg.argmax()]).mean())

    @property
    def is_settled(self) -> bool:
        """Whether marking may stop: every pair is marked, or enough are and little is `to_gain`.

        It takes a yes and a no. Marks that are all alike have not shown which systems find the
        relevant documents.
        """
        if self._is_all_marked:
            return True
        has_yes_and_no = 0 < self._labels.sum() < len(self._labels)
        return bool(len(self.marked) >= MIN_MARKS and has_yes_and_no and self.to_gain < NEGLIGIBLE)

    @property
    def possibly_best(self) -> np.ndarray:
        """(systems,) true for the leader, and for the others that may yet be the best.

        They join in the order of `chance_best`, until the chances add up to `POSSIBLY_BEST_CHANCE`.
        """
        systems = np.arange(len(self.ndcg))
        is_behind = systems != self.ndcg.argmax()
        order = np.lexsort((-self.chance_best, is_behind))  # the leader, then the likeliest
        chance_so_far = self.chance_best[order].cumsum() - self.chance_best[order]
        return np.isin(systems, order[chance_so_far < POSSIBLY_BEST_CHANCE])

    def board(self, alpha: float = 0.05) -> pd.DataFrame:
        """A row per system, best first.

        The columns are `system`, `ndcg` with its 1 - alpha interval from `low` to `high`, those of
        `leaderboard.gaps`, `recall`, `mrr`, `chance_best`, and `tied` for the possibly best.
        """
        draws = self._draws_on_like_queries
        if not self._is_all_marked:
            draws = draws + np.random.default_rng([self.seed, 1]).normal(0, LEVEL_ERROR, (DRAWS, 1))
        low, high = np.quantile(draws, [alpha / 2, 1 - alpha / 2], axis=0).clip(0, 1)
        board = pd.DataFrame({"system": self.pool.systems, "ndcg": self.ndcg}).assign(
            low=low,
            high=high,
            **leaderboard.gaps(self.ndcg, draws, alpha),
            recall=self._estimate(mean_recall),
            mrr=self._estimate(mean_reciprocal_rank),
            chance_best=self.chance_best,
            tied=self.possibly_best,
        )
        return board.sort_values("ndcg", ascending=False, kind="stable", ignore_index=True)

    def to_mark(self, count: int) -> list[Pair]:
        """Up to `count` unmarked pairs whose marks would tell most, in the pool's order."""
        rng = np.random.default_rng([self.seed, len(self.marked)])
        values = MarkValues(self.guess, self.posterior, self.chance_best)
        return [self.pool.pairs[at] for at in sorted(values.choose(count, self.marked, rng))]

    # Guess.

    def _fit_each_prior(self) -> tuple[list[Gaussian], np.ndarray]:
        """Each prior's posterior, and its chance by how well it foretold the marks."""
        x, y, mistakes = self.guess.features[self.marked], self._labels, self.guess.mistakes
        fits, log_evidences = [], []
        for prior in self.guess.priors:
            fitted = Gaussian(*relevance.fit(x, y, *prior, mistakes))
            fits.append(fitted)
            log_evidences.append(relevance.log_evidence(x, y, prior, fitted, mistakes))
        return fits, softmax(log_evidences)

    def _chances(self, weights: np.ndarray) -> np.ndarray:
        """(pairs, draws) p, for `weights` of shape (features, draws)."""
        logits = self.guess.features @ weights
        strength = np.inf if self._is_all_marked else logit(1 - self.guess.mistakes)
        logits[self.marked] += np.where(self._labels, strength, -strength)[:, None]
        return expit(logits)

    # Score.

    def _estimate(self, score: Callable[[Pool, np.ndarray], np.ndarray]) -> np.ndarray:
        """(systems,) a `score` by the fitted p, with its gaps averaged with each guide's own.

        The fitted scores count as many times as there are marks, and a guide's as many as it is
        worth. A judge loses its worth as the marks take its weight away. The level that all the
        systems share is left to the marks, since a guide may be lenient or strict.
        """
        fitted = score(self.pool, self.p)
        chances, worths = list(self.guess.judged_p.T), list(JUDGE_WORTH * self.judge_trust)
        if self.guess.taught_p is not None:
            chances.append(self.guess.taught_p)
            worths.append(GENERATED_WORTH)
        if self._is_all_marked or not sum(worths):
            return fitted
        all_scores = [fitted, *(score(self.pool, p) for p in chances)]
        average = np.average(all_scores, axis=0, weights=[len(self.marked), *worths])
        if not len(self.marked):
            return average
        return (average - average.mean() + fitted.mean()).clip(0, 1)

    # Weigh the doubt.

    @cached_property
    def _draws_on_like_queries(self) -> np.ndarray:
        """(DRAWS, systems) mean scores on other queries like these.

        The log is a sample of N searches, so its means also vary by the spread between queries over
        N. That is the spread of the estimated scores, and the sampling covariance once more, since
        real scores vary more than expected ones.
        """
        shares, searches = self.pool.query_shares, self.pool.searches
        deviations = self.scores - shares @ self.scores
        between_queries = (deviations.T * shares) @ deviations / searches
        floor = VARIANCE_FLOOR * np.eye(len(self.ndcg)) / searches**2
        sampling = self._sampling_covariance(shares**2 + shares / searches)
        return self._draws(sampling + between_queries + floor)

    def _sampling_covariance(self, query_weights: np.ndarray) -> np.ndarray:
        """(systems, systems) how the scores would vary even if the weights were exactly right.

        A pair's relevance is a coin with variance p (1 - p). With e for its `effect_of_a_yes`, this
        is the sum of p (1 - p) e e' over the pairs, each times its query's weight.
        """
        variances = self.p * (1 - self.p) * query_weights[self.pool.query_index]
        effect = effect_of_a_yes(self.pool, self.p)
        return (effect.T * variances) @ effect

    def _draws(self, covariance: np.ndarray) -> np.ndarray:
        """(DRAWS, systems) `ndcg`, moved by plausible weights and by noise of this `covariance`."""
        rng = np.random.default_rng([self.seed, 2])
        noisy = rng.multivariate_normal(
            self.ndcg, covariance, DRAWS, check_valid="ignore", method="eigh"
        )
        return noisy + np.tile(self._moves_by_weights, (DRAWS // WEIGHT_DRAWS, 1))

    @cached_property
    def _moves_by_weights(self) -> np.ndarray:
        """(WEIGHT_DRAWS, systems) how far the scores move when the weights are drawn by lot."""
        rng = np.random.default_rng([self.seed, 3])
        counts = rng.multinomial(WEIGHT_DRAWS, self.prior_chances)
        weights = [
            rng.multivariate_normal(*fitted, count, method="cholesky")
            for fitted, count in zip(self._fits, counts, strict=True)
        ]
        means = mean_ndcg(self.pool, self._chances(np.concatenate(weights).T))
        return means - means.mean(axis=0)


def _as_one_gaussian(parts: list[Gaussian], chances: np.ndarray) -> Gaussian:
    """The mean and covariance of a mixture. The covariance includes the spread between parts."""
    means = np.array([part.mean for part in parts])
    mean = chances @ means
    within = np.average([part.covariance for part in parts], axis=0, weights=chances)
    return Gaussian(mean, within + ((means - mean).T * chances) @ (means - mean))


def _require_yes_or_no(marks: Mapping[Pair, object]) -> None:
    """A grade such as 2 would count as a chance of 200%, and lift nDCG above 1."""
    for (query, document), mark in marks.items():
        if not isinstance(mark, Real | np.bool_) or mark not in (0, 1):
            raise InputError(
                f"The mark of query {query!r} and document {document!r} is {mark!r}. "
                "A mark is yes or no: give True, False, 1 or 0."
            )
