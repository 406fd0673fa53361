"""Score systems from a few marked pairs, say how sure that is, and choose the next pairs to mark.

A pair counts by its mark, and one with no mark by its chance of being relevant.
"""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import expit

from goldless.search.evaluation import relevance, track_record
from goldless.search.evaluation.leaderboard import CUT
from goldless.search.evaluation.pooling import Pair, Pool

DRAWS = 4000
ROUND = 25  # marks between one fit and the next
MIN_MARKS = 50  # before the choice may be called settled
NEGLIGIBLE = 0.003  # of nDCG
SURE = 0.95  # the model's chance behind a promise of 9 in 10, which leaves room for its own error
ONE_MORE_QUERY = 0.1  # a variance of scores, so that a handful of queries never seems to be certain


def ideal_dcg(relevant: np.ndarray) -> np.ndarray:
    """The best DCG@10 with this many relevant documents, which may be an expected number."""
    ranks = np.arange(1, CUT + 1)
    return np.interp(relevant, ranks, np.cumsum(1 / np.log2(1 + ranks)))


class Estimate:
    def __init__(
        self,
        pool: Pool,
        marks: Mapping[Pair, bool],
        seed: int = 0,
        prior: relevance.Prior | None = None,
    ) -> None:
        self.pool, self.seed = pool, seed
        self.marked = np.array([pool.position[pair] for pair in marks], dtype=int)
        self._x, y = relevance.features(pool), np.array(list(marks.values()), dtype=float)
        start = (prior or track_record.shipped().prior).of(pool)
        self.weights, self._doubt = relevance.fit(self._x[self.marked], y, *start)
        self.p = expit(self._x @ self.weights)
        self.p[self.marked] = y

        self._relevant = pool.by_query(self.p).clip(min=1)
        ideal = ideal_dcg(self._relevant)
        credit = pool.discounts / ideal[pool.owners, None]
        self.scores = pool.by_query(credit * self.p[:, None])  # queries x systems
        self.ndcg = self.scores.mean(axis=0)

        # A relevant document earns its credit, but it also raises the ideal for every system.
        raised = np.where(self._relevant > 1, ideal_dcg(self._relevant + 1) / ideal - 1, 0)
        self._effect = credit - (self.scores * raised[:, None])[pool.owners]
        self._variance = self.p * (1 - self.p)
        moved = self._effect.T * self._variance
        self._by_weights = moved @ self._x  # how each system's total moves with each weight
        self._by_luck = moved @ self._effect

    def on(self, other: Pool) -> np.ndarray:
        """Score the same systems on other queries, none of whose results is marked."""
        p = expit(relevance.features(other) @ self.weights)
        ideal = ideal_dcg(other.by_query(p).clip(min=1))
        return (other.by_query(other.discounts * p[:, None]) / ideal[:, None]).mean(axis=0)

    def _draws(self, other_queries: bool) -> np.ndarray:
        """Draw the mean scores that marking every pair would give, here or on other queries."""
        total = self._by_luck + self._by_weights @ self._doubt @ self._by_weights.T
        if other_queries:
            apart = self.scores - self.ndcg
            total += self._by_luck + apart.T @ apart + ONE_MORE_QUERY * np.eye(len(total))
        covariance, rng = total / len(self.scores) ** 2, np.random.default_rng(self.seed)
        return rng.multivariate_normal(self.ndcg, covariance, DRAWS, "ignore", method="eigh")

    @cached_property
    def chance_best(self) -> np.ndarray:
        return np.bincount(self._draws(True).argmax(axis=1), minlength=len(self.ndcg)) / DRAWS

    @cached_property
    def to_gain(self) -> float:
        """The nDCG that marking every pair is expected to gain, by changing the choice."""
        draws = self._draws(False)
        return float((draws.max(axis=1) - draws[:, self.ndcg.argmax()]).mean())

    @property
    def is_settled(self) -> bool:
        """Marks that are all alike have not shown which systems find the relevant documents."""
        marks = self.p[self.marked]
        enough = len(marks) >= MIN_MARKS and 0 < marks.sum() < len(marks)
        return len(marks) == len(self.p) or bool(enough and self.to_gain < NEGLIGIBLE)

    @property
    def possibly_best(self) -> np.ndarray:
        """Mark the leader, and the fewest other systems that surely hold the best one."""
        order = np.lexsort((-self.chance_best, np.arange(len(self.ndcg)) != self.ndcg.argmax()))
        before = self.chance_best[order].cumsum() - self.chance_best[order]
        return np.isin(np.arange(len(order)), order[before < SURE])

    def board(self, alpha: float = 0.05) -> pd.DataFrame:
        """Best first. The `tied` are those that are possibly the best."""
        low, high = np.quantile(self._draws(True), [alpha / 2, 1 - alpha / 2], axis=0).clip(0, 1)
        p = self.pool.by_rank(self.p)
        none_above = np.cumprod(np.insert(1 - p[..., :-1], 0, 1, axis=-1), axis=-1)
        board = pd.DataFrame({"system": self.pool.systems, "ndcg": self.ndcg}).assign(
            low=low,
            high=high,
            recall=(p.sum(axis=-1) / self._relevant[:, None]).mean(axis=0),
            mrr=(p * none_above / np.arange(1, CUT + 1)).sum(axis=-1).mean(axis=0),
            chance_best=self.chance_best,
            tied=self.possibly_best,
        )
        return board.sort_values("ndcg", ascending=False, kind="stable", ignore_index=True)

    def to_mark(self, count: int) -> list[Pair]:
        """Draw pairs, each by how much its mark would tell about the gaps between likely winners.

        A mark tells about its own pair, and through the weights about all the others.
        """
        through = self._x @ self._doubt
        moves = self._effect + through @ self._by_weights.T
        care = (self.chance_best + 1 / len(self.ndcg)) / 2
        gaps = (moves - moves @ care[:, None]) ** 2 @ care
        tells = self._variance * gaps / (1 + self._variance * (through * self._x).sum(axis=1))
        lot = np.random.default_rng([self.seed, len(self.marked)]).gumbel(size=len(tells))
        order = np.argsort(-(np.log(tells + 1e-30) + lot))
        chosen = order[~np.isin(order, self.marked)][:count]
        return [self.pool.pairs[at] for at in np.sort(chosen)]
