"""nDCG when each result has only a chance p of being relevant. A sure mark is a p of 0 or 1.

In the formulas, i is a pair, q a query and s a system. d_is is the pair's `Pool.discounts`.

    R_q  = max(1, sum of p_i over the query's pairs)
    S_qs = (sum of p_i d_is over the query's pairs) / ideal_dcg(R_q)

Relevant documents outside the pool are unknown, so these scores compare systems, and are not those
that full judgments would give.
"""

import numpy as np

from goldless.search.evaluation.leaderboard import CUT
from goldless.search.evaluation.pooling import Pool


def ideal_dcg(relevant: np.ndarray, cut: int = CUT) -> np.ndarray:
    """The best DCG that R relevant documents allow, for each R in `relevant`.

        ideal(R) = sum of 1 / log2(1 + rank), over the ranks from 1 to R, but not beyond the cut

    R may be an expected number: between whole numbers, the ideal is interpolated. An R below 1
    counts as 1.
    """
    ranks = np.arange(1, cut + 1)
    return np.interp(relevant, ranks, np.cumsum(1 / np.log2(1 + ranks)))


def ndcg_by_query(pool: Pool, p: np.ndarray) -> np.ndarray:
    """(queries, systems) S_qs, for a `p` of shape (pairs,)."""
    ideal = ideal_dcg(pool.by_query(p), pool.cut)
    return pool.by_query(pool.discounts * p[:, None]) / ideal[:, None]


def mean_ndcg(pool: Pool, p: np.ndarray) -> np.ndarray:
    """Each system's mean of S_qs, with the queries weighted by `Pool.query_shares`.

    A `p` of shape (pairs,) gives (systems,), and one of (pairs, draws) gives (draws, systems).
    """
    ideal = ideal_dcg(pool.by_query(p), pool.cut)
    credit = (pool.query_shares / ideal.T).T[pool.query_index]
    return (p * credit).T @ pool.discounts


def effect_of_a_yes(pool: Pool, p: np.ndarray) -> np.ndarray:
    """(pairs, systems) how much more a query scores if the pair is relevant than if it is not.

    The document earns its discount. It also raises the query's ideal, which lowers every system's
    score, unless R_q is still at its floor of 1:

        e_is = d_is / ideal(R_q) - S_qs (ideal(R_q + 1) / ideal(R_q) - 1)
    """
    count = pool.by_query(p)
    ideal = ideal_dcg(count, pool.cut)
    ideal_growth = np.where(count > 1, ideal_dcg(count + 1, pool.cut) / ideal - 1, 0)
    loss = ndcg_by_query(pool, p) * ideal_growth[:, None]
    return pool.discounts / ideal[pool.query_index, None] - loss[pool.query_index]


def mean_recall(pool: Pool, p: np.ndarray) -> np.ndarray:
    """(systems,) the mean over the queries of (the sum of p over the system's results) / R_q."""
    found = pool.by_rank(p).sum(axis=-1)
    return pool.query_shares @ (found / pool.by_query(p).clip(min=1)[:, None])


def mean_reciprocal_rank(pool: Pool, p: np.ndarray) -> np.ndarray:
    """(systems,) the expected MRR. With p_r for the chance of the result at rank r, a query has

    reciprocal rank = sum of p_r (1 - p_1) ... (1 - p_(r-1)) / r
    """
    by_rank = pool.by_rank(p)  # queries x systems x ranks
    none_above = np.cumprod(np.insert(1 - by_rank[..., :-1], 0, 1, axis=-1), axis=-1)
    return pool.query_shares @ (by_rank * none_above / np.arange(1, pool.cut + 1)).sum(axis=-1)
