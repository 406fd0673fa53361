"""Notebook 07c: make one score of several judges', with the help of a few marks.

No mark has a say in its own answer's score. The marked questions are dealt into folds, and each
fold's scores come from the marks of the others. So the same marks can still test those scores.

The functions share these arrays:

    rows       (marks,)    the positions of the marked answers
    correct    (marks,)    their marks
    systems    (answers,)  whose answer each is. A judge's bias is another for each system
    questions  (answers,)  which question each answers. A fold keeps a question's answers together
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.optimize import nnls
from sklearn.linear_model import LogisticRegression

FOLDS = 10
MIN_MARKS = 20  # with fewer, nothing is learnt
PRIOR_MARKS = 25  # how many marks' worth of trust lies in equal weights


def plain_mean(scores: np.ndarray) -> np.ndarray:
    """The mean of `scores`, (answers, judges). A missing one counts as its judge's mean."""
    return np.where(np.isnan(scores), np.nanmean(scores, axis=0), scores).mean(axis=1)


def combined(
    scores: np.ndarray,
    rows: np.ndarray,
    correct: np.ndarray,
    systems: np.ndarray | None = None,
    questions: np.ndarray | None = None,
) -> np.ndarray:
    """(answers,) a weighted mean of the judges' `scores`, which are (answers, judges).

    With z the standardised scores and y the centred marks, the weights w minimise

        |y - z w|^2 + PRIOR_MARKS * |w - the best equal weights|^2,    with no weight below 0

    The result has the `plain_mean`'s mean in each system, and the judges' average spread.
    """
    plain = plain_mean(scores)
    if scores.shape[1] == 1 or len(rows) < MIN_MARKS:
        return plain
    systems = np.zeros(len(scores)) if systems is None else systems
    centred = np.nan_to_num(_centred(scores, systems))
    spreads = centred.std(axis=0)
    z = centred / np.maximum(spreads, 1e-9)
    result = plain - _centred(plain, systems)
    for is_training, scored in _folds(len(scores), rows, questions):
        training = rows[is_training]
        y = _centred(correct[is_training].astype(float), systems[training])
        weighted = z @ _weights(_centred(z[training], systems[training]), y)
        result[scored] += weighted[scored] * spreads.mean() / max(weighted.std(), 1e-9)
    return result


def probabilities(
    scores: np.ndarray,
    rows: np.ndarray,
    correct: np.ndarray,
    systems: np.ndarray,
    questions: np.ndarray,
) -> np.ndarray:
    """(answers,) the chance that a person would mark each answer yes, given its one score.

    It is a logistic regression on the standardised score, with an intercept for each system. Two
    made-up marks, a yes for a high score and a no for a low one, keep it from being certain.
    """
    z = (scores - scores.mean()) / max(scores.std(), 1e-9)
    inputs = np.column_stack([z, pd.get_dummies(systems).to_numpy(float)])
    made_up = np.zeros((2, inputs.shape[1]))
    made_up[:, 0] = [1, -1]
    result = np.empty(len(scores))
    for is_training, scored in _folds(len(scores), rows, questions):
        training_inputs = np.vstack([inputs[rows[is_training]], made_up])
        model = LogisticRegression().fit(training_inputs, [*correct[is_training], True, False])
        result[scored] = model.predict_proba(inputs[scored])[:, 1]
    return result


def _weights(z: np.ndarray, y: np.ndarray) -> np.ndarray:
    judges, total = z.shape[1], z.sum(axis=1)
    equal_weight = max(total @ y / max(total @ total, 1e-9), 0)
    pull = np.sqrt(PRIOR_MARKS) * np.eye(judges)
    weights, _ = nnls(np.vstack([z, pull]), np.concatenate([y, pull.diagonal() * equal_weight]))
    return weights if weights.any() else np.ones(judges)


def _folds(
    answers: int, rows: np.ndarray, questions: np.ndarray | None
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield which marks to learn from, and which answers that serves. Both are masks.

    The answers to questions that have no mark are served by all the marks.
    """
    questions = np.arange(answers) if questions is None else questions
    position = pd.Index(pd.unique(questions[rows])).get_indexer(questions)
    folds = np.where(position < 0, -1, position % FOLDS)
    for fold in np.unique(folds):
        yield folds[rows] != fold, folds == fold


def _centred(values: np.ndarray, systems: np.ndarray) -> np.ndarray:
    """Each value less its system's mean. One that is missing stays so."""
    centred = values.copy()
    for system in np.unique(systems):
        theirs = values[systems == system]
        means = np.nansum(theirs, axis=0) / np.maximum((~np.isnan(theirs)).sum(axis=0), 1)
        centred[systems == system] = theirs - means
    return centred
