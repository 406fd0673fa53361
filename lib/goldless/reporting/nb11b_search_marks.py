"""Notebook 11b: what a few marks buy, and whether the tool's words are true.

`trials` has a row for each simulated person, `collection`, share of `wrong` marks, `way` to pick
them and number of `marks`. `means` is its `means_table`. `methods` is notebook 11's label_free.csv.
"""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from goldless.reporting.claim import OURS, NamedClaim, threshold
from goldless.reporting.display import MARKERS, PALETTE, grid, legend_above, out_of
from goldless.reporting.figures import TAU_AND_REGRET_LABELS
from goldless.reporting.nb11_search_validity import GOOD_COVERAGE, tau_and_regret_claims
from goldless.search.evaluation.marking_trials import CHOSEN
from goldless.stats import student_mean

USUAL_MARKS = 100  # the number that the sentences speak of
# The columns of `certainty_table` that are shown in %.
SHARES = ["names_one", "right_when_one", "holds_the_best", "settled"]


def means_table(trials: pd.DataFrame) -> pd.DataFrame:
    """The means over the simulated people."""
    keys = ["collection", "wrong", "way", "marks"]
    return trials.groupby(keys, sort=False, as_index=False).mean()


def with_usual_marks(table: pd.DataFrame) -> pd.DataFrame:
    """The rows whose number of marks is the nearest to `USUAL_MARKS`."""
    nearest = min(table["marks"], key=lambda count: abs(count - USUAL_MARKS))
    return table[table["marks"] == nearest]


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


def comparison_table(means: pd.DataFrame, methods: pd.DataFrame) -> pd.DataFrame:
    """Each way of spending about a hundred marks, above the methods that need none."""
    with_marks = with_usual_marks(means).rename(columns={"way": "method"})
    rows = pd.concat([with_marks, methods.assign(marks=0)])
    table = rows.groupby(["method", "marks"], sort=False).agg(
        mean_tau=("tau", "mean"), mean_regret=("regret", "mean"), worst_regret=("regret", "max")
    )
    return table.reset_index()


def regrets_table(means: pd.DataFrame) -> pd.DataFrame:
    """The regret after about a hundred marks, with a row per collection and a column per way."""
    regrets = with_usual_marks(means).pivot_table("regret", "collection", "way", sort=False)
    return regrets.add_prefix("regret, ").reset_index()


def on_worst(means: pd.DataFrame) -> str:
    """Count the collections on which chosen marks do well, and name the worst."""
    regrets = with_usual_marks(means[means["way"] == CHOSEN]).set_index("collection")["regret"]
    return (
        f"The regret is under 0.02 on {out_of(regrets < 0.02, 'collections')}. It is highest on "
        f"{regrets.idxmax()}, at {regrets.max():.3f}."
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


def certainty_table(trials: pd.DataFrame) -> pd.DataFrame:
    """How often each of the tool's statements is made, and how often it is true."""

    def summarise(rows: pd.DataFrame) -> pd.Series:
        names_one, is_settled = rows["named"] == 1, rows["settled"] == 1
        return pd.Series(
            {
                "systems_named": rows["named"].mean(),
                "holds_the_best": rows["holds"].mean(),
                "names_one": names_one.mean(),
                "right_when_one": rows.loc[names_one, "holds"].mean(),
                "settled": is_settled.mean(),
                "regret_if_settled": rows.loc[is_settled, "regret"].mean(),
            }
        )

    chosen = trials[trials["way"] == CHOSEN]
    return chosen.groupby(["wrong", "marks"]).apply(summarise).reset_index()


def on_certainty(trials: pd.DataFrame) -> str:
    """Say how often the systems that the tool names hold the best, after careful chosen marks."""
    rows = with_usual_marks(trials[trials["way"].eq(CHOSEN) & trials["wrong"].eq(0)])
    coverage = rows.groupby("collection")["holds"].mean()
    return (
        f"After {rows['marks'].max()} marks, the tool names {rows['named'].mean():.1f} systems as "
        f"possibly the best. The best is among them {coverage.mean():.0%} of the time, and "
        f"{coverage.min():.0%} on the worst collection."
    )


def qrels_table(trials: pd.DataFrame) -> pd.DataFrame:
    """The same promise by the number of fully judged queries. `trials` is qrels_trials.parquet."""
    return trials.groupby("queries", as_index=False).agg(
        systems_named=("named", "mean"), holds_the_best=("holds", "mean")
    )


def marks_claims(table: pd.DataFrame) -> Iterator[NamedClaim]:
    """Ours, for each way and number of marks in `means_table`: tau is good and regret is small.

    Where a way names the systems that may be the best, they nearly always hold it.
    """
    for (wrong, count, way), rows in table.groupby(["wrong", "marks", "way"], sort=False):
        subject, prefix = f"{count} marks on {way}", "marks"
        if wrong:
            subject, prefix = f"{subject}, {wrong:.0%} of them wrong", "noisy-marks"
        yield from tau_and_regret_claims(subject, rows, prefix, count, way)
        if rows["holds"].notna().any():
            text = (
                f"Ours: {subject}: the named systems hold the best in more than {GOOD_COVERAGE} "
                "of the cases"
            )
            mean, low, high = student_mean(rows["holds"])
            claim = threshold(text, (mean, low, min(high, 1)), GOOD_COVERAGE)
            yield claim.named(OURS, f"{prefix}-hold", count)
