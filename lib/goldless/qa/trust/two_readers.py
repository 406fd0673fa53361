"""Notebook 06, step 3: judge an answer by two readers' support for it.

`Readings` gathers the evidence, and `TwoReaderJudge` turns it into a confidence.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import expit

from goldless.qa.data.examples import Example, Question
from goldless.qa.data.squad_metrics import CRITERIA, exact_match, f1
from goldless.qa.reading.question_numbers import answer_all
from goldless.qa.reading.reader import Reader
from goldless.qa.trust import whole_file
from goldless.qa.trust.evidence import Evidence
from goldless.qa.trust.graded_answers import GradedAnswers, Split, families, folds_within_data_set
from goldless.qa.trust.logistic import LogisticModel
from goldless.qa.trust.support import (
    CHECKER,
    READER,
    SIGNALS,
    Opinions,
    as_judged,
    opinions_in_rows,
    support_table,
)
from goldless.qa.trust.with_labels import AccuracyEstimate
from goldless.qa.trust.without_labels import adjust_to_answerable_share, rule_of_thumb

# The modes of judging. Their texts are stored in calibrators, and name methods in a run's tables.
#
#                              by the reader alone   with the checker
#   the reader's answers       ALONE                 CHECKED
#   another system's answers   GIVEN_ALONE           GIVEN
#
# `reporting.qa_names` has the first row as ONE_READER and TWO_READERS.
ALONE, CHECKED = "one reader", "two readers"
GIVEN_ALONE, GIVEN = "given answers, one reader", "given answers, two readers"

_READER_SUPPORT = [f"{READER}_{signal}" for signal in SIGNALS]
_CHECKER_SUPPORT = [f"{CHECKER}_{signal}" for signal in SIGNALS]
NULL_ODDS = f"{CHECKER}_null_odds"
# Each mode's features. They and the next two constants were chosen on the development halves.
# ALONE has no judge: it uses `Calibrator.models`.
COLUMNS = {
    CHECKED: [*_CHECKER_SUPPORT, "max_prob_odds", "expected_f1_odds", "null_odds", "span_logit"],
    GIVEN: _READER_SUPPORT + _CHECKER_SUPPORT,
    GIVEN_ALONE: _READER_SUPPORT,
}
STRENGTH = 1.0  # scikit-learn's C
MIN_OF_EACH = 10  # questions with and without an answer, to learn the difference
MIN_DATA_SETS = 3  # to test on one that is left out

# Two values of `end`, in `GradedAnswers.truth`, that are no place in a context.
_END_OF_NO_ANSWER = 0  # the reader abstained
_END_UNKNOWN = -1  # there is an answer, but it is known only by its text


def mode_of(is_given: bool, has_checker: bool) -> str:
    """The mode of judging. `is_given` says that the answers are another system's."""
    if is_given:
        return GIVEN if has_checker else GIVEN_ALONE
    return CHECKED if has_checker else ALONE


@dataclass(frozen=True)
class Readings:
    """What a reader, and perhaps a checker, made of some questions."""

    questions: list[Question]
    rows: pd.DataFrame  # the reader's, from `answer_all`
    opinions: Opinions
    evidence: Evidence  # on the reader's answers, with the checker's support for them

    @classmethod
    def of(
        cls,
        reader: Reader,
        checker: Reader | None,
        questions: list[Question],
        variance: float | None = None,
    ) -> Self:
        """Have both read the questions. With a `variance`, the evidence has the paper's cosines."""
        rows = answer_all(reader, questions, variance, spans=True)
        opinions = {READER: opinions_in_rows(rows, questions)}
        evidence = Evidence.of(rows, questions)
        if checker:
            checker_rows = answer_all(checker, questions, variance=None, spans=True)
            opinions[CHECKER] = opinions_in_rows(checker_rows, questions)
            checker_support = support_table(list(rows["answer"]), {CHECKER: opinions[CHECKER]})
            evidence = Evidence(evidence.numbers.join(checker_support), evidence.states)
        return cls(questions, rows, opinions, evidence)

    def evidence_on(self, answers: Sequence[str]) -> tuple[Evidence, pd.DataFrame]:
        """The readers' support for another system's answers, one to each question.

        The table has the two results of `as_judged`, in the columns `judged` and `checkable`.
        """
        opinions_by_question = zip(*self.opinions.values(), strict=True)
        cases = zip(answers, self.questions, opinions_by_question, strict=True)
        texts, checkable = zip(*(as_judged(*case) for case in cases), strict=True)
        table = pd.DataFrame({"judged": texts, "checkable": checkable})
        return _support_as_evidence(texts, self.opinions), table


