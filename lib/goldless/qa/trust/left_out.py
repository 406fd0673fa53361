"""Notebooks 06 and 07: run every method on a family of data sets that it has not learnt from."""

from typing import Any

import pandas as pd
from scipy.special import expit

from goldless.qa.data.squad_metrics import CRITERIA
from goldless.qa.trust.evidence import COSINE
from goldless.qa.trust.graded_answers import RESERVED, GradedAnswers, families
from goldless.qa.trust.logistic import STATE_SCALE, LogisticModel
from goldless.qa.trust.one_reader import MAX_PROB
from goldless.qa.trust.two_readers import ALONE, CHECKED, COLUMNS, NULL_ODDS, TwoReaderJudge
from goldless.qa.trust.with_labels import AccuracyEstimate
from goldless.qa.trust.without_labels import (
    Trend,
    confidence_threshold,
    left_out_errors,
    rule_of_thumb,
)

AGREEMENT, WITH_COSINES, WITH_STATES = "agreement", "two readers + cosines", "two readers + states"
METHODS = [MAX_PROB, AGREEMENT, ALONE, CHECKED, WITH_COSINES, WITH_STATES]  # of confidence
SUPPORT, EXPECTED_F1 = "support", "expected F1"  # the checker's own numbers, with nothing learnt
TREND, FITTED_AGREEMENT = "trend", "agreement, fitted"  # these four are estimates of accuracy
UNCORRECTED, SUPPORTED_IF_ANSWERED = "two readers, uncorrected", "support, where it answers"
# For WITH_STATES. The judge's regressions have a far weaker penalty than one reader's, so the
# hidden states are scaled further down, to keep their weights near zero.
_JUDGE_STATE_SCALE = STATE_SCALE / 5


def agreement(data: GradedAnswers) -> pd.Series:
    """1 where the checker finds an answer and it is much the same as the reader's, otherwise 0."""
    numbers = data.evidence.numbers
    return numbers["checker_agrees"].where(numbers[NULL_ODDS] <= 0, 0)


def untrained(numbers: pd.DataFrame) -> pd.DataFrame:
    """The baselines SUPPORT and EXPECTED_F1, from the `numbers` of some answers' evidence."""
    support = expit(numbers["checker_near_odds"])
    return pd.DataFrame({SUPPORT: support, EXPECTED_F1: numbers["checker_expected_f1"]})


def leave_each_family_out(data: GradedAnswers) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Judge each family's reserved answers by methods that learnt from the other families.

    The first table has a row per answer and criterion. It has the columns of `one_reader.predict`,
    with a confidence for each of `METHODS`, and `p_answerable`. The second has the two readers'
    estimates of accuracy, as `simple_estimates` has, and of the share that is `unanswerable`. It
    has them UNCORRECTED too, as they would be without `whole_file`.
    """
    family_of_row = families(data.truth)
    columns = COLUMNS[CHECKED]
    cosines = [name for name in data.evidence.numbers if COSINE.match(name)]
    answers, estimates = [], []
    for family in family_of_row.unique():
        train = data[family_of_row != family]
        test = data[family_of_row.eq(family) & data.truth["half"].eq(RESERVED)]
        judge = TwoReaderJudge.fit(train, columns)
        with_cosines = TwoReaderJudge.fit_regressions(train, columns + cosines)
        with_states = TwoReaderJudge.fit_regressions(train, columns, _JUDGE_STATE_SCALE)
        for criterion in CRITERIA:
            labels = train.truth[criterion].to_numpy()
            reader_alone = LogisticModel.fit(train.evidence, labels, train.weights)
            judged = judge.predict(test, criterion)
            confidences = {
                "p_answerable": judged["p_answerable"],
                MAX_PROB: test.truth["max_prob"],
                AGREEMENT: agreement(test),
                ALONE: reader_alone.probability(test.evidence),
                CHECKED: judged["p_correct"],
                WITH_COSINES: with_cosines.predict(test, criterion)["p_correct"],
                WITH_STATES: with_states.predict(test, criterion)["p_correct"],
            }
            questions = test.truth[["data_set", "domain", "id", "context", "answerable"]]
            graded = questions.assign(criterion=criterion, correct=test.truth[criterion])
            answers.append(graded.join(pd.DataFrame(confidences).astype("f4")))
            for name, rows in judged.groupby(test.truth["data_set"], sort=False):
                row = _estimate_row(name, criterion, CHECKED, judge.estimate(rows, criterion))
                row["unanswerable"] = 1 - judge.adjusted_p_answerable(rows).mean()
                uncorrected = judge.accuracy(rows)
                estimates += [row, _estimate_row(name, criterion, UNCORRECTED, uncorrected)]
    return pd.concat(answers, ignore_index=True), pd.DataFrame(estimates)


def simple_estimates(truth: pd.DataFrame) -> pd.DataFrame:
    """Estimate the accuracy on each data set's reserved half, learning from the other families.

    These are notebook 07's methods that need only `max_prob` and, where `truth` has them,
    AGREEMENT and SUPPORT. A row has `data_set`, `criterion`, `method` and `estimate`. A method
    that gives an interval also fills `low` and `high`.
    """
    family_of_row = families(truth)
    reserved = truth[truth["half"] == RESERVED]
    rows = []
    for criterion in CRITERIA:
        for name, test in reserved.groupby("data_set", sort=False):
            train = truth[family_of_row != families(test).iloc[0]]
            for method, estimate in _estimates_by_method(train, test, criterion).items():
                rows.append(_estimate_row(name, criterion, method, estimate))
    return pd.DataFrame(rows)


def _estimates_by_method(
    train: pd.DataFrame, test: pd.DataFrame, criterion: str
) -> dict[str, float | AccuracyEstimate]:
    """Each method's estimate of the accuracy on `test`. Both tables are rows of `truth`.

    TREND learns only from questions that have an answer, and ALONE is the same trend learnt from
    all of them.
    """

    def by_trend(learnt_from: pd.DataFrame) -> AccuracyEstimate:
        accuracy = Trend.fit(learnt_from, criterion)(test["max_prob"])
        return rule_of_thumb(accuracy, left_out_errors(learnt_from, criterion), len(test))

    estimates: dict[str, float | AccuracyEstimate] = {
        "always the mean": train.groupby("data_set")[criterion].mean().mean(),
        "mean MaxProb": test["max_prob"].mean(),
        "thresholded": test["max_prob"].gt(confidence_threshold(train, criterion)).mean(),
        TREND: by_trend(train[train["answerable"]]),
        ALONE: by_trend(train),
    }
    if AGREEMENT in test:
        # `Trend` reads its confidence from the column `max_prob`, so agreement is put there.
        trend_in_agreement = Trend.fit(train.assign(max_prob=train[AGREEMENT]), criterion)
        estimates[AGREEMENT] = test[AGREEMENT].mean()
        estimates[FITTED_AGREEMENT] = trend_in_agreement(test[AGREEMENT])
    if SUPPORT in test:
        estimates[SUPPORTED_IF_ANSWERED] = test[SUPPORT].where(test[NULL_ODDS] <= 0, 0).mean()
    return estimates


def _estimate_row(
    data_set: object, criterion: str, method: str, estimate: float | AccuracyEstimate
) -> dict[str, Any]:
    row = {"data_set": data_set, "criterion": criterion, "method": method}
    if isinstance(estimate, AccuracyEstimate):
        return row | {"estimate": estimate.accuracy, "low": estimate.low, "high": estimate.high}
    return row | {"estimate": estimate}
