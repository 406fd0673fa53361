"""nDCG@10 per query, and the ranking of systems that follows, with its uncertainty.

A table of scores has a row per query, indexed by `style`, `query` and `cluster`, and a column
per system. Queries of one cluster, their source document, are resampled together.
"""

from collections.abc import Mapping
from typing import Any

import ir_measures
import numpy as np
import pandas as pd
from scipy.stats import norm

from goldless.search.data.trec import Qrels, Rankings
from goldless.stats import bootstrap_weights

CUT = 10


def ndcg(run: Rankings, qrels: Qrels) -> list[float]:
    """Return a score per judged query. One that finds nothing, or was not run, scores 0."""
    return _per_query(ir_measures.nDCG @ CUT, run, qrels)


def recall_and_mrr(runs: Mapping[str, Rankings], qrels: Qrels) -> pd.DataFrame:
    """Each system's mean recall and mean reciprocal rank, both within the top ten."""
    measures = {"recall": ir_measures.R @ CUT, "mrr": ir_measures.RR}
    means = {
        name: [np.mean(_per_query(measure, run, qrels)) for run in runs.values()]
        for name, measure in measures.items()
    }
    return pd.DataFrame(means, list(runs))


def _per_query(measure: Any, run: Rankings, qrels: Qrels) -> list[float]:
    scored = {q: {d: -float(rank) for rank, d in enumerate(run.get(q, [])[:CUT])} for q in qrels}
    found = ir_measures.iter_calc([measure], qrels, {q: s for q, s in scored.items() if s})
    values = {metric.query_id: metric.value for metric in found}
    return [values.get(query, 0.0) for query in qrels]


def ndcg_table(
    style: str, runs: Mapping[str, Rankings], qrels: Qrels, by_document: bool = True
) -> pd.DataFrame:
    """With `by_document`, a query's cluster is the first of its relevant documents."""
    keys = [(style, q, next(iter(own)) if by_document else q) for q, own in qrels.items()]
    index = pd.MultiIndex.from_tuples(keys, names=["style", "query", "cluster"])
    return pd.DataFrame({system: ndcg(run, qrels) for system, run in runs.items()}, index)


def resampled(table: pd.DataFrame, seed: int = 0) -> np.ndarray:
    """Return resamples x systems of the mean score."""
    weights = bootstrap_weights(list(table.index.get_level_values("cluster")), seed=seed)
    return weights @ table.to_numpy() / weights.sum(axis=1, keepdims=True)


def leaderboard(table: pd.DataFrame, alpha: float = 0.05, seed: int = 0) -> pd.DataFrame:
    """Order the systems, best first. `tied` marks those that cannot be told from the leader.

    That is a paired bootstrap's z-test, with Bonferroni's correction over the other systems.
    """
    means, draws = table.mean(), resampled(table, seed)
    low, high = np.quantile(draws, [alpha / 2, 1 - alpha / 2], axis=0)
    error = (draws - draws[:, [means.argmax()]]).std(axis=0)
    reach = norm.isf(alpha / 2 / max(len(means) - 1, 1)) * error
    board = pd.DataFrame({"ndcg": means, "low": low, "high": high})
    board["behind"] = means.max() - means
    board["tied"] = board["behind"] <= reach + 1e-12
    return board.sort_values("behind", kind="stable").rename_axis("system").reset_index()
