"""Simulate a person who marks a few results, on a collection whose judgments are all known."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from goldless.search.evaluation import leaderboard, validity
from goldless.search.evaluation.few_marks import ROUND, Estimate, ideal_dcg
from goldless.search.evaluation.pooling import Pair, Pool
from goldless.search.evaluation.relevance import Prior

CHOSEN, RANDOM, POOLING = WAYS = "chosen pairs", "random pairs", "whole queries"
Row = dict[str, Any]


def simulate(
    pool: Pool,
    relevant: np.ndarray,
    truth: pd.Series,
    prior: Prior,
    counts: Sequence[int],
    wrong: float = 0,
    seed: int = 0,
) -> pd.DataFrame:
    """One person's results after each of these `counts` of marks, for each way to pick the pairs.

    `relevant` are the pairs' true marks, of which the person gets the share `wrong` wrong.
    """
    rng = np.random.default_rng([seed, len(relevant)])
    said, real = relevant ^ (rng.random(len(relevant)) < wrong), truth[pool.systems].to_numpy()
    answers = dict(zip(pool.pairs, said.tolist(), strict=True))
    shuffled = [pool.pairs[at] for at in rng.permutation(len(pool.pairs))]
    queries = rng.permutation(len(pool.queries))
    rows = []
    for count, chosen in in_rounds(pool, answers, counts, prior, seed):
        drawn = Estimate(pool, {pair: answers[pair] for pair in shuffled[:count]}, seed, prior)
        each = {CHOSEN: chosen.ndcg, RANDOM: drawn.ndcg}
        each[POOLING] = by_whole_queries(pool, said, queries, count)
        for way, scores in each.items():
            found = {"tau": validity.tau(scores, real), "regret": validity.regret(scores, real)}
            told = _as_told(chosen, real) if way == CHOSEN else {}
            rows.append({"way": way, "marks": count} | found | told)
    return pd.DataFrame(rows).astype({"tau": float, "regret": float})


def in_rounds(
    pool: Pool, answers: dict[Pair, bool], counts: Sequence[int], prior: Prior, seed: int
) -> Iterator[tuple[int, Estimate]]:
    """Mark what the tool asks for, a round at a time."""
    marks: dict[Pair, bool] = {}
    estimate = Estimate(pool, marks, seed, prior)
    for count in sorted(counts):
        while pairs := estimate.to_mark(min(ROUND, count - len(marks))):
            marks |= {pair: answers[pair] for pair in pairs}
            estimate = Estimate(pool, marks, seed, prior)
        yield count, estimate


def by_whole_queries(pool: Pool, said: np.ndarray, order: np.ndarray, count: int) -> np.ndarray:
    """Ordinary pooling: mark every result of one query after another, and score those queries.

    The query in which the marks run out is finished, so this way gets a few marks more.
    """
    sizes = pool.by_query(np.ones(len(said)))[order]
    marked = order[sizes.cumsum() - sizes < count]
    ideal = ideal_dcg(pool.by_query(said * 1.0).clip(min=1))
    return (pool.by_query(pool.discounts * said[:, None]) / ideal[:, None])[marked].sum(axis=0)


def with_qrels(scores: pd.DataFrame, queries: int, draws: int, seed: int = 0) -> pd.DataFrame:
    """What the tool would say from full judgments of a few queries, drawn from these."""
    rng, truth, rows = np.random.default_rng(seed), scores.mean(), []
    for _ in range(draws):
        drawn = scores.iloc[rng.integers(len(scores), size=queries)]
        board = leaderboard.leaderboard(drawn.set_axis(pd.RangeIndex(queries, name="cluster")))
        named = board.loc[board["tied"], "system"]
        rows.append((queries, len(named), float(truth[named].max() == truth.max())))
    return pd.DataFrame(rows, columns=["queries", "named", "holds"])


def _as_told(estimate: Estimate, real: np.ndarray) -> Row:
    """What the tool would say, and whether that is true."""
    named = estimate.possibly_best
    is_true = real[named].max() >= real.max() - 1e-12
    return {"named": named.sum(), "holds": float(is_true), "settled": float(estimate.is_settled)}
