"""Notebook 11b: what a few marks buy, and whether the tool's words are true.

`trials` has a row for each simulated person, `collection`, share of `wrong` marks, `way` to pick
them and number of `marks`. `means` is its `means_table`, and `gains` the `gains_table` of that.
`methods` is notebook 11's label_free.csv.
"""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from goldless.reporting.claim import OURS, NamedClaim, direction, threshold
from goldless.reporting.display import MARKERS, PALETTE, grid, legend_above, listing, out_of, side
from goldless.reporting.figures import TAU_AND_REGRET_LABELS
from goldless.reporting.nb11_search_validity import GOOD_COVERAGE, tau_and_regret_claims
from goldless.search.evaluation.marking_trials import (
    BELIEVING,
    CHOSEN,
    EVERY_QUERY,
    NO_MARKS,
    ONE_SHEET,
    UNTAUGHT,
    WAYS,
)
from goldless.stats import student_mean

USUAL_MARKS = 100  # the number that the sentences speak of
# The columns of `certainty_table` that are shown in %.
SHARES = ["names_one", "right_when_one", "holds_the_best", "settled"]
COVERAGES = ["scores_covered", "gaps_covered"]
_GAIN_PARTS = "gain", "low", "high"


def means_table(trials: pd.DataFrame) -> pd.DataFrame:
    """The means over the simulated people."""
    keys = ["collection", "wrong", "way", "marks"]
    return trials.groupby(keys, sort=False, as_index=False).mean()


def with_usual_marks(table: pd.DataFrame) -> pd.DataFrame:
    """The rows whose number of marks is the nearest to `USUAL_MARKS`."""
    nearest = min(table["marks"], key=lambda count: abs(count - USUAL_MARKS))
    return table[table["marks"] == nearest]


def gains_over(rows: pd.DataFrame, baseline: pd.DataFrame, unit: str) -> dict[str, float]:
    """The means of `rows`, and how much better they are than the `baseline`'s on the same units.

    For tau and for regret there is a `_gain`, between the `_low` and `_high` of Student's interval.
    A gain in regret is a fall.
    """
    ours, theirs = (table.groupby(unit)[["tau", "regret"]].mean() for table in (rows, baseline))
    result: dict[str, float] = {}
    for measure, sign in {"tau": 1, "regret": -1}.items():
        gain, low, high = student_mean(sign * (ours[measure] - theirs[measure]))
        result |= {measure: ours[measure].mean(), f"{measure}_gain": gain}
        result |= {f"{measure}_low": low, f"{measure}_high": high}
    return result


def gains_table(means: pd.DataFrame, over: str = NO_MARKS) -> pd.DataFrame:
    """`gains_over` the way `over`, for each way, share of wrong marks and number of marks."""
    rows = []
    for (wrong, way, marks), own in means.groupby(["wrong", "way", "marks"], sort=False):
        baseline = means[means["way"].eq(over) & means["wrong"].eq(wrong)]
        keys = {"wrong": wrong, "way": way, "marks": marks}
        rows.append(keys | gains_over(own, baseline, "collection"))
    return pd.DataFrame(rows)


def with_interval(row: pd.Series, measure: str) -> str:
    """A gain of `gains_over` as "+0.07 (+0.02 to +0.12)"."""
    digits = 2 if measure == "tau" else 3
    gain, low, high = (f"{row[f'{measure}_{part}']:+.{digits}f}" for part in _GAIN_PARTS)
    return gain if pd.isna(row[f"{measure}_low"]) else f"{gain} ({low} to {high})"


def readable(gains: pd.DataFrame) -> pd.DataFrame:
    """A table of `gains_over`, with each gain and its interval in one cell."""
    table = gains.drop(columns=gains.filter(regex="_(low|high)$").columns)
    for measure in ("tau", "regret"):
        table[f"{measure}_gain"] = [with_interval(row, measure) for _, row in gains.iterrows()]
        is_baseline = gains[f"{measure}_low"].eq(0) & gains[f"{measure}_high"].eq(0)
        table.loc[is_baseline, f"{measure}_gain"] = ""
    return table.rename(columns={"regret_gain": "regret_saved"})


def gains_figure(gains: pd.DataFrame) -> Figure:
    """Tau and regret against the number of marks. A bar is the interval of the gain over none."""
    figure, axes = grid(1, 2, 5.4, 3.7)
    is_careful = gains["wrong"] == 0
    curves = {way: gains[is_careful & gains["way"].eq(way)] for way in WAYS}
    careless = gains[~is_careful & gains["way"].eq(CHOSEN)]
    curves[f"{CHOSEN}, {careless['wrong'].max():.0%} wrong"] = careless
    without = gains[gains["way"] == NO_MARKS].iloc[0]
    step = gains["marks"].max() / 80  # by which the curves are set apart
    for ax, (measure, label) in zip(axes[0], TAU_AND_REGRET_LABELS.items(), strict=True):
        for index, (name, rows) in enumerate(curves.items()):
            ax.errorbar(
                rows["marks"] + step * (index - 1.5),
                rows[measure],
                rows[f"{measure}_high"] - rows[f"{measure}_gain"],
                marker=MARKERS[index],
                color=PALETTE[index],
                elinewidth=1,
                label=name,
            )
        ax.axhline(without[measure], color="0.3", linestyle="--", linewidth=1, label=NO_MARKS)
        ax.set(xlabel="marks", ylabel=label.replace(" (", "\n("), xticks=careless["marks"])
    axes[0, 1].set_ylim(bottom=0)
    legend_above(axes[0, 0])
    return figure


