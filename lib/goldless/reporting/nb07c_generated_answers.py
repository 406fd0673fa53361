"""Notebook 07c: judges of the answers that language models write, and what marks make of them.

`areas` is a table of `rivals.aurocs` with its `half` and `baseline`. `biases`, `marking` and
`agreement` are those of `with_marks`, and `alarms` that of `regressions.alarms`.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from goldless.qa.grounding import regressions, rivals, signals
from goldless.qa.grounding.rivals import GROUNDING, OURS, SHIFT, WITH_SHIFT, WORD_COUNTS
from goldless.qa.grounding.with_marks import ALL_SYSTEMS, EVERY_JUDGE, RECORDED
from goldless.reporting import claim
from goldless.reporting.claim import NamedClaim
from goldless.reporting.display import PALETTE, grid, legend_above, listing, out_of, side
from goldless.reporting.figures import curves
from goldless.reporting.qa_names import RESERVED

KINDS = {
    "a baseline": PALETTE[7],
    "a rival": PALETTE[1],
    "ours": PALETTE[0],
    "recorded": PALETTE[2],
}
_MARKERS = dict(zip(KINDS, "so^D", strict=True))
_BASELINES = [rivals.LENGTH, rivals.NEW_TERMS, rivals.NEW_SHARE, WORD_COUNTS]


def _kind(judge: str) -> str:
    if judge in _BASELINES:
        return "a baseline"
    if judge in (GROUNDING, WITH_SHIFT):
        return "ours"
    return "a rival" if judge in OURS else "recorded"


def _tested(
    areas: pd.DataFrame, baseline: str = WORD_COUNTS, scope: str = ALL_SYSTEMS
) -> pd.DataFrame:
    is_tested = areas["half"].eq(RESERVED) & areas["baseline"].eq(baseline)
    return areas[is_tested & areas["scope"].eq(scope)]


def _in_order(judges: pd.Series) -> list[str]:
    names = list(judges.unique())
    return [name for name in OURS if name in names] + [name for name in names if name not in OURS]


def data_table(answers: pd.DataFrame) -> pd.DataFrame:
    """Each data set's size, its share of good answers, and its recorded judges."""
    rows = []
    for name, its in answers.groupby("data_set", sort=False):
        recorded = [judge for judge in rivals.judges_of(its) if judge not in OURS]
        rows.append((name, len(its), its["system"].nunique(), its["good"].mean(), len(recorded)))
    return pd.DataFrame(rows, columns=["data_set", "answers", "systems", "good", "recorded_judges"])


# Sorting


def auroc_figure(areas: pd.DataFrame) -> Figure:
    """A panel per data set: each judge's AUROC with its interval, and within a system."""
    tested, within = _tested(areas), _tested(areas, scope="within a system")
    judges, panels = _in_order(tested["judge"]), tested.groupby("data_set", sort=False)
    figure, (axes,) = grid(
        1,
        panels.ngroups,
        12 / max(panels.ngroups, 2),
        1.4 + 0.25 * len(judges),
        sharey=True,
        sharex=True,
    )
    for ax, (name, rows) in zip(axes, panels, strict=True):
        ax.axvline(0.5, color="0.3", linestyle="--", linewidth=1)
        for kind, its in rows.groupby(rows["judge"].map(_kind), sort=False):
            y, color = its["judge"].map(judges.index), KINDS[str(kind)]
            ax.hlines(y, its["low"], its["high"], color=color)
            ax.plot(its["AUROC"], y, _MARKERS[str(kind)], color=color, ms=6, label=kind)
        its = within[within["data_set"] == name]
        style = {"color": "black", "ms": 9, "label": "within a system"}
        ax.plot(its["AUROC"], its["judge"].map(judges.index), "|", **style)
        ax.set_title(name)
    axes[0].set_yticks(range(len(judges)), judges)
    axes[0].set_ylim(len(judges) - 0.5, -0.5)
    figure.supxlabel("AUROC, with its 95% interval (dashed: guessing)", fontsize="medium")
    legend_above(axes[0], every_panel=True)
    return figure


def auroc_table(areas: pd.DataFrame, half: str) -> pd.DataFrame:
    """A row per judge, and a column per data set: the AUROC, and in brackets within a system."""
    rows = areas[areas["half"].eq(half) & areas["baseline"].eq(WORD_COUNTS)]
    both = rows.pivot(index=["judge", "data_set"], columns="scope", values="AUROC")
    cells = both.apply(lambda row: "{:.3f} ({:.3f})".format(*row), axis=1).unstack()
    return cells.loc[_in_order(rows["judge"]), rows["data_set"].unique()].fillna("")


