import re

import ir_measures
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from goldless import InputError
from goldless.search.engines.retrievers import fuse
from goldless.search.evaluation import leaderboard, relevance
from goldless.search.evaluation.few_marks import NdcgEstimate, ndcg_by_query
from goldless.search.evaluation.pooling import Pool

SWAPPED = Pool.of(["q"], {"x": {"q": ["a", "b"]}, "y": {"q": ["b", "a"]}})


def simulated_collection(seed, queries=100, documents=150):
    """Four systems see relevance through noise, part of which they share, and two fuse them.

    Nothing here follows the estimate's own model.
    """
    rng = np.random.default_rng(seed)
    counts = 1 + rng.poisson(rng.choice([0.1, 3, 10]) * rng.exponential(size=queries))
    relevant = np.arange(documents) < counts[:, None]
    ease = rng.lognormal(0, 0.4, (queries, 1))
    shared_noise = rng.normal(size=(2, *relevant.shape))
    ranked = {}
    for number, skill in enumerate(rng.uniform(1.2, 2.4, 4)):
        noise = 0.7 * rng.normal(size=relevant.shape)
        scores = skill * ease * relevant + shared_noise[number % 2] + noise
        ranked[f"s{number}"] = np.argsort(-scores)[:, :50]
    for name, parts in {"pair": ["s0", "s1"], "all": ["s0", "s1", "s2"]}.items():
        ranked[name] = [
            fuse(str(query), [ranked[part][query] for part in parts], 50)
            for query in range(queries)
        ]
    runs = {
        name: {str(query): [*map(str, ranking)] for query, ranking in enumerate(rankings)}
        for name, rankings in ranked.items()
    }
    qrels = {
        str(query): dict.fromkeys(map(str, np.flatnonzero(row)), 1)
        for query, row in enumerate(relevant)
    }
    return Pool.of(list(qrels), runs, ["pair", "all"]), runs, qrels


def marks_of(pairs, qrels):
    return {(query, document): document in qrels[query] for query, document in pairs}


