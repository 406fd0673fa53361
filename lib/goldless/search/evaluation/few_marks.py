"""Score systems from a few marked pairs, say how sure that is, and choose the next pairs to mark.

A pair counts by its mark, and one with no mark by its chance of being relevant.
"""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import expit

from goldless.search.evaluation import relevance
from goldless.search.evaluation.leaderboard import CUT
from goldless.search.evaluation.pooling import Pair, Pool

DRAWS = 4000
SURE = 0.95  # the model's chance behind a promise of 9 in 10, which leaves room for its own error
ONE_MORE_QUERY = 0.1  # a variance of scores, so that a handful of queries never seems to be certain


def _ideal(relevant: np.ndarray) -> np.ndarray:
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
        start = (prior or relevance.Prior()).of(pool)
        weights, self._doubt = relevance.fit(self._x[self.marked], y, *start)
        self.p = expit(self._x @ weights)
        self.p[self.marked] = y

        self._relevant = pool.by_query(self.p).clip(min=1)
        ideal = _ideal(self._relevant)
        credit = pool.discounts / ideal[pool.owners, None]
        self.scores = pool.by_query(credit * self.p[:, None])  # queries x systems
        self.ndcg = self.scores.mean(axis=0)

        # A relevant document earns its credit, but it also raises the ideal for every system.
        raised = np.where(self._relevant > 1, _ideal(self._relevant + 1) / ideal - 1, 0)
        self._effect = credit - (self.scores * raised[:, None])[pool.owners]
        self._variance = self.p * (1 - self.p)
        moved = self._effect.T * self._variance
        self._by_weights = moved @ self._x  # how each system's total moves with each weight
        self._by_luck = moved @ self._effect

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

    @property
    def to_gain(self) -> float:
        """The nDCG that marking every pair is expected to gain, by changing the choice."""
        draws = self._draws(False)
        return float((draws.max(axis=1) - draws[:, self.ndcg.argmax()]).mean())

    def board(self, alpha: float = 0.05) -> pd.DataFrame:
        """Best first. The `tied` are the leader and the fewest others that hold the best one."""
        low, high = np.quantile(self._draws(True), [alpha / 2, 1 - alpha / 2], axis=0).clip(0, 1)
        p = self.pool.by_rank(self.p)
        none_above = np.cumprod(np.insert(1 - p[..., :-1], 0, 1, axis=-1), axis=-1)
        board = pd.DataFrame({"system": self.pool.systems, "ndcg": self.ndcg}).assign(
            low=low,
            high=high,
            recall=(p.sum(axis=-1) / self._relevant[:, None]).mean(axis=0),
            mrr=(p * none_above / np.arange(1, CUT + 1)).sum(axis=-1).mean(axis=0),
            chance_best=self.chance_best,
        )
        board = board.sort_values("ndcg", ascending=False, kind="stable", ignore_index=True)
        others = board["chance_best"].iloc[1:].sort_values(ascending=False, kind="stable")
        before = board["chance_best"].iloc[0] + others.cumsum() - others
        return board.assign(tied=(before < SURE).reindex(board.index, fill_value=True))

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