def gains_table(areas: pd.DataFrame) -> pd.DataFrame:
    """The grounding judge less each set's strongest baseline, and what the shift adds to it."""
    rows = []
    for scope in areas["scope"].unique():
        for name, its in _tested(areas, GROUNDING, scope).groupby("data_set", sort=False):
            by_judge = its.set_index("judge")
            baseline = by_judge.loc[by_judge.loc[_BASELINES, "AUROC"].idxmax()]
            lead = _as_gain(-baseline["gain"], -baseline["gain_high"], -baseline["gain_low"])
            added = "not run"
            if WITH_SHIFT in by_judge.index:
                added = _as_gain(*by_judge.loc[WITH_SHIFT, ["gain", "gain_low", "gain_high"]])
            rows.append((scope, name, by_judge.at[GROUNDING, "AUROC"], baseline.name, lead, added))
    columns = ["scope", "data_set", "its_AUROC", "strongest_baseline", "lead_over_that"]
    return pd.DataFrame(rows, columns=[*columns, "shift_and_gain_add"])


def _as_gain(gain: float, low: float, high: float) -> str:
    return f"{gain:+.3f} ({low:+.3f} to {high:+.3f})"


def _mean_over_sets(rows: pd.DataFrame, value: str = "AUROC") -> claim.FigureWithInterval:
    ends = ["low", "high"] if value == "AUROC" else ["gain_low", "gain_high"]
    return claim.mean_of(list(rows[[value, *ends]].itertuples(index=False, name=None)))


def _mean_gain(
    areas: pd.DataFrame, judge: str, baseline: str, scope: str = ALL_SYSTEMS
) -> claim.FigureWithInterval:
    return _mean_over_sets(_tested(areas, baseline, scope).query("judge == @judge"), "gain")


def on_sorting(areas: pd.DataFrame) -> str:
    """The grounding judge's mean AUROC beside the word counts', overall and within a system."""
    means = _tested(areas).groupby("judge")["AUROC"].mean()
    gain, within = (
        _mean_gain(areas, GROUNDING, WORD_COUNTS, scope) for scope in areas["scope"].unique()
    )
    return (
        f"On data that it has not learnt from, the grounding judge's mean AUROC is "
        f"{means[GROUNDING]:.3f}. Word counts alone get {means[WORD_COUNTS]:.3f}. The "
        f"difference is {_as_gain(*gain)}, and within a system {_as_gain(*within)}."
    )


def on_hidden_states(areas: pd.DataFrame) -> str:
    """How the shift does alone, and whether it adds to the grounding judge."""
    means = _tested(areas).groupby("judge")["AUROC"].mean()
    if SHIFT not in means:
        return "The judges of hidden states were **not run**. See `read_hidden_states`."
    alone, added = _mean_gain(areas, SHIFT, WORD_COUNTS), _mean_gain(areas, WITH_SHIFT, GROUNDING)
    verdict = side(*alone[1:], "better than", "worse than", "within chance of")
    return (
        f"The shift of hidden states has a mean AUROC of {means[SHIFT]:.3f}, which is {verdict} "
        f"word counts: {_as_gain(*alone)}. With the gain in log-probability, it adds "
        f"{_as_gain(*added)} to the grounding judge."
    )


def auroc_title(areas: pd.DataFrame) -> str:
    tested = _tested(areas)
    ours = tested[tested["judge"] == GROUNDING]
    return (
        f"The grounding judge leads word counts on {out_of(ours['gain'] > 0, 'data sets')}, and "
        f"beyond chance on {(ours['gain_low'] > 0).sum()}"
    )


def layers_figure(layers: pd.DataFrame) -> Figure:
    labels = ("layer of the language model", "AUROC of the shift")
    return curves(layers.assign(panel=""), "layer", "AUROC", "data_set", "panel", labels)


def layers_title(layers: pd.DataFrame) -> str:
    means = layers.groupby("layer")["AUROC"].mean()
    return (
        f"On the development halves, the shift sorts best in layer {means.idxmax()} of "
        f"{means.index.max()}"
    )


