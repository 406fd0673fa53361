"""Notebook 07b: how well `goldless qa` judges the answers that other systems have published.

`answers` has a row per data set, criterion, system and question, with the tool's `p_correct` and
whether the answer is `correct`. `systems` sums those up, as `method_scores.by_system` does.
"""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from goldless.qa.trust import method_scores
from goldless.reporting import qa_names
from goldless.reporting.claim import OURS, NamedClaim, direction, threshold
from goldless.reporting.display import PALETTE, grid, legend_above, out_of, points, with_interval
from goldless.reporting.qa_claims import measured_mean
from goldless.reporting.qa_names import CRITERIA, FINANCE_BENCH
from goldless.stats import student_mean
from goldless.tools.answers.estimate import best_without_marks

PERCENT_COLUMNS = ["truth", "estimate", "low", "high"]  # of `systems_table`
BETTER, WORSE, NONE = "named the better", "named the worse", "named none"


def spell_out_criteria(table: pd.DataFrame) -> pd.DataFrame:
    """Say what right means in each row. FinanceBench has a meaning of its own."""
    criteria = table["criterion"].mask(table["data_set"] == FINANCE_BENCH, "its authors' verdict")
    return qa_names.spell_out_criteria(table.assign(criterion=criteria))


def systems_figure(systems: pd.DataFrame) -> Figure:
    """A line per system: how well its answers are sorted, and its estimate beside the truth."""
    rows = systems[systems["criterion"] == "overlap"]
    names = rows["data_set"] + ": " + rows["system"]
    figure, ((left, right),) = grid(1, 2, 5.5, 1.3 + 0.27 * len(rows), sharey=True)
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
    return figure


def on_estimates(systems: pd.DataFrame) -> str:
    """For how many systems the judge sorts well, and for how many it estimates too low."""
    rows = systems[systems["criterion"] == "overlap"]
    return (
        f"The judge's AUROC is above 0.8 for {out_of(rows['AUROC'] > 0.8, 'sets of answers')}. "
        f"Its estimate of the accuracy is too low for {out_of(rows['estimate'] < rows['truth'])}"
    )


def systems_table(systems: pd.DataFrame) -> pd.DataFrame:
    """The numbers behind `systems_figure`, for both meanings of right."""
    table = spell_out_criteria(systems.drop(columns="error"))
    return table.rename(columns={"holds": "holds_the_truth"})


def orders_table(systems: pd.DataFrame) -> pd.DataFrame:
    """Per data set and criterion: Kendall's tau between the estimates and the true accuracies."""
    return spell_out_criteria(method_scores.order_of_systems(systems))


def winners_table(answers: pd.DataFrame) -> pd.DataFrame:
    """Count the pairs of systems in which the tool names the better one, the worse one, or none."""
    verdicts = pd.concat(
        pair.head(1).assign(verdict=_verdict_on_pair(pair))
        for pair in method_scores.pairs_of_systems(answers)
    )
    counts = verdicts.groupby(["criterion", "data_set", "verdict"]).size().unstack(fill_value=0)
    counts = counts.reindex(columns=[BETTER, WORSE, NONE], fill_value=0)
    return spell_out_criteria(counts.reset_index())


def _verdict_on_pair(answers: pd.DataFrame) -> str:
    """Apply the tool's rule to two systems, as if all of their answers could be checked."""
    means = answers.groupby("system")[["p_correct", "correct"]].mean()
    leader = means["p_correct"].idxmax()
    if not best_without_marks(answers.assign(row=answers["id"], checkable=True), leader):
        return NONE
    return BETTER if leader == means["correct"].idxmax() else WORSE


def on_winners(counts: pd.DataFrame) -> str:
    """The totals of `winners_table`."""
    better, worse, none = counts[[BETTER, WORSE, NONE]].sum()
    return (
        f"In {better + worse + none} comparisons of two systems, the tool names the better one "
        f"{better} times, the worse one {worse} times, and neither {none} times."
    )


