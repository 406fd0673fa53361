"""Drawing that several notebooks share: values with their intervals, and curves."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from goldless.reporting import qa_names
from goldless.reporting.display import MARKERS, PALETTE, grid, legend_above

TAU_AND_REGRET_LABELS = {
    "tau": "tau with the real queries' order (higher is better)",
    "regret": "regret, in nDCG@10 (lower is better)",
}

# A method keeps its colour and marker in every figure. The calibrator is also called "one reader".
_STYLE_NUMBERS = {
    qa_names.MAX_PROB: 0,
    qa_names.CALIBRATOR: 1,
    qa_names.ONE_READER: 1,
    qa_names.TWO_READERS: 2,
    qa_names.SUPPORT: 3,
    qa_names.PAPER_FEATURES: 4,
}


def _style(name: object, hues: list[Any]) -> tuple[Any, str]:
    """The colour and the marker of one of the `hues`."""
    is_methods = all(hue in _STYLE_NUMBERS for hue in hues)
    number = _STYLE_NUMBERS[str(name)] if is_methods else hues.index(name)
    return PALETTE[number % len(PALETTE)], MARKERS[number % len(MARKERS)]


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
    """Draw the column `value` as points, each on a bar from its `low` to its `high`.

    `row`, `panel` and `hue` name columns too. Each of their values gets a line, a panel, or a
    colour and marker. `label` names the horizontal axis, and `mark` puts a dashed line across it.
    """
    table = table.assign(_panel=table[panel] if panel else "", _hue=table[hue] if hue else "")
    rows, hues = list(table[row].unique()), list(table["_hue"].unique())
    panels = table.groupby("_panel", sort=False)
    hue_spacing = 0.7 / len(hues)  # the hues of a row lie side by side
    height = 1.3 + len(rows) * (0.17 + 0.1 * len(hues))
    width = min(8, 12 / panels.ngroups)
    figure, axes = grid(1, panels.ngroups, width, height, sharex=share_x, sharey=True)
    for ax, (title, panel_rows) in zip(axes[0], panels, strict=True):
        if mark is not None:
            ax.axvline(mark, color="0.3", linestyle="--", linewidth=1)
        for name, points in panel_rows.groupby("_hue", sort=False):
            index = hues.index(name)
            y = points[row].map(rows.index) + hue_spacing * (index - (len(hues) - 1) / 2)
            color, marker = _style(name, hues)
            ax.hlines(y, points["low"], points["high"], color=color)
            ax.plot(points[value], y, marker, ms=5, color=color, label=name)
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
    """Draw the column `y` against `x`, with a band if the table has `low` and `high`.

    Each value of `hue` gets a curve, and each value of `panel` a panel. `labels` name the
    horizontal and the upright axis. `diagonal` adds a dashed line from (0, 0) to (1, 1).
    """
    hues = list(table[hue].unique())
    panels = table.groupby(panel, sort=False)
    width = 7 if panels.ngroups == 1 else min(4.5, 13 / panels.ngroups)
    figure, axes = grid(1, panels.ngroups, width, 3.7, sharey=share_y)
    for ax, (title, panel_rows) in zip(axes[0], panels, strict=True):
        if diagonal:
            ax.plot([0, 1], [0, 1], color="0.3", linestyle="--", linewidth=1)
        for name, curve in panel_rows.groupby(hue, sort=False):
            color, marker = _style(name, hues)
            markers = {"marker": marker, "markevery": 1 + len(curve) // 12}
            ax.plot(curve[x], curve[y], ms=4, color=color, label=name, **markers)
            if "low" in curve:
                ax.fill_between(
                    curve[x], curve["low"], curve["high"], color=color, alpha=0.15, lw=0
                )
        ax.set_title(title)
    figure.supxlabel(labels[0], fontsize="medium")
    figure.supylabel(labels[1], fontsize="medium")
    legend_above(axes[0, 0], every_panel=True)
    return figure
