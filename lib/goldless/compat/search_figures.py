"""Figures that only the notebooks of release 0.1 draw, or that they draw from other tables."""

import pandas as pd
from matplotlib.figure import Figure

from goldless.reporting.claim import IN_ORDER
from goldless.reporting.display import MARKERS, PALETTE, grid, legend_above
from goldless.reporting.nb08_queries import query_shapes_figure

KINDS = ["BM25", "encoder", "hybrid"]


def query_shapes(sentences: pd.DataFrame, queries: pd.DataFrame) -> Figure:
    """Notebook 08's figure, from tables that may have each row's `text` in place of its `words`."""
    return query_shapes_figure(_with_words(sentences), _with_words(queries))


def _with_words(rows: pd.DataFrame) -> pd.DataFrame:
    return rows if "words" in rows else rows.assign(words=rows["text"].str.split().str.len())


def kind_of(system: str) -> str:
    """A system's kind by its name, for tables of release 0.1, which have no `kind`."""
    if "+" in system:
        return "hybrid"
    return "BM25" if system.startswith("bm25") else "encoder"


def generated_against_real(means: pd.DataFrame, styles: list[str]) -> Figure:
    """A point per system: its real nDCG@10 across, and its generated one up. A row per style."""
    collections = means.groupby("collection", sort=False)
    width = 3.4 if collections.ngroups > 1 else 5
    figure, axes = grid(len(styles), collections.ngroups, width, 2.7, sharex="col")
    for column, (name, rows) in zip(axes.T, collections, strict=True):
        scores = rows.pivot(index="system", columns="style", values="ndcg")
        if "kind" in rows:
            kinds = scores.index.map(rows.groupby("system")["kind"].first())
        else:
            kinds = scores.index.map(kind_of)
        for ax, style in zip(column, styles, strict=True):
            for index, kind in enumerate(KINDS):
                x, y = scores.loc[kinds == kind, "real"], scores.loc[kinds == kind, style]
                ax.plot(x, y, MARKERS[index], ms=7, color=PALETTE[index], label=kind)
            winner = scores.loc[scores[style].idxmax()]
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


def stacked(counts: pd.DataFrame, label: str) -> Figure:
    """A bar per row, in parts that are the columns, each with its count."""
    figure, ((ax,),) = grid(1, 1, 8, 1.2 + 0.36 * len(counts))
    colors = dict(
        zip(IN_ORDER, [PALETTE[0], PALETTE[9], PALETTE[8], PALETTE[1], "0.85"], strict=True)
    )
    for index, (name, values) in enumerate(counts.items()):
        left = counts.iloc[:, :index].sum(axis=1)
        bars = ax.barh(counts.index, values, left=left, color=colors.get(name), label=name)
        texts = [str(value or "") for value in values]
        ax.bar_label(bars, texts, label_type="center", color="black" if index else "white")
    ax.invert_yaxis()
    ax.grid(False)
    ax.set(xlabel=label)
    legend_above(ax)
    return figure
