"""Notebook 07: what a whole file says of its accuracy, beyond what its single answers do.

The mean of the answers' own chances lies too near the middle, for two reasons. Where a reader is
sure on average, questions tend to have one short answer, so a given support is more often right.
And the checker half doubts many questions that do have an answer, which adds up over a file.

`rows` are those of `TwoReaderJudge.predict`, for one file.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import logit

from goldless.qa.trust.evidence import Evidence
from goldless.qa.trust.graded_answers import equal_weights, families
from goldless.qa.trust.logistic import LogisticModel

INPUTS = ["null_odds", "reader_max_prob"]  # the columns of `rows` that only this module needs
# A slope between fewer families of data sets, or more alike in their sureness, is mostly noise.
MIN_FAMILIES, MIN_SPAN = 6, 0.15
# A small file's sureness is drawn towards the usual one, which counts as so many questions. That is
# about MaxProb's variance within a data set, over its variance between them.
_USUAL_QUESTIONS = 5
_STRENGTH = 1.0  # scikit-learn's C


@dataclass(frozen=True)
class FileCorrection:
    """Two logistic regressions that take the place of a judge's own in an estimate of accuracy.

        P(answerable)         = sigmoid(a + b * max(null odds, 0))
        P(right | answerable) = sigmoid(c + d * logit(the judge's own) + e * the file's sureness)

    A file's sureness is the mean MaxProb of the first reader, whoever's answers are judged. It is
    kept within `sureness_range`, the lowest and the highest of the training sets.
    """

    answerable: LogisticModel
    models: dict[str, LogisticModel]  # by criterion
    sureness_range: list[float]

    @classmethod
    def fit(cls, truth: pd.DataFrame, rows_by_criterion: dict[str, pd.DataFrame]) -> Self:
        """Learn from a judge's rows for its training answers, each data set being one file."""

        def regression(numbers: pd.DataFrame, target: str, keep: np.ndarray) -> LogisticModel:
            labels, weights = truth[target].to_numpy()[keep], equal_weights(truth[keep])
            evidence = _as_evidence(numbers[keep])
            return LogisticModel.fit(evidence, labels, weights, list(numbers), 0, _STRENGTH)

        any_rows = next(iter(rows_by_criterion.values()))
        sureness = any_rows["reader_max_prob"].groupby(truth["data_set"]).transform("mean")
        answerable = regression(_doubt(any_rows), "answerable", np.ones(len(truth), bool))
        is_answered = (truth["answerable"] & ~any_rows["abstains"]).to_numpy()
        models = {
            criterion: regression(_log_odds(rows).assign(sureness=sureness), criterion, is_answered)
            for criterion, rows in rows_by_criterion.items()
        }
        return cls(answerable, models, [float(sureness.min()), float(sureness.max())])

    def p_answerable(self, rows: pd.DataFrame) -> np.ndarray:
        """Each question's chance of having an answer, before any adjustment to their share."""
        return self.answerable.probability(_as_evidence(_doubt(rows)))

    def p_if_answerable(self, rows: pd.DataFrame, criterion: str) -> np.ndarray:
        """Each answer's chance of being right in this file, if its question has an answer."""
        model = self.models[criterion]
        usual = model.centre[model.columns.index("sureness")]
        both = [rows["reader_max_prob"].mean(), usual]
        sureness = np.average(both, weights=[len(rows), _USUAL_QUESTIONS])
        lowest, highest = self.sureness_range
        numbers = _log_odds(rows).assign(sureness=np.clip(sureness, lowest, highest))
        return model.probability(_as_evidence(numbers))


def can_learn(truth: pd.DataFrame, reader_max_prob: np.ndarray) -> bool:
    """Whether these training answers come from enough data sets, and from unlike ones."""
    means = pd.Series(reader_max_prob).groupby(families(truth)).mean()
    return len(means) >= MIN_FAMILIES and means.max() - means.min() >= MIN_SPAN


def second_factor(rows: pd.DataFrame) -> pd.Series:
    """The judge's own P(right | answerable), from its product `p_correct`."""
    return (rows["p_correct"] / rows["p_answerable"].clip(1e-6)).clip(0, 1)


def _doubt(rows: pd.DataFrame) -> pd.DataFrame:
    return rows["null_odds"].clip(lower=0).to_frame("doubt")


def _log_odds(rows: pd.DataFrame) -> pd.DataFrame:
    return logit(second_factor(rows).clip(1e-4, 1 - 1e-4)).to_frame("log_odds")


def _as_evidence(numbers: pd.DataFrame) -> Evidence:
    return Evidence(numbers, states=np.zeros((len(numbers), 0), "f4"))
