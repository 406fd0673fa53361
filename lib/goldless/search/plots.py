"""Figures of the search notebooks."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from goldless.reporting.display import MARKERS, PALETTE, PAPER, grid, legend_above
from goldless.reporting.figures import intervals

KINDS = ["BM25", "encoder", "hybrid"]
MEASURES = {
    "tau": "tau with the real queries' order (higher is better)",
    "regret": "regret, in nDCG@10 (lower is better)",
}


def query_shapes(sentences: pd.DataFrame, queries: pd.DataFrame) -> Figure:
    """How long the queries are beside all sentences, and where in their documents they stand."""
    figure, ((length, place),) = grid(1, 2, 5, 3.2)
    for label, rows in [("all sentences", sentences), ("queries", queries)]:
        words = rows["words"] if "words" in rows else rows["text"].str.split().str.len()
        sns.ecdfplot(x=words, label=label, ax=length)
    length.set(xlabel="words", ylabel="share up to this length")
    length.set_xlim(0, words.quantile(0.98) * 1.3)
    ends = queries["document"].map(sentences.groupby("document")["end"].max())
    sns.histplot(x=queries["start"] / ends, bins=10, binrange=(0, 1), color=PALETTE[1], ax=place)
    place.set(xlabel="place in the document (0 is its start, 1 its end)", ylabel="queries")
    legend_above(length)
    return figure


def hit_rates(
    table: pd.DataFrame, row: str, panel: str, hue: str, paper: pd.DataFrame | None = None
) -> Figure:
    """Hit rates with their intervals, and the `paper`'s rates for BM25 where it gives them."""
    figure = intervals(
        table, "rate", row, "queries that find their document", panel, hue, percent=True
    )
    rows = list(table[row].unique())
    style: dict[str, Any] = PAPER | {"label": "the paper's BM25"}
    for ax, title in zip(figure.axes, table[panel].unique(), strict=True):
        ax.set_xlim(0, 1.04)
        if paper is not None:
            own = paper[paper[panel].eq(title) & paper[row].isin(rows)]
            ax.plot(own["rate"], own[row].map(rows.index), **style)
    figure.legends.clear()
    legend_above(figure.axes[0])
    return figure


def generated_against_real(means: pd.DataFrame, styles: list[str]) -> Figure:
    """A point per system: its real nDCG@10 across, and its generated one up. A row per style."""
    collections = means.groupby("collection", sort=False)
    figure, axes = grid(
        len(styles), collections.ngroups, 3.4 if collections.ngroups > 1 else 5, 2.7, sharex="col"
    )
    for column, (name, part) in zip(axes.T, collections, strict=True):
        wide = part.pivot(index="system", columns="style", values="ndcg")
        kinds = wide.index.map(
            part.groupby("system")["kind"].first() if "kind" in part else kind_of
        )
        for ax, style in zip(column, styles, strict=True):
            for index, kind in enumerate(KINDS):
                own = wide[kinds == kind]
                ax.plot(
                    own["real"], own[style], MARKERS[index], ms=7, color=PALETTE[index], label=kind
                )
            winner = wide.loc[wide[style].idxmax()]
            ax.plot(
                winner["real"], winner[style], "ko", ms=15, mfc="none", label="the one it picks"
            )
            ax.set(title=f"{name}: {style}")
            ax.margins(0.12)
            ax.locator_params(nbins=4)
    figure.supxlabel("nDCG@10 on real queries", fontsize="medium")
    figure.supylabel("nDCG@10 on generated queries", fontsize="medium")
    legend_above(axes[0, 0])
    return figure


