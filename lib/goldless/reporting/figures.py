"""The figures that both halves use: values with their intervals, and curves."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from goldless.reporting.claim import IN_ORDER
from goldless.reporting.display import MARKERS, PALETTE, grid, legend_above


def intervals(
    table: pd.DataFrame,
    value: str,
    row: str,
    label: str,
    panel: str | None = None,
    hue: str | None = None,
    mark: float | None = None,
    percent: bool = False,
    share_x: bool = True,
) -> Figure:
    """Draw `value` with its `low` and `high`: a line per `row`, a panel per `panel`, a colour and
    marker per `hue`, and a dashed line at `mark`.
    """
    table = table.assign(_panel=table[panel] if panel else "", _hue=table[hue] if hue else "")
    rows, hues = list(table[row].unique()), list(table["_hue"].unique())
    panels, step = table.groupby("_panel", sort=False), 0.7 / len(hues)
    height = 1.3 + len(rows) * (0.17 + 0.1 * len(hues))
    width = min(8, 12 / panels.ngroups)
    figure, axes = grid(1, panels.ngroups, width, height, sharex=share_x, sharey=True)
    for ax, (title, part) in zip(axes[0], panels, strict=True):
        if mark is not None:
            ax.axvline(mark, color="0.3", linestyle="--", linewidth=1)
        for name, own in part.groupby("_hue", sort=False):
            index = hues.index(name)
            y = own[row].map(rows.index) + step * (index - (len(hues) - 1) / 2)
            color, marker = PALETTE[index % len(PALETTE)], MARKERS[index % len(MARKERS)]
            ax.hlines(y, own["low"], own["high"], color=color)
            ax.plot(own[value], y, marker, ms=5, color=color, label=name)
        ax.set_title(title)
        ax.locator_params(axis="x", nbins=5)
        if percent:
            ax.xaxis.set_major_formatter(PercentFormatter(1))
    axes[0, 0].set_yticks(range(len(rows)), rows)
    axes[0, 0].set_ylim(len(rows) - 0.5, -0.5)
    figure.supxlabel(label, fontsize="medium")
    if hue:
        legend_above(axes[0, 0], every_panel=True)
    return figure


def curves(
    table: pd.DataFrame,
    x: str,
    y: str,
    hue: str,
    panel: str,
    labels: tuple[str, str],
    diagonal: bool = False,
    share_y: bool = True,
) -> Figure:
    """Draw `y` against `x`, with a band if the table has `low` and `high`."""
    hues, panels = list(table[hue].unique()), table.groupby(panel, sort=False)
    figure, axes = grid(
        1,
        panels.ngroups,
        min(7 if panels.ngroups == 1 else 4.5, 13 / panels.ngroups),
        3.7,
        sharey=share_y,
    )
    for ax, (title, part) in zip(axes[0], panels, strict=True):
        if diagonal:
            ax.plot([0, 1], [0, 1], color="0.3", linestyle="--", linewidth=1)
        for name, own in part.groupby(hue, sort=False):
            index = hues.index(name)
            style = {"marker": MARKERS[index % len(MARKERS)], "markevery": 1 + len(own) // 12}
            ax.plot(own[x], own[y], ms=4, color=PALETTE[index], label=name, **style)
            if "low" in own:
                ax.fill_between(
                    own[x], own["low"], own["high"], color=PALETTE[index], alpha=0.15, lw=0
                )
        ax.set_title(title)
    figure.supxlabel(labels[0], fontsize="medium")
    figure.supylabel(labels[1], fontsize="medium")
    legend_above(axes[0, 0], every_panel=True)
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
