"""Every way of judging answers and estimating accuracy, each tested on a data set left out."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from goldless.qa.data.squad_metrics import CRITERIA
from goldless.qa.trust import judges, without_labels
from goldless.qa.trust.evidence import COSINE
from goldless.qa.trust.graded_answers import RESERVED, GradedAnswers, families
from goldless.qa.trust.judges import ALONE, CHECKED, NULL_ODDS, Judge
from goldless.qa.trust.logistic import STATE_SCALE, Linear
from goldless.qa.trust.methods import MAX_PROB
from goldless.qa.trust.with_labels import Estimate
from goldless.qa.trust.without_labels import Trend, left_out_errors, rule_of_thumb

AGREEMENT, WITH_COSINES, WITH_STATES = "agreement", "two readers + cosines", "two readers + states"
METHODS = [MAX_PROB, AGREEMENT, ALONE, CHECKED, WITH_COSINES, WITH_STATES]
TREND, FITTED_AGREEMENT = "trend", "agreement, fitted"


def agreement(data: GradedAnswers) -> pd.Series:
    """Whether the checker finds an answer, and it is much the same as the reader's."""
    numbers = data.evidence.numbers
    return numbers["checker_agrees"] * numbers[NULL_ODDS].le(0)


def each_in_turn(data: GradedAnswers) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return each method's probability for each reserved answer, and two readers' estimates."""
    kin, columns = families(data.truth), judges.COLUMNS[CHECKED]
    cosines = list(filter(COSINE.match, data.evidence.numbers))
    answers, estimates = [], []
    for family in kin.unique():
        seen, unseen = data[kin != family], data[kin.eq(family) & data.truth["half"].eq(RESERVED)]
        judge = Judge.fit(seen, columns)
        rivals = {
            WITH_COSINES: Judge.without_errors(seen, columns + cosines),
            WITH_STATES: Judge.without_errors(seen, columns, STATE_SCALE / 5),
        }
        for criterion in CRITERIA:
            alone = Linear.fit(seen.evidence, seen.truth[criterion].to_numpy(), seen.weights)
            judged, truth = judge.on(unseen, criterion), unseen.truth
            found = {
                "p_answerable": judged["p_answerable"],
                MAX_PROB: truth["max_prob"],
                AGREEMENT: agreement(unseen),
                ALONE: alone.probability(unseen.evidence),
                CHECKED: judged["p_correct"],
                **{name: own.on(unseen, criterion)["p_correct"] for name, own in rivals.items()},
            }
            about = truth[["data_set", "domain", "id", "context", "answerable"]]
            rows = about.assign(criterion=criterion, correct=truth[criterion])
            answers.append(rows.join(pd.DataFrame(found).astype("f4")))
            estimates += [
                _row(name, criterion, CHECKED, judge.estimate(own, criterion))
                | {"unanswerable": 1 - judge.answerable_here(own).mean()}
                for name, own in judged.groupby(truth["data_set"], sort=False)
            ]
    return pd.concat(answers, ignore_index=True), pd.DataFrame(estimates)


def simple_estimates(truth: pd.DataFrame) -> pd.DataFrame:
    """The estimates that need only `max_prob` and, where `truth` has it, `agreement`."""
    kin = families(truth)
    return pd.DataFrame(
        _row(name, criterion, method, estimate)
        for criterion in CRITERIA
        for name, own in truth[truth["half"] == RESERVED].groupby("data_set", sort=False)
        for method, estimate in _simple(truth[kin != families(own).iloc[0]], own, criterion)
    )


def _simple(
    seen: pd.DataFrame, own: pd.DataFrame, criterion: str
) -> Iterator[tuple[str, float | Estimate]]:
    yield "always the mean", seen.groupby("data_set")[criterion].mean().mean()
    yield "mean MaxProb", own["max_prob"].mean()
    yield (
        "thresholded",
        own["max_prob"].gt(without_labels.confidence_threshold(seen, criterion)).mean(),
    )
    for method, rows in {TREND: seen[seen["answerable"]], ALONE: seen}.items():
        accuracy = Trend.fit(rows, criterion)(own["max_prob"])
        yield method, rule_of_thumb(accuracy, left_out_errors(rows, criterion), len(own))
    if AGREEMENT in own:
        yield AGREEMENT, own[AGREEMENT].mean()
        yield (
            FITTED_AGREEMENT,
            Trend.fit(seen.assign(max_prob=seen[AGREEMENT]), criterion)(own[AGREEMENT]),
        )


def _row(name: object, criterion: str, method: str, found: float | Estimate) -> dict[str, Any]:
    about = {"data_set": name, "criterion": criterion, "method": method}
    if isinstance(found, Estimate):
        return about | {"estimate": found.accuracy, "low": found.low, "high": found.high}
    return about | {"estimate": found}
