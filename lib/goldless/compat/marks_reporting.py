"""The figure and sentences of release 0.2's notebook 11b, which had no intervals."""

import pandas as pd
from matplotlib.figure import Figure

from goldless.reporting.display import MARKERS, PALETTE, grid, legend_above
from goldless.reporting.figures import TAU_AND_REGRET_LABELS
from goldless.reporting.nb11b_search_marks import with_usual_marks
from goldless.search.evaluation.marking_trials import CHOSEN


def best_without_marks(methods: pd.DataFrame) -> tuple[str, pd.Series]:
    """A label, and the mean tau and regret, of the method with the least regret that has a tau."""
    means = methods.groupby("method")[["tau", "regret"]].mean().dropna()
    name = means["regret"].idxmin()
    return f"best with no marks: {name}", means.loc[name]


def marks_figure(means: pd.DataFrame, baseline: tuple[str, pd.Series]) -> Figure:
    """Mean tau and regret against the number of marks, with `best_without_marks` dashed."""
    figure, axes = grid(1, 2, 5.4, 3.7)
    baseline_label, baseline_means = baseline
    for ax, (measure, label) in zip(axes[0], TAU_AND_REGRET_LABELS.items(), strict=True):
        for index, (way, rows) in enumerate(means.groupby("way", sort=False)):
            curve = rows.groupby("marks")[measure].mean()
            ax.plot(curve, marker=MARKERS[index], color=PALETTE[index], label=way)
        level = baseline_means[measure]
        ax.axhline(level, color="0.3", linestyle="--", linewidth=1, label=baseline_label)
        ax.set(xlabel="marks", ylabel=label.replace(" (", "\n("), xticks=means["marks"].unique())
    axes[0, 1].set_ylim(bottom=0)
    legend_above(axes[0, 0])
    return figure


def on_marks(means: pd.DataFrame, methods: pd.DataFrame) -> str:
    """Set the regret of chosen marks beside the best other way's, and the best with no marks."""
    rows = with_usual_marks(means)
    regrets = rows.groupby("way")["regret"].mean()
    rival = regrets.drop(CHOSEN).idxmin()
    without_marks = methods.groupby("method")["regret"].mean().min()
    return (
        f"After {rows['marks'].max()} chosen marks, the choice of system loses "
        f"{regrets[CHOSEN]:.3f} in nDCG@10 on average. As many marks on {rival} lose "
        f"{regrets[rival]:.3f}, and the best method with no marks {without_marks:.3f}"
    )


def on_order(means: pd.DataFrame, methods: pd.DataFrame) -> str:
    """Say whether chosen marks order the systems better than any method with no marks."""
    with_marks = with_usual_marks(means[means["way"] == CHOSEN])["tau"].mean()
    without_marks = methods.groupby("method")["tau"].mean().max()
    verdict = "above" if with_marks > without_marks else "no better than"
    return (
        f"For the order of all the systems, those marks reach a mean tau of {with_marks:.2f}. "
        f"That is {verdict} the best method with no marks, at {without_marks:.2f}."
    )


def on_mistakes(means: pd.DataFrame) -> str:
    """Compare the most careful people's chosen marks with the most careless people's."""
    rows = with_usual_marks(means[means["way"] == CHOSEN])
    by_share_wrong = rows.groupby("wrong")[["tau", "regret"]].mean()
    careful, careless = by_share_wrong.iloc[0], by_share_wrong.iloc[-1]
    return (
        f"With {by_share_wrong.index[-1]:.0%} of the marks wrong, mean tau goes from "
        f"{careful['tau']:.2f} to {careless['tau']:.2f}, and mean regret from "
        f"{careful['regret']:.3f} to {careless['regret']:.3f}"
    )
