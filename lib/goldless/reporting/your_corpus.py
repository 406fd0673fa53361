"""The report of `goldless search`: its figure."""

import pandas as pd
from matplotlib.figure import Figure

from goldless.reporting.display import MARKERS, PALETTE, grid, legend_above

_COST_LABELS = {"query_ms": "milliseconds per query", "index_mb": "size of the index (MB)"}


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
