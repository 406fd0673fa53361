"""Notebook 05's sentences and claims say what their numbers show."""

import math

import pandas as pd
import pytest

from goldless.qa.data.examples import Example, Gold, Question
from goldless.reporting import nb05_classifiers as report

GOLD, PREDICTED = "as published", "label-free"
DEFAULTS = {"setting": "S", "role": "source", "tuned": True, "protocol": GOLD}
VERDICTS = [(0.2, "reproduced"), (-0.2, "not reproduced"), (0.02, "inconclusive")]


def table(*rows, **columns):
    return pd.DataFrame(DEFAULTS | columns | row for row in rows)


def gap(difference, half_width=0.05, **columns):
    low, high = difference - half_width, difference + half_width
    return {"difference": difference, "low": low, "high": high} | columns


def score(method, f1, accuracy=0.5, **columns):
    """A row of table3.csv, with intervals of one point to each side."""
    f1_columns = {"macro_f1": f1, "low": f1 - 0.01, "high": f1 + 0.01, "error": 0.005}
    ends = {"accuracy_low": accuracy - 0.01, "accuracy_high": accuracy + 0.01}
    return {"method": method, "accuracy": accuracy} | f1_columns | ends | columns


def by_id(claims):
    return {claim.id: claim for claim in claims}


def test_table_3_names_the_row_furthest_below_the_paper():
    label_free = score("a", 0.1, protocol=PREDICTED)
    rows = [score("a", 0.7), score("b", 0.6), score("c", 0.95), label_free]
    text = report.on_table_3(table(*rows, paper_macro_f1=0.8))
    assert "2 of 3 rows score lower" in text
    assert "20.0 points, for “b” on S" in text
    assert "every row scores at least as well" in report.on_table_3(
        table(*rows, paper_macro_f1=0.6)
    )


@pytest.mark.parametrize(
    ("accuracy", "reached", "is_behind"),
    [(0.95, "1 of 1", False), (0.8, "0 of 1", False), (0.6, "0 of 1", True)],
)
def test_accuracy_is_set_beside_the_papers_and_the_majoritys(accuracy, reached, is_behind):
    scores = table(score("majority", 0.4, 0.7), score("heuristic + cos weight", 0.6, accuracy))
    text = report.on_accuracy(report.accuracy_table(scores))
    assert f"paper's accuracy in {reached} settings" in text
    assert ("On S, our rerun is even behind the majority" in text) == is_behind


@pytest.mark.parametrize(
    ("gold", "predicted", "on_gold", "on_predicted"),
    [(0.2, 0.02, "1 of 1", "0 of 1"), (-0.2, 0.2, "0 of 1", "1 of 1")],
)
def test_clear_gains_are_counted_by_span_for_one_classifier(gold, predicted, on_gold, on_predicted):
    def tests(classifier, other):
        rows = gap(gold), gap(predicted, protocol=PREDICTED), gap(0.9, classifier=other)
        return table(*rows, classifier=classifier, score="macro F1")

    text = report.on_adding(tests("logistic", other="network"))
    assert f"{on_gold} settings on the gold span" in text
    assert text.endswith(f"they do in {on_predicted}")
    text = report.on_domains(tests("network", other="logistic"))
    assert f"{on_gold} domains on the gold span, and in {on_predicted} on the predicted" in text


@pytest.mark.parametrize(("states", "count"), [(0.7, "1 of 1"), (0.5, "0 of 1")])
def test_plain_states_beat_the_cosines_only_with_a_higher_score(states, count):
    cosines = score("heuristic + cos raw (logistic)", 0.6)
    scores = table(cosines, score("QA concat (logistic)", states), protocol=PREDICTED)
    assert report.on_plain_states(scores).endswith(f"in {count} settings.")
    assert "not in this run" in report.on_plain_states(scores.head(1))


