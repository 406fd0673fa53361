"""Notebook 04: the gap between right and wrong answers' mean cosines, layer by layer.

`tests` are rows of `significance.run_tests`. Each has the gap as `difference`, its interval from
`low` to `high`, and whether it is `significant`. In `between`, the `difference` is the gap on the
`gold` span minus that on the `predicted` one.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from goldless.qa.replication.protocols import AS_PUBLISHED, LABEL_FREE, with_roles
from goldless.reporting.claim import OURS, Claim, NamedClaim, direction, no_gap
from goldless.reporting.display import PALETTE, PAPER_STYLE, grid, legend_above, listing, out_of
from goldless.reporting.qa_claims import judge_variations, measured_gap, under_paper_conditions

SPANS = {AS_PUBLISHED.name: "gold span", LABEL_FREE.name: "predicted span"}


def last_layer(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows of each setting's last layer."""
    return rows[rows["layer"] == rows.groupby("setting")["layer"].transform("max")]


def _last_two_layers(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows["layer"] >= rows.groupby("setting")["layer"].transform("max") - 1]


def _right_is_significantly_higher(tests: pd.DataFrame) -> pd.Series:
    return tests["significant"] & tests["difference"].gt(0)


def on_correction(p: float, tests: int, alpha: float) -> str:
    """What Bonferroni's correction does to one p-value, at this run's `alpha`."""
    corrected = min(tests * p, 1)
    if corrected < alpha:
        verdict = "significant even so"
    elif p < alpha:
        verdict = "significant alone, but not once we admit how often we looked"
    else:
        verdict = "not significant, with or without the correction"
    return (
        f"As one test of {tests}, p goes from {p:.3f} to {corrected:.3f}. At an `alpha` of "
        f"{alpha:g}, the gap is {verdict}."
    )


# The paper's Table 1


def gaps_figure(tests: pd.DataFrame, row: str, column: str, hue: str) -> Figure:
    """The gap by layer, with its interval, and the paper's gap if `tests` has it.

    `row`, `column` and `hue` name the columns of `tests` that choose a panel and a colour.
    """
    rows, columns, hues = (list(tests[key].unique()) for key in (row, column, hue))
    figure, axes = grid(len(rows), len(columns), min(4, 13 / len(columns)), 2.7, sharey=True)
    for (row_name, column_name), panel in tests.groupby([row, column], sort=False):
        ax = axes[rows.index(row_name), columns.index(column_name)]
        ax.axhline(0, color="0.3", linewidth=0.8)
        for name, series in panel.groupby(hue, sort=False):
            index = hues.index(name)
            x = series["layer"] + 0.18 * (index - (len(hues) - 1) / 2)
            y = series["difference"]
            bars = [y - series["low"], series["high"] - y]
            ax.errorbar(x, y, bars, fmt="os^"[index % 3], ms=4, color=PALETTE[index], label=name)
            if "paper_difference" in series:
                ax.plot(x, series["paper_difference"], **PAPER_STYLE)
        ax.set(title=f"{column_name}\n{row_name}".strip(), xticks=panel["layer"].unique())
    figure.supxlabel("layer", fontsize="medium")
    figure.supylabel("mean cosine, right minus wrong", fontsize="medium")
    legend_above(axes[0, 0])
    return figure


def on_widest(tests: pd.DataFrame) -> str:
    """The layer in which most settings have their widest gap. `tests` are of one protocol."""
    gaps = tests.groupby(["setting", "layer"])["difference"].mean().dropna().reset_index()
    widest_layers = gaps.loc[gaps.groupby("setting")["difference"].idxmax(), "layer"]
    layer = widest_layers.mode().max()
    return (
        f"On the {SPANS[tests['protocol'].iloc[0]]}, the gap is widest in layer {layer} in "
        f"{out_of(widest_layers == layer, 'settings')}"
    )


def on_agreement_with_paper(tests: pd.DataFrame) -> str:
    """How often our gap has the sign of the paper's, and how far apart the two are."""
    rows = tests.dropna(subset=["paper_difference", "difference"])
    same_sign = np.sign(rows["difference"]) == np.sign(rows["paper_difference"])
    distance = (rows["difference"] - rows["paper_difference"]).abs().mean()
    return (
        "The paper had no unadapted reader. For the others, our gap has the same direction as the "
        f"paper's in {out_of(same_sign, 'tests')}. On average the two are {distance:.3f} apart."
    )


def significant_layers_table(tests: pd.DataFrame) -> pd.DataFrame:
    """Per protocol and setting: the layers at which every split is significant in one direction."""

    def list_layers(rows: pd.DataFrame) -> pd.Series:
        signs = np.sign(rows["difference"]).where(rows["significant"], 0).fillna(0)
        by_layer = signs.groupby(rows["layer"])
        higher = by_layer.min() > 0
        lower = by_layer.max() < 0
        return pd.Series(
            {
                "right answers higher in layers": listing(higher.index[higher]),
                "right answers lower in layers": listing(lower.index[lower]),
            }
        )

    return tests.groupby(["protocol", "setting"], sort=False).apply(list_layers).reset_index()


