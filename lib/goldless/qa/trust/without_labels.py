"""Notebook 07, with no labels: rough estimates of accuracy, and a warning for strange data.

`truth` is the table of that name in `GradedAnswers`: the labelled data that a method learns from.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from goldless.qa.trust.graded_answers import GradedAnswers, equal_weights, families
from goldless.qa.trust.with_labels import AccuracyEstimate

# The weight of the training data's share of answerable questions, where a file's has a weight of 1.
# It was chosen on the development halves.
ANCHOR = 0.4
MIN_DRIFT_QUESTIONS = 10  # a smaller file gets no warning
MIN_DRIFT_REACH = 0.3  # about the distance between reviews and encyclopedia articles


def confidence_threshold(truth: pd.DataFrame, criterion: str) -> float:
    """The threshold of average thresholded confidence (ATC; Garg and others, 2022).

    It is the MaxProb that as many training answers exceed as are right, with every data set
    counting the same. On new data, the share of answers above it estimates the accuracy.
    """
    weights = equal_weights(truth)
    error_rate = 1 - np.average(truth[criterion], weights=weights)
    return float(np.quantile(truth["max_prob"], error_rate, weights=weights, method="inverted_cdf"))


@dataclass(frozen=True)
class Trend:
    """A domain's accuracy, as sigmoid(slope * mean MaxProb + intercept).

    Where a reader is unsure on average, even its sure answers are less often right. So between
    domains accuracy falls faster with confidence than it does between answers, and an average of
    per-answer probabilities stays too near the middle.
    """

    slope: float
    intercept: float

    @classmethod
    def fit(cls, truth: pd.DataFrame, criterion: str) -> Self:
        """Fit a logistic regression of each answer's label on the mean MaxProb of its domain."""
        by_domain = truth.groupby(["data_set", "domain"])
        domain_means = by_domain["max_prob"].transform("mean").to_numpy()
        # Half a right and half a wrong answer keep the fit finite, whatever the labels.
        inputs = np.append(domain_means, [domain_means.mean()] * 2)
        labels = np.append(truth[criterion], [True, False])
        weights = np.append(equal_weights(truth), [0.5, 0.5])
        regression = LogisticRegression(C=100, tol=1e-8).fit(inputs[:, None], labels, weights)
        return cls(float(regression.coef_[0, 0]), float(regression.intercept_[0]))

    def __call__(self, max_prob: np.ndarray | pd.Series) -> float:
        """Estimate the accuracy of answers from their MaxProb, with shape (answers,)."""
        return float(expit(self.slope * np.mean(max_prob) + self.intercept))


def adjust_to_answerable_share(p_answerable: np.ndarray, prior: float) -> np.ndarray:
    """Correct each question's chance of having an answer for the share of such in its file.

    The chances a, with shape (questions,), were learnt where that share was `prior`. If the file's
    is s, the corrected chances b have logit(b) = logit(a) + logit(s) - logit(prior). Expectation
    maximisation finds s by setting it to the mean of b, again and again (Saerens and others, 2002).
    Here each step is drawn towards the prior: s = (mean(b) + ANCHOR * prior) / (1 + ANCHOR).
    """
    log_likelihood_ratios = logit(p_answerable.clip(1e-6, 1 - 1e-6)) - logit(prior)
    share = prior
    for _ in range(100):
        adjusted = expit(log_likelihood_ratios + logit(share))
        share = (adjusted.mean() + ANCHOR * prior) / (1 + ANCHOR)
    return expit(log_likelihood_ratios + logit(share))


