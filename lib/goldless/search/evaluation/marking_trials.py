"""Simulate a person who marks a few results, on a collection whose judgments are all known.

A trial is a table. Each row holds a `way` to spend the marks, their number `marks`, and the `tau`
and `regret` of the estimated scores against the true ones. See `outcome` for the other columns.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from goldless.search.evaluation.expected_ndcg import mean_ndcg, ndcg_by_query
from goldless.search.evaluation.few_marks import ROUND, NdcgEstimate
from goldless.search.evaluation.first_guess import FirstGuess, Taught
from goldless.search.evaluation.leaderboard import leaderboard, regret, tau
from goldless.search.evaluation.pooling import Pair, Pool
from goldless.search.evaluation.track_record import TrackRecord

# The ways to spend the marks.
CHOSEN = "chosen pairs"
RANDOM = "random pairs"
POOLING = "whole queries"
WAYS = CHOSEN, RANDOM, POOLING
NO_MARKS = "no marks"
# Chosen pairs, with one thing changed.
ONE_SHEET = "all on one sheet"
UNTAUGHT = "without generated queries"
BELIEVING = "believing every mark"
EVERY_QUERY = "full judgments of the log"

Row = dict[str, Any]


def person(relevant: np.ndarray, wrong: float, seed: int) -> np.ndarray:
    """(pairs,) what a person would say, who gets each mark wrong with the chance `wrong`."""
    return relevant ^ (np.random.default_rng([seed, len(relevant)]).random(len(relevant)) < wrong)


def mark_in_rounds(
    guess: FirstGuess, labels: np.ndarray, counts: Sequence[int], seed: int, size: int = ROUND
) -> Iterator[tuple[int, NdcgEstimate]]:
    """Give the `labels` that the tool asks for, `size` at a time. Yield each count's estimate."""
    marks: dict[Pair, bool] = {}
    estimate = NdcgEstimate(guess, marks, seed)
    for count in sorted(counts):
        while len(marks) < min(count, len(labels)):
            pairs = estimate.to_mark(min(size, count - len(marks)))
            marks |= {pair: labels[guess.pool.position[pair]] for pair in pairs}
            estimate = NdcgEstimate(guess, marks, seed)
        yield count, estimate


def outcome(estimate: NdcgEstimate, truth: pd.Series) -> Row:
    """How the estimate fares against the `truth`, which has each system's true score.

    Beside `tau` and `regret`, it has how many systems the tool `named` as possibly the best,
    whether that list `holds` the best, and whether the choice was `settled`.
    """
    true_scores, named = truth[estimate.pool.systems].to_numpy(), estimate.possibly_best
    holds = true_scores[named].max() >= true_scores.max() - 1e-12
    promises = {"named": named.sum(), "holds": float(holds), "settled": float(estimate.is_settled)}
    return tau_and_regret(estimate.ndcg, true_scores) | promises


def tau_and_regret(scores: np.ndarray, true_scores: np.ndarray) -> Row:
    return {"tau": float(tau(scores, true_scores)), "regret": float(regret(scores, true_scores))}


def compare_ways(
    guess: FirstGuess,
    labels: np.ndarray,
    truth: pd.Series,
    counts: Sequence[int],
    seed: int = 0,
    relevant: np.ndarray | None = None,
) -> pd.DataFrame:
    """A trial of one person's `labels` after each of these `counts`, in each of the `WAYS`.

    Given the pairs that are truly `relevant`, the chosen pairs' rows also have `_coverage`.
    """
    pool, rng = guess.pool, np.random.default_rng([seed, len(labels), 1])
    pair_order, query_order = rng.permutation(len(labels)), rng.permutation(len(pool.queries))
    true_scores = truth[pool.systems].to_numpy()
    rows = []
    for count, estimate in mark_in_rounds(guess, labels, counts, seed):
        rows.append({"way": CHOSEN, "marks": count, **outcome(estimate, truth)})
        if relevant is not None:
            rows[-1] |= _coverage(estimate, relevant)
        random_marks = {pool.pairs[position]: labels[position] for position in pair_order[:count]}
        other_ways = {
            RANDOM: NdcgEstimate(guess, random_marks, seed).ndcg,
            POOLING: by_whole_queries(pool, labels, query_order, count),
        }
        for way, scores in other_ways.items():
            rows.append({"way": way, "marks": count, **tau_and_regret(scores, true_scores)})
    return pd.DataFrame(rows)


def compare_variants(
    guess: FirstGuess,
    untaught: FirstGuess,
    labels: np.ndarray,
    truth: pd.Series,
    count: int,
    seed: int = 0,
) -> pd.DataFrame:
    """A trial with no marks, and with `count` chosen marks and one part of the method changed."""
    variants = {
        NO_MARKS: (guess, 0, ROUND),
        ONE_SHEET: (guess, count, count),
        UNTAUGHT: (untaught, count, ROUND),
        BELIEVING: (replace(guess, mistakes=0), count, ROUND),
    }
    rows = []
    for way, (its_guess, marks, size) in variants.items():
        ((_, estimate),) = mark_in_rounds(its_guess, labels, [marks], seed, size)
        rows.append({"way": way, "marks": marks, **outcome(estimate, truth)})
    return pd.DataFrame(rows)


def on_other_queries(
    pool: Pool,
    labels: np.ndarray,
    scores: pd.DataFrame,
    taught: Taught,
    record: TrackRecord,
    counts: Sequence[int],
    seed: int = 0,
) -> pd.DataFrame:
    """A trial whose log is a random half of the queries, and whose truth is the other half's.

    `scores` is the table of true scores on all of them. Queries of one cluster stay together. The
    last row shows what the log's own true scores would make of the other half.
    """
    clusters = scores.index.get_level_values("cluster")
    shuffled = np.random.default_rng([seed, len(scores)]).permutation(clusters.unique())
    is_logged = clusters.isin(shuffled[: len(shuffled) // 2])
    truth = scores[~is_logged].mean()
    half, is_kept = pool.only(scores.index.get_level_values("query")[is_logged])
    guess = FirstGuess.of(half, taught, record=record)
    rows = [
        {"way": CHOSEN if count else NO_MARKS, "marks": count, **outcome(estimate, truth)}
        for count, estimate in mark_in_rounds(guess, labels[is_kept], [0, *counts], seed)
    ]
    ceiling = tau_and_regret(scores[is_logged].mean().to_numpy(), truth.to_numpy())
    return pd.DataFrame([*rows, {"way": EVERY_QUERY, "marks": is_kept.sum(), **ceiling}])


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


def _coverage(estimate: NdcgEstimate, relevant: np.ndarray) -> Row:
    """The shares of the intervals that hold what true marks of every pair would give.

    `scores_covered` is of the systems' scores, and `gaps_covered` of their gaps to the leader.
    """
    board = estimate.board()
    pooled = pd.Series(mean_ndcg(estimate.pool, relevant.astype(float)), estimate.pool.systems)
    true_scores = board["system"].map(pooled)
    true_gaps = true_scores.iloc[0] - true_scores
    return {
        "scores_covered": true_scores.between(board["low"], board["high"]).mean(),
        "gaps_covered": true_gaps.between(board["behind_low"], board["behind_high"])[1:].mean(),
    }
