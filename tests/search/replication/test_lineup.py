import pytest

from goldless.search.replication import lineup

TRAINED = {"before": "org/bert", "STS": "models/a", "MLM, then STS": "models/b"}
PAPERS = "rufimelo/Legal-BERTimbau-sts-large-v2"


@pytest.mark.parametrize(
    ("untuned", "trained", "encoders", "expected"),
    [
        ("org/bert", TRAINED, ["org/e"], ["bert", "tuned by MLM, then STS", "e"]),
        ("org/other", TRAINED, [], ["bert", "tuned by MLM, then STS", None]),
        ("org/other", TRAINED, ["org/e", PAPERS], ["other", PAPERS.partition("/")[2], "e"]),
        ("org/bert", {}, ["org/e", "org/f"], [None, "e", None]),
        ("org/bert", {}, [], [None, None, None]),
    ],
)
def test_untuned_and_tuned_are_one_model_or_there_is_no_untuned(
    untuned, trained, encoders, expected
):
    systems = lineup.systems(untuned, trained, encoders)
    assert list(lineup.by_kind(systems).values()) == ["BM25", *expected]
    assert {untuned, *trained.values(), *encoders, ""} == set(systems["model"])


def test_models_of_one_name_stay_apart():
    systems = lineup.systems("a/model", {}, ["b/model", "a/model"])
    assert list(systems["system"]) == ["BM25", "model", "b/model"]
    assert systems["model"].map(lineup.ranks_file).is_unique


def test_tuned_versions_follow_the_model_that_they_started_from():
    systems = lineup.systems("org/other", TRAINED, ["org/e", "org/bert"])
    expected = ["BM25", "other", "bert", "tuned by STS", "tuned by MLM, then STS", "e"]
    assert list(systems["system"]) == expected