def grade_readings(
    readings: Readings, examples: list[Example], **tags: str
) -> tuple[GradedAnswers, GradedAnswers]:
    """Return the reader's answers, graded, and then stand-ins for other systems' answers.

    Too few systems have published their answers to learn from. So each reader's best span is
    graded as if another system had given it, with the readers' support as its only evidence.
    """

    def truth_about(answers: Sequence[str]) -> pd.DataFrame:
        pairs = list(zip(answers, (example.gold.texts for example in examples), strict=True))
        rows = readings.rows.assign(
            id=[example.id for example in examples],
            exact=[exact_match(answer, gold) for answer, gold in pairs],
            f1=[f1(answer, gold) for answer, gold in pairs],
        )
        return GradedAnswers.truth_of(rows, examples, **tags)

    stand_ins = []
    for role, opinions in readings.opinions.items():
        best_spans = [opinion.texts[0] for opinion in opinions]
        truth = truth_about(best_spans).drop(columns=["start", "max_prob"])
        # `system` is a suffix for the data set's name.
        truth = truth.assign(system=f", {role}", end=_END_UNKNOWN)
        stand_ins.append(GradedAnswers(_support_as_evidence(best_spans, readings.opinions), truth))
    reader_answers = GradedAnswers(readings.evidence, truth_about(list(readings.rows["answer"])))
    return reader_answers, GradedAnswers.stack(stand_ins)


@dataclass(frozen=True)
class TwoReaderJudge:
    """P(right) = P(answerable) * P(right | answerable), with a logistic regression for each.

    `answerable` gives the first factor, from the checker's null odds. `models` give the second.
    A judge that has no checker, or that met too few unanswerable questions, has no `answerable`:
    its `models` give P(right) itself. One that learnt from many families of data sets also has a
    `correction`, which serves only its estimate of a file's accuracy.
    """

    models: dict[str, LogisticModel]  # by criterion
    answerable: LogisticModel | None
    prior: float  # the share of its training questions that have an answer
    errors: dict[str, dict[str, float]]  # by criterion and left-out part: estimate less truth
    correction: whole_file.FileCorrection | None = None

    @classmethod
    def fit(cls, data: GradedAnswers, columns: Sequence[str]) -> Self:
        """Learn from all of `data`, with the features `columns`.

        The `errors` come from learning again without each family of data sets in turn, and
        estimating the accuracy on what was left out. The correction was chosen with the public
        data sets in view, so its errors there flatter it. Each error is therefore the larger of
        two: with the correction, and without.
        """
        corrects = whole_file.can_learn(data.truth, file_inputs(data.evidence)["reader_max_prob"])
        errors: dict[str, dict[str, float]] = {criterion: {} for criterion in CRITERIA}
        for part_names, (train_rows, test_rows) in _left_out_parts(data.truth):
            judge = cls._learn(data[train_rows], columns, corrects)
            for name, rows in part_names.groupby(part_names, sort=False).indices.items():
                part = data[test_rows[rows]]
                for criterion in CRITERIA:
                    errors[criterion][str(name)] = judge._larger_error(part, criterion)
        return replace(cls._learn(data, columns, corrects), errors=errors)

    @classmethod
    def _learn(cls, data: GradedAnswers, columns: Sequence[str], corrects: bool) -> Self:
        judge = cls.fit_regressions(data, columns)
        if not (corrects and judge.answerable):
            return judge
        rows = {criterion: judge.predict(data, criterion) for criterion in CRITERIA}
        return replace(judge, correction=whole_file.FileCorrection.fit(data.truth, rows))

    @classmethod
    def fit_regressions(
        cls, data: GradedAnswers, columns: Sequence[str], state_scale: float = 0
    ) -> Self:
        """Learn as `fit` does, but measure no `errors`: this judge cannot give an `estimate`."""

        def regression(
            answers: GradedAnswers, target: str, features: Sequence[str], scale: float
        ) -> LogisticModel:
            labels = answers.truth[target].to_numpy()
            return LogisticModel.fit(
                answers.evidence, labels, answers.weights, list(features), scale, STRENGTH
            )

        has_answer = data.truth["answerable"]
        # An empty answer is judged by `answerable` alone.
        trains_models = data.truth["end"].ne(_END_OF_NO_ANSWER)
        answerable = None
        if NULL_ODDS in columns and min(has_answer.sum(), (~has_answer).sum()) >= MIN_OF_EACH:
            answerable = regression(data, "answerable", [NULL_ODDS], 0)
            trains_models = trains_models & has_answer
        train = data[trains_models] if trains_models.any() else data
        models = {
            criterion: regression(train, criterion, columns, state_scale) for criterion in CRITERIA
        }
        prior = float(np.average(has_answer, weights=data.weights))
        return cls(models, answerable, prior, errors={})

    def _larger_error(self, data: GradedAnswers, criterion: str) -> float:
        rows, truth = self.predict(data, criterion), float(data.truth[criterion].mean())
        return max(self.accuracy(rows, criterion) - truth, self.accuracy(rows) - truth, key=abs)

    def p_answerable(self, evidence: Evidence) -> np.ndarray:
        """Each question's chance of having an answer, or 1 if this judge cannot tell."""
        return self.answerable.probability(evidence) if self.answerable else np.ones(len(evidence))

    def predict(self, data: GradedAnswers, criterion: str) -> pd.DataFrame:
        """A row per answer: `p_correct`, `p_answerable`, and whether the reader `abstains`.

        To abstain is right exactly if the question has no answer. The rows also have the columns
        of `file_inputs`.
        """
        p_answerable = self.p_answerable(data.evidence)
        abstains = data.truth["end"].eq(_END_OF_NO_ANSWER)
        p_correct = p_answerable * self.models[criterion].probability(data.evidence)
        p_correct = np.where(abstains, 1 - p_answerable, p_correct)
        rows = {"p_correct": p_correct, "p_answerable": p_answerable, "abstains": abstains}
        return pd.DataFrame(rows | file_inputs(data.evidence))

    def _correction_for(self, rows: pd.DataFrame) -> whole_file.FileCorrection | None:
        """Rows that a caller built from `p_correct` and `p_answerable` alone get none."""
        return self.correction if set(whole_file.INPUTS) <= set(rows) else None

    def adjusted_p_answerable(self, rows: pd.DataFrame) -> np.ndarray:
        """The `p_answerable` of `predict`'s rows, adjusted to their share of such questions."""
        p_answerable = rows["p_answerable"].to_numpy()
        if not self.answerable:
            return p_answerable
        if correction := self._correction_for(rows):
            p_answerable = correction.p_answerable(rows)
        return adjust_to_answerable_share(p_answerable, self.prior)

    def accuracy(self, rows: pd.DataFrame, criterion: str | None = None) -> float:
        """Estimate the share of `predict`'s rows that is right.

        It is the mean of b * P(right | answerable), where b is `adjusted_p_answerable`. Where the
        reader abstains, 1 - b takes that product's place. Given the rows' `criterion`, both factors
        are the `correction`'s. Without it, the estimate is uncorrected.
        """
        if not self.answerable:
            return float(rows["p_correct"].mean())
        correction = self._correction_for(rows)
        if correction and criterion:
            adjusted = self.adjusted_p_answerable(rows)
            p_if_answerable = correction.p_if_answerable(rows, criterion)
        else:
            adjusted = adjust_to_answerable_share(rows["p_answerable"].to_numpy(), self.prior)
            p_if_answerable = whole_file.second_factor(rows).to_numpy()
        return float(np.where(rows["abstains"], 1 - adjusted, adjusted * p_if_answerable).mean())

    def estimate(self, rows: pd.DataFrame, criterion: str) -> AccuracyEstimate:
        """The `accuracy`, with a rule-of-thumb interval from this judge's `errors`."""
        return rule_of_thumb(self.accuracy(rows, criterion), self.errors[criterion], len(rows))


