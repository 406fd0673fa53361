"""The simulated person, and the methods that learn from other collections."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from goldless.search.evaluation import label_free, marking_trials, relevance, shortlist
from goldless.search.evaluation.pooling import Pool
from goldless.search.evaluation.searched import Searched

KINDS = {"x": "BM25", "y": "encoder", "z": "encoder"}


def pool_of(seed, queries=40):
    rng = np.random.default_rng(seed)
    asked = [f"q{n}" for n in range(queries)]
    return Pool.of(asked, {s: {q: [*map(str, rng.permutation(30))] for q in asked} for s in KINDS})


def searched(name, real, hard, family=None):
    pool, kinds = pool_of(0, 5), list(KINDS)
    qrels = {query: {"0": 1, "1": 2} for query in pool.queries}
    pooled = pd.concat(pool.as_table(qrels).assign(style=style) for style in ("real", "hard"))
    keys = [("real", "q", "q"), ("hard", "q", "q")]
    index = pd.MultiIndex.from_tuples(keys, names=["style", "query", "cluster"])
    facts = {"collection": name, "family": family or name, "kinds": KINDS, "biggest": "z"}
    return Searched(facts, pd.DataFrame([real, hard], index, kinds).assign(share=1.0), pooled)


def test_a_pool_comes_back_from_its_table(tmp_path):
    pool = Pool.of(["q"], {"x": {"q": ["a", "b"]}, "y": {"q": ["c"]}})
    pool.as_table({"q": {"b": 2}}).to_parquet(tmp_path / "pool")
    table = pd.read_parquet(tmp_path / "pool")
    again = Pool.from_table(table, ["x", "y"], [])
    assert again.pairs == [("q", "a"), ("q", "b"), ("q", "c")] and list(table["grade"]) == [0, 2, 0]
    assert again.ranks.tolist() == [[1, np.inf], [2, np.inf], [np.inf, 1]]


def test_whole_queries_are_finished_and_no_other_is_seen():
    runs = {"x": {"q": ["a", "b"], "r": ["c"]}, "y": {"q": ["b", "a"], "r": ["d"]}}
    pool, said = Pool.of(["q", "r"], runs), np.array([True, False, False, True])
    for count, right in [(1, [1, 0.631]), (2, [1, 0.631]), (3, [1, 1.631])]:
        found = marking_trials.by_whole_queries(pool, said, np.arange(2), count)
        assert found == pytest.approx(right, abs=1e-3)


def test_true_marks_find_the_order_and_false_ones_reverse_it():
    pool = pool_of(1)
    relevant = pool.ranks[:, 0] <= 3
    truth = pd.Series(pool.discounts.T @ relevant, pool.systems)
    arguments = pool, relevant, truth, relevance.VAGUE, [100]
    right, wrong = (marking_trials.simulate(*arguments, share) for share in (0, 1))
    assert list(right["regret"]) == [0, 0, 0] and (wrong["regret"] > 0).all()
    assert (right.loc[0, "holds"], wrong.loc[0, "holds"]) == (1, 0)


def test_the_rounds_stop_at_each_count():
    pool = pool_of(2)
    answers = dict.fromkeys(pool.pairs, False)
    rounds = marking_trials.in_rounds(pool, answers, [60, 10, 5000], relevance.VAGUE, 0)
    assert [len(estimate.marked) for _, estimate in rounds] == [10, 60, len(pool.pairs)]


def test_a_learnt_prior_recovers_the_weights_that_made_the_judgments():
    rng, fitted, intercepts = np.random.default_rng(0), [], [-6, -5, -4, -3, -2]
    for seed, intercept in enumerate(intercepts):
        pool = pool_of(seed, 600)
        chances = expit(relevance.features(pool) @ [intercept, 0.5, 0.5, 0.5, 0, 0, 0])
        fitted.append(relevance.Weights.of(pool, rng.random(len(chances)) < chances))
    prior = relevance.Prior.learnt(fitted)
    assert prior.mean == pytest.approx([-4, 1.5, 0], abs=0.35)
    assert prior.covariance[0][0] == pytest.approx(np.var(intercepts, ddof=1), rel=0.25)
    assert prior.slope_spread < 0.15


def test_no_method_sees_the_truth_of_its_collection_or_of_its_twin():
    others = [searched("a", [0.1, 0.2, 0.6], [0, 0, 0]), searched("b", [0.3, 0.2, 0.2], [0, 0, 0])]
    found = []
    for truth in ([0.9, 0.5, 0.1], [0.1, 0.9, 0.5]):
        own, twin = (searched(name, truth, [0.2, 0.5, 0.4], "twins") for name in "cd")
        found.append(label_free.scores(own, own.others([*others, own, twin])))
    pd.testing.assert_frame_equal(*found)
    assert list(found[0][label_free.FIXED]) == pytest.approx([0.2, 0.2, 0.4])


def test_the_methods_regrets_worked_by_hand():
    first, second = (
        searched("a", [0.5, 0.3, 0.4], [0.1, 0.3, 0.2]),
        searched("b", [0, 1, 0], [0] * 3),
    )
    regrets = label_free.judged([first, second]).query("collection == 'a'").set_index("method")
    methods = [label_free.GENERATED, label_free.FIXED, label_free.BIGGEST]
    assert list(regrets.loc[methods, "regret"]) == pytest.approx([0.2, 0.2, 0.1])
    assert regrets.loc[label_free.GENERATED, "tau"] == -1


def test_the_shortlist_is_as_long_as_it_ever_had_to_be():
    generated = pd.Series({"x": 0.1, "y": 0.3, "z": 0.2})
    truths = [pd.Series(real, generated.index) for real in ([0, 1, 0], [0, 0, 1])]
    share = shortlist.share_needed((generated, truth) for truth in truths)
    assert share == 2 / 3 and shortlist.of(generated, share) == ["y", "z"]
    assert len(shortlist.of(pd.Series(range(10)), share)) == 7