def in_four_rounds(pool, qrels, total, seed=0):
    marks = {}
    while len(marks) < total:
        marks |= marks_of(NdcgEstimate(pool, marks, seed).to_mark(total // 4), qrels)
    return NdcgEstimate(pool, marks, seed)


def test_with_every_pair_marked_the_scores_are_those_of_the_pooled_judgments():
    pool, runs, qrels = simulated_collection(1, queries=30)
    marks = marks_of(pool.pairs, qrels)
    pooled_qrels = [ir_measures.Qrel(*pair, int(mark)) for pair, mark in marks.items()]
    estimate = NdcgEstimate(pool, marks)
    measures = [ir_measures.nDCG @ 10, ir_measures.R @ 10, ir_measures.RR @ 10]
    for row in estimate.board().itertuples():
        run = {
            query: {document: -float(rank) for rank, document in enumerate(ranking)}
            for query, ranking in runs[row.system].items()
        }
        oracle = ir_measures.calc_aggregate(measures, pooled_qrels, run)
        expected = [oracle[measure] for measure in measures]
        assert [row.ndcg, row.recall, row.mrr] == pytest.approx(expected)
    assert estimate.to_gain == 0 and estimate.to_mark(5) == []


@pytest.mark.parametrize("mark", [2, -1, 0.5, float("nan"), None, pd.NA, "yes", "1"], ids=repr)
def test_a_mark_that_is_not_a_yes_or_no_is_refused(mark):
    message = re.escape(f"query 'q' and document 'b' is {mark!r}.")
    with pytest.raises(InputError, match=message):
        NdcgEstimate(SWAPPED, {("q", "a"): True, ("q", "b"): mark})


@pytest.mark.parametrize("as_type", [bool, int, float, np.bool_, np.int8])
def test_a_yes_or_no_may_be_a_truth_value_or_a_number(as_type):
    estimate = NdcgEstimate(SWAPPED, {("q", "a"): as_type(1), ("q", "b"): as_type(0)})
    assert estimate.ndcg == pytest.approx([1, 1 / np.log2(3)])


def test_the_shortlist_holds_the_best_system_and_marks_beat_none():
    holds, sizes, regrets = [], [], []
    for seed in range(40):
        pool, runs, qrels = simulated_collection(seed)
        truth = leaderboard.ndcg_table("real", runs, qrels).mean()
        boards = [in_four_rounds(pool, qrels, total, seed).board() for total in (0, 100, 400)]
        tied = boards[1].loc[boards[1]["tied"], "system"]
        holds.append(truth.idxmax() in set(tied))
        sizes.append(len(tied))
        regrets.append([truth.max() - truth[board["system"][0]] for board in boards])
    assert np.mean(holds) >= 0.9 and np.mean(sizes) < 4.5
    without, few, many = np.mean(regrets, axis=0)
    assert many < few < without and many < without / 2


def test_the_95_and_the_90_percent_intervals_each_cover_as_often_as_they_say():
    """Each query has one relevant document of ten, and six systems order them at random.

    That gives 2,400 independent intervals, whose coverage has a standard error near 0.005.
    """
    true_ndcg = np.mean(1 / np.log2(1 + np.arange(1, 11)))
    queries = [f"q{number}" for number in range(150)]
    pairs = [(query, str(document)) for query in queries for document in range(10)]
    marks = {pair: pair[1] == "0" for pair in pairs}
    in_order = np.tile(np.arange(1.0, 11)[:, None], (len(queries), 1, 6))
    rng = np.random.default_rng(0)
    covered = {0.05: [], 0.1: []}
    for seed in range(400):
        ranks = rng.permuted(in_order, axis=1).reshape(len(pairs), 6)
        estimate = NdcgEstimate(Pool(queries, list("uvwxyz"), (), pairs, ranks), marks, seed)
        for alpha, outcomes in covered.items():
            board = estimate.board(alpha)
            outcomes.extend((board["low"] <= true_ndcg) & (true_ndcg <= board["high"]))
    assert np.mean(covered[0.05]) == pytest.approx(0.95, abs=0.015)
    assert np.mean(covered[0.1]) == pytest.approx(0.9, abs=0.02)


def test_the_sampling_covariance_is_that_of_simulated_marks(random_pool):
    """The formula is a linear approximation, so it is near, and not equal."""
    pool = random_pool(0)
    prior = relevance.Prior([-3, 1.5, 0], np.eye(3).tolist(), 1, 1)
    estimate = NdcgEstimate(pool, {}, prior=prior)
    rng = np.random.default_rng(0)
    outcomes = (rng.random((2000, len(pool.pairs))) < estimate.p).astype(float)
    totals = [ndcg_by_query(pool, labels).sum(axis=0) for labels in outcomes]
    simulated = np.cov(totals, rowvar=False)
    assert np.diag(estimate.sampling_covariance) == pytest.approx(np.diag(simulated), rel=0.2)


def test_other_queries_are_scored_by_the_fitted_weights():
    """Both chances are far below a half, so the ideal is that of one relevant document."""
    estimate = NdcgEstimate(SWAPPED, {("q", "a"): False}, prior=relevance.VAGUE)
    other = Pool.of(["r"], {"x": {"r": ["c"]}, "y": {"r": ["d"]}})
    intercept, slope_x, slope_y, top_x, top_y = estimate.weights
    logits = intercept + np.log(51) * np.array([slope_x, slope_y]) + [top_x, top_y]
    assert estimate.ndcg_on(other) == pytest.approx(expit(logits))


def test_no_mark_is_asked_where_the_systems_agree():
    runs = {"x": {"q1": ["a", "b"], "q2": ["c", "d"]}, "y": {"q1": ["a", "b"], "q2": ["e", "f"]}}
    pool = Pool.of(["q1", "q2"], runs)
    for seed in range(5):
        assert {query for query, _ in NdcgEstimate(pool, {}, seed).to_mark(4)} == {"q2"}


def test_one_query_names_no_sure_winner():
    board = NdcgEstimate(SWAPPED, {("q", "a"): True, ("q", "b"): False}).board()
    assert list(board["ndcg"]) == pytest.approx([1, 1 / np.log2(3)]) and board["tied"].all()
