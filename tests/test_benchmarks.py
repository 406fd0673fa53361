"""The benchmark's routes give the same results. Their speeds are not tested."""

import pytest

from goldless.benchmarks import models, quality, retrieval
from goldless.qa.data import datasets


@pytest.mark.whole
def test_the_fast_reader_gives_the_plain_routes_answers_and_cosines():
    table = models.reader(sample=True).set_index("route").drop("goldless qa --fast")
    assert (table["same_answers"] == table["inputs"]).all()
    assert table["largest_cosine_gap"].max() < 1e-3


def test_an_article_holds_its_questions_own_paragraph_among_others():
    examples = datasets.load("sample:encyclopedia-test")
    joined = quality.as_articles(examples, 100)
    own = [(e.question.context, joined[e.id].context) for e in examples if e.id in joined]
    assert all(paragraph in text and len(text.split()) >= 100 for paragraph, text in own)
    assert any(paragraph != text for paragraph, text in own)


def test_bm25_ranks_as_rank_bm25_does_under_its_formula():
    (row,) = retrieval.bm25(sample=True).itertuples()
    assert row.same_rankings == row.queries == 32
