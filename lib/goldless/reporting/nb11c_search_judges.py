"""Notebook 11c: what real people's marks and a language model's judgments buy, alone and together.

`trials` has a row for each `line_up` of runs, `judge`, `marker` and number of `marks`.
"""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from goldless.reporting.claim import EFFECT, OURS, NamedClaim, direction, threshold
from goldless.reporting.display import listing, out_of
from goldless.reporting.figures import TAU_AND_REGRET_LABELS, intervals
from goldless.reporting.nb11_search_validity import tau_and_regret_claims
from goldless.reporting.nb11b_search_marks import gains_over, with_interval
from goldless.search.evaluation.judge_trials import COIN, NO_JUDGE, OFFICIAL, SECOND
from goldless.stats import student_mean

JUDGE_ALONE, MARKS_ALONE = "the judge alone", "the marks alone"


def outcomes_table(trials: pd.DataFrame, marker: str = OFFICIAL) -> pd.DataFrame:
    """The means for each judge, with no marks and with this `marker`'s."""
    rows = trials[trials["marker"] == marker].groupby(["judge", "marks"], sort=False)
    return rows[["tau", "regret", "named", "holds", "trust"]].mean().reset_index()


def outcomes_figure(trials: pd.DataFrame) -> Figure:
    """Tau and regret for each judge, with and without the official marks."""
    rows, points = trials[trials["marker"] == OFFICIAL], []
    for (judge, marks), own in rows.groupby(["judge", "marks"], sort=False):
        for measure, panel in TAU_AND_REGRET_LABELS.items():
            evidence = f"{marks} marks" if marks else "no marks"
            points.append((judge, evidence, panel, *student_mean(own[measure])))
    table = pd.DataFrame(points, columns=["judge", "evidence", "panel", "mean", "low", "high"])
    label = "mean over the line-ups, with its 95% interval"
    return intervals(table, "mean", "judge", label, "panel", "evidence", share_x=False)


def together_table(trials: pd.DataFrame) -> pd.DataFrame:
    """For each marker and judge, the `gains_over` whichever of the two has the better tau alone."""
    rows = []
    for marker, own in trials.groupby("marker", sort=False):
        marked, unmarked = own[own["marks"] > 0], own[own["marks"] == 0]
        for judge, together in marked[marked["judge"] != NO_JUDGE].groupby("judge", sort=False):
            rivals = {
                JUDGE_ALONE: unmarked[unmarked["judge"] == judge],
                MARKS_ALONE: marked[marked["judge"] == NO_JUDGE],
            }
            rival = pd.Series(
                {name: table["tau"].mean() for name, table in rivals.items()}
            ).idxmax()
            keys = {"marker": marker, "judge": judge, "against": rival}
            rows.append(keys | gains_over(together, rivals[str(rival)], "line_up"))
    return pd.DataFrame(rows)


def on_judge_alone(trials: pd.DataFrame) -> str:
    """Set the best model, with no marks, beside the official marks with no judge."""
    rows = trials[trials["marker"] == OFFICIAL]
    marks_alone = rows[rows["judge"].eq(NO_JUDGE) & rows["marks"].gt(0)]
    models = _models(rows[rows["marks"] == 0])
    best = models.groupby("judge")["tau"].mean().idxmax()
    gains = pd.Series(gains_over(models[models["judge"] == best], marks_alone, "line_up"))
    return (
        f"With no marks at all, {best} orders the systems with a tau of {gains['tau']:.2f}. "
        f"{marks_alone['marks'].max()} marks with no judge reach {marks_alone['tau'].mean():.2f}, "
        f"so its lead is {with_interval(gains, 'tau')}"
    )


def on_regret_alone(trials: pd.DataFrame) -> str:
    """The regret of each model with no marks, beside that of the official marks with no judge."""
    rows = trials[trials["marker"] == OFFICIAL]
    marks_alone = rows[rows["judge"].eq(NO_JUDGE) & rows["marks"].gt(0)]
    sentences = [f"With the marks alone, the regret is {marks_alone['regret'].mean():.3f}."]
    for judge, alone in _models(rows[rows["marks"] == 0]).groupby("judge", sort=False):
        gains = pd.Series(gains_over(alone, marks_alone, "line_up"))
        saved = with_interval(gains, "regret")
        sentences.append(f"With {judge} alone it is {gains['regret']:.3f}, which saves {saved}.")
    return " ".join(sentences)


