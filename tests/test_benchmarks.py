"""The benchmark's routes give the same results. Their speeds are not tested."""

from goldless.benchmarks import models, retrieval


def test_the_fast_reader_gives_the_plain_routes_answers_and_cosines():
    fast = models.reader(sample=True).iloc[1]
    assert fast["same_answers"] == fast["inputs"] and fast["largest_cosine_gap"] < 1e-3


def test_bm25_ranks_as_rank_bm25_does_under_its_formula():
    (row,) = retrieval.bm25(sample=True).itertuples()
    assert row.same_rankings == row.queries == 32
