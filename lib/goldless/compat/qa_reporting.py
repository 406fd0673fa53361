"""A figure and a check that only copies of release 0.1's question answering notebooks use."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from goldless.reporting.claim import OURS, NamedClaim, threshold
from goldless.reporting.display import MARKERS, PALETTE, grid, legend_above
from goldless.reporting.nb06_confidence import MAIN_METHODS
from goldless.stats import proportion

METHODS = tuple(MAIN_METHODS)


def trend_figure(points: pd.DataFrame, curves: dict[str, Callable[[Any], float]]) -> Figure:
    """A panel per criterion: each domain's accuracy against its mean MaxProb, and the curve.

    A data set's first row is the whole of it. Its others are named "data set: domain".
    """
    figure, axes = grid(1, len(curves), 5, 4, sharey=True)
    x = np.linspace(0, 1, 50)
    data_sets = points["domain"].str.partition(": ")[0]
    for ax, (criterion, curve) in zip(axes[0], curves.items(), strict=True):
        ax.plot(x, x, color="0.3", linestyle="--", linewidth=1)
        ax.plot(x, [curve([value]) for value in x], color="black", label="trend")
        groups = points[points["criterion"] == criterion].groupby(data_sets, sort=False)
        for index, (name, rows) in enumerate(groups):
            style = {
                "marker": MARKERS[index % len(MARKERS)],
                "color": PALETTE[index % len(PALETTE)],
                "linestyle": "none",
            }
            ax.plot(rows["max_prob"][:1], rows["accuracy"][:1], ms=9, label=name, **style)
            ax.plot(rows["max_prob"][1:], rows["accuracy"][1:], ms=5, mfc="none", **style)
        ax.set(title=criterion, xlabel="mean MaxProb (hollow: one domain of a data set)")
    axes[0, 0].set_ylabel("share of answers right")
    legend_above(axes[0, 0], columns=6)
    return figure


def reader_claims(measures: pd.DataFrame) -> Iterator[NamedClaim]:
    """Each reader is right often enough to study. This checks a run, and is not in claims.csv."""
    for setting, rows in measures[measures["split"] != "sample"].groupby("setting", sort=False):
        rate, low, high = proportion(rows["exact"]).values()
        text = f"Ours: {setting}: exact match is above 5%, enough right answers to study"
        yield threshold(text, (rate, low, high), 0.05).named(OURS, "exact-match", setting)
