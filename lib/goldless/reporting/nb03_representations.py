"""Notebook 03: how an answer's tokens cluster. Its pictures of tokens are in `token_figures`.

`measures` has a row per setting and question. `cosines` has a row per setting, protocol, question
and layer, as `protocols.by_layer` gives it. In both, `exact` says whether the answer is right.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from goldless.qa.replication.protocols import AS_PUBLISHED, LABEL_FREE
from goldless.reporting import qa_paper
from goldless.reporting.claim import NamedClaim, untestable
from goldless.reporting.display import grid, legend_above, out_of
from goldless.reporting.qa_claims import under_paper_conditions
from goldless.reporting.token_figures import OUTCOME_COLORS

SCORES = {"questions": ("id", "size"), "exact_match": ("exact", "mean"), "F1": ("f1", "mean")}


def by_layer_table(**values: Sequence[float]) -> pd.DataFrame:
    """A row for each keyword, and a column for each layer."""
    table = pd.DataFrame(values).rename(lambda index: f"layer {index + 1}").T
    return table.rename(lambda name: name.replace("_", " ")).reset_index(names=" ")


def scores_table(measures: pd.DataFrame, *per: str) -> pd.DataFrame:
    """The readers' exact match and F1, with a row for each value of the columns `per`."""
    return measures.groupby(list(per), sort=len(per) > 1).agg(**SCORES).reset_index()


def on_scores(table: pd.DataFrame) -> str:
    """The worst and the best setting of `scores_table`."""
    worst = table.loc[table["exact_match"].idxmin()]
    best = table.loc[table["exact_match"].idxmax()]
    return (
        f"The share of right answers runs from {worst['exact_match']:.0%} ({worst['setting']}) to "
        f"{best['exact_match']:.0%} ({best['setting']})."
    )


def table_2(rows: pd.DataFrame) -> pd.DataFrame:
    """Count the questions of each setting, protocol and split, beside the paper's Table 2."""
    counts = rows.groupby(["setting", "role", "protocol", "split"], sort=False).agg(
        questions=("exact", "size"),
        right=("exact", "sum"),
        wrong=("exact", lambda exact: (~exact).sum()),
        share_right=("exact", "mean"),
        one_token=("tokens", lambda tokens: (tokens < 2).sum()),
    )
    return counts.reset_index().merge(qa_paper.TABLE_2)


def drawn_cosines(points: pd.DataFrame, measures: pd.DataFrame) -> pd.DataFrame:
    """The drawn answers' last cosines on the gold span: a row per `name`, a column per `kind`."""
    drawn = points.drop_duplicates(["setting", "id"]).merge(measures, on=["setting", "id"])
    cosines = drawn.pivot_table(f"gold_cos_{points['layer'].max():.0f}", "name", "kind")
    return cosines.reindex(index=points["name"].unique(), columns=["right", "wrong"])


def on_pictures(points: pd.DataFrame, measures: pd.DataFrame) -> str:
    """Compare the `drawn_cosines`, right against wrong."""
    pairs = drawn_cosines(points, measures).dropna()
    if len(pairs) == 1:
        right, wrong = pairs.iloc[0]
        return (
            f"Here the gold tokens end with {'a' if right > wrong else 'no'} higher mean cosine "
            f"when the reader is right ({right:.2f}) than when it is wrong ({wrong:.2f})"
        )
    right_is_higher = pairs["right"] > pairs["wrong"]
    return (
        f"In {out_of(right_is_higher, 'domains')}, the gold tokens have a higher mean cosine for "
        "the right answer than for the wrong one"
    )


def drawn_ids_table(projections: pd.DataFrame) -> pd.DataFrame:
    """The ids of the right and the wrong answer that were drawn for each picture."""
    ids = projections.pivot_table("id", "name", "kind", "first").add_suffix(" answer")
    return ids.reset_index(names="data")


