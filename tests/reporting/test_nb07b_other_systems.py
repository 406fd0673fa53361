"""Notebook 07b's sentences and claims say what their numbers show."""

import pandas as pd
import pytest

from goldless.reporting import nb07b_other_systems as report


def answers(system, p_correct, right, **columns):
    """Ten answers of one system with the same `p_correct`, of which the first `right` are right."""
    table = pd.DataFrame({"id": range(10), "correct": [index < right for index in range(10)]})
    return table.assign(
        data_set="A", criterion="overlap", system=system, p_correct=p_correct, **columns
    )


@pytest.mark.parametrize(
    ("auroc", "estimate", "sorted_well", "too_low"),
    [(0.9, 0.7, "1 of 1", "0 of 1"), (0.7, 0.5, "0 of 1", "1 of 1")],
)
def test_estimates_are_too_low_below_the_truth(auroc, estimate, sorted_well, too_low):
    systems = pd.DataFrame({"criterion": ["overlap", "exact"], "AUROC": auroc, "truth": 0.6})
    text = report.on_estimates(systems.assign(estimate=estimate))
    assert f"above 0.8 for {sorted_well} sets" in text
    assert text.endswith(f"too low for {too_low}")


@pytest.mark.parametrize(
    ("p_correct", "better", "worse", "neither"), [(0.9, 1, 0, 0), (0.1, 0, 1, 0), (0.52, 0, 0, 1)]
)
def test_a_named_system_is_the_better_only_if_it_truly_is(p_correct, better, worse, neither):
    both = pd.concat([answers("strong", p_correct, right=8), answers("weak", 0.5, right=3)])
    assert report.on_winners(report.winners_table(both)).endswith(
        f"better one {better} times, the worse one {worse} times, and neither {neither} times."
    )


@pytest.mark.parametrize(("estimate", "words"), [(0.7, "high, by 10.0"), (0.4, "low, by 20.0")])
def test_the_corpus_estimate_errs_in_the_direction_said(estimate, words):
    judged = answers("ours", 0.5, right=6, estimate=estimate, low=0, high=1, documents=1200)
    text = report.on_corpus(judged.assign(own_document=judged["id"] < 9))
    assert "searched 1,200 paragraphs. For 90% of the questions" in text
    assert f"too {words} points" in text


def test_takeaways_keep_finance_bench_apart():
    rows = [("A", "overlap", 0.9), ("A", "exact", 0.8), ("FinanceBench", "overlap", 0.5)]
    systems = pd.DataFrame(rows, columns=["data_set", "criterion", "AUROC"])
    spans, finance = report.takeaways(systems)
    assert "is 0.90 when right means F1 ≥ 0.5, and 0.80 by exact match" in spans
    assert finance.endswith("mean AUROC is 0.50.")
    assert list(report.takeaways(systems.tail(1))) == [finance]


@pytest.mark.parametrize(
    ("aurocs", "verdicts"),
    [
        ([0.8, 0.82, 0.84], ["reproduced"]),
        ([0.3, 0.32, 0.34], ["not reproduced"]),
        ([0.4, 0.6, 0.8], ["inconclusive"]),
        ([0.8, 0.82], []),
    ],
)
def test_the_judge_must_beat_guessing_over_three_systems_or_more(aurocs, verdicts):
    systems = pd.DataFrame({"data_set": "A", "criterion": "overlap", "AUROC": aurocs})
    assert [claim.verdict for claim in report.other_system_claims(systems)] == verdicts
