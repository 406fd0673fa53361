"""The notebook your_questions: figures and pages of what `goldless qa` found in a user's file."""

import html
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from goldless.reporting.display import PALETTE, grid, inert, legend_above
from goldless.tools.answers import wording

MAX_DOUBTED = 200  # answers in a report
OPEN_DOUBTED = 10  # of those are unfolded
_PANE = "flex:1 1 18em;white-space:pre-wrap;overflow-wrap:anywhere;max-height:22em;overflow:auto"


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
    if wording.is_bounded(summary):
        accuracy.plot(summary["estimated_accuracy"], "estimate", "o", ms=9, color=PALETTE[0])
    if measured := summary.get("measured"):
        by_gold = measured["right_or_contains_gold" if measured.get("is_prose") else "accuracy"]
        accuracy.plot(by_gold, "by the gold answers", "s", ms=8, color=PALETTE[1])
    accuracy.set(xlim=(-0.02, 1.02), xlabel=f"accuracy ({summary['criterion']})")
    accuracy.margins(y=1)
    legend_above(histogram)
    return figure


def doubted_html(doubted: pd.DataFrame) -> str:
    """Each doubted answer, with its unsupported sentences marked, beside its passages."""
    parts = []
    for number, row in enumerate(doubted.head(MAX_DOUBTED).itertuples()):
        answer, position = "", 0
        for start, end in row.unsupported:
            answer += html.escape(row.answer[position:start])
            answer += f"<mark>{html.escape(row.answer[start:end])}</mark>"
            position = end
        answer += html.escape(row.answer[position:])
        about = ", ".join(filter(None, [row.id, row.system, f"p_correct {row.p_correct:.2f}"]))
        panes = f'<div style="{_PANE}"><b>Answer</b><br>{answer or "(no answer)"}</div>'
        if row.context:
            panes += f'<div style="{_PANE}"><b>Passages</b><br>{html.escape(row.context)}</div>'
        parts.append(
            f"<details{' open' if number < OPEN_DOUBTED else ''}><summary>"
            f"<b>{html.escape(row.question)}</b> ({html.escape(about)})</summary>"
            f'<div style="display:flex;flex-wrap:wrap;gap:1.5em;margin:.5em 0 1.5em">{panes}</div>'
            "</details>"
        )
    if len(doubted) > MAX_DOUBTED:
        parts.append(f"<p>The other {len(doubted) - MAX_DOUBTED:,} are in doubted.json.</p>")
    return inert("".join(parts))