def over_collections(table: pd.DataFrame, baselines: Sequence[str] = ()) -> Figure:
    """A line per `method`: each collection's tau and regret, and their means."""
    methods = list(table["method"].unique())
    figure, axes = grid(1, 2, 5.6, 1.5 + 0.42 * len(methods), sharey=True)
    for ax, (measure, label) in zip(axes[0], MEASURES.items(), strict=True):
        places = table["method"].map(methods.index)
        ax.plot(table[measure], places, "o", color="0.6", ms=4, alpha=0.6, label="one collection")
        for method, mean in table.groupby("method", sort=False)[measure].mean().dropna().items():
            is_baseline = method in baselines
            style: dict[str, Any] = {
                "color": PALETTE[int(is_baseline)],
                "marker": "Ds"[is_baseline],
            }
            name = "a baseline's mean" if is_baseline else "the mean"
            ax.plot(mean, methods.index(method), ms=8, ls="none", label=name, **style)
            text, place = f"{mean:.{2 + (measure == 'regret')}f}", (mean, methods.index(method))
            ax.annotate(text, place, (0, 7), textcoords="offset points", ha="center", size=9)
            if is_baseline:
                ax.axvline(mean, color=PALETTE[1], linestyle="--", linewidth=1)
        ax.set_xlabel(label)
    axes[0, 0].set_yticks(range(len(methods)), methods)
    axes[0, 0].set_ylim(len(methods) - 0.5, -0.7)
    legend_above(axes[0, 0], every_panel=True)
    return figure


def wording_against_error(table: pd.DataFrame) -> Figure:
    """A named point per collection."""
    figure, ((ax,),) = grid(1, 1, 9, 4.6)
    excess = 100 * (table["hard"] - table["real"])
    ax.axhline(0, color="0.3", linewidth=1)
    ax.axvline(0, color="0.3", linewidth=1)
    ax.plot(excess, table["bm25_overrated"], "o", color=PALETTE[0])
    ax.margins(0.12)
    figure.draw_without_rendering()
    taken: list[Any] = []
    for name, x, y in zip(table["collection"], excess, table["bm25_overrated"], strict=True):
        label = ax.annotate(name, (x, y), (6, -3), textcoords="offset points", size=9)
        if label.get_window_extent().count_overlaps(taken):
            label.xyann = 0, -14
        taken.append(label.get_window_extent())
    ax.set_xlabel("share of its words that a query's document holds: hard minus real, in points")
    ax.set_ylabel("BM25's lead over the best encoder:\nhard minus real, in nDCG@10")
    return figure


def by_marks(means: pd.DataFrame, baseline: tuple[str, pd.Series]) -> Figure:
    """Mean tau and regret against the number of marks, for each way to pick them."""
    figure, axes = grid(1, 2, 5.4, 3.7)
    name, values = baseline
    for ax, (measure, label) in zip(axes[0], MEASURES.items(), strict=True):
        for at, (way, rows) in enumerate(means.groupby("way", sort=False)):
            curve = rows.groupby("marks")[measure].mean()
            ax.plot(curve, marker=MARKERS[at], color=PALETTE[at], label=way)
        ax.axhline(values[measure], color="0.3", linestyle="--", linewidth=1, label=name)
        ax.set(xlabel="marks", ylabel=label.replace(" (", "\n("), xticks=means["marks"].unique())
    axes[0, 1].set_ylim(bottom=0)
    legend_above(axes[0, 0])
    return figure


def kind_of(system: str) -> str:
    """For tables of release 0.1, which have no `kind`."""
    return KINDS[2 if "+" in system else 0 if system.startswith("bm25") else 1]


def trade_offs(table: pd.DataFrame, score: str = "nDCG@10 on the hard queries") -> Figure:
    """Quality against query time and index size. Each point carries its system's rank."""
    rows = table.dropna(subset=["query_ms", "rank"])
    costs = {"query_ms": "milliseconds per query", "index_mb": "size of the index (MB)"}
    costs = {cost: label for cost, label in costs.items() if rows[cost].notna().any()} or costs
    figure, axes = grid(1, len(costs), 5.5, 3.6 + 0.12 * len(rows), sharey=True)
    for ax, (cost, label) in zip(axes[0], costs.items(), strict=True):
        for index, row in enumerate(rows.itertuples()):
            x, color = getattr(row, cost), PALETTE[index % len(PALETTE)]
            ax.vlines(x, row.low, row.high, color=color, alpha=0.5)
            name = f"{row.rank:.0f}. {row.system}"
            ax.plot(x, row.ndcg, MARKERS[index % len(MARKERS)], color=color, label=name)
            ax.annotate(f"{row.rank:.0f}", (x, row.ndcg), (5, 3), textcoords="offset points")
        ax.set(xlabel=label, xscale="log" if rows[cost].max() > 30 * rows[cost].min() else "linear")
    axes[0, 0].set_ylabel(score)
    legend_above(axes[0, 0], columns=2)
    return figure