def few_labels_table(answers: pd.DataFrame, count: int, seed: int) -> pd.DataFrame:
    """Per system of FinanceBench: the coverage and worth of `count` labels, over 500 draws."""
    finance = answers[answers["data_set"] == FINANCE_BENCH]
    rows = []
    for system, judged in finance.groupby("system", sort=False):
        scores, right = judged["p_correct"].to_numpy(float), judged["correct"].to_numpy(bool)
        result = method_scores.simulate_labelling(scores, right, count, 500, (0.9, 0.9), seed=seed)
        rows.append((system, count, result["coverage"], result["worth"]))
    return pd.DataFrame(rows, columns=["system", "labels", "coverage", "worth"])


def corpus_table(answers: pd.DataFrame) -> pd.DataFrame:
    """`systems_table` for the tool's own answers to questions that came without a passage."""
    return systems_table(method_scores.by_system(answers)).drop(columns="system")


def on_corpus(answers: pd.DataFrame) -> str:
    """How often the search found the right paragraph, and which way the estimate errs."""
    systems = method_scores.by_system(answers)
    excess = (systems["estimate"] - systems["truth"]).mean()
    return (
        f"The tool searched {answers['documents'].max():,} paragraphs. For "
        f"{answers['own_document'].mean():.0%} of the questions, it used the one that the question "
        f"was written for. Its estimate is too {'high' if excess > 0 else 'low'}, by "
        f"{points(abs(excess))} on average."
    )


def takeaways(systems: pd.DataFrame) -> Iterator[str]:
    """The judge's mean AUROC on readers' spans, if the run has any, and on FinanceBench."""
    is_finance = systems["data_set"] == FINANCE_BENCH
    on_spans = systems[~is_finance].groupby("criterion")["AUROC"].mean()
    if not on_spans.empty:
        yield (
            f"On other readers' spans, the judge's mean AUROC is {on_spans['overlap']:.2f} when "
            f"right means {CRITERIA['overlap']}, and {on_spans['exact']:.2f} by exact match. "
            "Guessing scores 0.5."
        )
    for criterion, rows in _with_support(systems).groupby("criterion", sort=False):
        yield (
            f"By {CRITERIA[str(criterion)]}, the checker's untrained support has "
            f"{rows['support_AUROC'].mean():.2f}. With each data set counted once, the "
            f"judge's lead is {with_interval(_lead(rows), 3)}."
        )
    yield (
        "On FinanceBench's answers, many of which need arithmetic, its mean AUROC is "
        f"{systems.loc[is_finance, 'AUROC'].mean():.2f}."
    )


def _with_support(systems: pd.DataFrame) -> pd.DataFrame:
    """The systems that have the untrained baseline, which FinanceBench's and older runs' lack."""
    return systems.dropna(subset="support_AUROC") if "support_AUROC" in systems else systems.head(0)


def _lead(systems: pd.DataFrame) -> tuple[float, float, float]:
    """Systems on the same questions are not independent, so each data set counts once."""
    data_sets = systems["data_set"].str.removesuffix(", answerable")
    return student_mean((systems["AUROC"] - systems["support_AUROC"]).groupby(data_sets).mean())


def other_system_claims(table: pd.DataFrame) -> Iterator[NamedClaim]:
    """Ours, from other_systems.csv: the judge beats guessing, where there are three systems."""
    for (name, criterion), systems in table.groupby(["data_set", "criterion"], sort=False):
        if len(systems) < 3:
            continue
        text = f"Ours: {name}: two readers' mean {criterion} AUROC on other systems is above 0.5"
        claim = threshold(text, measured_mean(systems["AUROC"]), 0.5)
        yield claim.named(OURS, "other-systems", name, criterion)
    for criterion, systems in _with_support(table).groupby("criterion", sort=False):
        text = f"Ours: on other systems, two readers' {criterion} AUROC leads the untrained support"
        yield direction(text, _lead(systems)).named(OURS, "other-systems-lead", criterion)
