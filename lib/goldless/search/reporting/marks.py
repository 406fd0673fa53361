"""Notebook 11b: what a few marks buy, and whether the tool's words are true."""

import pandas as pd

from goldless.reporting.display import out_of
from goldless.search.evaluation.marking_trials import CHOSEN

USUAL = 100  # marks
SHARES = ["names_one", "right_when_one", "holds_the_best", "settled"]


def by_collection(trials: pd.DataFrame) -> pd.DataFrame:
    """The means over the simulated people."""
    keys = ["collection", "wrong", "way", "marks"]
    return trials.groupby(keys, sort=False, as_index=False).mean()


def at_usual(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of the count that is nearest to a hundred."""
    return table[table["marks"] == min(table["marks"], key=lambda count: abs(count - USUAL))]


def baseline(methods: pd.DataFrame) -> tuple[str, pd.Series]:
    """The method of notebook 11 with the least regret, among those that give an order."""
    means = methods.groupby("method")[["tau", "regret"]].mean().dropna()
    name = means["regret"].idxmin()
    return f"best with no marks: {name}", means.loc[name]


def compared(means: pd.DataFrame, methods: pd.DataFrame) -> pd.DataFrame:
    """Each way of spending about a hundred marks, above the methods that need none."""
    marked = at_usual(means).rename(columns={"way": "method"})
    rows = pd.concat([marked, methods.assign(marks=0)]).groupby(["method", "marks"], sort=False)
    found = rows.agg(
        mean_tau=("tau", "mean"), mean_regret=("regret", "mean"), worst_regret=("regret", "max")
    )
    return found.reset_index()


def on_marks(means: pd.DataFrame, methods: pd.DataFrame) -> str:
    rows = at_usual(means)
    regrets = rows.groupby("way")["regret"].mean()
    rival, free = regrets.drop(CHOSEN).idxmin(), methods.groupby("method")["regret"].mean().min()
    return (
        f"After {rows['marks'].max()} chosen marks, the choice of system loses "
        f"{regrets[CHOSEN]:.3f} in nDCG@10 on average. As many marks on {rival} lose "
        f"{regrets[rival]:.3f}, and the best method with no marks {free:.3f}"
    )


def on_order(means: pd.DataFrame, methods: pd.DataFrame) -> str:
    ours = at_usual(means[means["way"] == CHOSEN])["tau"].mean()
    free = methods.groupby("method")["tau"].mean().max()
    return (
        f"For the order of all the systems, those marks reach a mean tau of {ours:.2f}. That is "
        f"{'above' if ours > free else 'no better than'} the best method with no marks, at "
        f"{free:.2f}."
    )


def each_collection(means: pd.DataFrame) -> pd.DataFrame:
    wide = at_usual(means).pivot_table("regret", "collection", "way", sort=False)
    return wide.add_prefix("regret, ").reset_index()


def on_worst(means: pd.DataFrame) -> str:
    regrets = at_usual(means[means["way"] == CHOSEN]).set_index("collection")["regret"]
    return (
        f"The regret is under 0.02 on {out_of(regrets < 0.02, 'collections')}. It is highest on "
        f"{regrets.idxmax()}, at {regrets.max():.3f}."
    )


def on_mistakes(means: pd.DataFrame) -> str:
    rows = at_usual(means[means["way"] == CHOSEN]).groupby("wrong")[["tau", "regret"]].mean()
    (tau, regret), (worse_tau, worse_regret) = rows.iloc[0], rows.iloc[-1]
    return (
        f"With {rows.index[-1]:.0%} of the marks wrong, mean tau goes from {tau:.2f} to "
        f"{worse_tau:.2f}, and mean regret from {regret:.3f} to {worse_regret:.3f}"
    )


def certainty(trials: pd.DataFrame) -> pd.DataFrame:
    """How often each of the tool's statements is made, and how often it is true."""

    def one(rows: pd.DataFrame) -> pd.Series:
        alone, settled = rows["named"] == 1, rows["settled"] == 1
        found = {"systems_named": rows["named"].mean(), "holds_the_best": rows["holds"].mean()}
        found |= {"names_one": alone.mean(), "right_when_one": rows.loc[alone, "holds"].mean()}
        found |= {
            "settled": settled.mean(),
            "regret_if_settled": rows.loc[settled, "regret"].mean(),
        }
        return pd.Series(found)

    return trials[trials["way"] == CHOSEN].groupby(["wrong", "marks"]).apply(one).reset_index()


def on_certainty(trials: pd.DataFrame) -> str:
    rows = at_usual(trials[trials["way"].eq(CHOSEN) & trials["wrong"].eq(0)])
    each = rows.groupby("collection")["holds"].mean()
    return (
        f"After {rows['marks'].max()} marks, the tool names {rows['named'].mean():.1f} systems as "
        f"possibly the best. The best is among them {each.mean():.0%} of the time, and "
        f"{each.min():.0%} on the worst collection."
    )


def with_qrels(trials: pd.DataFrame) -> pd.DataFrame:
    return trials.groupby("queries", as_index=False).agg(
        systems_named=("named", "mean"), holds_the_best=("holds", "mean")
    )
