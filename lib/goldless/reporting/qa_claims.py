"""What the claims of notebooks 03 to 07b share: their conditions, and their intervals.

A claim of the paper is judged under the paper's own conditions. It is then judged again with one
condition changed at a time, and those verdicts are filed with it.
"""

import math
from collections.abc import Callable
from typing import Any

import pandas as pd
from scipy import stats

from goldless.qa.replication.classifier_scores import add_seed_error
from goldless.qa.replication.protocols import AS_PUBLISHED, LABEL_FREE, with_roles
from goldless.reporting.claim import Claim, FigureWithInterval
from goldless.stats import student_mean

HEADLINE = "QA headline"  # the part of claims.csv that holds the paper's main claims
NETWORK, REGRESSION = "network", "logistic"  # the values of a table's column `classifier`

# Each variation's name, and the columns in which its row differs from the paper's conditions.
VARIATIONS = {
    LABEL_FREE.name: {"protocol": LABEL_FREE.name},
    "by AUROC": {"score": "auroc"},
    "logistic regression": {"classifier": REGRESSION},
}
RowToClaim = Callable[[Any], Claim]


def under_paper_conditions(table: pd.DataFrame) -> pd.DataFrame:
    """The rows with the paper's protocol, and with a reader that was tuned on their data set."""
    table = with_roles(table)
    return table[table["protocol"].eq(AS_PUBLISHED.name) & table["tuned"]]


def judge_variations(
    table: pd.DataFrame,
    row: Any,
    keys: list[str],
    judge: RowToClaim,
    variations: dict[str, dict[str, str]] = VARIATIONS,
) -> dict[str, Claim]:
    """Judge the rows of `table` that differ from `row` by one variation, by that variation's name.

    A row is identified by its setting, its protocol and the columns `keys`. A variation is skipped
    if it is of another column, or changes nothing.
    """
    identity = {key: getattr(row, key) for key in ["setting", "protocol", *keys]}
    claims = {}
    for name, change in variations.items():
        varied = identity | change
        if varied.keys() != identity.keys() or varied == identity:
            continue
        matches = table[list(varied)].eq(pd.Series(varied)).all(axis=1)
        for other in table[matches].itertuples():
            claims[name] = judge(other)
    return claims


def measured_gap(row: Any) -> FigureWithInterval:
    """A test's difference, with its interval."""
    return row.difference, row.low, row.high


def measured_score(row: Any, score: str = "macro_f1") -> FigureWithInterval:
    """A classifier's "macro_f1" or "accuracy", with an interval for the questions and the seed."""
    if not hasattr(row, "error"):
        return _score_of_release_0_1(row, score)
    if score == "accuracy":
        return row.accuracy, row.accuracy_low, row.accuracy_high
    return getattr(row, score), row.low, row.high


def _score_of_release_0_1(row: Any, score: str) -> FigureWithInterval:
    """Its tables have no standard `error`, and their intervals leave out the seed."""
    mean = getattr(row, score)
    if score == "accuracy":
        sampling_error = math.sqrt(mean * (1 - mean) / row.questions)
    else:
        sampling_error = (row.high - row.low) / 2 / stats.norm.isf(0.025)
    error, degrees_of_freedom = add_seed_error(
        sampling_error, getattr(row, f"{score}_sd"), row.seeds
    )
    half_width = stats.t.isf(0.025, degrees_of_freedom) * error
    return mean, max(mean - half_width, 0), min(mean + half_width, 1)


def measured_mean(values: pd.Series) -> FigureWithInterval:
    """The mean of a few scores that cannot be negative, with Student's 95% interval.

    The scores are treated as a sample, of data sets or of systems.
    """
    mean, low, high = student_mean(values)
    return mean, max(low, 0), high
