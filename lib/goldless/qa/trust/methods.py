"""Ways to put a probability on an answer without its gold one, and two fair ways to test them."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.model_selection import GroupKFold

from goldless.qa.data.squad_metrics import CRITERIA
from goldless.qa.reading import heuristics
from goldless.qa.trust.evidence import Evidence
from goldless.qa.trust.graded_answers import RESERVED, GradedAnswers
from goldless.qa.trust.logistic import Linear
from goldless.runtime.cache import Row, cached_rows

MAX_PROB, CALIBRATOR, BEST = "MaxProb", "calibrator", "calibrator + trees"
KAMATH = [
    "max_prob",
    "prob_2",
    "prob_3",
    "prob_4",
    "prob_5",
    "predicted_tokens",
    "log_window_tokens",
    "log_windows",
]
Split = tuple[np.ndarray, np.ndarray]  # which rows train, and which are predicted


def all_methods(
    train: Evidence, correct: np.ndarray, weights: np.ndarray, test: Evidence
) -> dict[str, np.ndarray]:
    """Train every method, and return its probability for each answer of `test`."""

    def linear(columns: list[str] | None, **options: float) -> np.ndarray:
        return Linear.fit(train, correct, weights, columns, **options).probability(test)

    def trees(kind: Any, columns: list[str], **options: float) -> np.ndarray:
        forest = kind(100, min_samples_leaf=8, random_state=0, n_jobs=-1, **options)
        forest.fit(train.numbers[columns].fillna(0), correct, weights)
        votes = forest.predict_proba(test.numbers[columns].fillna(0)) @ forest.classes_
        return votes.round(9).clip(0.005, 0.995)

    numbers_only: Callable[[list[str]], np.ndarray] = partial(linear, state_scale=0)
    cosines = list(train.numbers.filter(regex="^predicted_(cos|std)|one_token"))
    found = {
        MAX_PROB: test.numbers["max_prob"].to_numpy(),
        "MaxProb, rescaled": numbers_only(["max_prob_odds"]),
        "margin": numbers_only(["margin"]),
        "entropy": numbers_only(["entropy"]),
        "Kamath's forest": trees(RandomForestClassifier, KAMATH),
        "paper's features": numbers_only([*heuristics.COLUMNS, *cosines]),
        "probe": linear([], state_scale=0.18),
        CALIBRATOR: linear(None),
    }
    extra = trees(ExtraTreesClassifier, list(train.numbers), max_features=0.3)
    return found | {BEST: expit((logit(found[CALIBRATOR]) + logit(extra)) / 2)}


def same_data_set(truth: pd.DataFrame, name: str, folds: int = 5) -> Iterator[Split]:
    """Cross-validate within one data set's answerable questions, keeping each article whole."""
    own = np.flatnonzero(truth["data_set"].eq(name) & truth["answerable"])
    groups = truth["group"].iloc[own]
    for train, test in GroupKFold(min(folds, groups.nunique())).split(own, groups=groups):
        yield own[train], own[test]


def left_out(truth: pd.DataFrame, name: str) -> Iterator[Split]:
    """Train on all the other data sets."""
    own = truth["data_set"].eq(name)
    yield np.flatnonzero(~own), np.flatnonzero(own)


def predict(
    data: GradedAnswers,
    names: Sequence[str],
    splits: Callable[[pd.DataFrame, str], Iterator[Split]],
) -> pd.DataFrame:
    """Return a row per criterion and reserved question of these sets, and a column per method."""
    reserved = data.truth["half"].eq(RESERVED).to_numpy()
    frames = []
    for train, test in (split for name in names for split in splits(data.truth, name)):
        seen, unseen = data[train], data[test[reserved[test]]]
        for criterion in CRITERIA if len(unseen.truth) else ():
            found = _cached(
                seen.evidence, seen.truth[criterion].to_numpy(), seen.weights, unseen.evidence
            )
            about = unseen.truth[["data_set", "domain", "id", "context", "answerable"]]
            frames.append(
                about.assign(criterion=criterion, correct=unseen.truth[criterion], **found)
            )
    return pd.concat(frames, ignore_index=True)


def _cached(train: Evidence, correct: np.ndarray, weights: np.ndarray, test: Evidence) -> Row:
    def compute(_: object) -> list[Row]:
        return [
            {name: p.astype("f4") for name, p in all_methods(train, correct, weights, test).items()}
        ]

    arrays = [train.numbers, train.states, correct, weights, test.numbers, test.states]
    key = [*train.numbers, *(hashlib.sha256(np.asarray(a).tobytes()).hexdigest() for a in arrays)]
    return cached_rows("confidence", {"version": 1}, [key], list, compute, 1).iloc[0].to_dict()
