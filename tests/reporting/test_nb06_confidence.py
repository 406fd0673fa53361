"""Notebook 06's sentences and claims say what their numbers show."""

import pandas as pd
import pytest

from goldless.qa.trust import graded_answers, left_out, one_reader, two_readers
from goldless.reporting import nb06_confidence as report
from goldless.reporting import qa_names
from goldless.tools.answers import public_trials

PAPER, TWO = "paper's features", "two readers"
BASELINES = {"MaxProb": 0.6, "agreement": 0.7, "one reader": 0.65}
VERDICTS = [(0.2, "reproduced"), (-0.2, "not reproduced"), (0.02, "inconclusive")]


def scores(by_data_set, baseline="MaxProb", **columns):
    """A row per data set and method, with intervals of 0.05 to each side."""
    table = pd.DataFrame(
        {"data_set": name, "method": method, "value": value, "gain": value - values[baseline]}
        for name, values in by_data_set.items()
        for method, value in values.items()
    )
    table = table.assign(low=table["value"] - 0.05, high=table["value"] + 0.05)
    table = table.assign(gain_low=table["gain"] - 0.05, gain_high=table["gain"] + 0.05)
    return table.assign(**{"measure": "AUROC", "criterion": "overlap"} | columns)


def verdicts(claims):
    return {claim.id: claim.verdict for claim in claims}


def test_the_reports_name_things_as_the_library_does():
    assert qa_names.MAX_PROB == one_reader.MAX_PROB
    assert qa_names.CALIBRATOR == one_reader.CALIBRATOR
    assert qa_names.ONE_READER == two_readers.ALONE
    assert qa_names.TWO_READERS == two_readers.CHECKED
    assert qa_names.AGREEMENT == left_out.AGREEMENT
    assert qa_names.WITH_COSINES == left_out.WITH_COSINES
    assert qa_names.WITH_STATES == left_out.WITH_STATES
    assert qa_names.TREND == left_out.TREND
    assert qa_names.RESERVED == graded_answers.RESERVED
    assert qa_names.FINANCE_BENCH == public_trials.FINANCE


def test_each_shortcut_is_given_its_own_signed_gain():
    rows = [("none", 0.6, 0), ("gold span", 0.7, 0.1), ("row filter", 0.58, -0.02)]
    rows.append(("CDF oracle", 0.9, 0.3))
    text = report.on_shortcuts(pd.DataFrame(rows, columns=["shortcut", "auroc", "auroc_gain"]))
    assert "mean AUROC of 0.60" in text
    assert "the gold span +0.10, the row filter -0.02 and the CDF oracle +0.30" in text


@pytest.mark.parametrize(
    ("calibrator", "paper", "ours", "theirs"), [(0.8, 0.62, "1 of 1", 0), (0.4, 0.8, "0 of 1", 1)]
)
def test_a_method_beats_max_prob_only_if_its_gain_is_clear(calibrator, paper, ours, theirs):
    text = report.on_one_reader(
        scores({"A": {"MaxProb": 0.6, "calibrator": calibrator, PAPER: paper}})
    )
    assert text.endswith(f"in {ours} comparisons, and the paper's features do in {theirs}")


def test_leaving_out_names_the_largest_loss_and_never_a_gain():
    def calibrator(**values):
        return scores({name: {"calibrator": value} for name, value in values.items()}, "calibrator")

    same = calibrator(A=0.8, B=0.9)
    text = report.on_leaving_out(same, calibrator(A=0.75, B=0.7))
    assert "loses most on B, when right means F1 ≥ 0.5: from 0.90 with" in text
    assert "to 0.70 without" in text
    assert "loses nothing" in report.on_leaving_out(same, calibrator(A=0.85, B=0.92))
    assert "No data set" in report.on_leaving_out(same, calibrator(C=0.5))


@pytest.mark.parametrize(
    ("auroc", "words"), [(0.7, "features tell"), (0.52, "do not clearly"), (0.3, "do not clearly")]
)
def test_the_deep_signal_must_be_clearly_above_guessing_everywhere(auroc, words):
    table = scores({"A": {"MaxProb": 0.4, PAPER: 0.8}, "B": {"MaxProb": 0.9, PAPER: auroc}})
    assert words in report.on_deep_signal(table)


def test_the_deep_reader_is_described_by_exact_match():
    answers = pd.DataFrame({"exact": [True, False, False, False], "trained_on": 1500})
    exact = scores({"A": {"MaxProb": 0.8, PAPER: 0.6}}, criterion="exact")
    text = report.on_deep_reader(answers, pd.concat([exact, scores({"A": {"MaxProb": 0.1}})]))
    assert "After 1,500 training questions" in text
    assert "on 25% of 4" in text
    assert "AUROC of 0.60. MaxProb gets 0.80" in text


@pytest.mark.parametrize(
    ("on_a", "on_b", "ending"),
    [
        (0.8, 0.8, "both data sets"),
        (0.8, 0.68, "1 of 2 data sets, but not on B"),
        (0.68, 0.5, "none of the 2 data sets"),
    ],
)
def test_two_readers_are_best_only_ahead_of_every_baseline(on_a, on_b, ending):
    table = scores({"A": BASELINES | {TWO: on_a}, "B": BASELINES | {TWO: on_b}})
    assert report.on_two_readers(table).endswith(f"best on {ending}")


