import math

import pandas as pd
import pytest

from goldless.reporting import nb11_search_validity as report
from goldless.search.evaluation.collection_scores import CollectionScores

YES, NO, UNCLEAR = "reproduced", "not reproduced", "inconclusive"


def collection_of(name, real, hard):
    """Four queries of each style, on which BM25 and an encoder always have these scores."""
    rows = pd.DataFrame(
        [
            (style, query, query, *scores)
            for style, scores in [("real", real), ("hard", hard)]
            for query in "abcd"
        ],
        columns=["style", "query", "cluster", "bm25", "e5"],
    )
    facts = {"collection": name, "family": name, "kinds": {"bm25": "BM25", "e5": "encoder"}}
    facts |= {"biggest": "e5", "overlap": {"real": 0.3, "hard": 0.2}}
    rows = rows.set_index(["style", "query", "cluster"]).assign(share=1.0, documents=10)
    return CollectionScores(facts, rows, pd.DataFrame())


BM25_WINS = collection_of("A", real=(0.5, 0.3), hard=(0.9, 0.4))
ENCODER_WINS = collection_of("B", real=(0.2, 0.6), hard=(0.7, 0.6))


def verdicts(claims):
    return {claim.id.removeprefix("ours/"): claim.verdict for claim in claims}


@pytest.mark.parametrize(
    ("collections", "ending"),
    [
        ([BM25_WINS], "is BM25 on 1"),
        ([ENCODER_WINS], "is encoder on 1"),
        ([BM25_WINS, ENCODER_WINS], "is BM25 on 1 and encoder on 1. So no kind always wins."),
    ],
)
def test_the_real_queries_decide_the_winning_kind(collections, ending):
    winners = report.winners_table(report.mean_scores_table(collections))
    assert report.on_winners(winners).endswith(ending)


def test_only_the_anchors_that_were_searched_are_quoted():
    sentence = report.on_anchors(pd.DataFrame({"bm25": [0.5, 0.9], "other": [0, 0]}))
    assert sentence.endswith("There bm25 scores 0.700, where others have measured 0.686.")


def test_tau_and_regret_are_against_the_real_queries():
    collections = [BM25_WINS, ENCODER_WINS]
    table = report.styles_table(collections, 0.05, 0)
    assert list(table["tau"]) == [1, -1]
    assert list(table["regret"]) == pytest.approx([0, 0.4])
    assert list(table["hybrid_regret"]) == pytest.approx([0.2, 0])
    fixed = report.main_styles_table(table, collections).query("method == 'a fixed order'")
    assert list(fixed["regret"]) == pytest.approx([0.2, 0.4])  # each takes the other's winner


def test_each_style_is_quoted_with_its_own_tau():
    taus = {"central sentence, kept": -0.1, "central sentence, held out": 0.4}
    taus |= {"hard queries, held out": 0.6, "a fixed order": 0.5}
    table = pd.DataFrame(taus.items(), columns=["method", "tau"])
    ending = "-0.10 if they are kept, and 0.40 if held out. Our hard queries reach 0.60"
    assert report.on_styles(table.head(3)).endswith(ending)
    assert report.on_styles(table).endswith(f"{ending}, and a fixed order 0.50")


@pytest.mark.parametrize(
    ("fixed", "strongest"),
    [
        (
            0.01,
            "a fixed order, loses 0.010. The saving of -0.020 (-0.020 to -0.020) is a clear loss",
        ),
        (
            0.09,
            "always the biggest hybrid, loses 0.050. "
            "The saving of +0.020 (+0.020 to +0.020) is a clear gain",
        ),
    ],
)
def test_the_strongest_baseline_has_the_least_regret(fixed, strongest):
    regrets = {"hard queries": 0.03, "a log": 0, "always the biggest hybrid": 0.05}
    table = pd.DataFrame([*regrets.items(), ("a fixed order", fixed)], columns=["method", "regret"])
    table = pd.concat(table.assign(collection=name) for name in "AB")
    assert report.on_methods(table) == (
        "Choosing by the hard queries loses 0.030 in nDCG@10 on average. The strongest baseline, "
        f"{strongest}"
    )


