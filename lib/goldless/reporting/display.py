"""How the notebooks look: one theme, rounded tables, and sentences made from results."""

import html
import re
import textwrap
from collections.abc import Iterable
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns
from IPython.display import HTML, Markdown, display
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from goldless.progress import duration as duration

PALETTE = sns.color_palette("colorblind")
MARKERS = "os^Dv<>P"  # so that no figure depends on colour alone
TITLE_CHARACTERS = 9.5  # to an inch
PAPER: dict[str, Any] = {
    "marker": "x",
    "color": "black",
    "linestyle": "none",
    "label": "paper",
    "zorder": 5,
}


def use_theme() -> None:
    settings = {"figure.dpi": 100, "text.parse_math": False, "figure.constrained_layout.use": True}
    sns.set_theme("notebook", "whitegrid", PALETTE, font_scale=0.9, rc=settings)


def say(text: str) -> None:
    """Show Markdown. HTML tags and dollar signs in it stay text."""
    display(Markdown(text.replace("<", "&lt;").replace("$", "\\$")))


def plain(text: object) -> str:
    """Escape a user's text for `say`, so that none of it is read as Markdown."""
    return re.sub(r"([\\`*_\[\]#|~!&>])", r"\\\1", " ".join(str(text).split()))


def inert(markup: str) -> str:
    """Keep a notebook from reading the text between dollar signs as mathematics."""
    if "$" not in markup and "\\" not in markup:
        return markup
    return (
        f'<div class="tex2jax_ignore mathjax_ignore">{markup.replace("$", "<span>$</span>")}</div>'
    )


def show(
    table: pd.DataFrame, digits: int = 3, percent: Iterable[str] = (), folded: str = ""
) -> None:
    """Show a whole table, rounded, with plain headings and the `percent` columns out of 100.

    With `folded`, only those words show until they are clicked.
    """
    shown = table.copy()
    for column in shown.select_dtypes("Int64"):
        shown[column] = shown[column].astype("string").fillna("")
    for column in percent:
        shown[column] = shown[column].map("{:.1%}".format, na_action="ignore")
    for column in shown.columns:
        if column == "p" or str(column).startswith("p_"):
            shown[column] = shown[column].map(p_value, na_action="ignore")
    shown = shown.rename(columns=lambda column: str(column).replace("_", " "))
    options = {"float_format": f"{{:.{digits}f}}".format, "na_rep": "", "border": 0}
    with pd.option_context("display.max_colwidth", None):
        markup = shown.rename_axis(columns=None).to_html(index=any(shown.index.names), **options)
    if folded:
        markup = f"<details><summary>{html.escape(folded)}</summary>{markup}</details>"
    display(HTML(inert(markup)))


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def listing(items: Iterable[object], otherwise: str = "none") -> str:
    """Return "1, 2 and 3"."""
    *others, last = [str(item) for item in items] or [otherwise]
    return f"{', '.join(others)} and {last}" if others else last


def out_of(flags: Iterable[object], things: str = "") -> str:
    """Return "3 of 4 settings", "all 4 settings" or "none of the 4 settings"."""
    values = list(map(bool, flags))
    count, total = sum(values), len(values)
    whole = {0: f"none of the {total}", total: "both" if total == 2 else f"all {total}"}
    start = whole[count] if total > 1 and count in whole else f"{count} of {total}"
    return f"{start} {things}".strip()


def points(share: float, signed: bool = False) -> str:
    """A difference between two shares, out of 100."""
    return f"{100 * share:{'+' * signed}.1f} points"


def side(low: float, high: float, above: str, below: str, neither: str) -> str:
    """Choose words by where an interval lies against zero."""
    return above if low > 0 else below if high < 0 else neither


def grid(rows: int, columns: int, width: float, height: float, **shared: Any) -> tuple[Figure, Any]:
    """Return a figure and its rows x columns axes, each `width` x `height` inches."""
    size = (columns * width, rows * height)
    return plt.subplots(rows, columns, figsize=size, squeeze=False, **shared)


def put_title(figure: Figure, title: str) -> None:
    """Write it above the figure and its legend, in lines of about equal length."""
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    count = 1 + len(title) // int(figure.get_figwidth() * TITLE_CHARACTERS)
    lines = textwrap.fill(title.removesuffix("."), len(title) // count + 12)
    figure.text(0.01, 1 + 0.06 / figure.get_figheight(), lines, va="bottom", size=12, weight="bold")
    for legend in figure.legends:  # or it would move up, when the picture grows to hold the title
        legend.set_bbox_to_anchor((0, 0, 1, 1), figure.transFigure)


def legend_above(axes: Axes, columns: int = 5, every_panel: bool = False) -> None:
    """Give the figure one legend, from what these axes have drawn, or `every_panel` has."""
    panels = axes.figure.axes if every_panel else [axes]
    drawn = (each.get_legend_handles_labels() for each in panels)
    entries = {
        label: h for handles, labels in drawn for h, label in zip(handles, labels, strict=True)
    }
    options: dict[str, Any] = {"loc": "outside upper center", "frameon": False}
    axes.figure.legend(
        list(entries.values()), list(entries), ncols=min(len(entries), columns), **options
    )
