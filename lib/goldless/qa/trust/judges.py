"""Judge an answer by two readers' support for it, and a whole file by its answers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from goldless.qa.data.squad_metrics import CRITERIA
from goldless.qa.trust.evidence import Evidence
from goldless.qa.trust.graded_answers import GradedAnswers, families
from goldless.qa.trust.logistic import Linear
from goldless.qa.trust.methods import Split, same_data_set
from goldless.qa.trust.support import CHECKER, READER, SIGNALS
from goldless.qa.trust.with_labels import Estimate
from goldless.qa.trust.without_labels import rule_of_thumb

ALONE, CHECKED = "one reader", "two readers"
GIVEN_ALONE, GIVEN = "given answers, one reader", "given answers, two readers"
# The columns and the three constants below were chosen on the development halves.
_BY_READER, _BY_CHECKER = ([f"{who}_{name}" for name in SIGNALS] for who in (READER, CHECKER))
COLUMNS = {
    CHECKED: [*_BY_CHECKER, "max_prob_odds", "expected_f1_odds", "null_odds", "span_logit"],
    GIVEN: _BY_READER + _BY_CHECKER,
    GIVEN_ALONE: _BY_READER,
}
NULL_ODDS = f"{CHECKER}_null_odds"
STRENGTH = 1.0  # scikit-learn's C
ANCHOR = 0.4  # the weight of the training data's answerable share, beside a file's own
MIN_OF_EACH = 10  # questions with and without an answer, to learn the difference
MIN_DATA_SETS = 3  # to test on one that is left out


def mode_of(is_given: bool, has_checker: bool) -> str:
    return [[ALONE, CHECKED], [GIVEN_ALONE, GIVEN]][is_given][has_checker]


def in_this_file(p_answerable: np.ndarray, prior: float) -> np.ndarray:
    """Correct the probabilities for a file whose share of answerable questions is not `prior`.

    That share is found by expectation maximisation (Saerens and others, 2002).
    """
    odds, share = logit(p_answerable.clip(1e-6, 1 - 1e-6)) - logit(prior), prior
    for _ in range(100):
        share = (expit(odds + logit(share)).mean() + ANCHOR * prior) / (1 + ANCHOR)
    return expit(odds + logit(share))


@dataclass(frozen=True)
class Judge:
    """With `answerable`, the `models` give the chance of being right *if* there is an answer."""

    models: dict[str, Linear]  # per criterion
    answerable: Linear | None
    prior: float  # the share of its training questions that have an answer
    errors: dict[str, dict[str, float]]  # per criterion: of the estimate, on what was left out

    @classmethod
    def fit(cls, data: GradedAnswers, columns: Sequence[str]) -> Self:
        """Learn from all of `data`, and learn again without each part to find the `errors`."""
        errors: dict[str, dict[str, float]] = {criterion: {} for criterion in CRITERIA}
        for names, (train, test) in _parts(data.truth):
            other = cls.without_errors(data[train], columns)
            for name, rows in names.groupby(names, sort=False).indices.items():
                own = data[test[rows]]
                for criterion, found in errors.items():
                    accuracy = other.accuracy(other.on(own, criterion))
                    found[str(name)] = accuracy - float(own.truth[criterion].mean())
        return replace(cls.without_errors(data, columns), errors=errors)

    @classmethod
    def without_errors(
        cls, data: GradedAnswers, columns: Sequence[str], state_scale: float = 0
    ) -> Self:
        def fitted(rows: GradedAnswers, label: str, own: Sequence[str], scale: float) -> Linear:
            marks = rows.truth[label].to_numpy()
            return Linear.fit(rows.evidence, marks, rows.weights, list(own), scale, STRENGTH)

        has_answer, answerable = data.truth["answerable"], None
        teaches = data.truth["end"].ne(0)  # an empty answer is judged by `answerable` alone
        if NULL_ODDS in columns and min(has_answer.sum(), (~has_answer).sum()) >= MIN_OF_EACH:
            answerable, teaches = fitted(data, "answerable", [NULL_ODDS], 0), teaches & has_answer
        rows = data[teaches] if teaches.any() else data
        models = {c: fitted(rows, c, columns, state_scale) for c in CRITERIA}
        return cls(models, answerable, float(np.average(has_answer, weights=data.weights)), {})

    def p_answerable(self, evidence: Evidence) -> np.ndarray:
        return self.answerable.probability(evidence) if self.answerable else np.ones(len(evidence))

    def on(self, data: GradedAnswers, criterion: str) -> pd.DataFrame:
        """Each answer's `p_correct` and `p_answerable`, and whether it `abstains`."""
        answerable, abstains = self.p_answerable(data.evidence), data.truth["end"].eq(0)
        p = answerable * self.models[criterion].probability(data.evidence)
        p = np.where(abstains, 1 - answerable, p)
        return pd.DataFrame({"p_correct": p, "p_answerable": answerable, "abstains": abstains})

    def answerable_here(self, rows: pd.DataFrame) -> np.ndarray:
        each = rows["p_answerable"].to_numpy()
        return in_this_file(each, self.prior) if self.answerable else each

    def accuracy(self, rows: pd.DataFrame) -> float:
        """The mean `p_correct`, once corrected for the file's own share of answerable questions."""
        if not self.answerable:
            return float(rows["p_correct"].mean())
        here = self.answerable_here(rows)
        if_answerable = (rows["p_correct"] / rows["p_answerable"].clip(1e-6)).clip(0, 1)
        return float(np.where(rows["abstains"], 1 - here, here * if_answerable).mean())

    def estimate(self, rows: pd.DataFrame, criterion: str) -> Estimate:
        return rule_of_thumb(self.accuracy(rows), self.errors[criterion], len(rows))


def _parts(truth: pd.DataFrame) -> Iterator[tuple[pd.Series, Split]]:
    """Yield splits, each with a name for every tested row. With few data sets, articles go out."""
    kin, whose = families(truth), truth.get("system", "")
    if kin.nunique() >= MIN_DATA_SETS:
        for family in kin.unique():
            own = kin.eq(family).to_numpy()
            yield (truth["data_set"] + whose)[own], (np.flatnonzero(~own), np.flatnonzero(own))
    else:
        pooled = truth.assign(data_set="", answerable=True)
        for fold, (train, test) in enumerate(same_data_set(pooled, ""), start=1):
            yield (pooled["data_set"] + f"fold {fold}" + whose).iloc[test], (train, test)
