"""Score systems from a few marked pairs, say how sure that is, and choose the next pairs to mark.

Notebook 11b works through the method by hand. Its steps are:

1. Guess. A logistic regression gives each pooled pair its chance p of being relevant.
2. Score. A system's score is its nDCG@10, with p in place of each missing mark.
3. Weigh the doubt. A Gaussian around the scores gives their intervals and each system's chance of
   being the best.
4. Choose. The next pairs are drawn by how much their marks would narrow the gaps between systems.

In the formulas, i is a pair, q a query and s a system. x_i are the pair's `relevance.features`, and
d_is is its rank discount in the system (`Pool.discounts`). Steps 3 and 4 are this study's own. They
treat the scores as linear in the marks and in the regression's weights (the delta method).
"""

from collections.abc import Mapping
from functools import cached_property
from numbers import Real

import numpy as np
import pandas as pd
from scipy.special import expit

from goldless.errors import InputError
from goldless.search.evaluation import relevance, track_record
from goldless.search.evaluation.leaderboard import CUT
from goldless.search.evaluation.pooling import Pair, Pool

DRAWS = 4000  # from the Gaussian around the scores
ROUND = 25  # marks between one fit and the next
MIN_MARKS = 50  # before the choice may be called settled
NEGLIGIBLE = 0.003  # a gain in nDCG that is not worth more marks
# The chance, by the model, that the best system is among those called possibly best. Users are
# promised 9 in 10, which leaves room for the model's own error.
POSSIBLY_BEST_CHANCE = 0.95
# Added to the variance of each system's total score, as if one more query had been far from the
# mean. Without it, a handful of queries that happen to agree would seem certain.
VARIANCE_FLOOR = 0.1


def ideal_dcg(relevant: np.ndarray) -> np.ndarray:
    """The best DCG@10 that R relevant documents allow, for each R in `relevant`.

        ideal(R) = sum of 1 / log2(1 + rank), over the ranks from 1 to min(R, 10)

    R may be an expected number: between whole numbers, the ideal is interpolated.
    """
    ranks = np.arange(1, CUT + 1)
    return np.interp(relevant, ranks, np.cumsum(1 / np.log2(1 + ranks)))


def ndcg_by_query(pool: Pool, p: np.ndarray) -> np.ndarray:
    """nDCG@10 as queries x systems, given each pair's mark or its chance of being relevant.

    It is the score S_qs of `NdcgEstimate`, for a `p` of shape (pairs,) from any source.
    """
    ideal = ideal_dcg(pool.by_query(p).clip(min=1))
    return pool.by_query(pool.discounts * p[:, None]) / ideal[:, None]


