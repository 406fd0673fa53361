import ir_measures
import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from goldless.search.engines.retrievers import fuse
from goldless.search.evaluation import leaderboard, relevance
from goldless.search.evaluation.few_marks import Estimate
from goldless.search.evaluation.pooling import Pool


def world(seed, queries=100, documents=150):
    """Four systems see relevance through noise, part of which they share, and two fuse them.

    Nothing here follows the estimate's own model.
    """
    rng = np.random.default_rng(seed)
    counts = 1 + rng.poisson(rng.choice([0.1, 3, 10]) * rng.exponential(size=queries))
    relevant = np.arange(documents) < counts[:, None]
    ease, shared = rng.lognormal(0, 0.4, (queries, 1)), rng.normal(size=(2, *relevant.shape))
    ranked = {}
    for at, skill in enumerate(rng.uniform(1.2, 2.4, 4)):
        scores = skill * ease * relevant + shared[at % 2] + 0.7 * rng.normal(size=relevant.shape)
        ranked[f"s{at}"] = np.argsort(-scores)[:, :50]
    for name, parts in {"pair": ["s0", "s1"], "all": ["s0", "s1", "s2"]}.items():
        ranked[name] = [fuse(str(q), [ranked[p][q] for p in parts], 50) for q in range(queries)]
    runs = {n: {str(q): [*map(str, own)] for q, own in enumerate(r)} for n, r in ranked.items()}
    qrels = {str(q): dict.fromkeys(map(str, np.flatnonzero(r)), 1) for q, r in enumerate(relevant)}
    return Pool.of(list(qrels), runs, ["pair", "all"]), runs, qrels


def marks_of(pairs, qrels):
    return {(query, document): document in qrels[query] for query, document in pairs}


def in_four_rounds(pool, qrels, total, seed=0):
    marks = {}
    while len(marks) < total:
        marks |= marks_of(Estimate(pool, marks, seed).to_mark(total // 4), qrels)
    return Estimate(pool, marks, seed)


def test_with_every_pair_marked_the_scores_are_those_of_the_pooled_judgments():
    pool, runs, qrels = world(1, queries=30)
    marks = marks_of(pool.pairs, qrels)
    pooled = [ir_measures.Qrel(q, d, int(mark)) for (q, d), mark in marks.items()]
    estimate = Estimate(pool, marks)
    measures = [ir_measures.nDCG @ 10, ir_measures.R @ 10, ir_measures.RR @ 10]
    for row in estimate.board().itertuples():
        run = {q: {d: -float(n) for n, d in enumerate(own)} for q, own in runs[row.system].items()}
        right = ir_measures.calc_aggregate(measures, pooled, run)
        assert [row.ndcg, row.recall, row.mrr] == pytest.approx([right[m] for m in measures])
    assert estimate.to_gain == 0 and estimate.to_mark(5) == []


def test_the_fit_is_a_ridge_regression():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(80, 3)), rng.random(80) < 0.4
    plain = LogisticRegression(C=2, fit_intercept=False, tol=1e-9).fit(x, y)
    mode, covariance = relevance.fit(x, y.astype(float), np.zeros(3), 2 * np.eye(3))
    assert mode == pytest.approx(plain.coef_[0], abs=1e-4)
    weights = plain.predict_proba(x).prod(axis=1)
    right = np.linalg.inv(x.T @ np.diag(weights) @ x + np.eye(3) / 2)
    assert covariance == pytest.approx(right, abs=1e-4)


def test_the_shortlist_holds_the_best_system_and_marks_beat_none():
    held, sizes, regrets = [], [], []
    for seed in range(40):
        pool, runs, qrels = world(seed)
        truth = leaderboard.ndcg_table("real", runs, qrels).mean()
        boards = [in_four_rounds(pool, qrels, n, seed).board() for n in (0, 100, 400)]
        tied = boards[1].loc[boards[1]["tied"], "system"]
        held.append(truth.idxmax() in set(tied))
        sizes.append(len(tied))
        regrets.append([truth.max() - truth[board["system"][0]] for board in boards])
    assert np.mean(held) >= 0.9 and np.mean(sizes) < 4.5
    without, few, many = np.mean(regrets, axis=0)
    assert many < few < without and many < without / 2


def test_no_mark_is_asked_where_the_systems_agree():
    same, apart = {"q1": ["a", "b"]}, [["c", "d"], ["e", "f"]]
    runs = {name: same | {"q2": own} for name, own in zip("xy", apart, strict=True)}
    pool = Pool.of(["q1", "q2"], runs)
    for seed in range(5):
        assert {query for query, _ in Estimate(pool, {}, seed).to_mark(4)} == {"q2"}


def test_one_query_names_no_sure_winner():
    pool = Pool.of(["q"], {"x": {"q": ["a", "b"]}, "y": {"q": ["b", "a"]}})
    board = Estimate(pool, {("q", "a"): True, ("q", "b"): False}).board()
    assert list(board["ndcg"]) == pytest.approx([1, 1 / np.log2(3)]) and board["tied"].all()
