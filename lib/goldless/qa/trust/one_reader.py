"""Notebook 06, step 2: three ways to give an answer a confidence from one reader alone."""

import hashlib
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd

from goldless.qa.data.squad_metrics import CRITERIA
from goldless.qa.reading import heuristics
from goldless.qa.trust.evidence import Evidence
from goldless.qa.trust.graded_answers import RESERVED, GradedAnswers, Split
from goldless.qa.trust.logistic import LogisticModel
from goldless.runtime.cache import Row, cached_rows

MAX_PROB, PAPER_FEATURES, CALIBRATOR = "MaxProb", "paper's features", "calibrator"
# Takes the training evidence, labels and weights, and the test evidence, as `main_methods` does.
Methods = Callable[[Evidence, np.ndarray, np.ndarray, Evidence], dict[str, np.ndarray]]


def main_methods(
    train: Evidence, correct: np.ndarray, weights: np.ndarray, test: Evidence
) -> dict[str, np.ndarray]:
    """Train every method, and return its confidences by its name, each with shape (test answers,).

    `correct` and `weights` have the shape (training answers,). The methods are:

        MaxProb             the reader's probability for its answer; nothing is learnt
        paper's features    a logistic regression on the paper's heuristic and cosines
        calibrator          a logistic regression on the hidden states and most other features
    """
    cosines = list(train.numbers.filter(regex="^predicted_(cos|std)|one_token"))
    by_paper = LogisticModel.fit(train, correct, weights, [*heuristics.COLUMNS, *cosines], 0)
    return {
        MAX_PROB: test.numbers["max_prob"].to_numpy(),
        PAPER_FEATURES: by_paper.probability(test),
        CALIBRATOR: LogisticModel.fit(train, correct, weights).probability(test),
    }


def predict(
    data: GradedAnswers,
    names: Sequence[str],
    splits: Callable[[pd.DataFrame, str], Iterator[Split]],
    methods: Methods = main_methods,
) -> pd.DataFrame:
    """Every method's confidence in the reserved answers of the data sets `names`.

    `splits` says what the methods learn from: it is `folds_within_data_set` or
    `leave_data_set_out`. The result has a row per answer and criterion, with `data_set`, `domain`,
    `id`, `context`, `answerable`, `criterion`, `correct`, and a column per method.
    """
    is_reserved = data.truth["half"].eq(RESERVED).to_numpy()
    tables = []
    for name in names:
        for train_rows, test_rows in splits(data.truth, name):
            train = data[train_rows]
            test = data[test_rows[is_reserved[test_rows]]]
            if len(test.truth):
                tables += [_predict_split(methods, train, test, each) for each in CRITERIA]
    return pd.concat(tables, ignore_index=True)


def _predict_split(
    methods: Methods, train: GradedAnswers, test: GradedAnswers, criterion: str
) -> pd.DataFrame:
    correct = train.truth[criterion].to_numpy()
    confidences = _cached_methods(methods, train.evidence, correct, train.weights, test.evidence)
    questions = test.truth[["data_set", "domain", "id", "context", "answerable"]]
    return questions.assign(criterion=criterion, correct=test.truth[criterion], **confidences)


def _cached_methods(
    methods: Methods, train: Evidence, correct: np.ndarray, weights: np.ndarray, test: Evidence
) -> Row:
    """The result of `methods`, cached under a hash of all its arguments."""

    def compute(_: object) -> list[Row]:
        confidences = methods(train, correct, weights, test)
        return [{method: values.astype("f4") for method, values in confidences.items()}]

    arrays = [train.numbers, train.states, correct, weights, test.numbers, test.states]
    hashes = [hashlib.sha256(np.asarray(array).tobytes()).hexdigest() for array in arrays]
    key = [methods.__name__, *train.numbers, *hashes]
    return cached_rows("confidence", {"version": 1}, [key], list, compute, 1).iloc[0].to_dict()