@pytest.mark.parametrize(
    ("f1", "auroc", "changes", "collapses"),
    [
        (0.4, 0.79, "-20.0 points on average, and AUROC by -1.0", True),
        (0.4, 0.6, "-20.0 points on average, and AUROC by -20.0", False),
        (0.58, 0.8, "-2.0 points on average, and AUROC by +0.0", False),
        (0.8, 0.81, "+20.0 points on average, and AUROC by +1.0", False),
    ],
)
def test_equation_7_collapses_only_if_its_order_survives(f1, auroc, changes, collapses):
    rows = [("Eq. 6", 0.6, 0.8, 0.5), ("Eq. 7", f1, auroc, 0.9)]
    both = pd.DataFrame(rows, columns=["weights", "macro F1", "AUROC", "called right"])
    text = report.on_equations(both)
    assert changes in text
    assert "called right changes by +40.0 points" in text
    assert ("collapse" in text) == collapses


@pytest.mark.parametrize(
    ("ours", "both", "is_unexplained"),
    [(0.6, 0.65, True), (0.6, 0.85, False), (0.95, 0.88, False)],
)
def test_a_gap_to_the_papers_87_is_unexplained_if_over_half_is_left(ours, both, is_unexplained):
    decodings = table(*({"network": f1} for f1 in [ours, ours + 0.01, ours - 0.02, both]))
    (text,) = report.on_decodings(decodings)
    assert f"scores {100 * ours:.1f}, against the paper's 87.2" in text
    assert "separately moves it by -2.0 points, and marking by one gold answer by +1.0" in text
    assert ("has another cause" in text) == is_unexplained


@pytest.mark.parametrize(
    ("per_batch", "ending"),
    [
        (0.5, "-10.0 points, so it cannot explain the paper's higher scores."),
        (0.7, "+10.0 points."),
    ],
)
def test_batches_explain_nothing_if_they_lower_the_score(per_batch, ending):
    means = pd.DataFrame({"macro_f1": [0.6], "per_batch_f1": [per_batch]})
    assert report.on_batches(means).endswith(ending)


@pytest.mark.parametrize(
    ("kinds", "settings"),
    [
        (["misled", "misled", "rescued"], "'S'"),
        (["misled", "rescued", "rescued"], "no setting"),
        (["misled", "rescued"], "no setting"),
    ],
)
def test_the_cosines_spoil_more_only_where_most_cases_are_misled(kinds, settings):
    cases = table(*({"kind": kind} for kind in kinds), {"kind": "misled", "protocol": PREDICTED})
    assert report.on_changed_verdicts(cases).endswith(f"for {settings}.")


@pytest.mark.parametrize(
    ("kind", "heuristic", "classifier"),
    [("rescued", "misjudges", "sees"), ("misled", "sees", "misjudges")],
)
def test_a_case_says_who_misjudged_it(kind, heuristic, classifier):
    question = Question("When?", "It opened in 1987.")
    example = Example("q1", "article", "domain", question, Gold(("1987",), 13, 17))
    case = pd.Series(DEFAULTS | {"kind": kind, "reader": "wrong", "start": 3, "end": 9})
    text = report.on_case(case, example)
    assert "gold answer is “1987”. The reader says “opened”, which is wrong" in text
    assert (
        f"heuristic {heuristic} that, and with the cosines the classifier {classifier} it" in text
    )


@pytest.mark.parametrize(
    ("difference", "protocol", "span", "verdict"),
    [
        (0.2, GOLD, "gold", "a clear gain"),
        (-0.2, GOLD, "gold", "a clear loss"),
        (0.02, PREDICTED, "reader's own", "within chance"),
    ],
)
def test_takeaways_give_each_score_to_its_row(difference, protocol, span, verdict):
    test = gap(difference, first="both", second="heuristic")
    adding = table(test, classifier="logistic", score="macro F1", protocol=protocol)
    rows = score("both", 0.7), score("heuristic", 0.6), score("majority", 0.4)
    (text,) = report.takeaways(adding, table(*rows, protocol=protocol))
    assert f"with the {span} span" in text
    assert "of 70.0%. The majority gets 40.0%, and the heuristic alone 60.0%" in text
    assert text.endswith(f"{verdict}.")


