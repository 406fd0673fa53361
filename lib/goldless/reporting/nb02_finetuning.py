"""Notebook 02: what training did to the readers' losses and scores.

A `run` here is one training. Its `losses` have a row per training batch and per check on dev.
"""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from goldless.reporting.display import PALETTE, grid, legend_above, listing, side
from goldless.stats import clustered_mean

PERCENT_COLUMNS = ["before", "after", "gain", "low", "high"]  # of `gains_table`


def on_training(losses: pd.DataFrame, name: str) -> str:
    """How much of the data set `name` one run trained on."""
    totals = losses.max(numeric_only=True)
    return (
        f"It trained on {totals.questions:,.0f} of the {totals.available:,.0f} {name} questions. "
        f"That was {totals.tokens:,.0f} tokens, in {totals.step:,.0f} steps."
    )


def losses_table(by_run: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Stack the runs' losses, with each one's name in the column `run`."""
    tables = [losses.assign(run=name) for name, losses in by_run.items()]
    return pd.concat(tables).drop(columns=["questions", "available"])


def losses_figure(curves: pd.DataFrame) -> Figure:
    """A panel per run of `losses_table`: its training and dev loss, against the tokens seen."""
    runs = curves.groupby("run", sort=False)
    figure, axes = grid(1, runs.ngroups, 5, 3.4)
    for ax, (name, rows) in zip(axes[0], runs, strict=True):
        train = rows[rows["split"] == "train"]
        dev = rows[rows["split"] == "dev"]
        window = max(len(train) // 10, 1)
        running_mean = train["loss"].rolling(window, center=True, min_periods=1).mean()
        ax.plot(train["tokens"], train["loss"], ".", color="0.7", label="training batch")
        ax.plot(train["tokens"], running_mean, color=PALETTE[0], label="running mean")
        ax.plot(dev["tokens"], dev["loss"], "o-", color=PALETTE[1], label="dev questions")
        ax.set(title=name, xlabel="tokens trained on", ylabel="cross-entropy")
        ax.set_ylim(0, 1.1 * rows["loss"].max())
        ax.xaxis.set_major_formatter("{x:,.0f}")
        ax.locator_params(axis="x", nbins=5)
    legend_above(axes[0, 0])
    return figure


def on_losses(losses: pd.DataFrame) -> str:
    """Whether every run's dev loss ends below where it began."""
    dev_losses = losses[losses["split"] == "dev"].groupby("run", sort=False)["loss"]
    fell = dev_losses.last() < dev_losses.first()
    if fell.all():
        return "Training lowers the loss, also on dev questions that it does not train on"
    return f"The loss on dev questions does not fall for {listing(fell.index[~fell])}"


def gains_table(by_run: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """A row per run and score: its mean before and after training, and the gain.

    Each run's table has a row per test question. The gain's 95% interval, from `low` to `high`,
    comes from resampling whole contexts.
    """
    rows = []
    for name, answers in by_run.items():
        for score, column in [("exact match", "exact"), ("F1", "f1")]:
            before = answers[f"{column}_before"].astype(float)
            after = answers[f"{column}_after"].astype(float)
            gain = clustered_mean(after - before, list(answers["context"]))
            rows.append((name, len(answers), score, before.mean(), after.mean(), *gain.values()))
    return pd.DataFrame(rows, columns=["run", "questions", "score", *PERCENT_COLUMNS])


def on_gains(scores: pd.DataFrame) -> Iterator[str]:
    """A sentence per run of `gains_table`: whether its change in F1 is more than chance."""
    for row in scores[scores["score"] == "F1"].itertuples():
        verdict = side(row.low, row.high, "a clear gain", "a clear loss", "within chance")
        yield (
            f"{row.run}: training takes F1 from {row.before:.1%} to {row.after:.1%}. On "
            f"{row.questions:,} test questions, that is {verdict}."
        )
