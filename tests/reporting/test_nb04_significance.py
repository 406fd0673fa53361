"""Notebook 04's sentences and claims say what their numbers show."""

import pandas as pd
import pytest

from goldless.reporting import nb04_significance as report

GOLD, PREDICTED = "as published", "label-free"
VERDICTS = [(0.2, "reproduced"), (-0.2, "not reproduced"), (0.02, "inconclusive")]


def gaps(by_setting, protocol=GOLD, half_width=0.05, **columns):
    """A test per setting and layer. A gap is significant if it is beyond `half_width`."""
    table = pd.DataFrame(
        {"setting": setting, "layer": layer, "difference": gap}
        for setting, by_layer in by_setting.items()
        for layer, gap in enumerate(by_layer, 1)
    )
    gap = table["difference"]
    table = table.assign(low=gap - half_width, high=gap + half_width)
    table["significant"] = gap.abs() > half_width
    return table.assign(protocol=protocol, role="source", tuned=True, split="test", **columns)


def test_the_widest_gap_is_where_most_settings_have_it():
    tests = gaps({"A": [0.1, 0.3, 0.2], "B": [0.1, 0.4, 0.2], "C": [0.1, 0.2, 0.9]})
    expected = "On the gold span, the gap is widest in layer 2 in 2 of 3 settings"
    assert report.on_widest(tests) == expected
    expected = "On the predicted span, the gap is widest in layer 1 in both settings"
    assert report.on_widest(gaps({"A": [0.3, 0.1], "B": [0.3, 0.2]}, PREDICTED)) == expected


@pytest.mark.parametrize(
    ("ours", "count", "distance"),
    [([0.2, -0.2], "both tests", "0.100"), ([-0.2, 0.2], "none of the 2 tests", "0.300")],
)
def test_agreement_with_the_paper_is_by_sign(ours, count, distance):
    text = report.on_agreement_with_paper(gaps({"A": ours}, paper_difference=[0.1, -0.1]))
    assert f"in {count}. On average the two are {distance} apart" in text


def test_a_layer_is_listed_only_if_every_split_is_significant_in_one_direction():
    dev = gaps({"A": [-0.2, 0.2, 0.2, 0.2]})
    test = gaps({"A": [-0.2, -0.2, 0.01, 0.2]})
    row = report.significant_layers_table(pd.concat([dev, test], ignore_index=True)).iloc[0]
    assert row["right answers higher in layers"] == "4"
    assert row["right answers lower in layers"] == "1"


@pytest.mark.parametrize(("last", "count"), [(0.2, "both"), (0.02, "1 of 2"), (-0.2, "1 of 2")])
def test_the_gold_span_is_clearly_wider_only_above_zero_in_the_last_layer(last, count):
    between = gaps({"A": [0.5, last], "B": [-0.5, 0.2]})
    assert report.on_spans(between).endswith(f"in {count} settings")


def test_only_significant_gaps_above_zero_count():
    gold = gaps({"A": [0, 0.2], "B": [0, 0.2], "C": [0, 0.2]})
    predicted = gaps({"A": [0, 0.2], "B": [0.5, 0.02], "C": [0.5, -0.2]}, PREDICTED)
    tests = pd.concat([gold, predicted], ignore_index=True)
    expected = "on the gold span in all 3 settings, and on the predicted span in 1 of 3 settings"
    assert report.on_significant_gaps(tests, "settings") == expected
    assert report.on_hardest(tests).endswith("fails for 'B' and 'C'.")
    assert report.on_hardest(gold.assign(protocol=PREDICTED)).endswith("fails for no setting.")


@pytest.mark.parametrize(
    ("paper", "paper_p", "ours", "words", "verdict"),
    [
        (0.1, 0.001, 0.1, "is higher", "reproduced"),
        (0.1, 0.001, -0.1, "is higher", "not reproduced"),
        (0.1, 0.001, 0.02, "is higher", "partly"),
        (-0.1, 0.001, -0.1, "is lower", "reproduced"),
        (-0.1, 0.001, 0.1, "is lower", "not reproduced"),
        (0.1, 0.3, 0.0, "no clear gap", "reproduced"),
        (0.1, 0.3, 0.1, "no clear gap", "not reproduced"),
    ],
)
def test_a_cell_of_table_1_claims_what_the_paper_found(paper, paper_p, ours, words, verdict):
    table = gaps({"A": [ours]}, half_width=0.005, paper_difference=paper, paper_p=paper_p)
    (claim,) = report.table_1_claims(table)
    assert words in claim.claim
    assert (claim.id, claim.ours, claim.verdict) == ("qa-table-1/A/test/1", ours, verdict)


def test_the_papers_protocol_decides_and_the_other_is_noted():
    table = pd.concat([gaps({"A": [-0.2]}, PREDICTED), gaps({"A": [0.2]})], ignore_index=True)
    (claim,) = report.table_1_claims(table.assign(paper_difference=0.2, paper_p=0))
    assert claim.verdict == "reproduced"
    assert claim.otherwise == "label-free: -0.200, not reproduced"


@pytest.mark.parametrize(("gap", "verdict"), VERDICTS)
def test_our_claim_of_a_gap_is_about_the_last_layer(gap, verdict):
    (claim,) = report.gap_claims(gaps({"A": [0.9, gap]}, PREDICTED, comparison="same length"))
    assert (claim.id, claim.verdict) == ("ours/cosine-gap/A/predicted/same length", verdict)


@pytest.mark.parametrize(("gap", "verdict"), VERDICTS)
def test_our_claims_about_the_spans_are_of_the_last_two_layers(gap, verdict):
    claims = {claim.id: claim.verdict for claim in report.span_claims(gaps({"A": [0, gap, gap]}))}
    assert claims == {"ours/span-gap/A/2": verdict, "ours/span-gap/A/3": verdict}


@pytest.mark.parametrize(
    ("alpha", "words"), [(0.001, "is not significant"), (0.05, "alone, but not"), (0.3, "even so")]
)
def test_the_worked_example_follows_alpha(alpha, words):
    assert words in report.on_correction(0.039, 6, alpha)
