"""Score the estimates and the marking on data sets whose truth is known."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.stats import kendalltau

from goldless.qa.trust import with_labels
from goldless.qa.trust.method_scores import auroc

FILE_SIZE = 2000  # answers at least, so that the labels are a small part of a simulated file


def simulate(
    scores: np.ndarray,
    right: np.ndarray,
    count: int,
    draws: int,
    promise: tuple[float, float],
    alpha: float = 0.05,
    seed: int = 0,
) -> dict[str, float]:
    """Label `count` answers of a large file at random, again and again. Return the means.

    The file is made of copies of these answers. `promise` is a precision and its confidence.
    """
    copies, rng = -(-max(FILE_SIZE, 2 * count) // len(scores)), np.random.default_rng(seed)
    scores, right = np.tile(scores, copies), np.tile(right, copies)

    def draw() -> dict[str, float]:
        rows = rng.choice(len(scores), count, replace=False)
        alone = with_labels.labels_alone(right[rows], len(scores), alpha)
        powered = with_labels.prediction_powered(scores, rows, right[rows], alpha)
        accepted = scores >= with_labels.threshold(scores, rows, right[rows], *promise)
        kept = right[accepted].mean() if accepted.any() else np.nan
        return {
            "coverage": powered.low <= right.mean() <= powered.high,
            "width": powered.high - powered.low,
            "coverage_alone": alone.low <= right.mean() <= alone.high,
            "width_alone": alone.high - alone.low,
            "accepts_some": accepted.any(),
            "yield": accepted.mean(),
            "precision": kept,
            "promise_kept": not kept < promise[0],
        }

    means = pd.DataFrame(draw() for _ in range(draws)).mean().to_dict()
    return means | {"worth": count * (means["width_alone"] / means["width"]) ** 2}


def with_truth(estimates: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    """Set each estimate beside the share of its data set's `answers` that is `correct`."""
    truth = answers.groupby(["data_set", "criterion"])["correct"].agg(
        truth="mean", questions="size"
    )
    table = estimates.join(truth, on=["data_set", "criterion"])
    holds = table["truth"].between(table["low"], table["high"]).where(table["low"].notna())
    return table.assign(error=(table["estimate"] - table["truth"]).abs(), holds=holds.astype(float))


def by_method(table: pd.DataFrame) -> pd.DataFrame:
    """Sum up the rows of `with_truth` over the data sets."""
    rows = table.assign(width=table["high"] - table["low"])
    found = rows.groupby(["criterion", "method"], sort=False).agg(
        mean_error=("error", "mean"),
        worst_error=("error", "max"),
        interval_holds=(
            "holds",
            lambda own: f"{own.sum():.0f} of {len(own)}" * int(own.count() > 0),
        ),
        mean_width=("width", "mean"),
    )
    return found.reset_index()


def by_system(answers: pd.DataFrame) -> pd.DataFrame:
    """A row per data set, criterion and system whose answers the tool judged."""

    def one(own: pd.DataFrame) -> pd.Series:
        right, first = own["correct"].to_numpy(bool), own.iloc[0]
        area = auroc(right, own["p_correct"].to_numpy(float), np.ones((1, len(own))))[0]
        found = {"questions": len(own), "AUROC": area, "truth": right.mean()}
        return pd.Series(found | first[["estimate", "low", "high"]].to_dict())

    table = answers.groupby(["data_set", "criterion", "system"], sort=False).apply(one)
    table = table.reset_index().astype({"questions": int})
    return table.assign(
        error=(table["estimate"] - table["truth"]).abs(),
        holds=table["truth"].between(table["low"], table["high"]),
    )


def order_of_systems(table: pd.DataFrame) -> pd.DataFrame:
    """Kendall's tau between the estimates and the truth, where there are three systems or more."""
    return pd.DataFrame(
        (*key, len(own), kendalltau(own["estimate"], own["truth"]).statistic)
        for key, own in table.groupby(["data_set", "criterion"], sort=False)
        if len(own) > 2
    ).set_axis(["data_set", "criterion", "systems", "tau"], axis=1)


def pairs(answers: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """The answers of each two systems that met the same questions."""
    for _, own in answers.groupby(["data_set", "criterion"], sort=False):
        for two in combinations(own["system"].unique(), 2):
            yield own[own["system"].isin(two)]
