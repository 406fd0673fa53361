"""How the notebooks look: one theme, rounded tables, and sentences made from results."""

import html
import math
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
PAPER_STYLE: dict[str, Any] = {  # of a point that shows a paper's printed figure
    "marker": "x",
    "color": "black",
    "linestyle": "none",
    "label": "paper",
    "zorder": 5,
}


def use_theme() -> None:
    """Give every later figure the study's fonts, colours and layout."""
    settings = {"figure.dpi": 100, "text.parse_math": False, "figure.constrained_layout.use": True}
    sns.set_theme("notebook", "whitegrid", PALETTE, font_scale=0.9, rc=settings)


def say(text: str) -> None:
    """Show Markdown. HTML tags and dollar signs in it stay text."""
    # A backslash would not do: Markdown removes it before JupyterLab looks for mathematics.
    text = text.replace("<", "&lt;").replace("$", "<span>&#36;</span>")
    display(Markdown(text.replace("\\\\", "<span>&#92;</span>")))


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
    """Return "0.032", or "< 0.001"."""
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def listing(items: Iterable[object], otherwise: str = "none") -> str:
    """Return "1, 2 and 3", or `otherwise` if there are no items."""
    texts = [str(item) for item in items]
    if not texts:
        return otherwise
    *others, last = texts
    return f"{', '.join(others)} and {last}" if others else last


def out_of(flags: Iterable[object], things: str = "") -> str:
    """Count the true flags: "3 of 4 settings", "all 4 settings" or "none of the 4 settings"."""
    values = [bool(flag) for flag in flags]
    count, total = sum(values), len(values)
    if total > 1 and count == 0:
        amount = f"none of the {total}"
    elif total > 1 and count == total:
        amount = "both" if total == 2 else f"all {total}"
    else:
        amount = f"{count} of {total}"
    return f"{amount} {things}".strip()


def points(share: float, signed: bool = False) -> str:
    """Write a difference between two shares out of 100: 0.025 is "2.5 points"."""
    return f"{100 * share:+.1f} points" if signed else f"{100 * share:.1f} points"


def with_interval(figures: tuple[float, float, float], digits: int | None = None) -> str:
    """A difference and its interval, out of 100: "+2.0 (+0.5 to +3.5)". With `digits`, out of 1."""
    if digits is None:
        gap, low, high = (f"{100 * figure:+.1f}" for figure in figures)
    else:
        gap, low, high = (f"{figure:+.{digits}f}" for figure in figures)
    if math.isnan(figures[1]):  # a mean over one data set
        return f"{gap} (no interval)"
    return f"{gap} ({low} to {high})"


def score_with_interval(figures: tuple[float, float, float]) -> str:
    """A score and its interval, out of 100: "62.0 (59.5 to 64.5)"."""
    score, low, high = (100 * figure for figure in figures)
    return f"{score:.1f} ({low:.1f} to {high:.1f})"


def side(low: float, high: float, above: str, below: str, neither: str) -> str:
    """Return `above` or `below` if the whole interval is on that side of zero, or `neither`."""
    if low > 0:
        return above
    if high < 0:
        return below
    return neither


def grid(rows: int, columns: int, width: float, height: float, **shared: Any) -> tuple[Figure, Any]:
    """Return a figure and its rows x columns axes, each `width` x `height` inches."""
    size = (columns * width, rows * height)
    return plt.subplots(rows, columns, figsize=size, squeeze=False, **shared)


def put_title(figure: Figure, title: str) -> None:
    """Write the title above the figure and its legend, in lines of about equal length."""
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    line_count = 1 + len(title) // int(figure.get_figwidth() * TITLE_CHARACTERS)
    lines = textwrap.fill(title.removesuffix("."), len(title) // line_count + 12)
    figure.text(0.01, 1 + 0.06 / figure.get_figheight(), lines, va="bottom", size=12, weight="bold")
    for legend in figure.legends:  # or it would move up, when the picture grows to hold the title
        legend.set_bbox_to_anchor((0, 0, 1, 1), figure.transFigure)


def legend_above(axes: Axes, columns: int = 5, every_panel: bool = False) -> None:
    """Give the figure one legend, from what these axes have drawn, or `every_panel` has."""
    panels = axes.figure.axes if every_panel else [axes]
    handles_by_label: dict[str, Any] = {}
    for panel in panels:
        handles, labels = panel.get_legend_handles_labels()
        handles_by_label.update(zip(labels, handles, strict=True))
    handles, labels = list(handles_by_label.values()), list(handles_by_label)
    options: dict[str, Any] = {"loc": "outside upper center", "frameon": False}
    axes.figure.legend(handles, labels, ncols=min(len(labels), columns), **options)
