"""Notebook 06b: the paper's signal in a chat model's own answers.

`tests` are the rows of `methods.gaps_by_layer`. `scores` are those of `scores_table`: the AUROC of
each method on each data set, and its `gain` over the method named in `baseline`.
"""

import math
from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from goldless.qa.chat.names import (
    ALL_ANSWERS,
    COSINES,
    EQUAL_LENGTH,
    METHODS,
    PLAIN,
    PROBABILITY,
    PROBE,
    WITH_COSINES,
    WITH_PROBE,
)
from goldless.qa.trust import method_scores
from goldless.reporting import figures
from goldless.reporting.claim import (
    OURS,
    FigureWithInterval,
    NamedClaim,
    direction,
    mean_of,
    threshold,
)
from goldless.reporting.display import listing, out_of, side, with_interval
from goldless.reporting.qa_names import CRITERIA, spell_out_criteria

SAME_SET, LEFT_OUT = "same data set", "left out"  # what the methods learnt from, as `test`
SHARE_COLUMNS = [*(f"right by {name}" for name in CRITERIA.values()), "in_the_passage", "one_token"]
# What each method is compared with. One that adds to the plain numbers must beat those.
_RIVALS = {
    PLAIN: PROBABILITY,
    COSINES: PROBABILITY,
    PROBE: PROBABILITY,
    WITH_COSINES: PLAIN,
    WITH_PROBE: PLAIN,
}


def answers_table(answers: pd.DataFrame) -> pd.DataFrame:
    """Per data set: how many answers there are, and what they are like."""
    shares = [*CRITERIA, "in_passage", "one_token"]
    by_data_set = answers.assign(one_token=answers["tokens"] == 1).groupby("data_set", sort=False)
    table = by_data_set[shares].mean().set_axis(SHARE_COLUMNS, axis=1)
    table.insert(0, "answers", by_data_set.size())
    return table.assign(median_tokens=by_data_set["tokens"].median()).reset_index()


# The cosines by layer


def gaps_figure(tests: pd.DataFrame) -> Figure:
    """A panel per data set: the gap in each layer, for all answers and for those of one length."""
    rows = tests[tests["criterion"] == "overlap"]
    labels = "layer", "mean cosine, right minus wrong"
    figure = figures.curves(rows, "layer", "difference", "comparison", "data_set", labels)
    for ax in figure.axes:
        ax.axhline(0, color="0.3", linewidth=0.8)
    return figure


def _is_higher(tests: pd.DataFrame) -> pd.Series:
    return tests["significant"] & tests["difference"].gt(0)


def layers_table(tests: pd.DataFrame) -> pd.DataFrame:
    """Count the layers in which right answers' cosine is significantly higher, and lower."""
    rows = tests.assign(higher=_is_higher(tests), lower=tests["significant"] & ~_is_higher(tests))
    counts = rows.groupby(["criterion", "data_set", "comparison"], sort=False).agg(
        layers=("layer", "size"),
        significantly_higher=("higher", "sum"),
        significantly_lower=("lower", "sum"),
        widest_gap=("difference", "max"),
    )
    return spell_out_criteria(counts.reset_index())


def on_gaps(tests: pd.DataFrame) -> str:
    """On how many data sets any layer has a significant gap, before and after fixing the length."""
    rows = tests[tests["criterion"] == "overlap"]
    has_gap = _is_higher(rows).groupby([rows["comparison"], rows["data_set"]]).any()
    return (
        "Right answers' tokens cluster significantly more, in some layer, on "
        f"{out_of(has_gap[ALL_ANSWERS], 'data sets')}. Among answers of equal length they do on "
        f"{out_of(has_gap[EQUAL_LENGTH])}"
    )


# Confidences


def scores_table(predictions: pd.DataFrame, alpha: float, seed: int) -> pd.DataFrame:
    """The AUROC rows of `method_scores.against_baseline`, for each `test` and each `baseline`."""
    tables = []
    for test, rows in predictions.groupby("test", sort=False):
        for baseline in dict.fromkeys(_RIVALS.values()):
            methods = [baseline, *(name for name, rival in _RIVALS.items() if rival == baseline)]
            scores = method_scores.against_baseline(rows, methods, baseline, alpha, seed)
            tables.append(scores.assign(test=test, baseline=baseline))
    table = pd.concat(tables).query("measure == 'AUROC'")
    table = table.dropna(subset="value")  # a data set whose answers are all wrong has no AUROC
    return table.drop_duplicates(["test", "data_set", "criterion", "method"], ignore_index=True)