def file_inputs(evidence: Evidence) -> dict[str, np.ndarray]:
    """`whole_file.INPUTS`: the checker's null odds or NaN, and the first reader's own MaxProb."""
    numbers = evidence.numbers.reindex(columns=[NULL_ODDS, "max_prob", f"{READER}_top_odds"])
    max_prob = numbers["max_prob"].fillna(expit(numbers[f"{READER}_top_odds"]))
    return {"null_odds": numbers[NULL_ODDS].to_numpy(), "reader_max_prob": max_prob.to_numpy()}


def _left_out_parts(truth: pd.DataFrame) -> Iterator[tuple[pd.Series, Split]]:
    """Yield splits, each after the names of the parts that its test rows belong to.

    A split leaves out a family, and its parts are the family's data sets. With too few families,
    it leaves out a fold of articles. Each system's answers are a part of their own.
    """
    family_of_row = families(truth)
    system_suffix = truth.get("system", "")
    if family_of_row.nunique() >= MIN_DATA_SETS:
        for family in family_of_row.unique():
            is_test = family_of_row.eq(family).to_numpy()
            part_names = (truth["data_set"] + system_suffix)[is_test]
            yield part_names, (np.flatnonzero(~is_test), np.flatnonzero(is_test))
    else:
        pooled = truth.assign(data_set="", answerable=True)  # so that the folds take every row
        for fold, (train, test) in enumerate(folds_within_data_set(pooled, ""), start=1):
            part_names = (pooled["data_set"] + f"fold {fold}" + system_suffix).iloc[test]
            yield part_names, (train, test)


def _support_as_evidence(answers: Sequence[str], opinions: Opinions) -> Evidence:
    table = support_table(answers, opinions)
    return Evidence(table, states=np.zeros((len(table), 0), "f4"))
