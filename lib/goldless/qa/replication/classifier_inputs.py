"""The methods in the rows of the paper's Table 3, and the inputs that each gives the classifier.

Beside the raw cosines, the paper asks how typical each is of right and of wrong training answers.
That is its Eq. 3 and Eq. 6 to 8, which are here too.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from goldless.errors import InputError
from goldless.qa.reading import heuristics
from goldless.qa.replication.protocols import cosine_columns


@dataclass(frozen=True)
class Method:
    """A row of Table 3: which inputs the classifier gets, and which classifier it is."""

    name: str
    heuristic: bool = False  # the nine `heuristics.COLUMNS`
    vectors: bool = False  # the last layer's mean answer and mean question vectors
    cosines: str | None = None  # "raw", or joined with their CDF intervals: "weight", "concat"
    approximation: str = "distance"  # Eq. 6, or "cdf" for Eq. 7
    oracle: bool = False  # the test labels pick the CDF instead
    logistic: bool = False  # a logistic regression in place of the paper's network
    same_length: bool = False  # one bit: whether the answer has as many tokens as the gold one


VECTORS = ["answer_vector", "question_vector"]
MAJORITY = Method("majority")
QA_CONCAT = Method("QA concat", vectors=True)
HEURISTIC = Method("heuristic", heuristic=True)
TABLE_3 = [
    MAJORITY,
    QA_CONCAT,
    HEURISTIC,
    Method("cos raw", cosines="raw"),
    Method("cos weight", cosines="weight"),
    Method("cos concat", cosines="concat"),
    Method("heuristic + cos raw", heuristic=True, cosines="raw"),
    Method("heuristic + cos weight", heuristic=True, cosines="weight"),
    Method("heuristic + cos concat", heuristic=True, cosines="concat"),
    Method("cos weight (CDF-aware oracle)", cosines="weight", oracle=True),
    Method("cos concat (CDF-aware oracle)", cosines="concat", oracle=True),
]
# Variants of those methods, each under the name of the method that it varies.
BY_EQUATION_7 = {
    method.name: replace(method, name=f"{method.name} (Eq. 7)", approximation="cdf")
    for method in TABLE_3
    if method.cosines in ("weight", "concat") and not method.oracle
}
LOGISTIC = {
    method.name: replace(method, name=f"{method.name} (logistic)", logistic=True)
    for method in [*TABLE_3, *BY_EQUATION_7.values()]
    if method != MAJORITY
}
# A rival that the paper lacks, for `AS_PUBLISHED` alone: it too looks at the gold answer.
WITH_LENGTH = Method("heuristic + same length", heuristic=True, logistic=True, same_length=True)
WITH_LENGTH_AND_COSINES = replace(WITH_LENGTH, name=f"{WITH_LENGTH.name} + cos raw", cosines="raw")


@dataclass(frozen=True)
class Cdf:
    """An empirical cumulative distribution function F, linear between the observed values.

    Its methods work on each entry of an array `x`, and return an array of the same shape.
    """

    values: np.ndarray  # the distinct observed values, in ascending order
    levels: np.ndarray  # F at each of them
    mean: float

    @classmethod
    def of(cls, sample: np.ndarray) -> Self:
        """The distribution of a sample, less its missing values."""
        sample = sample[~np.isnan(sample)]
        values, counts = np.unique(sample, return_counts=True)
        return cls(values, counts.cumsum() / len(sample), sample.mean())

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return np.interp(x, self.values, self.levels, left=0)

    def interval(self, x: np.ndarray, delta: float) -> np.ndarray:
        """Eq. 3, the probability of a value near x: p = F(x + delta) - F(x - delta)."""
        return self(x + delta) - self(x - delta)

    def weight(self, x: np.ndarray, approximation: str) -> np.ndarray:
        """How near x is to the centre of the distribution, by either `approximation`.

        "distance"   w = 1 - |x - mean|      Eq. 6, which the paper prints without the bars
        "cdf"        w = 1 - |2 F(x) - 1|    Eq. 7
        """
        from_centre = {"distance": x - self.mean, "cdf": 2 * self(x) - 1}[approximation]
        return 1 - np.abs(from_centre)


def interval_by_label(
    x: np.ndarray, right: Cdf, wrong: Cdf, delta: float, labels: np.ndarray
) -> np.ndarray:
    """Eq. 3 for each answer, under the distribution that its true label picks.

    `x`, `labels` and the result have an entry per answer.
    """
    return np.where(labels, right.interval(x, delta), wrong.interval(x, delta))


def approximate_interval(
    x: np.ndarray, right: Cdf, wrong: Cdf, delta: float, how: str
) -> np.ndarray:
    """Eq. 8, which stands in for `interval_by_label` where there are no labels.

        p = (w_right * p_right + w_wrong * p_wrong) / 2

    Each p is a distribution's `Cdf.interval`, and each w its `Cdf.weight` by the approximation
    `how`. The paper prints p_right in both terms. `x` and the result have an entry per answer.
    """
    terms = [cdf.interval(x, delta) * cdf.weight(x, how) for cdf in (right, wrong)]
    return np.mean(terms, axis=0)


def inputs(
    method: Method,
    train: pd.DataFrame,
    labels: np.ndarray,
    test: pd.DataFrame,
    delta: float = 0.1,
    oracle_labels: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Return a method's training matrix and its test matrix, each rows x features in float32.

    `train` and `test` are rows of a `Protocol.view`, and `labels` says which training answers are
    right. `oracle_labels` says so for the test answers, and only an oracle may be given it.

    The features are those of the following that the method takes, in this order:

    - the two `VECTORS`, each as wide as the reader
    - the nine heuristic features
    - whether the answer is as long as the protocol's span
    - the mean and the standard deviation of the cosines in each of L layers. "raw" gives these 2L
      numbers, "weight" multiplies each by its interval's probability, and "concat" appends those
    - a flag for an answer without cosines, if any training answer is one
    """
    if method.oracle != (oracle_labels is not None):
        raise ValueError(f"{method.name}: oracles need the test labels, and nothing else may.")
    blocks: list[tuple[np.ndarray, np.ndarray]] = []  # columns of train, and the same of test
    if method.vectors:
        blocks += [(np.stack(train[column]), np.stack(test[column])) for column in VECTORS]
    if method.heuristic:
        columns = heuristics.COLUMNS
        blocks.append((train[columns].to_numpy(float), test[columns].to_numpy(float)))
    if method.same_length:
        train_x, test_x = (rows["tokens"].eq(rows["predicted_tokens"]) for rows in (train, test))
        blocks.append((train_x.to_numpy(float)[:, None], test_x.to_numpy(float)[:, None]))
    if method.cosines:
        columns = cosine_columns(train)
        train_x, test_x = train[columns].to_numpy(float), test[columns].to_numpy(float)
        if method.cosines != "raw":
            train_p, test_p = _intervals(method, train_x, labels, test_x, delta, oracle_labels)
            if method.cosines == "weight":
                train_x, test_x = train_x * train_p, test_x * test_p
            else:
                train_x, test_x = np.hstack([train_x, train_p]), np.hstack([test_x, test_p])
        blocks.append(_fill_missing(train_x, test_x))
    train_blocks, test_blocks = zip(*blocks, strict=True)
    return np.hstack(train_blocks).astype(np.float32), np.hstack(test_blocks).astype(np.float32)


