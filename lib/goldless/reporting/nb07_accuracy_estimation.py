"""Notebook 07: estimates of a reader's accuracy, with no labels and with a few.

`estimates` are rows of `method_scores.with_truth`, and `summary` of `method_scores.by_method`.
`simulated` has the results of `method_scores.simulate_labelling` for each criterion, data set,
method and number of `labels`. `best` names our method: two readers, or one in a run that had no
second.
"""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from goldless.reporting.claim import OURS, NamedClaim, direction, threshold
from goldless.reporting.display import (
    PALETTE,
    grid,
    legend_above,
    listing,
    out_of,
    points,
    side,
    with_interval,
)
from goldless.reporting.qa_claims import measured_mean
from goldless.reporting.qa_names import (
    AGREEMENT,
    CRITERIA,
    ONE_READER,
    SUPPORT,
    SUPPORTED_IF_ANSWERED,
    TREND,
    TWO_READERS,
    UNCORRECTED,
    spell_out_criteria,
)
from goldless.stats import student_mean

ERROR_COLUMNS = ["mean_error", "worst_error", "mean_width"]  # of `errors_table`
METHOD_LABELS = {
    "thresholded": "ATC",
    ONE_READER: "trend, as they come",
    "always the mean": "a fixed guess",
}
METHODS_WITH_CLAIMS = [
    TREND,
    "thresholded",
    "mean MaxProb",
    ONE_READER,
    AGREEMENT,
    "agreement, fitted",
    SUPPORTED_IF_ANSWERED,
    TWO_READERS,
]
USEFUL_ERROR = 0.03  # of an estimated accuracy, for every method and criterion


# With no labels


def panel_titles(best: str) -> dict[str, str]:
    """The two methods that `estimates_figure` shows, each with its title."""
    title = "Two readers" if best == TWO_READERS else "One reader, as they come"
    return {TREND: "One reader (the trend)", best: title}


def estimates_figure(table: pd.DataFrame, titles: dict[str, str]) -> Figure:
    """A panel per method, and a line per data set: its estimate, its interval and the truth."""
    table = table.sort_values("truth", ascending=False)
    height = 1.8 + 0.3 * table["data_set"].nunique()
    figure, axes = grid(1, len(titles), 4.8, height, sharex=True, sharey=True)
    for ax, (method, title) in zip(axes[0], titles.items(), strict=True):
        rows = table[table["method"] == method]
        names = rows["data_set"]
        style = {"color": PALETTE[0], "linewidth": 6, "alpha": 0.25, "label": "its interval"}
        ax.hlines(names, rows["low"], rows["high"], **style)
        ax.plot(rows["estimate"], names, "o", color=PALETTE[0], label="estimate, with no labels")
        ax.plot(rows["truth"], names, "D", color="black", ms=5, label="the truth")
        ax.set_title(
            f"{title}:\noff by {100 * rows['error'].mean():.0f} points on average,\n"
            f"and its interval holds on {rows['holds'].sum():.0f} of {len(rows)}"
        )
        ax.xaxis.set_major_formatter(PercentFormatter(1))
    axes[0, 0].invert_yaxis()
    figure.supxlabel("share of the reader's answers that is right", fontsize="medium")
    legend_above(axes[0, 0])
    return figure


def on_estimates(estimates: pd.DataFrame, best: str) -> str:
    """Our method's mean error and its worst."""
    errors = estimates.loc[estimates["method"] == best, "error"]
    return (
        f"With no labels, our estimate of a reader's accuracy is off by {100 * errors.mean():.0f} "
        f"points on average, and by up to {100 * errors.max():.0f}"
    )


def errors_table(summary: pd.DataFrame) -> pd.DataFrame:
    """The summary, with its methods and criteria called as in the notebook's text."""
    return spell_out_criteria(summary.replace({"method": METHOD_LABELS}))