def table_1(tests: pd.DataFrame) -> pd.DataFrame:
    """Our tests beside those of the paper's Table 1."""
    ours = ["difference", "low", "high", "d", "p_bonferroni", "p_balanced"]
    table = tests[["setting", "split", "layer", *ours, "paper_difference", "paper_p"]]
    return table.rename(columns={"difference": "gap", "paper_difference": "paper_gap"})


# Does the gap need the gold answer?


def on_spans(between: pd.DataFrame) -> str:
    """In how many settings the last layer's gap is clearly wider on the gold span."""
    is_wider = last_layer(between)["low"] > 0
    return (
        "In the last layer, the gap is clearly wider on the gold span than on the predicted one "
        f"in {out_of(is_wider, 'settings')}"
    )


def late_layers_table(between: pd.DataFrame) -> pd.DataFrame:
    """`spans_table` for the last two layers."""
    return spans_table(_last_two_layers(between))


def spans_table(between: pd.DataFrame) -> pd.DataFrame:
    """Per setting and layer: the gap on each span, and their difference with its interval."""
    table = between[["setting", "layer", "gold", "predicted", "difference", "low", "high"]]
    return table.rename(
        columns={
            "gold": "gap on the gold span",
            "predicted": "gap on the predicted span",
            "difference": "gold minus predicted",
        }
    )


# Is it only length?


def lengths_table(cosines: pd.DataFrame) -> pd.DataFrame:
    """Right and wrong answers' median lengths, and Spearman's correlation of length and cosine."""

    def describe(rows: pd.DataFrame) -> pd.Series:
        right, wrong = rows.groupby("exact")["tokens"].median().reindex([True, False])
        return pd.Series(
            {
                "median tokens, right": right,
                "median tokens, wrong": wrong,
                "correlation with the cosine": rows["tokens"].corr(rows["cosine"], "spearman"),
            }
        )

    return last_layer(cosines).groupby(["protocol", "setting"]).apply(describe).reset_index()


def on_significant_gaps(tests: pd.DataFrame, things: str) -> str:
    """A sentence's end: in how many `things` the last layer's gap is significantly above zero."""
    last = last_layer(tests)
    by_span = _right_is_significantly_higher(last).groupby(last["protocol"].map(SPANS))
    return ", and ".join(f"on the {span} in {out_of(passed, things)}" for span, passed in by_span)


def on_hardest(tests: pd.DataFrame) -> str:
    """The settings whose last layer has no significant gap above zero on the predicted span."""
    last = last_layer(tests[tests["protocol"] == LABEL_FREE.name])
    failing = last.loc[~_right_is_significantly_higher(last), "setting"]
    return f"In the last layer, that test fails for {listing(map(repr, failing), 'no setting')}."


# Claims


def table_1_claims(table: pd.DataFrame) -> Iterator[NamedClaim]:
    """From table1.csv: a claim for each cell of the paper's Table 1."""
    for row in under_paper_conditions(table).dropna(subset="paper_p").itertuples():
        others = judge_variations(table, row, ["split", "layer"], _table_1_claim)
        key = row.setting, row.split, row.layer
        yield _table_1_claim(row).named("QA Table 1", *key, others=others)


def _table_1_claim(row: Any) -> Claim:
    """The gap has the paper's sign, or there is none if the paper's test was not significant."""
    cell = f"QA Table 1: {row.setting}, {row.split}, layer {row.layer}"
    if row.paper_p >= 0.05:
        text = f"{cell}: no clear gap in the cosine"
        return no_gap(text, measured_gap(row), row.paper_difference)
    is_higher = row.paper_difference > 0
    text = f"{cell}: right answers' cosine is {'higher' if is_higher else 'lower'}"
    return direction(text, measured_gap(row), is_higher, row.paper_difference)


def gap_claims(table: pd.DataFrame) -> Iterator[NamedClaim]:
    """Ours, from table1_length_controlled.csv: the last layer's gap is above zero."""
    for row in with_roles(last_layer(table)).query("tuned").itertuples():
        span = "predicted" if row.protocol == LABEL_FREE.name else "gold"
        text = (
            f"Ours: {row.setting}: right answers' last-layer cosine is higher on the {span} span, "
            f"{row.comparison}"
        )
        claim = direction(text, measured_gap(row))
        yield claim.named(OURS, "cosine-gap", row.setting, span, row.comparison)


def span_claims(table: pd.DataFrame) -> Iterator[NamedClaim]:
    """Ours, from table1_between_spans.csv: the late layers' gap is wider on the gold span."""
    for row in with_roles(_last_two_layers(table)).query("tuned").itertuples():
        text = (
            f"Ours: {row.setting}, layer {row.layer}: the gap is wider on the gold span than on "
            "the predicted one"
        )
        yield direction(text, measured_gap(row)).named(OURS, "span-gap", row.setting, row.layer)
