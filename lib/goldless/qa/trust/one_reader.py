"""Notebook 06, step 2: nine ways to give an answer a confidence from one reader alone."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

from goldless.qa.data.squad_metrics import CRITERIA
from goldless.qa.reading import heuristics
from goldless.qa.trust.evidence import Evidence
from goldless.qa.trust.graded_answers import RESERVED, GradedAnswers, Split
from goldless.qa.trust.logistic import LogisticModel
from goldless.runtime.cache import Row, cached_rows

MAX_PROB, CALIBRATOR, CALIBRATOR_AND_TREES = "MaxProb", "calibrator", "calibrator + trees"
KAMATH_COLUMNS = [
    "max_prob",
    "prob_2",
    "prob_3",
    "prob_4",
    "prob_5",
    "predicted_tokens",
    "log_window_tokens",
    "log_windows",
]
# A `state_scale` multiplies the hidden states in a `LogisticModel`, and 0 leaves them out. The
# probe has no other input, so its states count for more than the calibrator's do.
_PROBE_STATE_SCALE = 0.18


def all_methods(
    train: Evidence, correct: np.ndarray, weights: np.ndarray, test: Evidence
) -> dict[str, np.ndarray]:
    """Train every method, and return its confidences by its name, each with shape (test answers,).

    `correct` and `weights` have the shape (training answers,). The methods are:

        MaxProb             the reader's probability for its answer; nothing is learnt
        MaxProb, rescaled   a logistic regression on the log-odds of that
        margin, entropy     a logistic regression on that one feature
        Kamath's forest     a random forest on the five best probabilities and the lengths
                            (Kamath, Jia and Liang, 2020)
        paper's features    a logistic regression on the paper's heuristic and cosines
        probe               a logistic regression on the hidden states alone
        calibrator          a logistic regression on the hidden states and most other features
        calibrator + trees  the mean log-odds of that and of a forest on all the named features
    """

    def regression(columns: list[str] | None, **options: float) -> np.ndarray:
        return LogisticModel.fit(train, correct, weights, columns, **options).probability(test)

    def forest(classifier: Any, columns: list[str], **options: float) -> np.ndarray:
        model = classifier(100, min_samples_leaf=8, random_state=0, n_jobs=-1, **options)
        model.fit(train.numbers[columns].fillna(0), correct, weights)
        # The product picks the class "right", and works even if training held only one class.
        p_right = model.predict_proba(test.numbers[columns].fillna(0)) @ model.classes_
        return p_right.round(9).clip(0.005, 0.995)

    cosines = list(train.numbers.filter(regex="^predicted_(cos|std)|one_token"))
    confidences = {
        MAX_PROB: test.numbers["max_prob"].to_numpy(),
        "MaxProb, rescaled": regression(["max_prob_odds"], state_scale=0),
        "margin": regression(["margin"], state_scale=0),
        "entropy": regression(["entropy"], state_scale=0),
        "Kamath's forest": forest(RandomForestClassifier, KAMATH_COLUMNS),
        "paper's features": regression([*heuristics.COLUMNS, *cosines], state_scale=0),
        "probe": regression([], state_scale=_PROBE_STATE_SCALE),
        CALIBRATOR: regression(None),
    }
    by_trees = forest(ExtraTreesClassifier, list(train.numbers), max_features=0.3)
    mean_log_odds = (logit(confidences[CALIBRATOR]) + logit(by_trees)) / 2
    confidences[CALIBRATOR_AND_TREES] = expit(mean_log_odds)
    return confidences


def predict(
    data: GradedAnswers,
    names: Sequence[str],
    splits: Callable[[pd.DataFrame, str], Iterator[Split]],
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
                tables += [_predict_split(train, test, criterion) for criterion in CRITERIA]
    return pd.concat(tables, ignore_index=True)


def _predict_split(train: GradedAnswers, test: GradedAnswers, criterion: str) -> pd.DataFrame:
    correct = train.truth[criterion].to_numpy()
    confidences = _cached_methods(train.evidence, correct, train.weights, test.evidence)
    questions = test.truth[["data_set", "domain", "id", "context", "answerable"]]
    return questions.assign(criterion=criterion, correct=test.truth[criterion], **confidences)


def _cached_methods(
    train: Evidence, correct: np.ndarray, weights: np.ndarray, test: Evidence
) -> Row:
    """`all_methods`, cached under a hash of all its arguments."""

    def compute(_: object) -> list[Row]:
        confidences = all_methods(train, correct, weights, test)
        return [{method: values.astype("f4") for method, values in confidences.items()}]

    arrays = [train.numbers, train.states, correct, weights, test.numbers, test.states]
    hashes = [hashlib.sha256(np.asarray(array).tobytes()).hexdigest() for array in arrays]
    key = [*train.numbers, *hashes]
    return cached_rows("confidence", {"version": 1}, [key], list, compute, 1).iloc[0].to_dict()
