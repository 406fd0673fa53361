import pandas as pd
import pytest

from goldless.search import findings
from goldless.search.replication import claims, lineup, top_k
from goldless.search.tuning import effects

TRAINED = {"before": "org/bert", "STS": "models/a", "MLM, then STS": "models/b"}
THEIRS = "rufimelo/Legal-BERTimbau-sts-large-v2"


def ranks_of(hits, kinds=None):
    """Each system finds the first so many of 100 documents, in both conditions and styles."""
    return pd.DataFrame(
        {"condition": condition, "style": style, "document": n, "system": system}
        | {"sentence_rank": 1 if n < found else float("inf"), "kind": (kinds or {}).get(system)}
        for system, found in hits.items()
        for condition in ("kept", "held out")
        for style in top_k.WHOLE_TEXTS
        for n in range(100)
    )


@pytest.mark.parametrize(
    ("untuned", "trained", "encoders", "expected"),
    [
        ("org/bert", TRAINED, ["org/e"], ["bert", "tuned by MLM, then STS", "e"]),
        ("org/other", TRAINED, [], ["bert", "tuned by MLM, then STS", None]),
        ("org/other", TRAINED, ["org/e", THEIRS], ["other", THEIRS.partition("/")[2], "e"]),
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


def test_a_headline_also_gives_the_general_encoders_verdict():
    kinds = {"BM25": "BM25", "b": "untuned", "t": "tuned", "g": "general"}
    ranks = ranks_of({"BM25": 50, "b": 10, "t": 30, "g": 80}, kinds)
    found = {
        claim.id.removeprefix("search-headline/"): claim for claim in claims.paper_claims(ranks)
    }
    lead = found["tuned/paraphrase/over/BM25/paraphrase"]
    assert (lead.ours, lead.verdict) == (-0.2, "not reproduced")
    assert "general encoder: 0.300, reproduced" in lead.otherwise
    tuning = found["tuned/paraphrase/over/untuned/paraphrase"]
    assert tuning.ours == 0.2 and "general" not in tuning.otherwise


def test_changes_are_told_by_their_intervals():
    table = top_k.changes(ranks_of({"before": 50, "up": 70, "same": 51, "down": 25}), "before")
    held = table.query("condition == 'held out' and style == 'sentence'")
    assert list(held["change"]) == [0.2, 0.2, 0.01, 0.01, -0.25, -0.25]
    assert effects.on_search(held) == (
        "Top 5 by sentence rises by 20.0 points after up, and falls by 25.0 points after down."
    )
    verdicts = [claim.verdict for claim in findings.retrieval(held)]
    assert verdicts == ["reproduced", "inconclusive", "not reproduced"]


@pytest.mark.parametrize(("plain", "blamed"), [(70, True), (52, False)])
def test_the_short_cut_is_blamed_only_if_tsdae_does_better_without_it(plain, blamed):
    said = effects.on_the_code(ranks_of({effects.SHORT: 50, effects.PLAIN: plain}), 0.05)
    assert ("is clearly higher" in said) == blamed
