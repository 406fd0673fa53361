"""The simulated person."""

import numpy as np
import pandas as pd
import pytest

from goldless.search.evaluation import marking_trials, relevance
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
    arguments = pool, relevant, truth, relevance.VAGUE, [100]
    right, wrong = (marking_trials.simulate(*arguments, wrong=share) for share in (0, 1))
    assert list(right["regret"]) == [0, 0, 0] and (wrong["regret"] > 0).all()
    assert (right.loc[0, "holds"], wrong.loc[0, "holds"]) == (1, 0)


def test_the_rounds_stop_at_each_count(random_pool):
    pool = random_pool(2)
    answers = dict.fromkeys(pool.pairs, False)
    rounds = marking_trials.in_rounds(pool, answers, [60, 10, 5000], relevance.VAGUE, 0)
    assert [len(estimate.marked) for _, estimate in rounds] == [10, 60, len(pool.pairs)]
