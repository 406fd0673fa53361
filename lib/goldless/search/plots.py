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


def hit_rates(table: pd.DataFrame) -> Figure:
    """A panel per measure: every system's hit rate and interval under each condition."""
    systems, measures = list(table["system"].unique()), table.groupby("measure", sort=False)
    height = 1.4 + 0.5 * len(systems)
    figure, axes = grid(1, measures.ngroups, 4, height, sharex=True, sharey=True)
    for ax, (measure, panel) in zip(axes[0], measures, strict=True):
        for index, (condition, own) in enumerate(panel.groupby("condition", sort=False)):
            y = own["system"].map(systems.index) + 0.2 * index - 0.1
            ax.hlines(y, own["low"], own["high"], color=PALETTE[index])
            ax.plot(
                own["rate"], y, "os"[index], color=PALETTE[index], label=f"sentence {condition}"
            )
        ax.set(title=measure, xlabel="queries that find their document", xlim=(0, 1.04))
        ax.xaxis.set_major_formatter("{x:.0%}")
    axes[0, 0].set_yticks(range(len(systems)), systems)
    axes[0, 0].set_ylim(len(systems) - 0.5, -0.5)
    legend_above(axes[0, 0])
    return figure