def on_width(summary: pd.DataFrame, best: str) -> str:
    """How far our interval with no labels reaches to each side, by an F1 of at least 0.5."""
    rows = summary[summary["method"].eq(best) & summary["criterion"].eq("overlap")]
    reach = points(rows["mean_width"].item() / 2)
    return f"By {CRITERIA['overlap']}, our interval with no labels reaches ±{reach} on average."


def on_the_trend(estimates: pd.DataFrame) -> str:
    """The trend's error beside two readers': on its worst data set, and on all the others."""
    errors = estimates.pivot_table("error", "data_set", "method")
    worst = errors[TREND].idxmax()
    there = errors.loc[worst]
    elsewhere = errors.drop(worst).mean()
    return (
        f"The trend fails worst on {worst}, by {points(there[TREND])}, where two readers miss by "
        f"{points(there[TWO_READERS])}. On the other data sets it misses by "
        f"{points(elsewhere[TREND])} on average, and two readers by "
        f"{points(elsewhere[TWO_READERS])}."
    )


def unanswerable_table(estimates: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    """Per data set: the share of questions that seem to have no answer, and the true share."""
    by_checker = estimates[estimates["method"] == TWO_READERS].set_index("data_set")
    table = pd.DataFrame({"the checker finds no answer": by_checker["unanswerable"]})
    table["there truly is none"] = 1 - answers.groupby("data_set")["answerable"].mean()
    return table


def by_sureness_table(truth: pd.DataFrame) -> pd.DataFrame:
    """Per data set, surest first: how often answers of about the same support are right.

    `truth` has the column SUPPORT. Only questions that have an answer count towards the shares.
    """
    answerable = truth[truth["answerable"]]
    is_backed = answerable[SUPPORT] > 0.5

    def share_right(rows: pd.DataFrame) -> pd.Series:
        return rows.groupby("data_set")["overlap"].mean()

    columns = {
        "mean MaxProb": truth.groupby("data_set")["max_prob"].mean(),
        "right, if the support is above 0.5": share_right(answerable[is_backed]),
        "right, if it is not": share_right(answerable[~is_backed]),
    }
    table = pd.DataFrame(columns).rename_axis("data_set")
    return table.sort_values("mean MaxProb", ascending=False)


def on_correction(estimates: pd.DataFrame) -> str:
    """For each meaning of right: the errors with the correction for the whole file, and without."""
    sentences = []
    for criterion, rows in estimates.groupby("criterion", sort=False):
        errors = rows.pivot_table("error", "data_set", "method")
        if UNCORRECTED not in errors or errors[UNCORRECTED].equals(errors[TWO_READERS]):
            return (
                "This run has no correction. That takes many data sets that are unlike each other."
            )
        before, after = errors[UNCORRECTED], errors[TWO_READERS]
        sentences.append(
            f"When right means {CRITERIA[str(criterion)]}, the correction takes the mean error "
            f"from {100 * before.mean():.1f} to {points(after.mean())}, a change of "
            f"{with_interval(student_mean(after - before))}. The worst goes from "
            f"{100 * before.max():.1f} ({before.idxmax()}) to {100 * after.max():.1f} "
            f"({after.idxmax()})."
        )
    return " ".join(sentences)


# With a few labels


def worth_table(simulated: pd.DataFrame) -> pd.DataFrame:
    """Sum the simulations up over the data sets, per criterion, number of labels and method."""
    return simulated.groupby(["criterion", "labels", "method"], sort=False, as_index=False).agg(
        coverage=("coverage", "mean"),
        lowest_coverage=("coverage", "min"),
        width=("width", "mean"),
        worth=("worth", "mean"),
        accepted=("yield", "mean"),
        promise_kept=("promise_kept", "min"),
    )


def best_method_table(worth: pd.DataFrame, best: str, *columns: str) -> pd.DataFrame:
    """These columns of `worth_table`, for our method alone."""
    return spell_out_criteria(worth.loc[worth["method"] == best, ["criterion", "labels", *columns]])


def _margins(simulated: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """Half the interval's width on each data set: with the confidences, and from labels alone."""
    return simulated["width"] / 2, simulated["width_alone"] / 2


def on_margins(simulated: pd.DataFrame) -> str:
    """What the confidences take off the interval, at the number of labels nearest to 100."""
    count = min(simulated["labels"], key=lambda labels: abs(labels - 100))
    rows = simulated[simulated["labels"].eq(count) & simulated["criterion"].eq("overlap")]
    ours, alone = _margins(rows)
    return (
        f"By {CRITERIA['overlap']}, {count} labels alone give ±{points(alone.mean())}, and with "
        f"the confidences ±{100 * ours.mean():.1f}. Over the data sets, that saves "
        f"{with_interval(student_mean(alone - ours))}."
    )


def accepted_table(simulated: pd.DataFrame) -> pd.DataFrame:
    """The share of answers accepted, with a row per data set and a column per number of labels."""
    rows = simulated[simulated["criterion"] == "overlap"]
    wide = rows.pivot_table("yield", "data_set", "labels", sort=False)
    return wide.add_prefix("with ").add_suffix(" labels")


def on_accepted(shares: pd.DataFrame) -> str:
    """Where little is accepted and where much is, in the last column of `accepted_table`."""
    accepted = shares.iloc[:, -1]
    return (
        f"Even {accepted.name}, under a tenth of the answers passes on "
        f"{out_of(accepted < 0.1, 'data sets')}. More than half passes on "
        f"{listing(accepted.index[accepted > 0.5])}."
    )


def on_data_set(name: str, labels: int, rest: pd.DataFrame, kept: pd.DataFrame) -> str:
    """What a threshold keeps. `rest` are the unlabelled answers, and `kept` those accepted."""
    subject = f"On {name}, a threshold from {labels} labels"
    if kept.empty:
        return f"{subject} accepts nothing."
    return (
        f"{subject} keeps {len(kept) / len(rest):.0%} of the other answers. Of those, "
        f"{kept['correct'].mean():.1%} are right, against {rest['correct'].mean():.1%} of all."
    )


def on_refitting(curve: pd.DataFrame) -> str:
    """What the calibrator's AUROC gains from the fewest labels of a domain to the most."""
    auroc = curve.groupby("data_set", sort=False)["auroc"]
    gains = auroc.last() - auroc.first()
    return (
        f"A domain's own labels help most on {gains.fillna(0).idxmax()}, where AUROC changes by "
        f"{gains.max():+.2f}. They add 0.02 or more on {out_of(gains >= 0.02, 'data sets')}"
    )


def on_warnings(drift: pd.DataFrame) -> str:
    """Which data sets the tool would call strange."""
    warned = drift.loc[drift["warned"], "data_set"]
    return f"The tool would warn of {listing(warned, 'none of them')}."


def takeaways(
    summary: pd.DataFrame, best: str, estimates: pd.DataFrame | None = None
) -> Iterator[str]:
    """For each meaning of right: our mean error with no labels, beside the strongest baseline's.

    With the `estimates`, the difference gets Student's interval over the data sets.
    """
    for criterion, rows in summary.groupby("criterion", sort=False):
        errors = rows.set_index("method")["mean_error"]
        rival = errors.drop([best, UNCORRECTED], errors="ignore").idxmin()
        text = (
            f"When right means {CRITERIA[str(criterion)]}, our estimate with no labels is off by "
            f"{points(errors[best])} on average. The strongest baseline, "
            f"{METHOD_LABELS.get(rival, rival)}, is off by {points(errors[rival])}."
        )
        if estimates is not None:
            each = estimates[estimates["criterion"] == criterion]
            each = each.pivot_table("error", "data_set", "method")
            saved = student_mean(each[rival] - each[best])
            verdict = side(*saved[1:], "a clear gain", "a clear loss", "within chance")
            text += f" The saving of {with_interval(saved)} is {verdict}."
        elif abs(errors[rival] - errors[best]) < 0.01:
            text += " That is about a tie."
        yield text


def on_intervals(worth: pd.DataFrame, best: str) -> Iterator[str]:
    """For each meaning of right: our interval from the middle one of the numbers of labels."""
    counts = sorted(worth["labels"].unique())
    middle_count = counts[len(counts) // 2]
    for row in worth[worth["method"].eq(best) & worth["labels"].eq(middle_count)].itertuples():
        yield (
            f"When right means {CRITERIA[row.criterion]}, {row.labels} labels give an interval of "
            f"±{50 * row.width:.1f} points, which holds the truth {row.coverage:.0%} of the time. "
            f"Without the confidences, that would take {row.worth:.0f} labels."
        )


def estimation_table(estimates: pd.DataFrame) -> pd.DataFrame:
    """estimation.csv: a row per criterion and data set, with the truth and a column per method.

    Release 0.1 also had rows for parts of a data set, which `whole` tells apart.
    """
    keys = ["criterion", "data_set", "truth"]
    wide = estimates.pivot_table("estimate", keys, "method", sort=False).reset_index()
    return wide.rename(columns={"data_set": "domain"}).assign(whole=True)


# Claims


def estimation_claims(table: pd.DataFrame) -> Iterator[NamedClaim]:
    """Ours, from estimation.csv: each method's mean error is below `USEFUL_ERROR`."""
    for criterion, rows in table[table["whole"]].groupby("criterion", sort=False):
        for method in rows.columns.intersection(METHODS_WITH_CLAIMS):
            text = (
                f"Ours: with no labels, the mean error of '{method}' in {criterion} accuracy is "
                f"below {USEFUL_ERROR}"
            )
            errors = (rows[method] - rows["truth"]).abs()
            claim = threshold(text, measured_mean(errors), USEFUL_ERROR, above=False)
            yield claim.named(OURS, "estimate", criterion, method)
            if TWO_READERS in rows and method != TWO_READERS:
                text = f"Ours: two readers miss the {criterion} accuracy by less than '{method}'"
                saved = student_mean(errors - (rows[TWO_READERS] - rows["truth"]).abs())
                yield direction(text, saved).named(OURS, "estimate-lead", criterion, method)


def interval_claims(table: pd.DataFrame) -> Iterator[NamedClaim]:
    """Ours, from label_intervals.csv: the intervals cover, and the confidences narrow them."""
    means = table.groupby("data_set")[["coverage", "width", "width_alone"]].mean()
    text = "Ours: prediction-powered intervals cover more than 93% of the time"
    yield threshold(text, measured_mean(means["coverage"]), 0.93).named(OURS, "interval-coverage")
    text = "Ours: their width, as a share of that from the labels alone, is below 1"
    relative_width = measured_mean(means["width"] / means["width_alone"])
    yield threshold(text, relative_width, 1, above=False).named(OURS, "interval-width")


def margin_claims(table: pd.DataFrame) -> Iterator[NamedClaim]:
    """Ours, from label_intervals.csv: with 100 labels, the confidences narrow the interval."""
    for criterion, rows in table[table["labels"] == 100].groupby("criterion", sort=False):
        ours, alone = _margins(rows)
        for method, margin in {"labels and confidences": ours, "labels alone": alone}.items():
            text = f"Ours: by {method}, 100 labels give the {criterion} accuracy to within 0.1"
            claim = threshold(text, measured_mean(margin), 0.1, above=False)
            yield claim.named(OURS, "margin", criterion, method)
        text = f"Ours: the confidences narrow that margin on the {criterion} accuracy"
        saved = student_mean(alone - ours)
        yield direction(text, saved).named(OURS, "margin-lead", criterion, "labels alone")


def label_worth_claims(table: pd.DataFrame) -> Iterator[NamedClaim]:
    """Ours, from acceptance.csv: labels with confidences are worth more than as many without."""
    if "worth" not in table:  # as in release 0.1
        return
    for (criterion, labels), rows in table.groupby(["criterion", "labels"], sort=False):
        text = f"Ours: by {criterion}, {labels} labels with scores are worth more plain ones"
        claim = threshold(text, measured_mean(rows["worth"]), rows["labels"].iloc[0])
        yield claim.named(OURS, "label-worth", criterion, labels)