def on_together(together: pd.DataFrame) -> str:
    """Count the cases in which a model and marks are clearly better, or worse, than one alone."""
    rows = _models(together)
    is_worse = rows["tau_high"].lt(0) | rows["regret_high"].lt(0)
    worse = listing(rows.loc[is_worse, "judge"] + " with " + rows.loc[is_worse, "marker"], "")
    return (
        "Against the better of the two alone, a model and marks together order the systems clearly "
        f"better in {out_of(rows['tau_low'] > 0, 'cases')}. They are clearly worse, in tau or in "
        f"regret, in {out_of(is_worse)}{': ' if worse else ''}{worse}."
    )


def on_what_marks_buy(trials: pd.DataFrame) -> str:
    """How the list of named systems shrinks, and what becomes of a judge that knows nothing."""
    rows = trials[trials["marker"] == OFFICIAL]
    named = _models(rows).groupby("marks")["named"].mean()
    coin = rows[rows["judge"] == COIN].groupby("marks")["tau"].mean()
    return (
        f"Beside a model, {named.index[-1]} marks cut the systems that may be the best from "
        f"{named.iloc[0]:.1f} to {named.iloc[-1]:.1f}. If the judge is a coin, they lift tau from "
        f"{coin.iloc[0]:.2f} to {coin.iloc[-1]:.2f}."
    )


def on_second_person(trials: pd.DataFrame) -> str:
    """Compare the two markers with no judge, on the line-ups that both marked."""
    rows = trials[trials["judge"].eq(NO_JUDGE) & trials["marks"].gt(0)]
    second = rows[rows["marker"] == SECOND]
    if second.empty:
        return "No second person judged these runs."
    official = rows[rows["marker"].eq(OFFICIAL) & rows["line_up"].isin(second["line_up"])]
    gains = pd.Series(gains_over(second, official, "line_up"))
    return (
        f"A second person's {rows['marks'].max()} marks give a tau of {gains['tau']:.2f}. Against "
        f"as many by the official judges, that is {with_interval(gains, 'tau')}."
    )


def panel_table(trials: pd.DataFrame) -> pd.DataFrame:
    """The means of panel_trials.parquet, for each of the panel and number of marks."""
    rows = trials.groupby(["marker", "marks"])[["tau", "regret", "named", "holds"]]
    return rows.mean().reset_index()


def on_panel(trials: pd.DataFrame) -> str:
    """No marks, a few and all of them, as means over the panel."""
    (_, none), (few, some), (many, whole) = trials.groupby("marks")
    return (
        f"With one of the four as marker, and the other three as the truth, {few} marks take the "
        f"regret from {none['regret'].mean():.3f} to {some['regret'].mean():.3f}, and tau from "
        f"{none['tau'].mean():.2f} to {some['tau'].mean():.2f}. All {many:,} marks would give "
        f"{whole['regret'].mean():.3f} and {whole['tau'].mean():.2f}."
    )


def alone_claims(trials: pd.DataFrame) -> Iterator[NamedClaim]:
    """Ours: the official marks and each model choose well alone, and a model chooses better."""
    rows = trials[trials["marker"] == OFFICIAL]
    marks_alone = rows[rows["judge"].eq(NO_JUDGE) & rows["marks"].gt(0)]
    yield from tau_and_regret_claims("real people's marks alone", marks_alone, "alone", "marks")
    for judge, own in _models(rows[rows["marks"] == 0]).groupby("judge", sort=False):
        yield from tau_and_regret_claims(f"{judge} alone", own, "alone", judge)
        gains = gains_over(own, marks_alone, "line_up")
        saved = gains["regret_gain"], gains["regret_low"], gains["regret_high"]
        text = f"Ours: {judge} alone: regret is lower than with the marks alone"
        yield direction(text, saved).named(OURS, "alone-regret-gain", judge)


def together_claims(table: pd.DataFrame) -> Iterator[NamedClaim]:
    """Ours, for each row of `together_table`: the two together lose less than a point."""
    for _, row in table.iterrows():
        for measure in ("tau", "regret"):
            text = (
                f"Ours: {row['judge']} with marks by {row['marker']}: {measure} is within "
                f"{EFFECT} of that by {row['against']}, or better"
            )
            gain = row[f"{measure}_gain"], row[f"{measure}_low"], row[f"{measure}_high"]
            claim = threshold(text, gain, -EFFECT)
            yield claim.named(OURS, f"judge-and-marks-{measure}", row["marker"], row["judge"])


def _models(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[~rows["judge"].isin([NO_JUDGE, COIN])]
