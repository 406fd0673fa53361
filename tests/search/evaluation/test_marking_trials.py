"""The simulated person."""

import numpy as np
import pandas as pd
import pytest

from goldless.search.evaluation import marking_trials, track_record
from goldless.search.evaluation.first_guess import FirstGuess, Taught
from goldless.search.evaluation.pooling import Pool


def test_whole_queries_are_finished_and_no_other_is_seen():
    runs = {"x": {"q": ["a", "b"], "r": ["c"]}, "y": {"q": ["b", "a"], "r": ["d"]}}
    pool = Pool.of(["q", "r"], runs)
    labels = np.array([True, False, False, True])
    for count, expected in [(1, [1, 0.631]), (2, [1, 0.631]), (3, [1, 1.631])]:
        totals = marking_trials.by_whole_queries(pool, labels, np.arange(2), count)
        assert totals == pytest.approx(expected, abs=1e-3)


def test_true_marks_find_the_order_and_false_ones_reverse_it(random_pool):
    pool = random_pool(1)
    relevant = pool.ranks[:, 0] <= 3
    truth = pd.Series(pool.discounts.T @ relevant, pool.systems)
    right, wrong = (
        marking_trials.compare_ways(
            FirstGuess.of(pool), marking_trials.person(relevant, share, 0), truth, [100]
        )
        for share in (0, 1)
    )
    assert list(right["regret"]) == [0, 0, 0] and (wrong["regret"] > 0).all()
    assert (right.loc[0, "holds"], wrong.loc[0, "holds"]) == (1, 0)


def test_the_rounds_stop_at_each_count(random_pool):
    pool = random_pool(2, query_count=6)
    labels = np.zeros(len(pool.pairs), dtype=bool)
    rounds = marking_trials.mark_in_rounds(FirstGuess.of(pool), labels, [60, 10, 5000], 0)
    assert [len(estimate.marked) for _, estimate in rounds] == [10, 60, len(pool.pairs)]


def test_other_queries_decide_the_truth_and_the_logs_own_do_not():
    """There are two queries, and each system wins one. So the log's winner is the wrong one."""
    pool = Pool.of(["q", "r"], {"x": {"q": ["a"], "r": ["b"]}, "y": {"q": ["b"], "r": ["a"]}})
    labels = np.array([document == "a" for _, document in pool.pairs])
    index = pd.MultiIndex.from_arrays([["q", "r"]] * 2, names=["query", "cluster"])
    scores = pd.DataFrame({"x": [1.0, 0], "y": [0, 1.0]}, index)
    taught = Taught(-2, {"x": 1, "y": 1}, {"x": 0, "y": 0})
    trial = marking_trials.on_other_queries(
        pool, labels, scores, taught, track_record.shipped(), [2]
    )
    assert list(trial["regret"]) == [0.5, 1, 1]