@pytest.mark.parametrize(
    ("offset", "verdict"),
    [(-0.02, "reproduced"), (-0.2, "not reproduced"), (-0.045, "inconclusive")],
)
def test_a_score_is_reproduced_if_it_is_near_the_papers(offset, verdict):
    best = "heuristic + cos weight"
    network = score(best, 0.8843 + offset, 0.9137 + offset, paper_macro_f1=0.8843)
    claims = by_id(report.table_3_claims(table(network, score(f"{best} (logistic)", 0.3, 0.2))))
    f1, accuracy = claims.pop(f"qa-table-3/S/{best}"), claims.pop("qa-headline/accuracy/S")
    assert not claims
    assert (f1.paper, f1.verdict) == (0.8843, verdict)
    assert (accuracy.paper, accuracy.verdict) == (0.9137, verdict)
    assert f1.otherwise == "logistic regression: 0.300, not reproduced"
    assert accuracy.otherwise == "logistic regression: 0.200, not reproduced"


@pytest.mark.parametrize(
    ("on_target", "verdict"), [(0.5, "reproduced"), (0.9, "not reproduced"), (0.75, "partly")]
)
def test_the_heuristic_should_do_better_on_the_source(on_target, verdict):
    target = score("heuristic", on_target, setting="T", role="target")
    rows = table(score("heuristic", 0.8), target, paper_macro_f1=0.5)
    claim = by_id(report.table_3_claims(rows))["qa-headline/heuristic-abroad/S"]
    assert (claim.ours, claim.paper) == pytest.approx((0.8 - on_target, 0.8723 - 0.6190))
    assert claim.high - claim.ours == pytest.approx(0.01 * 2**0.5)
    assert claim.verdict == verdict


@pytest.mark.parametrize(("difference", "verdict"), VERDICTS)
def test_a_conclusion_holds_if_its_gap_is_clearly_above_zero(difference, verdict):
    rows = [gap(difference), gap(0.3, classifier="logistic"), gap(-0.3, score="auroc")]
    tests = table(*rows, conclusion="cosines-add", classifier="network", score="macro_f1")
    network, logistic = report.conclusion_claims(tests)
    assert (network.id, network.verdict) == ("qa-headline/cosines-add/S", verdict)
    assert network.paper == pytest.approx(0.8843 - 0.8723)
    assert network.otherwise == (
        "by AUROC: -0.300, not reproduced; logistic regression: 0.300, reproduced"
    )
    assert logistic.id == "qa-headline/cosines-add/S/logistic"
    assert logistic.claim.endswith("by logistic regression")


def test_a_lesser_conclusion_is_the_networks_alone_and_against_its_strongest_rival():
    rows = gap(0.3, classifier="network"), gap(0.3, classifier="logistic")
    (claim,) = report.conclusion_claims(
        table(*rows, conclusion="heuristic-leads", score="macro_f1")
    )
    assert claim.paper == pytest.approx(0.8723 - 0.6363)


@pytest.mark.parametrize(
    ("difference", "adds", "ties"),
    [(0.2, "reproduced", "not reproduced"), (0.0, "not reproduced", "reproduced")],
)
def test_older_runs_tests_give_a_gain_and_a_tie(difference, adds, ties):
    best = "heuristic + cos weight"
    rows = [gap(difference, 0.005, second=rival) for rival in ("heuristic", f"{best} (Eq. 7)")]
    claims = report.row_by_row_claims(table(*rows, first=best))
    assert {claim.id: claim.verdict for claim in claims} == {
        "qa-headline/cosines-add/S": adds,
        "qa-headline/approximations/S": ties,
    }


@pytest.mark.parametrize(("difference", "verdict"), VERDICTS)
def test_a_domain_has_a_verdict_but_no_printed_gap(difference, verdict):
    rows = gap(difference, classifier="network"), gap(0.9, classifier="logistic")
    (claim,) = report.domain_claims(table(*rows, domain="books", role="target", score="macro_f1"))
    assert (claim.id, claim.verdict) == ("qa-domains/S/books", verdict)
    assert math.isnan(claim.paper)
