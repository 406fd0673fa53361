"""Notebooks 00 and 03: how an answer's tokens cluster."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from goldless.qa.replication import printed
from goldless.qa.replication.protocols import AS_PUBLISHED, LABEL_FREE
from goldless.reporting.display import out_of

SCORES = {"questions": ("id", "size"), "exact_match": ("exact", "mean"), "F1": ("f1", "mean")}


def on_one_answer(answer: str, cosines: Sequence[float]) -> str:
    """`cosines` are the answer's mean cosines, from the first layer to the last."""
    if np.isnan(cosines[-1]):
        return f"The answer is “{answer}”. It is a single token, so it has no mean cosine"
    how = "draw together" if cosines[-1] > cosines[0] else "do not draw together"
    return (
        f"The tokens of the answer “{answer}” {how}: their mean cosine goes from "
        f"{cosines[0]:.2f} in the first layer to {cosines[-1]:.2f} in the last"
    )


def by_layer(**values: Sequence[float]) -> pd.DataFrame:
    """A row for each keyword, and a column for each layer."""
    table = pd.DataFrame(values).rename(lambda at: f"layer {at + 1}").T
    return table.rename(lambda name: name.replace("_", " ")).reset_index(names=" ")


def on_two_questions(table: pd.DataFrame) -> str:
    """The first row's question has an answer, and the second's has none."""
    first, second = (row for _, row in table.iterrows())
    return (
        f"The mean cosine is {first['mean_cosine']:.2f} where there is an answer, and "
        f"{second['mean_cosine']:.2f} where there is none. MaxProb is {first['MaxProb']:.2f} "
        f"against {second['MaxProb']:.2f}."
    )


def scores(measures: pd.DataFrame, *per: str) -> pd.DataFrame:
    return measures.groupby(list(per), sort=len(per) > 1).agg(**SCORES).reset_index()


def on_scores(table: pd.DataFrame) -> str:
    best, worst = (table.loc[at] for at in table["exact_match"].agg(["idxmax", "idxmin"]))
    return (
        f"The share of right answers runs from {worst['exact_match']:.0%} ({worst['setting']}) to "
        f"{best['exact_match']:.0%} ({best['setting']})."
    )


def table_2(rows: pd.DataFrame) -> pd.DataFrame:
    table = rows.groupby(["setting", "role", "protocol", "split"], sort=False).agg(
        questions=("exact", "size"),
        right=("exact", "sum"),
        wrong=("exact", lambda exact: (~exact).sum()),
        share_right=("exact", "mean"),
        one_token=("tokens", lambda tokens: (tokens < 2).sum()),
    )
    return table.reset_index().merge(printed.TABLE_2)


def drawn_ids(projections: pd.DataFrame) -> pd.DataFrame:
    ids = projections.pivot_table("id", "name", "kind", "first").add_suffix(" answer")
    return ids.reset_index(names="data")


def on_pictures(points: pd.DataFrame, measures: pd.DataFrame) -> str:
    """Compare the drawn answers' last-layer cosines on the gold span, right against wrong."""
    drawn = points.drop_duplicates(["setting", "id"]).merge(measures, on=["setting", "id"])
    cosines = drawn.pivot_table(f"gold_cos_{points['layer'].max():.0f}", "name", "kind")
    pairs = cosines.reindex(columns=["right", "wrong"]).dropna()
    tighter = pairs["right"] > pairs["wrong"]
    if len(pairs) == 1:
        ((right, wrong),) = pairs.to_numpy()
        return (
            f"Here the gold tokens end {'closer' if right > wrong else 'no closer'} together when "
            f"the reader is right (mean cosine {right:.2f}) than when it is wrong ({wrong:.2f})"
        )
    return (
        f"In {out_of(tighter, 'domains')}, the gold tokens end closer together for the right "
        "answer than for the wrong one"
    )


def on_distributions(cosines: pd.DataFrame) -> str:
    means = cosines.pivot_table("cosine", "layer", "exact").reindex(columns=[True, False])
    gaps = (means[True] - means[False]).dropna()
    if not (gaps > 0).any():
        return "Right answers have no higher mean cosine than wrong ones, in any layer"
    return f"Right answers have the higher mean cosine, most of all in layer {gaps.idxmax()}"


def last_layer_means(cosines: pd.DataFrame) -> pd.DataFrame:
    last = cosines[cosines["layer"] == cosines.groupby("setting")["layer"].transform("max")]
    means = last.pivot_table("cosine", ["protocol", "setting"], "exact")
    means = means.reindex(columns=[True, False]).set_axis(["right", "wrong"], axis=1)
    return means.assign(gap=means["right"] - means["wrong"]).reset_index()


def on_last_layer(means: pd.DataFrame) -> str:
    gold, own = (means.loc[means["protocol"] == p.name, "gap"] for p in (AS_PUBLISHED, LABEL_FREE))
    return (
        "In the last layer, right answers cluster more than wrong ones in "
        f"{out_of(gold > 0, 'settings')} on the gold span, and in {out_of(own > 0)} on the "
        "predicted span."
    )


def on_spans(means: pd.DataFrame) -> str:
    gaps = means.groupby("protocol")["gap"].mean()
    gold, own = gaps[AS_PUBLISHED.name], gaps[LABEL_FREE.name]
    return (
        f"The gap {'shrinks' if own < gold else 'does not shrink'} without the gold answer: it "
        f"averages {gold:.2f} on the gold span, and {own:.2f} on the predicted one."
    )
