"""The report of `goldless search`: its figures."""

import textwrap
from collections.abc import Collection

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from goldless.reporting.display import MARKERS, PALETTE, grid, legend_above

_COST_LABELS = {"query_ms": "milliseconds per query", "index_mb": "size of the index (MB)"}
_NAME_WIDTH = 44  # characters in a line of a system's name


def scores_figure(table: pd.DataFrame, score: str, possibly_best: Collection[str]) -> Figure:
    """Each system's score, and its gap to the leader, with their 95% intervals.

    `table` is a result's `deciding`, and `score` says what was scored. The gaps are paired, and so
    more exact than the scores. An earlier release's results have none.
    """
    rows = table.dropna(subset="rank")
    panels = {score: ["ndcg", "low", "high"]}
    if "behind_low" in rows:
        panels["how far behind the leader"] = ["behind", "behind_low", "behind_high"]
    names = [textwrap.fill(name, _NAME_WIDTH, max_lines=3) for name in rows["system"]]
    lines = max(name.count("\n") + 1 for name in names)
    height = 1.3 + len(rows) * (0.14 + 0.17 * lines)
    figure, axes = grid(1, len(panels), 10 / len(panels), height, sharey=True)
    is_possible = rows["system"].isin(possibly_best).to_numpy()
    groups = {"may be the best": is_possible, "the others": ~is_possible}
    for ax, (label, columns) in zip(axes[0], panels.items(), strict=True):
        for index, (group, is_member) in enumerate(groups.items()):
            if is_member.any():
                y, color = np.flatnonzero(is_member), PALETTE[0] if index == 0 else "0.55"
                value, low, high = rows.loc[is_member, columns].to_numpy().T
                ax.hlines(y, low, high, color=color)
                ax.plot(value, y, MARKERS[index], color=color, label=group)
        ax.set_xlabel(label)
    if len(panels) > 1:
        axes[0, 1].axvline(0, color="0.3", linestyle="--", linewidth=1)
    axes[0, 0].set_yticks(range(len(rows)), names)
    axes[0, 0].set_ylim(len(rows) - 0.5, -0.5)
    legend_above(axes[0, 0])
    return figure


def trade_offs_figure(table: pd.DataFrame, score: str = "nDCG@10 on the hard queries") -> Figure:
    """Quality against query time and index size. Each point carries its system's rank.

    `table` has a row per `system`, with its `rank`, its `ndcg` between `low` and `high`, and its
    costs `query_ms` and `index_mb`. `score` labels the upright axis.
    """
    rows = table.dropna(subset=["query_ms", "rank"])
    measured = {cost: label for cost, label in _COST_LABELS.items() if rows[cost].notna().any()}
    costs = measured or _COST_LABELS
    figure, axes = grid(1, len(costs), 5.5, 3.6 + 0.12 * len(rows), sharey=True)
    for ax, (cost, label) in zip(axes[0], costs.items(), strict=True):
        for index, row in enumerate(rows.itertuples()):
            x = getattr(row, cost)
            color, marker = PALETTE[index % len(PALETTE)], MARKERS[index % len(MARKERS)]
            ax.vlines(x, row.low, row.high, color=color, alpha=0.5)
            ax.plot(x, row.ndcg, marker, color=color, label=f"{row.rank:.0f}. {row.system}")
            ax.annotate(f"{row.rank:.0f}", (x, row.ndcg), (5, 3), textcoords="offset points")
        is_wide_range = rows[cost].max() > 30 * rows[cost].min()
        ax.set(xlabel=label, xscale="log" if is_wide_range else "linear")
    axes[0, 0].set_ylabel(score)
    legend_above(axes[0, 0], columns=2)
    return figure
