import re
from dataclasses import replace

import ir_measures
import numpy as np
import pandas as pd
import pytest

from goldless import InputError
from goldless.search.engines.retrievers import fuse
from goldless.search.evaluation import leaderboard
from goldless.search.evaluation.expected_ndcg import mean_ndcg
from goldless.search.evaluation.few_marks import NdcgEstimate
from goldless.search.evaluation.first_guess import FirstGuess, Taught
from goldless.search.evaluation.marking_trials import mark_in_rounds
from goldless.search.evaluation.pooling import Pool

SWAPPED = Pool.of(["q"], {"x": {"q": ["a", "b"]}, "y": {"q": ["b", "a"]}})


def untaught(pool, marks, seed=0):
    return NdcgEstimate(FirstGuess.of(pool), marks, seed)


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
        marks |= marks_of(untaught(pool, marks, seed).to_mark(total // 4), qrels)
    return untaught(pool, marks, seed)


def test_with_every_pair_marked_the_scores_are_those_of_the_pooled_judgments():
    pool, runs, qrels = simulated_collection(1, queries=30)
    marks = marks_of(pool.pairs, qrels)
    pooled_qrels = [ir_measures.Qrel(*pair, int(mark)) for pair, mark in marks.items()]
    estimate = untaught(pool, marks)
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
        untaught(SWAPPED, {("q", "a"): True, ("q", "b"): mark})


@pytest.mark.parametrize("as_type", [bool, int, float, np.bool_, np.int8])
def test_a_yes_or_no_may_be_a_truth_value_or_a_number(as_type):
    estimate = untaught(SWAPPED, {("q", "a"): as_type(1), ("q", "b"): as_type(0)})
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
        estimate = untaught(Pool(queries, list("uvwxyz"), (), pairs, ranks), marks, seed)
        for alpha, outcomes in covered.items():
            board = estimate.board(alpha)
            outcomes.extend((board["low"] <= true_ndcg) & (true_ndcg <= board["high"]))
    assert np.mean(covered[0.05]) == pytest.approx(0.95, abs=0.015)
    assert np.mean(covered[0.1]) == pytest.approx(0.9, abs=0.02)


def test_the_sampling_covariance_is_that_of_simulated_marks(random_pool):
    """The formula is a linear approximation, so it is near, and not equal."""
    pool = random_pool(0)
    taught = Taught(-3, dict.fromkeys("xyz", 0.5), dict.fromkeys("xyz", 0))
    estimate = NdcgEstimate(FirstGuess.of(pool, taught), {})
    outcomes = np.random.default_rng(0).random((len(pool.pairs), 2000)) < estimate.p[:, None]
    simulated = mean_ndcg(pool, outcomes * 1.0).var(axis=0)
    by_formula = estimate._sampling_covariance(pool.query_shares**2)
    assert np.diag(by_formula) == pytest.approx(simulated, rel=0.2)


def test_a_query_asked_three_times_counts_as_three_queries():
    runs = {"x": {q: ["a", "b"] for q in "qrst"}, "y": {q: ["b", "a"] for q in "qrst"}}

    def board(pool):
        marks = {(query, id_): (id_ == "a") == (query == "q") for query, id_ in pool.pairs}
        return untaught(pool, marks).board().set_index("system")

    weighted, repeated = Pool.of(["q", "r"], runs, frequencies=[1, 3]), Pool.of([*"qrst"], runs)
    pd.testing.assert_frame_equal(board(weighted), board(repeated))
    assert board(weighted).loc["y", "ndcg"] == pytest.approx((3 + 1 / np.log2(3)) / 4)


@pytest.mark.parametrize("cut", [1, 3, 20])
def test_any_cut_gives_the_scores_of_the_pooled_judgments(cut):
    full, runs, qrels = simulated_collection(2, queries=20)
    pool = Pool.of(full.queries, runs, cut=cut)
    marks = marks_of(pool.pairs, qrels)
    pooled = {query: {} for query in pool.queries}
    for (query, document), mark in marks.items():
        pooled[query][document] = int(mark)
    oracle = leaderboard.ndcg_table("real", runs, pooled, cut=cut).mean()
    assert untaught(pool, marks).ndcg == pytest.approx(oracle.to_numpy())


def judged(collection_seed, finds, false_yes):
    pool, _, qrels = simulated_collection(collection_seed)
    relevant = pool.values_from(qrels) > 0
    tosses = np.random.default_rng(collection_seed).random(len(relevant))
    scores = 1.0 * (tosses < np.where(relevant, finds, false_yes))
    return FirstGuess.of(pool, judges=[scores]), relevant


def test_with_no_marks_a_judge_decides_alone():
    guess, _ = judged(0, 0.9, 0.1)
    assert NdcgEstimate(guess, {}).ndcg == pytest.approx(
        mean_ndcg(guess.pool, guess.judged_p[:, 0])
    )


@pytest.mark.parametrize(("finds", "false_yes", "is_good"), [(0.9, 0.05, 1), (0.1, 0.9, 0)])
def test_marks_keep_a_good_judge_and_overrule_a_bad_one(finds, false_yes, is_good):
    trusts, taus = [], []
    for seed in range(8):
        guess, relevant = judged(seed, finds, false_yes)
        ((_, estimate),) = mark_in_rounds(guess, relevant, [100], seed)
        trusts.append(estimate.judge_trust[0])
        taus.append(leaderboard.tau(estimate.ndcg, mean_ndcg(guess.pool, relevant * 1.0)))
    assert np.mean(trusts) == pytest.approx(is_good, abs=0.1) and np.mean(taus) > 0.6


def test_one_wrong_yes_costs_less_than_if_it_were_believed():
    taught = Taught(-6, {"x": 0.8, "y": 0.2}, {"x": 0, "y": 0})
    runs = {"x": {q: ["a", "b"] for q in "qrst"}, "y": {q: ["c", "d"] for q in "qrst"}}
    guess = FirstGuess.of(Pool.of([*"qrst"], runs), taught)
    marks = {("q", "c"): True, ("r", "c"): False, ("s", "c"): False}
    doubting, believing = (NdcgEstimate(own, marks) for own in (guess, replace(guess, mistakes=0)))
    position = guess.pool.position["q", "c"]
    assert doubting.p[position] < 0.5 and believing.p[position] == 1
    assert doubting.ndcg.argmax() == 0


def test_no_mark_is_asked_where_the_systems_agree():
    runs = {"x": {"q1": ["a", "b"], "q2": ["c", "d"]}, "y": {"q1": ["a", "b"], "q2": ["e", "f"]}}
    pool = Pool.of(["q1", "q2"], runs)
    for seed in range(5):
        assert {query for query, _ in untaught(pool, {}, seed).to_mark(4)} == {"q2"}


def test_one_query_names_no_sure_winner():
    board = untaught(SWAPPED, {("q", "a"): True, ("q", "b"): False}).board()
    assert list(board["ndcg"]) == pytest.approx([1, 1 / np.log2(3)]) and board["tied"].all()