def auroc_figure(scores: pd.DataFrame) -> Figure:
    """A panel per test, and a line per method, with a point for each data set."""
    rows = scores[scores["criterion"] == "overlap"]
    rows = rows.assign(test=rows["test"].map(_learnt_from))
    label = "AUROC (dashed: guessing)"
    return figures.intervals(rows, "value", "method", label, "test", "data_set", mark=0.5)


def _learnt_from(test: object) -> str:
    return "learnt on the same data set" if test == SAME_SET else "learnt on the other data sets"


def _mean(rows: pd.DataFrame, *columns: str) -> FigureWithInterval:
    """The mean over the data sets. Its interval covers the choice of questions, and not of sets."""
    if rows.empty:
        return math.nan, math.nan, math.nan
    return mean_of(list(rows[list(columns)].itertuples(index=False, name=None)))


def _auroc(rows: pd.DataFrame) -> FigureWithInterval:
    return _mean(rows, "value", "low", "high")


def _gain(rows: pd.DataFrame) -> FigureWithInterval:
    return _mean(rows, "gain", "gain_low", "gain_high")


def means_table(scores: pd.DataFrame, criterion: str) -> pd.DataFrame:
    """A row per method: its mean AUROC in each test, and its paired gain over its rival."""
    table = pd.DataFrame({"against": pd.Series(_RIVALS)}, index=pd.Index(METHODS, name="method"))
    of_criterion = scores[scores["criterion"] == criterion]
    for (test, method), rows in of_criterion.groupby(["test", "method"], sort=False):
        table.loc[method, f"AUROC, {test}"] = _auroc(rows)[0]
        table.loc[method, f"gain, {test}"] = (
            with_interval(_gain(rows), 3) if method in _RIVALS else ""
        )
    return table.reset_index()


def _rows_of(scores: pd.DataFrame, test: str, method: str, criterion: str) -> pd.DataFrame:
    key = pd.Series({"test": test, "method": method, "criterion": criterion})
    return scores[scores[key.index].eq(key).all(axis=1)]


def on_methods(scores: pd.DataFrame) -> str:
    """The mean AUROC of the three single signals, learnt on the same data set."""
    parts = (
        f"{_auroc(_rows_of(scores, SAME_SET, method, 'overlap'))[0]:.3f} by {name}"
        for method, name in [
            (COSINES, "the cosines"),
            (PROBE, "a probe"),
            (PROBABILITY, PROBABILITY),
        ]
    )
    return f"The chat model's answers are sorted with a mean AUROC of {listing(parts)}"


def on_gains(scores: pd.DataFrame) -> Iterator[str]:
    """What the cosines and the probe add to the plain numbers, and whether exact match agrees."""
    for test in scores["test"].unique():
        parts = []
        for method, name in [(WITH_COSINES, "the cosines add"), (WITH_PROBE, "the probe adds")]:
            gain, exact_gain = (_gain(_rows_of(scores, test, method, kind)) for kind in CRITERIA)
            verdict, by_exact = (
                side(low, high, "a clear gain", "a clear loss", "within chance")
                for _, low, high in (gain, exact_gain)
            )
            if by_exact != verdict and not math.isnan(exact_gain[0]):
                verdict += f", but by exact match {by_exact}"
            parts.append(f"{name} {with_interval(gain, 3)}, which is {verdict}")
        plain = _auroc(_rows_of(scores, test, PLAIN, "overlap"))[0]
        yield (
            f"{_learnt_from(test).capitalize()}, the plain numbers have {plain:.3f}. To those, "
            f"{'; and '.join(parts)}."
        )


# Claims


def chat_claims(table: pd.DataFrame) -> Iterator[NamedClaim]:
    """Ours, from chat_scores.csv: each method beats guessing, and beats its rival."""
    for key, rows in table.groupby(["test", "criterion", "method"], sort=False):
        test, criterion, method = key
        subject = f"Ours: a chat model, {_learnt_from(test)}: mean {criterion} AUROC of {method}"
        if method != PROBABILITY or test == table["test"].iloc[0]:  # it learns nothing, so once
            yield threshold(f"{subject} is above 0.5", _auroc(rows), 0.5).named(OURS, "chat", *key)
        if method in _RIVALS:
            claim = direction(f"{subject} is above that of {_RIVALS[str(method)]}", _gain(rows))
            yield claim.named(OURS, "chat-gain", *key)