def domains(truth: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The rows of each data set by its name, and of each of its domains if it has several.

    A domain's name is like "SubjQA: books".
    """
    parts = {}
    for name, data_set in truth.groupby("data_set", sort=False):
        parts[str(name)] = data_set
        if data_set["domain"].nunique() > 1:
            parts |= {f"{name}: {domain}": rows for domain, rows in data_set.groupby("domain")}
    return parts


def left_out_errors(truth: pd.DataFrame, criterion: str) -> dict[str, float]:
    """The trend's estimate less the true accuracy, on each of `domains(truth)`.

    Each time, the trend is fitted without that domain's family. If there is no other family, only
    the domain's data set is left out.
    """
    errors = {}
    for name, data_set in truth.groupby("data_set", sort=False):
        train = truth[families(truth) != families(data_set).iloc[0]]
        if not len(train):
            train = truth[truth["data_set"] != name]
        trend = Trend.fit(train, criterion)
        for domain, rows in domains(data_set).items():
            errors[domain] = trend(rows["max_prob"]) - float(rows[criterion].mean())
    return errors


def rule_of_thumb(accuracy: float, errors: dict[str, float], questions: int) -> AccuracyEstimate:
    """Put an interval round an estimate that used no labels. It carries no guarantee.

    Its margin is sqrt(worst^2 + 1.96^2 * 0.25 / questions). `worst` is the largest of the method's
    `errors` on left-out data, and the second term is the 95% margin of a proportion of one half.
    """
    worst_error = max(abs(error) for error in errors.values())
    sampling_margin = 1.96 * np.sqrt(0.25 / questions)
    margin = float(np.hypot(worst_error, sampling_margin))
    return AccuracyEstimate(accuracy, max(accuracy - margin, 0.0), min(accuracy + margin, 1.0))


@dataclass(frozen=True)
class Drift:
    """Tells whether a file's answers look like those of any training set.

    A set of answers is summed up by the mean of their `Evidence.answer_states`. The distance
    between two such means, a and b, is the root mean square of (a - b) / spread.
    """

    centres: np.ndarray  # (training sets, hidden size): each one's mean state
    spread: np.ndarray  # (hidden size,): the standard deviation over all training answers
    reach: float  # the furthest that a training set lies from its nearest other
    confidence: list[float]  # the lowest and highest mean MaxProb of a training set

    @classmethod
    def fit(cls, data: GradedAnswers) -> Self:
        """Take each data set in `data` as a training set."""
        states = data.evidence.answer_states
        data_sets = data.truth.groupby("data_set", sort=False)
        centres = np.stack([states[rows].mean(axis=0) for rows in data_sets.indices.values()])
        spread = states.std(axis=0) + 1e-6
        distances = np.sqrt((((centres[:, None] - centres) / spread) ** 2).mean(axis=2))
        to_nearest_other = np.sort(distances, axis=1)[:, 1:2]  # empty if there is one data set
        reach = float(to_nearest_other.max(initial=MIN_DRIFT_REACH))
        mean_max_probs = data_sets["max_prob"].mean()
        confidence = [float(mean_max_probs.min()), float(mean_max_probs.max())]
        return cls(centres, spread, reach, confidence)

    def distance(self, mean_state: np.ndarray, questions: int) -> float:
        """The distance from `mean_state`, with shape (hidden size,), to the nearest training set.

        Chance adds about 1 / questions to its square, so that is taken off.
        """
        squared = (((self.centres - mean_state) / self.spread) ** 2).mean(axis=1).min()
        return float(np.sqrt(max(squared - 1 / questions, 0)))

    def warning(self, mean_state: np.ndarray, max_prob: np.ndarray) -> str:
        """A warning if a file's mean state or mean MaxProb is unusual, and otherwise ""."""
        questions = len(max_prob)
        if questions < MIN_DRIFT_QUESTIONS:
            return ""
        distance = self.distance(mean_state, questions)
        low, high = self.confidence
        # The mean may lie 0.05 outside that range, and one standard error more. Numbers between
        # 0 and 1 have a standard deviation of at most 0.5.
        tolerance = 0.05 + 0.5 / np.sqrt(questions)
        if distance > self.reach:
            cause = (
                f"its answers' hidden states lie {distance:.2f} from the nearest training set, "
                f"and those lie within {self.reach:.2f} of each other"
            )
        elif not low - tolerance <= max_prob.mean() <= high + tolerance:
            cause = (
                f"its mean MaxProb is {max_prob.mean():.2f}, and the training sets' ran from "
                f"{low:.2f} to {high:.2f}"
            )
        else:
            return ""
        return (
            f"This data looks unlike anything the calibrator saw: {cause}. Label to_label.csv "
            "before you trust the figures."
        )
