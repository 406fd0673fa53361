import numpy as np
import pandas as pd

from goldless.search.evaluation.pooling import Pool


def test_a_pool_comes_back_from_its_table(tmp_path):
    pool = Pool.of(["q"], {"x": {"q": ["a", "b"]}, "y": {"q": ["c"]}})
    pool.as_table({"q": {"b": 2}}).to_parquet(tmp_path / "pool")
    table = pd.read_parquet(tmp_path / "pool")
    again = Pool.from_table(table, ["x", "y"], [])
    assert again.pairs == [("q", "a"), ("q", "b"), ("q", "c")] and list(table["grade"]) == [0, 2, 0]
    assert again.ranks.tolist() == [[1, np.inf], [2, np.inf], [np.inf, 1]]


def test_only_the_top_ten_are_pooled_and_ranks_are_kept_down_to_fifty():
    ids = [f"d{number:02}" for number in range(1, 61)]
    pool = Pool.of(["q"], {"x": {"q": ids}, "y": {"q": ["d50", "d51", "alien"]}}, corpus_ids=ids)
    assert [document for _, document in pool.pairs] == [*ids[:10], "d50", "d51"]
    assert pool.ranks[-2:].tolist() == [[50, 1], [np.inf, 2]]
    assert pool.discounts[[0, 2, 10], 0].tolist() == [1, 0.5, 0]
