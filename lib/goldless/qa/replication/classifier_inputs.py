"""The rows of Table 3, and the inputs that each gives the classifier."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from goldless.errors import InputError
from goldless.qa.reading import heuristics
from goldless.qa.replication import cdf
from goldless.qa.replication.protocols import cosine_columns


@dataclass(frozen=True)
class Method:
    name: str
    heuristic: bool = False
    vectors: bool = False  # the last layer's mean answer and mean question vectors
    cosines: str | None = None  # "raw", or joined with their CDF intervals: "weight", "concat"
    approximation: str = "distance"  # or "cdf": how a test row's interval is guessed
    oracle: bool = False  # the test labels pick the CDF instead
    logistic: bool = False  # a logistic regression in place of the paper's network


VECTORS = ["answer_vector", "question_vector"]
MAJORITY = Method("majority")
QA_CONCAT = Method("QA concat", vectors=True)
HEURISTIC = Method("heuristic", heuristic=True)
TABLE_3 = [
    MAJORITY,
    QA_CONCAT,
    HEURISTIC,
    *(Method(f"cos {kind}", cosines=kind) for kind in ("raw", "weight", "concat")),
    *(
        Method(f"heuristic + cos {kind}", True, cosines=kind)
        for kind in ("raw", "weight", "concat")
    ),
    *(Method(f"cos {k} (CDF-aware oracle)", cosines=k, oracle=True) for k in ("weight", "concat")),
]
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


def inputs(
    method: Method,
    train: pd.DataFrame,
    labels: np.ndarray,
    test: pd.DataFrame,
    delta: float = 0.1,
    oracle_labels: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the training and the test matrix. Test labels are taken for an oracle alone."""
    if method.oracle != (oracle_labels is not None):
        raise ValueError(f"{method.name}: oracles need the test labels, and nothing else may.")
    blocks: list[list[np.ndarray]] = []
    if method.vectors:
        blocks += [[np.stack(rows[column]) for rows in (train, test)] for column in VECTORS]
    if method.heuristic:
        blocks.append([rows[heuristics.COLUMNS].to_numpy(float) for rows in (train, test)])
    if method.cosines:
        seen, unseen = (rows[cosine_columns(train)].to_numpy(float) for rows in (train, test))
        if method.cosines != "raw":
            p_seen, p_unseen = _intervals(method, seen, labels, unseen, delta, oracle_labels)
            join = np.multiply if method.cosines == "weight" else lambda *both: np.hstack(both)
            seen, unseen = join(seen, p_seen), join(unseen, p_unseen)
        blocks.append(_filled(seen, unseen))
    first, second = (np.hstack(side).astype(np.float32) for side in zip(*blocks, strict=True))
    return first, second


def _intervals(
    method: Method,
    seen: np.ndarray,
    labels: np.ndarray,
    unseen: np.ndarray,
    delta: float,
    oracle_labels: np.ndarray | None,
) -> tuple[np.ndarray, np.ndarray]:
    """A training row's own label always picks its CDF, as in the first author's code."""
    if len(set(labels[~np.isnan(seen[:, 0])])) < 2:
        raise InputError(
            "The CDFs need a right and a wrong answer of two or more tokens among the dev "
            "questions. Use more questions."
        )
    for_seen, for_unseen = [], []
    for x_seen, x_unseen in zip(seen.T, unseen.T, strict=True):
        pair = cdf.Cdf.of(x_seen[labels]), cdf.Cdf.of(x_seen[~labels])
        for_seen.append(cdf.known(x_seen, *pair, delta, labels))
        if oracle_labels is None:
            for_unseen.append(cdf.approximate(x_unseen, *pair, delta, method.approximation))
        else:
            for_unseen.append(cdf.known(x_unseen, *pair, delta, oracle_labels))
    return np.column_stack(for_seen), np.column_stack(for_unseen)


def _filled(seen: np.ndarray, unseen: np.ndarray) -> list[np.ndarray]:
    """A one-token answer has no cosines: it gets the training means, and a flag that says so."""
    means = np.nanmean(seen, axis=0)
    filled = [np.where(np.isnan(x), means, x) for x in (seen, unseen)]
    if not np.isnan(seen).any():
        return filled
    flags = [np.isnan(x[:, :1]) for x in (seen, unseen)]
    return [np.hstack(pair) for pair in zip(filled, flags, strict=True)]
