"""The methods that need no judgment, and what they learn from other collections."""

import pandas as pd
import pytest

from goldless.search.evaluation import label_free, track_record
from goldless.search.evaluation.collection_scores import CollectionScores

KINDS = {"x": "BM25", "y": "encoder", "z": "encoder"}


@pytest.fixture
def collection_with(random_pool):
    """Return a function that makes a collection from its systems' real and hard scores."""
    pool = random_pool(0, 5)
    qrels = {query: {"0": 1, "1": 2} for query in pool.queries}
    pooled = pd.concat(pool.as_table(qrels).assign(style=style) for style in ("real", "hard"))
    keys = [("real", "q", "q"), ("hard", "q", "q")]
    index = pd.MultiIndex.from_tuples(keys, names=["style", "query", "cluster"])

    def make(name, real, hard, family=None):
        facts = {"collection": name, "family": family or name, "kinds": KINDS, "biggest": "z"}
        rows = pd.DataFrame([real, hard], index, list(KINDS)).assign(share=1.0)
        return CollectionScores(facts, rows, pooled)

    return make


def test_no_method_sees_the_truth_of_its_collection_or_of_its_twin(collection_with):
    unrelated = [
        collection_with("a", [0.1, 0.2, 0.6], [0, 0, 0]),
        collection_with("b", [0.3, 0.2, 0.2], [0, 0, 0]),
    ]
    tables = []
    for truth in ([0.9, 0.5, 0.1], [0.1, 0.9, 0.5]):
        scored, twin = (collection_with(name, truth, [0.2, 0.5, 0.4], "twins") for name in "cd")
        tables.append(label_free.scores(scored, scored.others([*unrelated, scored, twin])))
    pd.testing.assert_frame_equal(*tables)
    assert list(tables[0][label_free.FIXED_ORDER]) == pytest.approx([0.2, 0.2, 0.4])


def test_the_methods_regrets_worked_by_hand(collection_with):
    first = collection_with("a", [0.5, 0.3, 0.4], [0.1, 0.3, 0.2])
    second = collection_with("b", [0, 1, 0], [0, 0, 0])
    table = label_free.against_truth([first, second]).query("collection == 'a'").set_index("method")
    methods = [label_free.GENERATED, label_free.FIXED_ORDER, label_free.BIGGEST_HYBRID]
    assert list(table.loc[methods, "regret"]) == pytest.approx([0.2, 0.2, 0.1])
    assert table.loc[label_free.GENERATED, "tau"] == -1


def test_the_shortlist_is_as_long_as_it_ever_had_to_be():
    generated = pd.Series({"x": 0.1, "y": 0.3, "z": 0.2})
    truths = [pd.Series(real, generated.index) for real in ([0, 1, 0], [0, 0, 1])]
    share = track_record.share_needed((generated, truth) for truth in truths)
    assert share == 2 / 3 and track_record.shortlist(generated, share) == ["y", "z"]
    assert len(track_record.shortlist(pd.Series(range(10)), share)) == 7
