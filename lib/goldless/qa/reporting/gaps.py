"""Notebook 04: the gap between right and wrong answers, layer by layer."""

import numpy as np
import pandas as pd

from goldless.qa.replication.protocols import AS_PUBLISHED, LABEL_FREE
from goldless.reporting.display import listing, out_of

SPANS = {AS_PUBLISHED.name: "gold span", LABEL_FREE.name: "predicted span"}


def last_layer(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows["layer"] == rows.groupby("setting")["layer"].transform("max")]


def significant_layers(tests: pd.DataFrame) -> pd.DataFrame:
    """Per setting and protocol: the layers at which every test is significant in one direction."""

    def found(own: pd.DataFrame) -> pd.Series:
        signs = (np.sign(own["difference"]) * own["significant"]).fillna(0).groupby(own["layer"])
        sides = {"higher": signs.min().gt(0), "lower": signs.max().lt(0)}
        return pd.Series(
            {f"right answers {s} in layers": listing(at.index[at]) for s, at in sides.items()}
        )

    return tests.groupby(["protocol", "setting"], sort=False).apply(found).reset_index()


def on_widest(tests: pd.DataFrame) -> str:
    """`tests` are of one protocol."""
    gaps = tests.groupby(["setting", "layer"])["difference"].mean().dropna().reset_index()
    widest = gaps.loc[gaps.groupby("setting")["difference"].idxmax(), "layer"]
    layer = widest.mode().max()
    return (
        f"On the {SPANS[tests['protocol'].iloc[0]]}, the gap is widest in layer {layer} in "
        f"{out_of(widest == layer, 'settings')}"
    )


def against_the_paper(tests: pd.DataFrame) -> str:
    rows = tests.dropna(subset=["paper_difference", "difference"])
    same = np.sign(rows["difference"]) == np.sign(rows["paper_difference"])
    apart = (rows["difference"] - rows["paper_difference"]).abs().mean()
    return (
        "The paper had no unadapted reader. For the others, our gap has the same direction as the "
        f"paper's in {out_of(same, 'tests')}. On average the two are {apart:.3f} apart."
    )


def table_1(tests: pd.DataFrame) -> pd.DataFrame:
    ours = ["setting", "split", "layer", "difference", "low", "high", "d", "p_bonferroni"]
    table = tests[[*ours, "p_balanced", "paper_difference", "paper_p"]]
    return table.rename(columns={"difference": "gap", "paper_difference": "paper_gap"})


def on_spans(between: pd.DataFrame) -> str:
    wider = last_layer(between)["low"] > 0
    return (
        "In the last layer, the gap is clearly wider on the gold span than on the predicted one "
        f"in {out_of(wider, 'settings')}"
    )


def late_layers(between: pd.DataFrame) -> pd.DataFrame:
    late = between["layer"] >= between.groupby("setting")["layer"].transform("max") - 1
    return spans(between[late])


def spans(between: pd.DataFrame) -> pd.DataFrame:
    table = between[["setting", "layer", "gold", "predicted", "difference", "low", "high"]]
    names = {name: f"gap on the {name} span" for name in ("gold", "predicted")}
    return table.rename(columns=names | {"difference": "gold minus predicted"})


def lengths(cosines: pd.DataFrame) -> pd.DataFrame:
    def describe(rows: pd.DataFrame) -> pd.Series:
        medians = rows.groupby("exact")["tokens"].median().reindex([True, False])
        correlation = rows["tokens"].corr(rows["cosine"], "spearman")
        names = ["median tokens, right", "median tokens, wrong", "correlation with the cosine"]
        return pd.Series([*medians, correlation], names)

    return last_layer(cosines).groupby(["protocol", "setting"]).apply(describe).reset_index()


def on_hardest(tests: pd.DataFrame) -> str:
    last = last_layer(tests[tests["protocol"] == LABEL_FREE.name])
    failing = last.loc[~(last["significant"] & last["difference"].gt(0)), "setting"]
    return f"In the last layer, that test fails for {listing(map(repr, failing), 'no setting')}."


def still_higher(tests: pd.DataFrame, things: str) -> str:
    """Count where right answers are significantly higher in the last layer, on each span."""
    last = last_layer(tests)
    higher = (last["significant"] & last["difference"].gt(0)).groupby(last["protocol"].map(SPANS))
    return ", and ".join(f"on the {span} in {out_of(own, things)}" for span, own in higher)