def test_bm25_is_overrated_by_its_extra_lead_on_the_hard_queries():
    table = report.wording_table([BM25_WINS, ENCODER_WINS])
    assert list(table["bm25_overrated"]) == pytest.approx([0.5 - 0.2, 0.1 + 0.4])
    assert report.on_wording(table) == "It takes several collections to see a pattern"


@pytest.mark.parametrize(
    ("overrated", "amount", "correlation"),
    [
        ([1, 2, 3, 4], "much", "1.00"),
        ([4, 3, 2, 1], "little", "-1.00"),
        ([2, 4, 1, 3], "little", "0.00"),
    ],
)
def test_shared_words_explain_much_only_if_they_go_with_overrating(overrated, amount, correlation):
    table = pd.DataFrame({"hard": 0.2, "real": [0.4, 0.3, 0.2, 0.1], "bm25_overrated": overrated})
    sentence = report.on_wording(table)
    assert f"explain {amount} of" in sentence and sentence.endswith(f"is {correlation})")


def test_the_leader_and_the_shortlist_are_counted_apart():
    leaders = pd.DataFrame({"list": "the leader alone", "holds": [True, False, False], "length": 1})
    lists = pd.DataFrame({"list": "the shortlist", "holds": True, "length": [2, 3, 4]})
    assert report.on_shortlist(pd.concat([leaders, lists]).assign(systems=8)) == (
        "The hard queries' leader is the best system on 1 of 3 collections. Their shortlist, with "
        "3.0 of 8.0 systems on average, holds the best on all 3."
    )


@pytest.mark.parametrize(
    ("taus", "regrets", "verdict"),
    [
        ([0.89, 0.9, 0.91], [0.001, 0.002, 0.003], YES),
        ([0.19, 0.2, 0.21], [0.09, 0.1, 0.11], NO),
        ([0.6, 0.8, 1.0], [0, 0, 0.02], UNCLEAR),
    ],
)
def test_a_good_method_has_a_high_tau_and_a_low_regret(taus, regrets, verdict):
    table = pd.DataFrame({"method": "m", "style": "s", "tau": taus, "regret": regrets})
    tau, regret = report.label_free_claims(table)
    assert verdicts([tau, regret]) == {"label-free-tau/m": verdict, "label-free-regret/m": verdict}
    assert regret.low >= 0
    summary = report.summary_table(table, "style")
    assert verdicts(report.mean_tau_claims(summary)) == {"mean-tau/s": verdict}


def test_a_method_that_gives_no_order_has_no_claim_on_tau():
    table = pd.DataFrame({"method": "m", "tau": math.nan, "regret": [0.09, 0.1, 0.11]})
    assert verdicts(report.label_free_claims(table)) == {"label-free-regret/m": NO}


def test_each_collection_has_its_own_claims():
    table = report.styles_table([BM25_WINS, ENCODER_WINS], 0.05, 0)
    table = pd.concat([table, table.head(1).assign(style="sentence, kept", regret_high=0.5)])
    assert verdicts(report.collection_claims(table)) == {
        "recipe-tau/A": YES,
        "recipe-tau/B": NO,
        "recipe-regret/A": YES,
        "recipe-regret/B": NO,
        "hybrid-regret/A": NO,
        "hybrid-regret/B": YES,
        "kept-regret/A": UNCLEAR,
    }


@pytest.mark.parametrize(("holding", "verdict"), [(100, YES), (50, NO), (91, UNCLEAR)])
def test_a_shortlist_must_hold_the_best_in_nine_cases_of_ten(holding, verdict):
    table = pd.DataFrame({"list": "short", "holds": [n < holding for n in range(100)]})
    (claim,) = report.shortlist_claims(table)
    assert (claim.ours, claim.verdict) == (holding / 100, verdict)
