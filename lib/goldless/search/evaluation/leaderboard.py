"""Score systems by nDCG@10, put them in order, and compare two such orders by tau and regret.

A table of scores has a row per query, indexed by `style`, `query` and `cluster`, and a column per
system. Queries that were made from one document form a cluster, and are resampled together. Every
interval here is a percentile bootstrap's, at the level 1 - alpha.
"""

from collections.abc import Mapping
from typing import Any

import ir_measures
import numpy as np
import pandas as pd
from scipy.stats import norm

from goldless.search.data.trec import Qrels, Rankings
from goldless.stats import bootstrap_weights

CUT = 10  # results of each query that count


def ndcg(run: Rankings, qrels: Qrels, cut: int = CUT) -> list[float]:
    """nDCG@10 for each query of `qrels`, in their order (Järvelin and Kekäläinen, 2002).

        DCG  = sum of grade / log2(1 + rank), over the top ten
        nDCG = DCG / the DCG of the judged documents in their best order

    A query that finds nothing, or was not run, scores 0. With another `cut`, as many results count.
    """
    return _per_query(ir_measures.nDCG @ cut, run, qrels, cut)


def recall_and_mrr(runs: Mapping[str, Rankings], qrels: Qrels, cut: int = CUT) -> pd.DataFrame:
    """A row per system, with two means over the queries, both within the top `cut`.

    `recall` is the share of the relevant documents found, and `mrr` is 1 / the rank of the first.
    """
    measures = {"recall": ir_measures.R @ cut, "mrr": ir_measures.RR}
    means = {
        name: [np.mean(_per_query(measure, run, qrels, cut)) for run in runs.values()]
        for name, measure in measures.items()
    }
    return pd.DataFrame(means, list(runs))


def ndcg_table(
    style: str, runs: Mapping[str, Rankings], qrels: Qrels, by_document: bool = True, cut: int = CUT
) -> pd.DataFrame:
    """The table of scores for one style of query.

    With `by_document`, a query's cluster is the first of its judged documents. Otherwise each query
    is a cluster by itself.
    """
    keys = []
    for query, grades in qrels.items():
        cluster = next(iter(grades)) if by_document else query
        keys.append((style, query, cluster))
    index = pd.MultiIndex.from_tuples(keys, names=["style", "query", "cluster"])
    return pd.DataFrame({system: ndcg(run, qrels, cut) for system, run in runs.items()}, index)


def resampled(table: pd.DataFrame, seed: int = 0) -> np.ndarray:
    """(resamples, systems) mean scores, with the table's clusters drawn with replacement."""
    weights = bootstrap_weights(list(table.index.get_level_values("cluster")), seed=seed)
    return weights @ table.to_numpy() / weights.sum(axis=1, keepdims=True)


def leaderboard(table: pd.DataFrame, alpha: float = 0.05, seed: int = 0) -> pd.DataFrame:
    """A row per system, best first: `system`, `ndcg`, `low`, `high`, `behind` and `tied`.

    `behind` is the gap to the leader. A system is `tied` if that is at most z standard errors of
    the gap, by a paired bootstrap. z is the normal quantile at 1 - alpha / (2 (systems - 1)),
    which is Bonferroni's correction over the leader's rivals.
    """
    means = table.mean()
    draws = resampled(table, seed)
    low, high = _interval(draws, alpha)
    gap_error = (draws - draws[:, [means.argmax()]]).std(axis=0)
    rivals = max(len(means) - 1, 1)
    margin = norm.isf(alpha / 2 / rivals) * gap_error
    board = pd.DataFrame({"ndcg": means, "low": low, "high": high})
    board["behind"] = means.max() - means
    board["tied"] = board["behind"] <= margin + 1e-12
    return board.sort_values("behind", kind="stable").rename_axis("system").reset_index()


def gaps(means: np.ndarray, draws: np.ndarray, alpha: float = 0.05) -> dict[str, np.ndarray]:
    """How far each system is `behind` the leader, between `behind_low` and `behind_high`.

    `means` is (systems,), and `draws` is (draws, systems), so the interval is paired.
    """
    low, high = _interval(draws[:, [means.argmax()]] - draws, alpha)
    return {"behind": means.max() - means, "behind_low": low, "behind_high": high}


