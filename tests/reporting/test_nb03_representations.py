"""Notebook 03's sentences and claims say what their numbers show."""

import pandas as pd
import pytest

from goldless.reporting import nb03_representations as report


def test_scores_run_from_the_worst_setting_to_the_best():
    scores = pd.DataFrame({"setting": [*"ABC"], "exact_match": [0.8, 0.1, 0.5]})
    assert "from 10% (B) to 80% (A)" in report.on_scores(scores)


@pytest.mark.parametrize(
    ("pairs", "words"),
    [
        ([(0.8, 0.3)], "a higher mean cosine when the reader is right (0.80)"),
        ([(0.3, 0.8)], "no higher mean cosine when the reader is right (0.30)"),
        ([(0.8, 0.3), (0.8, 0.3), (0.3, 0.8)], "In 2 of 3 domains"),
        ([(0.3, 0.8), (0.3, 0.8)], "In none of the 2 domains"),
    ],
)
def test_pictures_are_described_by_their_last_layer(pairs, words):
    drawn = pd.DataFrame(
        {"setting": "S", "id": f"{domain}{kind}", "name": domain, "kind": kind, "cosine": cosine}
        for domain, pair in enumerate(pairs)
        for kind, cosine in zip(["right", "wrong"], pair, strict=True)
    )
    points = pd.concat(drawn.drop(columns="cosine").assign(layer=layer) for layer in (1, 2))
    measures = drawn[["setting", "id"]].assign(gold_cos_1=0.5, gold_cos_2=drawn["cosine"])
    assert words in report.on_pictures(points, measures)


@pytest.mark.parametrize(
    ("right", "words"),
    [([0.4, 0.9, 0.6], "most of all in layer 2"), ([0.4, 0.1, 0.5], "no higher mean cosine")],
)
def test_the_layer_named_is_where_right_answers_lead_most(right, words):
    cosines = pd.DataFrame(
        {"layer": [1, 2, 3] * 2, "exact": [True] * 3 + [False] * 3, "cosine": right + [0.5] * 3}
    )
    assert words in report.on_distributions(cosines)


def last_layer_means(gold_gap, predicted_gap):
    """Two settings with these gaps in their last layer, and a wide one in their first."""
    cosines = pd.DataFrame(
        {"setting": setting, "protocol": protocol, "layer": layer, "exact": exact, "cosine": cosine}
        for setting in "AB"
        for protocol, last_gap in [("as published", gold_gap), ("label-free", predicted_gap)]
        for layer, gap in [(1, 0.5), (2, last_gap)]
        for exact, cosine in [(True, 0.4 + gap), (False, 0.4)]
    )
    return report.last_layer_table(cosines)


def test_the_gap_shrinks_only_if_it_is_smaller_on_the_predicted_span():
    text = report.on_spans(last_layer_means(0.2, 0.1))
    assert "gap shrinks" in text
    assert "0.20 on the gold span, and 0.10 on the predicted one" in text
    assert "does not shrink" in report.on_spans(last_layer_means(0.1, 0.2))


def test_settings_are_counted_on_each_span():
    text = report.on_last_layer(last_layer_means(0.2, -0.1))
    assert "both settings on the gold span, and in none of the 2 on" in text
    text = report.on_last_layer(last_layer_means(-0.1, 0.2))
    assert "none of the 2 settings on the gold span, and in both on" in text


def test_the_papers_counts_are_set_beside_ours_but_not_judged():
    table = pd.DataFrame({"protocol": ["as published", "label-free"], "questions": [50, 60]})
    table = table.assign(setting="S", role="source", tuned=True, split="dev", paper_questions=700)
    (claim,) = report.table_2_claims(table)
    assert (claim.paper, claim.ours, claim.verdict) == (700, 50, "not testable here")
