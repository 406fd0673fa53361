"""Notebook 07: estimates of accuracy, with no labels and with a few."""

from collections.abc import Iterator

import pandas as pd

from goldless.qa.reporting.confidence import CRITERIA, in_words
from goldless.qa.trust import left_out
from goldless.qa.trust.judges import ALONE, CHECKED
from goldless.reporting.display import listing, out_of, points

ERRORS = ["mean_error", "worst_error", "mean_width"]
NAMES = {"thresholded": "ATC", ALONE: "trend, as they come", "always the mean": "a fixed guess"}


def panels(best: str) -> dict[str, str]:
    """The two methods of the figure, and their titles."""
    first = {left_out.TREND: "One reader (the trend)"}
    return first | {best: "Two readers" if best == CHECKED else "One reader, as they come"}


def on_estimates(estimates: pd.DataFrame, best: str) -> str:
    errors = estimates.loc[estimates["method"] == best, "error"]
    return (
        f"With no labels, our estimate of a reader's accuracy is off by {100 * errors.mean():.0f} "
        f"points on average, and by up to {100 * errors.max():.0f}"
    )


def errors(summary: pd.DataFrame) -> pd.DataFrame:
    return in_words(summary.replace({"method": NAMES}))


def on_the_trend(estimates: pd.DataFrame) -> str:
    wide = estimates.pivot_table("error", "data_set", "method")[[left_out.TREND, CHECKED]]
    worst = wide[left_out.TREND].idxmax()
    (trend, two), (rest, ours) = wide.loc[worst], wide.drop(worst).mean()
    return (
        f"The trend fails worst on {worst}, by {points(trend)}, where two readers miss by "
        f"{points(two)}. On the other data sets it misses by {points(rest)} on average, and two "
        f"readers by {points(ours)}."
    )


def doubts(estimates: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    seeming = estimates[estimates["method"] == CHECKED].set_index("data_set")["unanswerable"]
    truly = 1 - answers.groupby("data_set")["answerable"].mean()
    return pd.DataFrame({"the checker finds no answer": seeming}).assign(
        **{"there truly is none": truly}
    )


def worth(simulated: pd.DataFrame) -> pd.DataFrame:
    """Sum the simulations up over the data sets."""
    return simulated.groupby(["criterion", "labels", "method"], sort=False, as_index=False).agg(
        coverage=("coverage", "mean"),
        lowest_coverage=("coverage", "min"),
        width=("width", "mean"),
        worth=("worth", "mean"),
        accepted=("yield", "mean"),
        promise_kept=("promise_kept", "min"),
    )


def of_best(worth: pd.DataFrame, best: str, *columns: str) -> pd.DataFrame:
    return in_words(worth.loc[worth["method"] == best, ["criterion", "labels", *columns]])


def on_intervals(worth: pd.DataFrame, best: str) -> Iterator[str]:
    counts = sorted(worth["labels"].unique())
    rows = worth[worth["method"].eq(best) & worth["labels"].eq(counts[len(counts) // 2])]
    for row in rows.itertuples():
        yield (
            f"When right means {CRITERIA[row.criterion]}, {row.labels} labels give an interval of "
            f"±{50 * row.width:.1f} points, which holds the truth {row.coverage:.0%} of the time. "
            f"Without the confidences, that would take {row.worth:.0f} labels."
        )


def accepted(simulated: pd.DataFrame) -> pd.DataFrame:
    rows = simulated[simulated["criterion"] == "overlap"]
    wide = rows.pivot_table("yield", "data_set", "labels", sort=False)
    return wide.add_prefix("with ").add_suffix(" labels")


def on_accepted(shares: pd.DataFrame) -> str:
    most = shares.iloc[:, -1]
    return (
        f"Even {most.name}, under a tenth of the answers passes on "
        f"{out_of(most < 0.1, 'data sets')}. More than half passes on "
        f"{listing(most.index[most > 0.5])}."
    )


def on_refitting(curve: pd.DataFrame) -> str:
    areas = curve.groupby("data_set", sort=False)["auroc"]
    gains = areas.last() - areas.first()
    return (
        f"A domain's own labels help most on {gains.fillna(0).idxmax()}, where AUROC changes by "
        f"{gains.max():+.2f}. They add 0.02 or more on {out_of(gains >= 0.02, 'data sets')}"
    )


def on_warnings(drift: pd.DataFrame) -> str:
    warned = drift.loc[drift["warned"], "data_set"]
    return f"The tool would warn of {listing(warned, 'none of them')}."


def on_data_set(name: str, labels: int, rest: pd.DataFrame, kept: pd.DataFrame) -> str:
    """`rest` are the answers that got no label, and `kept` those of them that were accepted."""
    start = f"On {name}, a threshold from {labels} labels"
    if kept.empty:
        return f"{start} accepts nothing."
    return (
        f"{start} keeps {len(kept) / len(rest):.0%} of the other answers. Of those, "
        f"{kept['correct'].mean():.1%} are right, against {rest['correct'].mean():.1%} of all."
    )


def takeaways(summary: pd.DataFrame, best: str) -> Iterator[str]:
    for criterion, part in summary.groupby("criterion", sort=False):
        mean = part.set_index("method")["mean_error"]
        rival = mean.drop(best).idxmin()
        yield (
            f"When right means {CRITERIA[str(criterion)]}, our estimate with no labels is off by "
            f"{points(mean[best])} on average. The strongest baseline, "
            f"{NAMES.get(rival, rival)}, is off by {points(mean[rival])}."
            + " That is about a tie."
            * bool(abs(mean[rival] - mean[best]) < 0.01)
        )


def saved_estimates(estimates: pd.DataFrame) -> pd.DataFrame:
    keys = ["criterion", "data_set", "truth"]
    wide = estimates.pivot_table("estimate", keys, "method", sort=False).reset_index()
    return wide.rename(columns={"data_set": "domain"}).assign(whole=True)
