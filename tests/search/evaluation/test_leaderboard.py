import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import kendalltau

from goldless.search.engines.retrievers import faiss_index, fuse
from goldless.search.evaluation import leaderboard, validity


@given(
    st.permutations(list("abcdefghijklm")),
    st.dictionaries(st.sampled_from("abcz"), st.integers(1, 3), min_size=1),
)
def test_ndcg_is_the_plain_formula(order, grades):
    def gain(values):
        return sum(value / np.log2(rank + 2) for rank, value in enumerate(values[:10]))

    expected = gain([grades.get(d, 0) for d in order]) / gain(sorted(grades.values(), reverse=True))
    found = leaderboard.ndcg(
        {"q": order, "empty": []}, {"q": grades, "empty": grades, "unrun": grades}
    )
    assert found == pytest.approx([expected, 0, 0])


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), max_size=7))
def test_tau_is_scipys(pairs):
    first, second = np.array([(0, 1), (1, 0), *pairs], float).T
    assert validity.tau(first, second) == pytest.approx(kendalltau(first, second).statistic)


def test_regret_of_a_tie_is_the_mean():
    assert validity.regret(np.array([0.5, 0.5, 0.1]), np.array([0.2, 0.4, 0.6])) == pytest.approx(
        0.3
    )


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


def test_fusion_prefers_what_both_rank_and_takes_an_empty_ranking():
    assert fuse("q", [np.array([1, 2]), np.array([3, 2])], 3)[0] == 2
    assert list(fuse("q", [np.array([], int), np.array([3, 2])], 3)) == [3, 2]


def test_the_approximate_index_searches_a_part_and_finds_nearly_all():
    rng = np.random.default_rng(0)
    vectors = (
        rng.normal(size=(50, 16)).repeat(200, axis=0) + 0.4 * rng.normal(size=(10_000, 16))
    ).astype("f4")
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    index, queries = faiss_index(vectors, approximate=True), vectors[::500]
    exact = np.argsort(-queries @ vectors.T)[:, :10]
    assert index.nprobe < index.nlist
    assert (
        np.mean(
            [np.isin(a, b).mean() for a, b in zip(exact, index.search(queries, 10)[1], strict=True)]
        )
        > 0.95
    )