def distributions_figure(cosines: pd.DataFrame, title: str) -> Figure:
    """The paper's Figure 1 for every layer: densities, CDFs and box plots of the mean cosine."""
    layers = cosines.groupby("layer")
    figure, axes = grid(3, layers.ngroups, 2.1, 1.9, sharex=True, sharey="row")
    for (density, cdf, box), (layer, rows) in zip(axes.T, layers, strict=True):
        rows = rows.assign(answer=np.where(rows["exact"], "right", "wrong"))
        for outcome, color in OUTCOME_COLORS.items():
            values = rows.loc[rows["answer"] == outcome, "cosine"]
            style = {"color": color, "label": f"{outcome} answers ({len(values):,})"}
            sns.kdeplot(x=values, fill=True, cut=0, warn_singular=False, ax=density, **style)
            sns.ecdfplot(x=values, ax=cdf, **style)
        sns.boxplot(
            rows,
            x="cosine",
            y="answer",
            hue="answer",
            order=list(OUTCOME_COLORS),
            palette=OUTCOME_COLORS,
            fliersize=1,
            legend=False,
            ax=box,
        )
        density.set(title=f"layer {layer}", ylabel="density")
        cdf.set(ylabel="CDF")
        box.set(xlabel="mean cosine", ylabel="")
    figure.supxlabel(title, fontsize="medium")
    legend_above(axes[1, 0])
    return figure


def on_distributions(cosines: pd.DataFrame) -> str:
    """The layer in which right answers' mean cosine is furthest above wrong ones', if any is."""
    means = cosines.pivot_table("cosine", "layer", "exact").reindex(columns=[True, False])
    gaps = (means[True] - means[False]).dropna()
    if not (gaps > 0).any():
        return "Right answers have no higher mean cosine than wrong ones, in any layer"
    return f"Right answers have the higher mean cosine, most of all in layer {gaps.idxmax()}"


def last_layer_table(cosines: pd.DataFrame) -> pd.DataFrame:
    """Per protocol and setting: the last layer's mean cosine if `right` or `wrong`, and `gap`."""
    is_last = cosines["layer"] == cosines.groupby("setting")["layer"].transform("max")
    means = cosines[is_last].pivot_table("cosine", ["protocol", "setting"], "exact")
    means = means.reindex(columns=[True, False]).set_axis(["right", "wrong"], axis=1)
    return means.assign(gap=means["right"] - means["wrong"]).reset_index()


def on_spans(means: pd.DataFrame) -> str:
    """Whether the mean gap of `last_layer_table` is smaller on the predicted span."""
    gaps = means.groupby("protocol")["gap"].mean()
    gold, predicted = gaps[AS_PUBLISHED.name], gaps[LABEL_FREE.name]
    return (
        f"The gap {'shrinks' if predicted < gold else 'does not shrink'} without the gold answer: "
        f"it averages {gold:.2f} on the gold span, and {predicted:.2f} on the predicted one."
    )


def on_last_layer(means: pd.DataFrame) -> str:
    """In how many settings of `last_layer_table` the gap is above zero, on each span."""
    gold = means.loc[means["protocol"] == AS_PUBLISHED.name, "gap"]
    predicted = means.loc[means["protocol"] == LABEL_FREE.name, "gap"]
    return (
        "In the last layer, right answers cluster more than wrong ones in "
        f"{out_of(gold > 0, 'settings')} on the gold span, and in {out_of(predicted > 0)} on the "
        "predicted span."
    )


def table_2_claims(table: pd.DataFrame) -> Iterator[NamedClaim]:
    """From table2.csv: the paper's counts of questions, which cannot be tested, beside ours."""
    for row in under_paper_conditions(table).itertuples():
        text = f"QA Table 2: {row.setting}, {row.split}: questions (its splits cannot be rebuilt)"
        claim = untestable(text, row.paper_questions, row.questions)
        yield claim.named("QA Table 2", row.setting, row.split)