class NdcgEstimate:
    """Each system's nDCG@10 on a pool, estimated from yes-or-no `marks` of some of its pairs.

        p_i  = the pair's mark if it has one, and otherwise sigmoid(x_i . weights)
        R_q  = max(1, sum of p_i over the query's pairs)
        S_qs = (sum of p_i d_is over the query's pairs) / ideal_dcg(R_q)

    The weights start from the `prior`, by default the one that ships, and are fitted to the marks.
    Relevant documents outside the pool are unknown, so the scores compare systems, and are not
    those that full judgments would give.

    Attributes:
        marked: (marks,) the positions of the marked pairs in `pool.pairs`.
        weights: (features,) the regression's most likely weights.
        posterior_covariance: (features, features) how unsure those weights are.
        p: (pairs,) each pair's mark, or its chance of being relevant.
        scores: (queries, systems) S_qs.
        ndcg: (systems,) the mean of `scores` over the queries.
        sampling_covariance: (systems, systems) how the sums of `scores` would vary with the
            missing marks, even if the weights were exactly right.
    """

    def __init__(
        self,
        pool: Pool,
        marks: Mapping[Pair, bool],
        seed: int = 0,
        prior: relevance.Prior | None = None,
    ) -> None:
        _require_yes_or_no(marks)
        self.pool = pool
        self.seed = seed
        self.marked = np.array([pool.position[pair] for pair in marks], dtype=int)

        # Guess.
        labels = np.array(list(marks.values()), dtype=float)
        self._features = relevance.features(pool)  # pairs x features
        prior_mean, prior_covariance = (prior or track_record.shipped().prior).for_pool(pool)
        self.weights, self.posterior_covariance = relevance.fit(
            self._features[self.marked], labels, prior_mean, prior_covariance
        )
        self.p = expit(self._features @ self.weights)
        self.p[self.marked] = labels

        # Score.
        self._relevant_count = pool.by_query(self.p).clip(min=1)  # R_q
        credit = pool.discounts / ideal_dcg(self._relevant_count)[pool.query_index, None]
        self.scores = pool.by_query(credit * self.p[:, None])
        self.ndcg = self.scores.mean(axis=0)

        # Weigh the doubt. A missing mark is a coin with variance v_i = p_i (1 - p_i), and v_i x_i
        # is the slope of p_i in the weights. With e_i for the effect of a yes on each system:
        #     sampling_covariance = sum of v_i e_i e_i'
        #     jacobian            = sum of v_i e_i x_i'    the slope of each total in each weight
        self._effect = self._effect_of_a_yes(credit)  # pairs x systems
        self._mark_variance = self.p * (1 - self.p)
        weighted_effect = self._effect.T * self._mark_variance
        self.sampling_covariance = weighted_effect @ self._effect
        self._jacobian = weighted_effect @ self._features  # systems x features

    def ndcg_on(self, other: Pool) -> np.ndarray:
        """The same systems' mean nDCG@10 on other queries, none of whose results is marked."""
        p = expit(relevance.features(other) @ self.weights)
        return ndcg_by_query(other, p).mean(axis=0)

    @cached_property
    def chance_best(self) -> np.ndarray:
        """(systems,) each one's chance of having the highest mean score on queries like these."""
        winners = self._draw_means(other_queries=True).argmax(axis=1)
        return np.bincount(winners, minlength=len(self.ndcg)) / DRAWS

    @cached_property
    def to_gain(self) -> float:
        """The nDCG that marking every pair is expected to gain, by changing the choice.

        It is the leader's expected regret on these queries: E[best score - the leader's score].
        """
        draws = self._draw_means(other_queries=False)
        leader = self.ndcg.argmax()
        return float((draws.max(axis=1) - draws[:, leader]).mean())

    @property
    def is_settled(self) -> bool:
        """Whether marking may stop: every pair is marked, or enough are and little is `to_gain`.

        It takes a yes and a no. Marks that are all alike have not shown which systems find the
        relevant documents.
        """
        labels = self.p[self.marked]
        if len(labels) == len(self.p):
            return True
        has_yes_and_no = 0 < labels.sum() < len(labels)
        return bool(len(labels) >= MIN_MARKS and has_yes_and_no and self.to_gain < NEGLIGIBLE)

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

        The columns are `system`, `ndcg` with its 1 - alpha interval from `low` to `high`, `recall`,
        `mrr`, `chance_best`, and `tied` for those that are possibly the best. With p_r for the
        chance of the result at rank r, a query's recall and reciprocal rank in the top ten are

            recall = (sum of p_r) / R_q
            rr     = sum of p_r (1 - p_1) ... (1 - p_(r-1)) / r
        """
        draws = self._draw_means(other_queries=True)
        low, high = np.quantile(draws, [alpha / 2, 1 - alpha / 2], axis=0).clip(0, 1)
        p = self.pool.by_rank(self.p)  # queries x systems x ranks
        none_above = np.cumprod(np.insert(1 - p[..., :-1], 0, 1, axis=-1), axis=-1)
        board = pd.DataFrame({"system": self.pool.systems, "ndcg": self.ndcg}).assign(
            low=low,
            high=high,
            recall=(p.sum(axis=-1) / self._relevant_count[:, None]).mean(axis=0),
            mrr=(p * none_above / np.arange(1, CUT + 1)).sum(axis=-1).mean(axis=0),
            chance_best=self.chance_best,
            tied=self.possibly_best,
        )
        return board.sort_values("ndcg", ascending=False, kind="stable", ignore_index=True)

    @property
    def information_gain(self) -> np.ndarray:
        """(pairs,) how much each pair's mark would cut the variance of the gaps between systems.

        A mark moves the systems' totals directly, and through the weights, which all other pairs
        share. With C for `posterior_covariance` and J for the Jacobian:

            m_i    = e_i + J C x_i                      how it moves each system
            a_s    = (chance_best_s + 1 / systems) / 2  likely winners count most, but all count
            gain_i = v_i (sum of a_s (m_is - a . m_i)^2) / (1 + v_i x_i' C x_i)

        That is Cov(gap, mark)^2 / Var(mark), the variance that a Gaussian loses when the mark is
        seen. It is 0 for a marked pair, and for one that moves every system alike.
        """
        weight_shift = self._features @ self.posterior_covariance  # pairs x features
        score_shift = self._effect + weight_shift @ self._jacobian.T  # pairs x systems
        system_weights = (self.chance_best + 1 / len(self.ndcg)) / 2
        gap_shift = score_shift - score_shift @ system_weights[:, None]
        squared_gaps = gap_shift**2 @ system_weights
        logit_variance = (weight_shift * self._features).sum(axis=1)
        return self._mark_variance * squared_gaps / (1 + self._mark_variance * logit_variance)

    def to_mark(self, count: int) -> list[Pair]:
        """Draw up to `count` unmarked pairs, with chances in proportion to `information_gain`.

        Taking the largest values of log(gain) + Gumbel noise is such a draw, without replacement
        (Kool, van Hoof and Welling, 2019). The pairs are returned in the pool's order.
        """
        information_gain = self.information_gain
        rng = np.random.default_rng([self.seed, len(self.marked)])
        gumbel_noise = rng.gumbel(size=len(information_gain))
        order = np.argsort(-(np.log(information_gain + 1e-30) + gumbel_noise))
        chosen = order[~np.isin(order, self.marked)][:count]
        return [self.pool.pairs[position] for position in np.sort(chosen)]

    def _effect_of_a_yes(self, credit: np.ndarray) -> np.ndarray:
        """(pairs, systems) how much more a query scores if the pair is relevant than if it is not.

        The document earns its `credit`, d_is / ideal(R_q). It also raises the query's ideal, which
        lowers every system's score, unless R_q is still at its floor of 1:

            e_is = credit_is - S_qs (ideal(R_q + 1) / ideal(R_q) - 1)
        """
        count = self._relevant_count
        ideal_growth = np.where(count > 1, ideal_dcg(count + 1) / ideal_dcg(count) - 1, 0)
        return credit - (self.scores * ideal_growth[:, None])[self.pool.query_index]

    def _draw_means(self, other_queries: bool) -> np.ndarray:
        """(DRAWS, systems) mean scores that marking every pair might give.

        They are Gaussian around `ndcg`. On these queries, the totals vary with the missing marks
        and with the weights: sampling_covariance + J C J'. For `other_queries` like these, the
        spread between queries is added. That is the spread of the estimated scores, and
        sampling_covariance once more, since real scores vary more than expected ones.
        """
        from_weights = self._jacobian @ self.posterior_covariance @ self._jacobian.T
        covariance_of_totals = self.sampling_covariance + from_weights
        if other_queries:
            deviations = self.scores - self.ndcg
            floor = VARIANCE_FLOOR * np.eye(len(self.ndcg))
            covariance_of_totals += self.sampling_covariance + deviations.T @ deviations + floor
        covariance = covariance_of_totals / len(self.scores) ** 2
        rng = np.random.default_rng(self.seed)
        return rng.multivariate_normal(
            self.ndcg, covariance, DRAWS, check_valid="ignore", method="eigh"
        )


def _require_yes_or_no(marks: Mapping[Pair, object]) -> None:
    """A grade such as 2 would count as a chance of 200%, and lift nDCG above 1."""
    for (query, document), mark in marks.items():
        if not isinstance(mark, Real | np.bool_) or mark not in (0, 1):
            raise InputError(
                f"The mark of query {query!r} and document {document!r} is {mark!r}. "
                "A mark is yes or no: give True, False, 1 or 0."
            )
