"""Estimate a data set's accuracy from its reader's confidence alone."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from goldless.qa.trust.graded_answers import equal_weights, families
from goldless.qa.trust.with_labels import Estimate


def confidence_threshold(truth: pd.DataFrame, criterion: str) -> float:
    """Average thresholded confidence (Garg et al. 2022): find the MaxProb that as many training
    answers exceed as are right. The share of new answers above it is the estimate.
    """
    weights = equal_weights(truth)
    wrong = 1 - np.average(truth[criterion], weights=weights)
    return float(np.quantile(truth["max_prob"], wrong, weights=weights, method="inverted_cdf"))


@dataclass(frozen=True)
class Trend:
    """A domain's accuracy, as an S-curve in its mean MaxProb.

    Where a reader is unsure on average, even its sure answers are less often right. So between
    domains accuracy falls faster with confidence than it does between answers, and an average of
    per-answer probabilities stays too near the middle.
    """

    slope: float
    intercept: float

    @classmethod
    def fit(cls, truth: pd.DataFrame, criterion: str) -> Self:
        means = truth.groupby(["data_set", "domain"])["max_prob"].transform("mean").to_numpy()
        # Half a right and half a wrong answer keep the fit finite, whatever the labels.
        x, y = np.append(means, [means.mean()] * 2), np.append(truth[criterion], [True, False])
        weights = np.append(equal_weights(truth), [0.5, 0.5])
        found = LogisticRegression(C=100, tol=1e-8).fit(x[:, None], y, weights)
        return cls(float(found.coef_[0, 0]), float(found.intercept_[0]))

    def __call__(self, max_prob: np.ndarray | pd.Series) -> float:
        return float(expit(self.slope * np.mean(max_prob) + self.intercept))


def shifted(p: np.ndarray, mean: float) -> np.ndarray:
    """Add one amount to every log-odds: the order stays, and the mean becomes `mean`."""
    odds, mean = logit(np.clip(p, 1e-6, 1 - 1e-6)), min(max(mean, 0.005), 0.995)
    return expit(odds + brentq(lambda shift: expit(odds + shift).mean() - mean, -40, 40))


def domains(truth: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Name each data set, and after it each of its domains if it has several."""
    found = {}
    for name, own in truth.groupby("data_set", sort=False):
        found[str(name)] = own
        if own["domain"].nunique() > 1:
            found |= {f"{name}: {domain}": part for domain, part in own.groupby("domain")}
    return found


def left_out_errors(truth: pd.DataFrame, criterion: str) -> dict[str, float]:
    """The trend's estimate less the truth on each domain, fitted without its whole data set."""
    errors: dict[str, float] = {}
    for name, own in truth.groupby("data_set", sort=False):
        others = truth[families(truth) != families(own).iloc[0]]
        trend = Trend.fit(others if len(others) else truth[truth["data_set"] != name], criterion)
        errors |= {
            n: trend(part["max_prob"]) - float(part[criterion].mean())
            for n, part in domains(own).items()
        }
    return errors


def rule_of_thumb(accuracy: float, errors: dict[str, float], questions: int) -> Estimate:
    """Allow for the largest error seen on a left-out domain, and for having few questions."""
    reach = float(np.hypot(max(map(abs, errors.values())), 1.96 * np.sqrt(0.25 / questions)))
    return Estimate(accuracy, max(accuracy - reach, 0.0), min(accuracy + reach, 1.0))
