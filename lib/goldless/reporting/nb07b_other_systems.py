"""Notebook 07b's figure, tables and sentences. They see both the study and the tool."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from goldless.qa.reporting import confidence
from goldless.qa.trust import trials
from goldless.reporting.display import PALETTE, grid, legend_above, out_of, points
from goldless.tools.answers import comparison
from goldless.tools.answers.public_trials import FINANCE

SHARES = ["truth", "estimate", "low", "high"]
BETTER, WORSE, NONE = "named the better", "named the worse", "named none"


def in_words(table: pd.DataFrame) -> pd.DataFrame:
    criteria = table["criterion"].mask(table["data_set"] == FINANCE, "its authors' verdict")
    return confidence.in_words(table.assign(criterion=criteria))


def table(systems: pd.DataFrame) -> pd.DataFrame:
    return in_words(systems.drop(columns="error")).rename(columns={"holds": "holds_the_truth"})


def figure(systems: pd.DataFrame) -> Figure:
    """A line per system: how well its answers are sorted, and its estimate beside the truth."""
    rows = systems[systems["criterion"] == "overlap"]
    names = rows["data_set"] + ": " + rows["system"]
    drawn, ((left, right),) = grid(1, 2, 5.5, 1.3 + 0.27 * len(rows), sharey=True)
    left.axvline(0.5, color="0.3", linestyle="--", linewidth=1)
    left.plot(rows["AUROC"], names, "s", color=PALETTE[1])
    left.set(xlabel="AUROC (dashed: guessing)", xlim=(0.3, 1.02))
    style = {"color": PALETTE[0], "linewidth": 6, "alpha": 0.25, "label": "its interval"}
    right.hlines(names, rows["low"], rows["high"], **style)
    right.plot(rows["estimate"], names, "o", color=PALETTE[0], label="estimate, with no labels")
    right.plot(rows["truth"], names, "D", color="black", ms=5, label="the truth")
    right.set(xlabel="share of the system's answers that is right")
    right.xaxis.set_major_formatter(PercentFormatter(1))
    left.invert_yaxis()
    legend_above(right)
    return drawn


def on_estimates(systems: pd.DataFrame) -> str:
    rows = systems[systems["criterion"] == "overlap"]
    return (
        f"The judge's AUROC is above 0.8 for {out_of(rows['AUROC'] > 0.8, 'sets of answers')}. "
        f"Its estimate of the accuracy is too low for {out_of(rows['estimate'] < rows['truth'])}"
    )


def orders(systems: pd.DataFrame) -> pd.DataFrame:
    return in_words(trials.order_of_systems(systems))


def named(answers: pd.DataFrame) -> pd.DataFrame:
    """Count the tool's verdicts on pairs of systems, as if all their answers could be checked."""

    def verdict(two: pd.DataFrame) -> str:
        means = two.groupby("system")[["p_correct", "correct"]].mean()
        leader = means["p_correct"].idxmax()
        if not comparison.best_without_marks(two.assign(row=two["id"], checkable=True), leader):
            return NONE
        return BETTER if leader == means["correct"].idxmax() else WORSE

    pairs = pd.concat(two.head(1).assign(verdict=verdict(two)) for two in trials.pairs(answers))
    counts = pairs.groupby(["criterion", "data_set", "verdict"]).size().unstack(fill_value=0)
    return in_words(counts.reindex(columns=[BETTER, WORSE, NONE], fill_value=0).reset_index())


def on_named(counts: pd.DataFrame) -> str:
    better, worse, none = counts[[BETTER, WORSE, NONE]].sum()
    return (
        f"In {better + worse + none} comparisons of two systems, the tool names the better one "
        f"{better} times, the worse one {worse} times, and neither {none} times."
    )


def with_labels(answers: pd.DataFrame, count: int, seed: int) -> pd.DataFrame:
    rows = []
    for name, own in answers[answers["data_set"] == FINANCE].groupby("system", sort=False):
        scores, right = own["p_correct"].to_numpy(float), own["correct"].to_numpy(bool)
        found = trials.simulate(scores, right, count, 500, (0.9, 0.9), seed=seed)
        rows.append((name, count, found["coverage"], found["worth"]))
    return pd.DataFrame(rows, columns=["system", "labels", "coverage", "worth"])


def of_corpus(answers: pd.DataFrame) -> pd.DataFrame:
    return table(trials.by_system(answers)).drop(columns="system")


def on_corpus(answers: pd.DataFrame) -> str:
    excess = trials.by_system(answers).eval("estimate - truth").mean()
    return (
        f"The tool searched {answers['documents'].max():,} paragraphs. For "
        f"{answers['own_document'].mean():.0%} of the questions, it used the one that the question "
        f"was written for. Its estimate is too {'high' if excess > 0 else 'low'}, by "
        f"{points(abs(excess))} on average."
    )


def takeaways(systems: pd.DataFrame) -> Iterator[str]:
    is_finance = systems["data_set"] == FINANCE
    means = systems[~is_finance].groupby("criterion")["AUROC"].mean()
    if len(means):
        yield (
            f"On other readers' spans, the judge's mean AUROC is {means['overlap']:.2f} when right "
            f"means {confidence.CRITERIA['overlap']}, and {means['exact']:.2f} by exact "
            "match. Guessing scores 0.5."
        )
    yield (
        "On FinanceBench's answers, many of which need arithmetic, its mean AUROC is "
        f"{systems.loc[is_finance, 'AUROC'].mean():.2f}."
    )