def _intervals(
    method: Method,
    train: np.ndarray,
    labels: np.ndarray,
    test: np.ndarray,
    delta: float,
    oracle_labels: np.ndarray | None,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the probability of each cosine's interval, in the shapes of `train` and `test`.

    Each column has its own two CDFs. A training row's label always picks its CDF, as in the
    first author's code.
    """
    has_cosines = ~np.isnan(train[:, 0])
    if len(set(labels[has_cosines])) < 2:
        raise InputError(
            "The CDFs need a right and a wrong answer of two or more tokens among the dev "
            "questions. Use more questions."
        )
    train_p, test_p = [], []
    for train_column, test_column in zip(train.T, test.T, strict=True):
        right, wrong = Cdf.of(train_column[labels]), Cdf.of(train_column[~labels])
        train_p.append(interval_by_label(train_column, right, wrong, delta, labels))
        if oracle_labels is None:
            how = method.approximation
            test_p.append(approximate_interval(test_column, right, wrong, delta, how))
        else:
            test_p.append(interval_by_label(test_column, right, wrong, delta, oracle_labels))
    return np.column_stack(train_p), np.column_stack(test_p)


def _fill_missing(train: np.ndarray, test: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A one-token answer has no cosines: it gets the training means, and a flag that says so."""
    means = np.nanmean(train, axis=0)
    needs_flag = np.isnan(train).any()

    def fill(matrix: np.ndarray) -> np.ndarray:
        is_missing = np.isnan(matrix)
        filled = np.where(is_missing, means, matrix)
        return np.hstack([filled, is_missing[:, :1]]) if needs_flag else filled

    return fill(train), fill(test)
