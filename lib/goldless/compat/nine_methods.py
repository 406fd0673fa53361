"""The nine methods for one reader that releases 0.1 and 0.2 compared. The study keeps three."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

from goldless.qa.trust import one_reader
from goldless.qa.trust.evidence import Evidence
from goldless.qa.trust.graded_answers import GradedAnswers, Split
from goldless.qa.trust.logistic import LogisticModel
from goldless.qa.trust.one_reader import CALIBRATOR, MAX_PROB, PAPER_FEATURES

CALIBRATOR_AND_TREES = "calibrator + trees"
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

    main = one_reader.main_methods(train, correct, weights, test)
    confidences = {
        MAX_PROB: main[MAX_PROB],
        "MaxProb, rescaled": regression(["max_prob_odds"], state_scale=0),
        "margin": regression(["margin"], state_scale=0),
        "entropy": regression(["entropy"], state_scale=0),
        "Kamath's forest": forest(RandomForestClassifier, KAMATH_COLUMNS),
        PAPER_FEATURES: main[PAPER_FEATURES],
        "probe": regression([], state_scale=_PROBE_STATE_SCALE),
        CALIBRATOR: main[CALIBRATOR],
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
    """`one_reader.predict`, with a column for each of the nine."""
    return one_reader.predict(data, names, splits, all_methods)
