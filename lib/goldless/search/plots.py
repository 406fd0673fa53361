"""Figures of the search notebooks."""

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from goldless.display import PALETTE, grid, legend_above


def query_shapes(sentences: pd.DataFrame, queries: pd.DataFrame) -> Figure:
    """How long the queries are beside all sentences, and where in their documents they stand."""
    figure, ((length, place),) = grid(1, 2, 5, 3.2)
    for label, rows in [("all sentences", sentences), ("queries", queries)]:
        sns.ecdfplot(x=rows["text"].str.split().str.len(), label=label, ax=length)
    length.set(xlabel="words", ylabel="share up to this length")
    length.set_xlim(0, queries["text"].str.split().str.len().quantile(0.98) * 1.3)
    ends = queries["document"].map(sentences.groupby("document")["end"].max())
    sns.histplot(x=queries["start"] / ends, bins=10, binrange=(0, 1), color=PALETTE[1], ax=place)
    place.set(xlabel="place in the document (0 is its start, 1 its end)", ylabel="queries")
    legend_above(length)
    return figure


def hit_rates(table: pd.DataFrame, row: str, panel: str, hue: str) -> Figure:
    """Hit rates with their intervals: a line per `row`, a panel per `panel`, a colour per `hue`."""
    rows, hues = list(table[row].unique()), list(table[hue].unique())
    panels, step = table.groupby(panel, sort=False), 0.7 / len(hues)
    height = 1.4 + len(rows) * (0.2 + 0.12 * len(hues))
    figure, axes = grid(1, panels.ngroups, 12 / panels.ngroups, height, sharex=True, sharey=True)
    for ax, (title, part) in zip(axes[0], panels, strict=True):
        for name, own in part.groupby(hue, sort=False):
            index = hues.index(name)
            y = own[row].map(rows.index) + step * (index - (len(hues) - 1) / 2)
            color = PALETTE[index % len(PALETTE)]
            ax.hlines(y, own["low"], own["high"], color=color)
            ax.plot(own["rate"], y, "os^D"[index % 4], ms=5, color=color, label=name)
        ax.set(title=title, xlim=(0, 1.04))
        ax.xaxis.set_major_formatter("{x:.0%}")
    axes[0, 0].set_yticks(range(len(rows)), rows)
    axes[0, 0].set_ylim(len(rows) - 0.5, -0.5)
    figure.supxlabel("queries that find their document", fontsize="medium")
    legend_above(axes[0, 0])
    return figure