def statements_table(statements: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    """On the reserved halves: how the statements shown as unsupported match people's spans."""
    rows = statements.join(answers[["data_set", "reserved"]], on="answer").dropna(subset="marked")
    table = []
    for name, its in rows[rows["reserved"]].groupby("data_set", sort=False):
        is_marked = its["marked"] == 1
        for judge, columns in {WORD_COUNTS: its.drop(columns="entailed"), GROUNDING: its}.items():
            is_shown = signals.is_unsupported(columns)
            shares = is_marked.mean(), is_marked[is_shown].mean(), is_shown[is_marked].mean()
            table.append((name, judge, *shares))
    return pd.DataFrame(table, columns=["data_set", "judge", "marked", "precision", "recall"])


# Measuring


def bias_figure(biases: pd.DataFrame) -> Figure:
    """A line per data set and judge, with a dot for each system."""
    names = biases["data_set"] + ": " + biases["judge"]
    lines = list(names.unique())
    figure, ((ax,),) = grid(1, 1, 9, 1.4 + 0.21 * len(lines))
    ax.axvline(0, color="0.3", linestyle="--", linewidth=1)
    for kind, rows in biases.groupby(biases["judge"].map(_kind), sort=False):
        style = {"color": KINDS[str(kind)], "ms": 5, "alpha": 0.7, "label": kind}
        ax.plot(
            100 * rows["bias"], names[rows.index].map(lines.index), _MARKERS[str(kind)], **style
        )
    ax.set_yticks(range(len(lines)), lines)
    ax.set_ylim(len(lines) - 0.5, -0.5)
    ax.set_xlabel("the judge's pass rate less people's, in points (a dot for each system)")
    legend_above(ax)
    return figure


def on_bias(biases: pd.DataFrame) -> str:
    """The median bias of each data set's judges, and the median range of one judge's."""
    typical = 100 * biases["bias"].abs().groupby(biases["data_set"]).median()
    by_judge = biases.groupby(["data_set", "judge"])["bias"]
    spreads = 100 * (by_judge.max() - by_judge.min())[by_judge.size() > 1]
    text = (
        f"A judge's pass rate is typically {typical.min():.0f} to {typical.max():.0f} points off, "
        "depending on the data set"
    )
    if spreads.empty:
        return text
    return f"{text}. One judge's error varies by {spreads.median():.0f} points between systems"


def worth_figure(marking: pd.DataFrame) -> Figure:
    """A line per data set and judge: what the marks are worth, and how often the interval holds."""
    names = marking["data_set"] + ": " + marking["judge"]
    lines = list(names.unique())
    y, is_whole = names.map(lines.index), marking["system"] == ALL_SYSTEMS
    figure, ((left, right),) = grid(
        1, 2, 6, 1.4 + 0.21 * len(lines), sharey=True, width_ratios=[3, 2]
    )
    for ax, column in ((left, "worth"), (right, "coverage")):
        style = {"color": PALETTE[7], "ms": 4, "label": "one system"}
        ax.plot(marking.loc[~is_whole, column], y[~is_whole], "o", **style)
        style = {"color": PALETTE[0], "ms": 6, "label": "the whole data set"}
        ax.plot(marking.loc[is_whole, column], y[is_whole], "D", **style)
    marks = marking["marks"].iloc[0]
    left.axvline(marks, color="0.3", linestyle="--", linewidth=1)
    left.set_xlabel(f"what {marks} marks are worth with this judge")
    right.axvline(0.95, color="0.3", linestyle="--", linewidth=1)
    right.set_xlabel("how often the 95% interval holds")
    right.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    left.set_yticks(range(len(lines)), lines)
    left.set_ylim(len(lines) - 0.5, -0.5)
    legend_above(left)
    return figure


def worth_table(marking: pd.DataFrame) -> pd.DataFrame:
    """The numbers behind `worth_figure`."""
    groups = marking.groupby(["data_set", "judge"], sort=False)
    table = groups.agg(
        worth=("worth", "first"),
        worth_by_error=("worth_by_error", "first"),
        least_worth=("worth", "min"),
        most_worth=("worth", "max"),
        least_coverage=("coverage", "min"),
    )
    return table.reset_index()


def worth_title(marking: pd.DataFrame) -> str:
    return (
        f"With a judge, {marking['marks'].iloc[0]} marks are worth from "
        f"{marking['worth'].min():.0f} to {marking['worth'].max():.0f}"
    )


def on_marks(marking: pd.DataFrame) -> str:
    ours = marking[marking["system"].eq(ALL_SYSTEMS) & marking["judge"].eq(GROUNDING)]
    worths = listing(f"{row.worth:.0f} on {row.data_set}" for row in ours.itertuples())
    coverage = marking["coverage"]
    return (
        f"With the grounding judge, {marking['marks'].iloc[0]} marks are worth {worths}. Over all "
        f"{len(marking)} pairs of a system and a judge, the 95% interval holds the truth "
        f"{coverage.mean():.1%} of the time, and {coverage.min():.1%} at worst."
    )


def together_table(marking: pd.DataFrame) -> pd.DataFrame:
    """Per data set: the marks' worth with its median judge, its best, and all of them together."""
    rows = []
    for name, its in marking[marking["system"] == ALL_SYSTEMS].groupby("data_set", sort=False):
        worth = its.set_index("judge")["worth"]
        if len(together := worth.filter([RECORDED, EVERY_JUDGE])):
            alone = worth.drop([RECORDED, EVERY_JUDGE, WORD_COUNTS], errors="ignore")
            rows.append((name, len(alone), alone.median(), alone.max(), together.iloc[-1]))
    columns = ["data_set", "judges", "the_median_judge", "the_best_in_hindsight", "all_together"]
    return pd.DataFrame(rows, columns=columns)


def on_people(agreement: pd.DataFrame) -> str:
    rows = agreement[agreement["rater"] == "another person"]
    shares = listing(
        f"{row.agreement:.0%} of the answers of {row.data_set}" for row in rows.itertuples()
    )
    return f"Two people give the same verdict on {shares}."


# Comparing


def alarms_table(alarms: pd.DataFrame) -> pd.DataFrame:
    """The share of trials with an alarm, with a column for each kind of evidence."""
    keys = ["planted", "holds", "data_set"]
    table = alarms.pivot_table("alarms", keys, "evidence", sort=False).reset_index()
    order = [regressions.NOTHING, regressions.SENTENCE, regressions.NUMBER]
    table = table.sort_values(
        ["planted", "holds"], key=lambda c: c.map(order.index) if c.name == "planted" else c
    )
    return table.rename(columns={"holds": "the_new_batch_holds"})


def mean_alarms_table(alarms: pd.DataFrame) -> pd.DataFrame:
    """`alarms_table`, averaged over the data sets."""
    return alarms_table(alarms.assign(data_set="")).drop(columns="data_set")


def on_alarms(alarms: pd.DataFrame) -> str:
    rates = alarms[alarms["evidence"] == GROUNDING].groupby(["planted", "holds"])["alarms"].mean()

    def rate(planted: str, holds: str) -> str:
        share = rates.get((planted, holds), np.nan)
        return "none" if np.isnan(share) else f"{share:.0%}"

    same, other = regressions.SAME_QUESTIONS, regressions.OTHER_QUESTIONS
    return (
        "If a third of a batch gains an invented sentence, the grounding judge catches that in "
        f"{rate(regressions.SENTENCE, same)} of trials with new answers to the same questions, and "
        f"{rate(regressions.SENTENCE, other)} with other questions. For a changed number it is "
        f"{rate(regressions.NUMBER, same)} and {rate(regressions.NUMBER, other)}. On two halves of "
        f"one batch it raises a false alarm in {rate(regressions.NOTHING, other)}."
    )


def gold_table(scored: pd.DataFrame) -> pd.DataFrame:
    """On EVOUNA's reserved half: how often each rule agrees with people, and how far it is off."""
    rows = scored[scored["reserved"]]
    rules = rows.drop(columns=["system", "good", "reserved"])
    errors = rules.astype(int).sub(rows["good"].astype(int), axis=0).groupby(rows["system"]).mean()
    table = pd.DataFrame({"agrees_with_people": rules.eq(rows["good"], axis=0).mean()})
    table["lowest_bias"], table["highest_bias"] = errors.min(), errors.max()
    return table.rename_axis("rule").reset_index()


# Claims


def sorting_claims(areas: pd.DataFrame) -> Iterator[NamedClaim]:
    """Ours, from prose_auroc.csv: each judge beats guessing, and what the models add."""
    tested = _tested(areas)
    judges, pairs = [GROUNDING, WORD_COUNTS], [(GROUNDING, WORD_COUNTS)]
    if tested["judge"].eq(SHIFT).any():
        judges.append(SHIFT)
        pairs += [(SHIFT, WORD_COUNTS), (WITH_SHIFT, GROUNDING)]
    for judge in judges:
        rows = tested[tested["judge"] == judge]
        text = f"Ours: on generated answers, the mean AUROC of {judge} is above 0.5"
        yield claim.threshold(text, _mean_over_sets(rows), 0.5).named(claim.OURS, "prose", judge)
    for row in tested[tested["judge"] == GROUNDING].itertuples():
        text = f"Ours: {row.data_set}: the grounding judge's AUROC is above 0.5"
        above_chance = claim.threshold(text, (row.AUROC, row.low, row.high), 0.5)
        yield above_chance.named(claim.OURS, "prose", GROUNDING, row.data_set)
    for judge, baseline in pairs:
        text = f"Ours: on generated answers, {judge} has a higher mean AUROC than {baseline}"
        overall, within = (
            claim.direction(text, _mean_gain(areas, judge, baseline, scope))
            for scope in areas["scope"].unique()
        )
        yield overall.named(claim.OURS, "prose-gain", judge, others={"within a system": within})
