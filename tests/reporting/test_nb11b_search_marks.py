import math

import pandas as pd
import pytest
from goldless.search.reporting import marks as released
from scipy import stats

from goldless.reporting import nb11b_search_marks as report

CHOSEN, RANDOM, WHOLE = "chosen pairs", "random pairs", "whole queries"
METHODS = pd.DataFrame(
    [("hard queries", 0.6, 0.03), ("a log", 0.7, 0.04), ("the hybrid", math.nan, 0.02)],
    columns=["method", "tau", "regret"],
)


def means_of(*rows):
    """Rows for 100 marks, and worse ones for 25 and 400 marks, which no sentence should quote."""
    table = pd.DataFrame(rows, columns=["collection", "way", "wrong", "tau", "regret"])
    others = [table.assign(marks=count, tau=-1.0, regret=1.0) for count in (25, 400)]
    return pd.concat([*others, table.assign(marks=100)])


def test_the_baseline_has_the_least_regret_of_those_with_an_order():
    label, means = released.baseline(METHODS)
    assert (label, means["tau"], means["regret"]) == ("best with no marks: hard queries", 0.6, 0.03)


@pytest.mark.parametrize(
    ("random", "rival"), [(0.04, "random pairs lose 0.040"), (0.06, "whole queries lose 0.050")]
)
def test_chosen_marks_stand_beside_the_best_other_way(random, rival):
    means = means_of(
        ("A", CHOSEN, 0, 1, 0.01), ("A", RANDOM, 0, 1, random), ("A", WHOLE, 0, 1, 0.05)
    )
    assert released.on_marks(means, METHODS) == (
        "After 100 chosen marks, the choice of system loses 0.010 in nDCG@10 on average. As many "
        f"marks on {rival}, and the best method with no marks 0.020"
    )


@pytest.mark.parametrize(
    ("tau", "verdict"), [(0.8, "above"), (0.7, "no better than"), (0.65, "no better than")]
)
def test_the_order_is_compared_with_the_best_that_needs_no_marks(tau, verdict):
    means = means_of(("A", CHOSEN, 0, tau, 0), ("A", RANDOM, 0, 0, 0))
    assert released.on_order(means, METHODS).endswith(
        f"a mean tau of {tau:.2f}. That is {verdict} the best method with no marks, at 0.70."
    )


@pytest.mark.parametrize(
    ("regret", "count", "worst"), [(0.05, "1 of 2", "B, at 0.050"), (0.0, "both", "A, at 0.010")]
)
def test_the_worst_collection_has_the_highest_regret(regret, count, worst):
    means = means_of(
        ("A", CHOSEN, 0, 1, 0.01), ("B", CHOSEN, 0, 1, regret), ("A", WHOLE, 0, 1, 0.9)
    )
    assert report.on_worst(means) == (
        f"The regret is under 0.02 on {count} collections. It is highest on {worst}."
    )


@pytest.mark.parametrize(("tau", "regret"), [(0.5, 0.04), (0.9, 0.0)])
def test_mistakes_lead_from_the_careful_figures_to_the_careless(tau, regret):
    means = means_of(("A", CHOSEN, 0.1, tau, regret), ("A", CHOSEN, 0, 0.8, 0.01))
    assert released.on_mistakes(means) == (
        f"With 10% of the marks wrong, mean tau goes from 0.80 to {tau:.2f}, and mean regret from "
        f"0.010 to {regret:.3f}"
    )


def test_the_tools_promise_is_counted_for_careful_people():
    trials = pd.DataFrame(
        [
            ("A", 0, 1, 1, 1, 0.0),
            ("A", 0, 3, 1, 0, 0.1),
            ("B", 0, 1, 0, 1, 0.2),
            ("B", 0, 5, 1, 0, 0.3),
            ("B", 0.1, 9, 0, 0, 0.9),
        ],
        columns=["collection", "wrong", "named", "holds", "settled", "regret"],
    ).assign(way=CHOSEN, marks=100)
    assert report.on_certainty(trials) == (
        "After 100 marks, the tool names 2.5 systems as possibly the best. The best is among them "
        "75% of the time, and 50% on the worst collection."
    )
    assert report.certainty_table(trials).iloc[0].drop(["wrong", "marks"]).to_dict() == {
        "systems_named": 2.5,
        "holds_the_best": 0.75,
        "names_one": 0.5,
        "right_when_one": 0.5,
        "settled": 0.5,
        "regret_if_settled": 0.1,
    }


@pytest.mark.parametrize(("wrong", "prefix"), [(0, "marks"), (0.1, "noisy-marks")])
@pytest.mark.parametrize(
    ("scores", "regrets", "verdict"),
    [
        ([0.98, 0.99, 1.0], [0.001, 0.002, 0.003], "reproduced"),
        ([0.19, 0.2, 0.21], [0.09, 0.1, 0.11], "not reproduced"),
        ([0.6, 0.8, 1.0], [0, 0, 0.02], "inconclusive"),
    ],
)
def test_marks_are_claimed_to_order_choose_and_hold(scores, regrets, verdict, wrong, prefix):
    chosen = pd.DataFrame({"way": CHOSEN, "tau": scores, "regret": regrets, "holds": scores})
    table = pd.concat([chosen, chosen.assign(way=WHOLE, holds=math.nan)])
    claims = list(report.marks_claims(table.assign(wrong=wrong, marks=100)))
    assert [claim.id.removeprefix(f"ours/{prefix}-") for claim in claims] == [
        "tau/100/chosen pairs",
        "regret/100/chosen pairs",
        "hold/100",
        "tau/100/whole queries",
        "regret/100/whole queries",
    ]
    assert {claim.verdict for claim in claims} == {verdict}
    assert ("10% of them wrong" in claims[0].claim) == (wrong > 0)
    assert claims[2].high <= 1


def gains_of(regrets, taus):
    """Three collections, whose regret with no marks is 0.02 and whose tau is 0.7."""
    rows = [(name, "no marks", 0, 0, 0.7, 0.02) for name in "ABC"]
    rows += [(name, CHOSEN, 0, 100, *own) for name, *own in zip("ABC", taus, regrets, strict=True)]
    columns = ["collection", "way", "wrong", "marks", "tau", "regret"]
    return report.gains_table(pd.DataFrame(rows[::-1], columns=columns))


def test_a_gain_has_the_interval_of_a_paired_t_test():
    regrets = [0.001, 0.004, 0.012]
    row = gains_of(regrets, [0.7, 0.8, 0.9]).iloc[0]
    oracle = stats.ttest_rel([0.02] * 3, regrets[::-1]).confidence_interval()
    assert [row["regret_low"], row["regret_high"]] == pytest.approx(list(oracle))
    assert row["tau_gain"] == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("regrets", "words", "verdict"),
    [
        ([0.001, 0.002, 0.003], "a gain", "reproduced"),
        ([0.05, 0.051, 0.052], "a loss", "not reproduced"),
        ([0, 0, 0.03], "within chance", "inconclusive"),
    ],
)
def test_the_words_and_the_claim_follow_the_interval(regrets, words, verdict):
    gains = gains_of(regrets, [0.6, 0.7, 0.9])
    assert f"which is {words}. Tau" in report.on_gain(gains)
    claims = {claim.id: claim.verdict for claim in report.gain_claims(gains)}
    assert claims["ours/marks-regret-gain/100/chosen pairs"] == verdict
