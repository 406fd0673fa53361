"""Simulate a person who marks a few results, on a collection whose judgments are all known."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from goldless.search.evaluation.few_marks import ROUND, NdcgEstimate, ndcg_by_query
from goldless.search.evaluation.leaderboard import leaderboard, regret, tau
from goldless.search.evaluation.pooling import Pair, Pool
from goldless.search.evaluation.relevance import Prior

# The ways to spend the marks.
CHOSEN = "chosen pairs"
RANDOM = "random pairs"
POOLING = "whole queries"
WAYS = CHOSEN, RANDOM, POOLING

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
    """One person's results after each of these `counts` of marks, in each of the `WAYS`.

    `relevant` (pairs,) are the true marks, each of which the person gets wrong with the chance
    `wrong`. `truth` has each system's score by the full judgments.

    A row holds `way`, `marks`, and the `tau` and `regret` of the estimated scores against the
    truth. For chosen pairs it also has how many systems the tool `named` as possibly the best,
    whether that list `holds` the best, and whether the choice was `settled`.
    """
    rng = np.random.default_rng([seed, len(relevant)])
    is_mistake = rng.random(len(relevant)) < wrong
    pair_order = rng.permutation(len(pool.pairs))
    query_order = rng.permutation(len(pool.queries))

    labels = relevant ^ is_mistake
    answers = dict(zip(pool.pairs, labels.tolist(), strict=True))
    shuffled_pairs = [pool.pairs[position] for position in pair_order]
    true_scores = truth[pool.systems].to_numpy()
    rows = []
    for count, estimate in in_rounds(pool, answers, counts, prior, seed):
        random_marks = {pair: answers[pair] for pair in shuffled_pairs[:count]}
        scores_by_way = {
            CHOSEN: estimate.ndcg,
            RANDOM: NdcgEstimate(pool, random_marks, seed, prior).ndcg,
            POOLING: by_whole_queries(pool, labels, query_order, count),
        }
        for way, scores in scores_by_way.items():
            row: Row = {"way": way, "marks": count}
            row |= {"tau": tau(scores, true_scores), "regret": regret(scores, true_scores)}
            if way == CHOSEN:
                row |= _check_promises(estimate, true_scores)
            rows.append(row)
    return pd.DataFrame(rows).astype({"tau": float, "regret": float})


def in_rounds(
    pool: Pool, answers: dict[Pair, bool], counts: Sequence[int], prior: Prior, seed: int
) -> Iterator[tuple[int, NdcgEstimate]]:
    """Mark what the tool asks for, a round at a time. Yield each count with the estimate there."""
    marks: dict[Pair, bool] = {}
    estimate = NdcgEstimate(pool, marks, seed, prior)
    for count in sorted(counts):
        while pairs := estimate.to_mark(min(ROUND, count - len(marks))):
            marks |= {pair: answers[pair] for pair in pairs}
            estimate = NdcgEstimate(pool, marks, seed, prior)
        yield count, estimate


def by_whole_queries(pool: Pool, labels: np.ndarray, order: np.ndarray, count: int) -> np.ndarray:
    """Ordinary pooling: mark every result of one query after another, until `count` are marked.

    `labels` (pairs,) are the person's marks, and `order` has the queries' positions. Return each
    system's sum of nDCG@10 over the marked queries. The query in which the marks run out is
    finished, so this way gets a few marks more.
    """
    sizes = pool.by_query(np.ones(len(labels)))[order]
    marks_before = sizes.cumsum() - sizes
    marked_queries = order[marks_before < count]
    return ndcg_by_query(pool, labels.astype(float))[marked_queries].sum(axis=0)


def with_qrels(scores: pd.DataFrame, queries: int, draws: int, seed: int = 0) -> pd.DataFrame:
    """What the tool would say from full judgments of a few `queries`, drawn from these `scores`.

    A row per draw holds `queries`, how many systems are `named` as tied with the leader, and
    whether that list `holds` the system that is best on all the queries.
    """
    rng = np.random.default_rng(seed)
    truth = scores.mean()
    rows = []
    for _ in range(draws):
        drawn = scores.iloc[rng.integers(len(scores), size=queries)]
        board = leaderboard(drawn.set_axis(pd.RangeIndex(queries, name="cluster")))
        named = board.loc[board["tied"], "system"]
        rows.append((queries, len(named), float(truth[named].max() == truth.max())))
    return pd.DataFrame(rows, columns=["queries", "named", "holds"])


def _check_promises(estimate: NdcgEstimate, true_scores: np.ndarray) -> Row:
    """What the tool would tell its user, and whether the systems that it names hold the best."""
    named = estimate.possibly_best
    holds = true_scores[named].max() >= true_scores.max() - 1e-12
    return {"named": named.sum(), "holds": float(holds), "settled": float(estimate.is_settled)}
