"""The notebook your_questions: figures of what `goldless qa` found in a user's file."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from goldless.reporting.display import PALETTE, grid, legend_above


def precision_figure(thresholds: pd.DataFrame, precision: float) -> Figure:
    """The precision of the accepted answers against their coverage, and the `precision` asked for.

    `thresholds` has a row per threshold. With marks, their measured precision is drawn with a band
    from `low` to `high`. Without any, it is only what the confidences lead us to expect.
    """
    figure, ((ax,),) = grid(1, 1, 7, 3.4)
    rows = thresholds.astype(float)
    if rows["labels"].any():
        rows = rows[rows["labels"] > 0]
        label = "by the marks, with a 95% band"
    else:
        label = "expected, which is no promise"
    ax.plot(rows["coverage"], rows["precision"], "o-", color=PALETTE[0], label=label)
    ax.fill_between(rows["coverage"], rows["low"], rows["high"], color=PALETTE[0], alpha=0.15, lw=0)
    ax.axhline(precision, color="0.3", linestyle="--", linewidth=1, label="asked for")
    ax.set(xlim=(0, 1.02), xlabel="share of the answers accepted, most trusted first")
    ax.set(ylabel="share of those that is right")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
    legend_above(ax)
    return figure


def confidence_figure(answers: pd.DataFrame, summary: dict[str, Any]) -> Figure:
    """The histogram of `p_correct`, and beside it the summary's estimate with its interval."""
    figure, ((histogram, accuracy),) = grid(1, 2, 5.5, 3.2, width_ratios=[3, 2])
    histogram.hist(
        [answers.loc[answers["accept"] == accept, "p_correct"] for accept in (False, True)],
        bins=20,
        range=(0, 1),
        stacked=True,
        color=[PALETTE[7], PALETTE[0]],
        label=["not accepted", "accepted"],
    )
    histogram.set(xlabel="p_correct", ylabel="answers")
    histogram.locator_params(axis="y", integer=True)
    accuracy.hlines("estimate", *summary["interval"], color=PALETTE[0], linewidth=3)
    accuracy.plot(summary["estimated_accuracy"], "estimate", "o", ms=9, color=PALETTE[0])
    if measured := summary.get("measured"):
        accuracy.plot(measured["accuracy"], "by the gold answers", "s", ms=8, color=PALETTE[1])
    accuracy.set(xlim=(-0.02, 1.02), xlabel=f"accuracy ({summary['criterion']})")
    accuracy.margins(y=1)
    legend_above(histogram)
    return figure