def tau(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Kendall's tau-b between two sets of scores: 1 for the same order, and -1 for the reverse.

        tau = (pairs of systems in the same order - pairs in opposite orders) / sqrt(n1 n2)

    n1 and n2 count the pairs that are not tied in `first` and in `second`. If either is all tied,
    tau is 0. Both are (..., systems), and the result is (...), so it takes many resamples at once.
    """
    first_signs, second_signs = _pair_signs(first), _pair_signs(second)
    pair_axes = (-2, -1)
    agreement = (first_signs * second_signs).sum(axis=pair_axes)
    untied = np.sqrt(abs(first_signs).sum(axis=pair_axes) * abs(second_signs).sum(axis=pair_axes))
    return agreement / np.maximum(untied, 1)


def regret(generated: np.ndarray, real: np.ndarray) -> np.ndarray:
    """The real score that is lost by taking the system that wins by the `generated` scores.

        regret = max(real) - real[argmax(generated)]

    If several systems tie as winners, it is their mean. The shapes are those of `tau`.
    """
    winners = generated >= generated.max(axis=-1, keepdims=True) - 1e-12
    return real.max(axis=-1) - (real * winners).sum(axis=-1) / winners.sum(axis=-1)


def against_real(
    generated: pd.DataFrame, real: pd.DataFrame, alpha: float = 0.05, seed: int = 0
) -> dict[str, Any]:
    """Compare a table of scores on generated queries with one on real queries.

    Return the number of generated `queries`, the system that their table `picks`, and `tau` and
    `regret`, each with a `_low` and a `_high`. The intervals resample the queries of both tables.
    """
    means = generated.mean().to_numpy(), real.mean().to_numpy()
    draws = resampled(generated, seed), resampled(real, seed + 1)
    row: dict[str, Any] = {"queries": len(generated), "picks": generated.mean().idxmax()}
    for name, measure in [("tau", tau), ("regret", regret)]:
        low, high = _interval(measure(*draws), alpha)
        row |= {name: float(measure(*means)), f"{name}_low": low, f"{name}_high": high}
    return row


def regret_of_always(
    system: str, real: pd.DataFrame, alpha: float = 0.05, seed: int = 0
) -> dict[str, float]:
    """The `regret` of taking this system without looking at any query, with its interval."""
    is_picked = (real.columns == system).astype(float)
    low, high = _interval(regret(is_picked, resampled(real, seed + 1)), alpha)
    mean = float(regret(is_picked, real.mean().to_numpy()))
    return {"regret": mean, "regret_low": low, "regret_high": high}


def ceiling(real: pd.DataFrame, seed: int = 0) -> dict[str, float]:
    """The mean `tau` and `regret` of a fresh draw of as many real queries, against these.

    It shows how much of any disagreement is only the luck of which real queries were asked.
    """
    draws = resampled(real, seed)
    means = real.mean().to_numpy()
    return {"tau": tau(draws, means).mean(), "regret": regret(draws, means).mean()}


def mean_tau(
    pairs: list[tuple[pd.DataFrame, pd.DataFrame]], alpha: float = 0.05, seed: int = 0
) -> dict[str, float]:
    """The mean `tau` over collections, each a pair of generated and real tables of scores.

    The interval from `low` to `high` resamples each collection's queries, and not the collections.
    """
    taus, resampled_taus = [], []
    for generated, real in pairs:
        taus.append(tau(generated.mean().to_numpy(), real.mean().to_numpy()))
        resampled_taus.append(tau(resampled(generated, seed), resampled(real, seed + 1)))
    low, high = _interval(np.mean(resampled_taus, axis=0), alpha)
    return {"tau": float(np.mean(taus)), "low": low, "high": high}


def _per_query(measure: Any, run: Rankings, qrels: Qrels, cut: int) -> list[float]:
    scored_run = {}  # ir_measures orders documents by score, so each gets minus its rank
    for query in qrels:
        top = run.get(query, [])[:cut]
        if len(top):
            scored_run[query] = {id_: -float(rank) for rank, id_ in enumerate(top)}
    metrics = ir_measures.iter_calc([measure], qrels, scored_run)
    values = {metric.query_id: metric.value for metric in metrics}
    return [values.get(query, 0.0) for query in qrels]


def _interval(draws: np.ndarray, alpha: float) -> np.ndarray:
    """The low and the high end, from draws along the first axis."""
    return np.quantile(draws, [alpha / 2, 1 - alpha / 2], axis=0)


def _pair_signs(scores: np.ndarray) -> np.ndarray:
    """(..., systems, systems) 1, 0 or -1 as the row's system is above, level with or below."""
    return np.sign((scores[..., :, None] - scores[..., None, :]).round(12))