def on_gain(gains: pd.DataFrame, way: str = CHOSEN, is_careless: bool = False) -> str:
    """Set about a hundred marks beside none, and say which gains the intervals support."""
    rows = gains[gains["wrong"].gt(0) == is_careless]
    row = with_usual_marks(rows[rows["way"] == way]).iloc[0]
    subject = f"{row['marks']} chosen marks" if way == CHOSEN else f"{row['marks']} marks {way}"
    if is_careless:
        subject += f", of which {row['wrong']:.0%} are wrong,"
    verdicts = [
        side(row[f"{measure}_low"], row[f"{measure}_high"], "a gain", "a loss", "within chance")
        for measure in ("regret", "tau")
    ]
    return (
        f"With {subject} the regret is {row['regret']:.3f}, against "
        f"{row['regret'] + row['regret_gain']:.3f} with none. That saves "
        f"{with_interval(row, 'regret')}, which is {verdicts[0]}. Tau is {row['tau']:.2f}, a "
        f"change of {with_interval(row, 'tau')}, which is {verdicts[1]}."
    )


def _saved_by_choosing(means: pd.DataFrame) -> Iterator[tuple[int, str, pd.Series]]:
    """Yield the usual number of marks, each other way to spend them, and the chosen ones' gains."""
    rows = with_usual_marks(means[means["wrong"].eq(0) & means["way"].isin(WAYS)])
    for way, theirs in rows[rows["way"] != CHOSEN].groupby("way", sort=False):
        gains = gains_over(rows[rows["way"] == CHOSEN], theirs, "collection")
        yield theirs["marks"].iloc[0], str(way), pd.Series(gains)


def on_choosing(means: pd.DataFrame) -> str:
    """The regret that choosing the marks saves, against each other way to spend as many."""
    parts = (
        f"{with_interval(gains, 'regret')} against {count} marks on {way}"
        for count, way, gains in _saved_by_choosing(means)
    )
    return f"Choosing the marks saves a regret of {listing(parts)}."


def title(gains: pd.DataFrame) -> str:
    row = with_usual_marks(gains[gains["way"].eq(CHOSEN) & gains["wrong"].eq(0)]).iloc[0]
    return (
        f"After {row['marks']} chosen marks, the chosen system is {row['regret']:.3f} behind the "
        f"best in nDCG@10. With no marks it is {row['regret'] + row['regret_gain']:.3f} behind"
    )


def parts_table(means: pd.DataFrame) -> pd.DataFrame:
    """Each variant's `gains_over` the whole method, with as many marks. A minus is a loss."""
    rows = with_usual_marks(means[means["way"].isin([CHOSEN, ONE_SHEET, UNTAUGHT, BELIEVING])])
    return readable(gains_table(rows, over=CHOSEN)).replace({CHOSEN: "the whole method"})


def other_queries_table(trials: pd.DataFrame) -> pd.DataFrame:
    """`gains_table` of other_queries.parquet, with the list's promise. Logs differ in length."""
    every_query = trials["way"] == EVERY_QUERY
    means = means_table(trials.assign(marks=trials["marks"].mask(every_query, 0)))
    promises = means.groupby(["wrong", "way", "marks"])[["named", "holds"]].mean()
    table = gains_table(means).join(promises, on=["wrong", "way", "marks"])
    table = table[table["way"].eq(CHOSEN) | table["wrong"].eq(0)]
    return table.assign(marks=table["marks"].astype("Int64").mask(table["way"] == EVERY_QUERY))


def coverage_table(trials: pd.DataFrame) -> pd.DataFrame:
    """How often the 95% intervals hold what true marks of the whole pool would give."""
    chosen = trials[trials["way"] == CHOSEN]
    return chosen.groupby(["wrong", "marks"], as_index=False)[COVERAGES].mean()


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


def choosing_claims(table: pd.DataFrame) -> Iterator[NamedClaim]:
    """Ours, from marks.csv: chosen marks have a lower regret than as many spent otherwise."""
    for count, way, gains in _saved_by_choosing(table):
        gain, low, high = (gains[f"regret_{part}"] for part in _GAIN_PARTS)
        text = f"Ours: {count} chosen marks: regret is lower than with as many on {way}"
        yield direction(text, (gain, low, high)).named(OURS, "marks-lead", count, way)


def gain_claims(table: pd.DataFrame) -> Iterator[NamedClaim]:
    """Ours, for each row of `gains_table`: the marks order and choose better than none."""
    for _, row in table[table["way"] != NO_MARKS].iterrows():
        subject, prefix = f"{row['marks']} marks, {row['way']}", "marks"
        if row["wrong"]:
            subject, prefix = f"{subject}, {row['wrong']:.0%} of them wrong", "noisy-marks"
        for measure, better in {"tau": "tau is higher", "regret": "regret is lower"}.items():
            gain, low, high = (row[f"{measure}_{part}"] for part in _GAIN_PARTS)
            claim = direction(f"Ours: {subject}: {better} than with none", (gain, low, high))
            yield claim.named(OURS, f"{prefix}-{measure}-gain", row["marks"], row["way"])