@pytest.mark.parametrize(
    ("auroc", "behind", "below"),
    [(0.8, "no data set", "none"), (0.55, "A", "none"), (0.4, "A", "A")],
)
def test_exact_match_names_where_two_readers_fall_short(auroc, behind, below):
    text = report.on_exact_match(scores({"A": {"MaxProb": 0.6, TWO: auroc}}, criterion="exact"))
    assert text.endswith(f"behind MaxProb on {behind}, and below guessing on {below}.")


@pytest.mark.parametrize(
    ("cosines", "states", "adds_nothing"),
    [(0.002, -0.03, True), (0.05, -0.03, False), (0.002, 0.05, False)],
)
def test_nothing_is_added_only_if_neither_input_gains(cosines, states, adds_nothing):
    values = {TWO: 0.8, f"{TWO} + cosines": 0.8 + cosines, f"{TWO} + states": 0.8 + states}
    text = report.on_what_is_left(scores({"A": values}, TWO))
    assert f"by {cosines:+.3f}, and the hidden states by {states:+.3f}" in text
    assert ("add nothing" in text) == adds_nothing


@pytest.mark.parametrize(("measure", "words"), [("Brier", "better Brier"), ("mean risk", "fewer")])
@pytest.mark.parametrize(("loss", "count"), [(0.1, "1 of 1"), (0.3, "0 of 1")])
def test_a_lower_loss_is_the_better_one(measure, words, loss, count):
    text = report.on_lower(scores({"A": {"MaxProb": 0.2, TWO: loss}}, measure=measure), measure)
    assert words in text
    assert f"on {count} data sets" in text


@pytest.mark.parametrize(
    ("max_prob", "rival"), [(0.6, "agreement, has 0.700"), (0.9, "MaxProb, has 0.900")]
)
def test_takeaways_name_the_strongest_baseline(max_prob, rival):
    values = BASELINES | {"MaxProb": max_prob, TWO: 0.8, f"{TWO} + states": 0.99}
    (text,) = report.takeaways(scores({"A": values}))
    assert "mean AUROC of 0.800" in text
    assert f"strongest baseline, {rival}." in text and "(no interval)" in text


def test_the_untrained_support_is_a_baseline_with_a_paired_interval():
    by_data_set = {"A": {TWO: 0.8, "support": 0.79}, "B": {TWO: 0.9, "support": 0.87}}
    table = scores({name: BASELINES | values for name, values in by_data_set.items()})
    (text,) = report.takeaways(table)
    # The differences are 0.01 and 0.03, and Student's t for one degree of freedom is 12.706.
    assert text.endswith(
        "support, has 0.830. The difference of +0.020 (-0.107 to +0.147) is within chance."
    )


@pytest.mark.parametrize(("f1", "verdict"), [(0.75, "reproduced"), (0.5, "not reproduced")])
def test_the_papers_score_is_claimed_of_the_row_with_no_shortcut(f1, verdict):
    table = pd.DataFrame({"shortcut": ["none", "gold span"], "macro_f1": [f1, 0.76]})
    table = table.assign(low=table["macro_f1"] - 0.01, high=table["macro_f1"] + 0.01, error=0.005)
    (claim,) = report.no_shortcut_claims(table.assign(setting="T", role="target", tuned=True))
    assert (claim.paper, claim.ours) == pytest.approx((0.7642, f1))
    assert claim.verdict == verdict


@pytest.mark.parametrize(("lead", "verdict"), VERDICTS)
def test_the_deeper_model_must_beat_guessing(lead, verdict):
    table = scores({"A": {"MaxProb": 0.9, PAPER: 0.5 + lead}}, criterion="exact")
    (claim,) = report.deeper_model_claims(table.assign(test="deep model"))
    assert claim.verdict == verdict
    (claim,) = report.deeper_model_claims(table.assign(test="left out"))
    assert claim.verdict == "not testable here"


@pytest.mark.parametrize(("lead", "verdict"), VERDICTS)
def test_max_prob_must_beat_guessing_and_the_calibrator_max_prob(lead, verdict):
    values = {"MaxProb": 0.5 + lead, "calibrator": 0.5 + 2 * lead}
    same = scores({"source": values}, test="same data set")
    source_is_ignored = {"MaxProb": 0.99, "calibrator": 0.01}
    unseen = scores({"source": source_is_ignored, "new": values}, test="left out")
    assert verdicts(report.one_reader_claims(pd.concat([same, unseen]))) == {
        "ours/at-home/source/overlap/MaxProb": verdict,
        "ours/at-home-gain/source/overlap/calibrator": verdict,
        "ours/left-out-mean/MaxProb": verdict,
        "ours/left-out-mean-gain/calibrator": verdict,
        "ours/left-out-gain/new": verdict,
    }


@pytest.mark.parametrize(("lead", "verdict"), VERDICTS)
def test_a_rivals_claim_is_that_it_beats_two_readers(lead, verdict):
    values = {TWO: 0.7, "MaxProb": 0.4, f"{TWO} + states": 0.7 + lead}
    table = scores({"A": values, "B": values}, TWO, test="as they come")
    assert verdicts(report.two_reader_claims(table)) == {
        "ours/checked/overlap/two readers": "reproduced",
        "ours/checked/overlap/MaxProb": "not reproduced",
        "ours/checked-lead/overlap/MaxProb": "reproduced",
        "ours/checked-rival/overlap/MaxProb": "not reproduced",
        "ours/checked-rival/overlap/two readers + states": verdict,
    }
