"""The paper's Figure 2, in the forms that notebooks 00, 03 and 06 draw: tokens on a plane.

Each figure takes `points` from `qa.replication.tsne`: a row per token and `layer`, with its `x`,
`y` and `role`. `cosines` are an answer's mean cosines, from the first layer to the last.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from goldless.reporting.display import PALETTE, grid, legend_above

OUTCOME_COLORS = {"right": PALETTE[0], "wrong": PALETTE[1]}
CAPTION = "Each point is a token. The axes have no unit, and distances are only rough."
_CLEAR_RISE, _CLUSTERED = 0.1, 0.4  # of a mean cosine
TOKEN_STYLES = {
    "context": {"marker": ".", "color": "0.7", "s": 14},
    "question": {"marker": "D", "color": PALETTE[0], "s": 14},
    "gold answer": {"marker": "*", "color": PALETTE[3], "s": 80},
    "predicted answer": {"marker": "^", "color": "black", "s": 28},
    "gold and predicted": {"marker": "P", "color": PALETTE[2], "s": 55},
}


def on_one_answer(answer: str, cosines: Sequence[float]) -> str:
    """The title of one answer's figure: what its mean cosine does on the way up the layers."""
    first, last = cosines[0], cosines[-1]
    if np.isnan(last):
        return f"The answer is “{answer}”. It is a single token, so it has no mean cosine"
    if last <= first:
        change = "does not rise"
    elif last - first < _CLEAR_RISE:
        change = "rises only a little"
    elif last < _CLUSTERED:
        change = "rises, but stays low"
    else:
        change = "rises clearly"
    return (
        f"The mean cosine of the answer “{answer}” {change}: it goes from {first:.2f} in the first "
        f"layer to {last:.2f} in the last"
    )


def through_layers(points: pd.DataFrame, cosines: list[float]) -> Figure:
    """One question in a small panel per layer, with the `token`s of its answer named."""
    figure, axes = grid(math.ceil(len(cosines) / 3), 3, 3.5, 2.6)
    for ax, (layer, tokens) in zip(axes.flat, points.groupby("layer"), strict=False):
        _scatter(ax, tokens, _layer_title(layer, cosines))
        _name_in_margin(ax, _answer_tokens(tokens).head(10))
    figure.supxlabel(CAPTION, fontsize="medium")
    legend_above(axes[0, 0])
    return figure


def labelled_tokens(points: pd.DataFrame, cosines: list[float]) -> Figure:
    """One question in a large panel per layer, with every `token` named that there is room for."""
    layers = points.groupby("layer")
    figure, axes = grid(1, layers.ngroups, 6.2, 5.6)
    for ax, (layer, tokens) in zip(axes[0], layers, strict=True):
        _scatter(ax, tokens, _layer_title(layer, cosines))
        _name_in_margin(ax, tokens[tokens["role"] == "question"], on_left=True)
        _name_in_margin(ax, _answer_tokens(tokens))
        _name_where_there_is_room(ax, tokens[tokens["role"] == "context"])
    figure.supxlabel(CAPTION, fontsize="medium")
    legend_above(axes[0, 0])
    return figure


def right_and_wrong(points: dict[str, pd.DataFrame], title: str) -> Figure:
    """A row per question and a column per layer. `points` has the keys "right" and "wrong"."""
    layer_count = max(question["layer"].nunique() for question in points.values())
    figure, axes = grid(len(points), layer_count, 2.1, 2.4)
    for row, (outcome, question) in zip(axes, points.items(), strict=True):
        for ax, (layer, tokens) in zip(row, question.groupby("layer"), strict=True):
            _scatter(ax, tokens, f"layer {layer}")
        row[0].set_ylabel(f"{outcome} answer")
    figure.supxlabel(f"{title}. {CAPTION}", fontsize="medium")
    legend_above(axes[0, 0], every_panel=True)
    return figure


def last_layers(points: pd.DataFrame, title: str, cosines: pd.DataFrame | None = None) -> Figure:
    """The last layer alone: a column per domain's `name`, and a row per `kind` of answer.

    `cosines` are printed above the panels. It has a row per domain and a column per kind.
    """
    domains = sorted(points["name"].unique())
    outcomes = list(OUTCOME_COLORS)
    figure, axes = grid(2, len(domains), max(2.1, 9 / len(domains)), 2.4)
    last_layer = points[points["layer"] == points["layer"].max()]
    for (domain, outcome), tokens in last_layer.groupby(["name", "kind"]):
        cosine = "" if cosines is None else f"mean cosine {cosines.loc[domain, outcome]:.2f}"
        _scatter(axes[outcomes.index(outcome), domains.index(domain)], tokens, cosine)
    for ax in axes.flat:  # also those of a domain that has no such answer
        ax.set(xticks=[], yticks=[])
    for ax, domain in zip(axes[0], domains, strict=True):
        ax.set_title(f"{domain}\n{ax.get_title()}".strip())
    for ax, outcome in zip(axes[:, 0], outcomes, strict=True):
        ax.set_ylabel(f"{outcome} answer")
    figure.supxlabel(f"{title}. {CAPTION}", fontsize="medium")
    legend_above(axes[0, 0], every_panel=True)
    return figure


def _answer_tokens(tokens: pd.DataFrame) -> pd.DataFrame:
    return tokens[~tokens["role"].isin(["question", "context"])]


def _layer_title(layer: int, cosines: list[float]) -> str:
    cosine = cosines[layer - 1]
    if np.isnan(cosine):
        return f"layer {layer}"
    return f"layer {layer}: mean cosine {cosine:.2f}"


def _scatter(ax: Axes, tokens: pd.DataFrame, title: str) -> None:
    for role, style in TOKEN_STYLES.items():
        with_role = tokens[tokens["role"] == role]
        if not with_role.empty:
            ax.scatter(with_role["x"], with_role["y"], label=role, linewidths=0, **style)
    ax.set(xticks=[], yticks=[], title=title)


def _name_where_there_is_room(ax: Axes, tokens: pd.DataFrame) -> None:
    """Write each token beside its point, unless it would cover one that is already written."""
    font: dict[str, Any] = {"size": 8, "color": "0.45", "textcoords": "offset points"}
    occupied: list[Any] = []
    for row in tokens.itertuples():
        label = ax.annotate(row.token, (row.x, row.y), (3, 1), **font)
        box = label.get_window_extent()
        if box.count_overlaps(occupied):
            label.remove()
        else:
            occupied.append(box)


def _name_in_margin(ax: Axes, tokens: pd.DataFrame, on_left: bool = False) -> None:
    """List the tokens in a margin, with a line to each. In a cluster their names would overlap."""
    low, high = ax.get_xlim()
    margin = 0.28 * (high - low)
    if on_left:
        ax.set_xlim(low - margin, high)
        x, alignment = 0.02, "left"
    else:
        ax.set_xlim(low, high + margin)
        x, alignment = 0.98, "right"
    spacing = min(0.11, 0.9 / max(len(tokens), 1))
    for index, row in enumerate(tokens.sort_values("y").itertuples()):
        y = 0.5 + spacing * (index - (len(tokens) - 1) / 2)
        ax.annotate(
            row.token,
            (row.x, row.y),
            (x, y),
            textcoords="axes fraction",
            arrowprops={"arrowstyle": "-", "color": "0.75", "linewidth": 0.6},
            color=TOKEN_STYLES[row.role]["color"],
            ha=alignment,
        )
