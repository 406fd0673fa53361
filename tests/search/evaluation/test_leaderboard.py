import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import kendalltau

from goldless.search.evaluation import leaderboard


@given(
    st.permutations(list("abcdefghijklm")),
    st.dictionaries(st.sampled_from("abcz"), st.integers(1, 3), min_size=1),
)
def test_ndcg_is_the_plain_formula(order, grades):
    def gain(values):
        return sum(value / np.log2(rank + 2) for rank, value in enumerate(values[:10]))

    best = gain(sorted(grades.values(), reverse=True))
    expected = gain([grades.get(document, 0) for document in order]) / best
    qrels = {"q": grades, "empty": grades, "unrun": grades}
    assert leaderboard.ndcg({"q": order, "empty": []}, qrels) == pytest.approx([expected, 0, 0])


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), max_size=7))
def test_tau_is_scipys(pairs):
    first, second = np.array([(0, 1), (1, 0), *pairs], float).T
    assert leaderboard.tau(first, second) == pytest.approx(kendalltau(first, second).statistic)


def test_regret_of_a_tie_is_the_mean():
    generated, real = np.array([0.5, 0.5, 0.1]), np.array([0.2, 0.4, 0.6])
    assert leaderboard.regret(generated, real) == pytest.approx(0.3)


@pytest.mark.parametrize(("alpha", "z"), [(0.05, 1.960), (0.1, 1.645)])
def test_the_interval_of_many_queries_is_as_wide_as_the_normal_one(alpha, z):
    scores = np.random.default_rng(0).random((400, 20))
    board = leaderboard.leaderboard(pd.DataFrame(scores).rename_axis("cluster"), alpha)
    standard_error = np.sqrt(1 / 12 / 400)  # of the mean of uniform scores
    assert (board["high"] - board["low"]).mean() == pytest.approx(2 * z * standard_error, rel=0.03)


def test_only_a_system_that_is_not_clearly_behind_ties_with_the_leader():
    rng = np.random.default_rng(0)
    base, index = rng.random(300), pd.Index(range(300), name="cluster")
    noise = rng.normal(0, 0.3, 300)
    table = pd.DataFrame(
        {"noisy": base + noise - noise.mean() - 0.02, "best": base, "steady": base - 0.01}, index
    )
    board = leaderboard.leaderboard(table)
    assert dict(zip(board["system"], board["tied"], strict=True)) == {
        "best": True,
        "steady": False,
        "noisy": True,
    }
    assert list(board["system"]) == ["best", "steady", "noisy"]
