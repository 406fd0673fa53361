"""Our own statements about question answering, each from one table of a run."""

from collections.abc import Iterator

import pandas as pd
from scipy import stats

from goldless.claim import OURS, Measured, Named, beyond, mean_of
from goldless.qa.replication.protocols import LABEL_FREE
from goldless.qa.replication.roles import with_roles
from goldless.stats import proportion


def readers(measures: pd.DataFrame) -> Iterator[Named]:
    for setting, rows in measures[measures["split"] != "sample"].groupby("setting", sort=False):
        rate, low, high = proportion(rows["exact"]).values()
        yield beyond(
            f"Ours: {setting}: exact match is above 5%, enough right answers to study",
            (rate, low, high),
            0.05,
        ).named(OURS, "exact-match", setting)


def gaps(table: pd.DataFrame) -> Iterator[Named]:
    last = table[table["layer"] == table.groupby("setting")["layer"].transform("max")]
    for row in with_roles(last).query("tuned").itertuples():
        span = "predicted" if row.protocol == LABEL_FREE.name else "gold"
        text = (
            f"Ours: {row.setting}: right answers' last-layer cosine is higher on the {span} span, "
            f"{row.comparison}"
        )
        yield beyond(text, (row.difference, row.low, row.high)).named(
            OURS, "cosine-gap", row.setting, span, row.comparison
        )


def confidence(table: pd.DataFrame) -> Iterator[Named]:
    areas = table[table["measure"] == "AUROC"]
    home = areas[areas["test"].eq("same data set")]
    for row in home[
        home["method"].isin(["MaxProb", "paper's features", "calibrator", "calibrator + trees"])
    ].itertuples():
        criterion = "exact-match" if row.criterion == "exact" else row.criterion
        about = f"Ours: {row.data_set}, with its own labels: {criterion} AUROC of {row.method}"
        key = row.data_set, row.criterion, row.method
        yield beyond(f"{about} is above 0.5", (row.value, row.low, row.high), 0.5).named(
            OURS, "at-home", *key
        )
        if row.method != "MaxProb":
            yield beyond(
                f"{about} is above MaxProb's", (row.gain, row.gain_low, row.gain_high)
            ).named(OURS, "at-home-gain", *key)
    away = areas[
        areas["test"].eq("left out")
        & areas["criterion"].eq("overlap")
        & areas["data_set"].ne(areas["data_set"].iloc[0])
    ]
    for row in away[away["method"] == "calibrator"].itertuples():
        text = f"Ours: {row.data_set}, left out: overlap AUROC of the calibrator is above MaxProb's"
        yield beyond(text, (row.gain, row.gain_low, row.gain_high)).named(
            OURS, "left-out-gain", row.data_set
        )
    for method, rows in away[
        away["method"].isin(["MaxProb", "paper's features", "calibrator"])
    ].groupby("method"):
        mean = mean_of(list(rows[["value", "low", "high"]].itertuples(index=False)))
        yield beyond(
            f"Ours: left-out data sets: mean overlap AUROC of {method} is above 0.5", mean, 0.5
        ).named(OURS, "left-out-mean", method)


def _over_rows(values: pd.Series) -> Measured:
    """A mean with Student's interval, as if the rows were a sample of data sets."""
    reach = stats.t.isf(0.025, len(values) - 1) * values.sem()
    return values.mean(), max(values.mean() - reach, 0), values.mean() + reach


def estimation(table: pd.DataFrame) -> Iterator[Named]:
    for criterion, rows in table[table["whole"]].groupby("criterion", sort=False):
        bound = {"overlap": 0.03, "exact": 0.06}[str(criterion)]
        for method in ("trend", "thresholded", "mean MaxProb"):
            text = (
                f"Ours: with no labels, the mean error of '{method}' in {criterion} accuracy is "
                f"below {bound}"
            )
            error = _over_rows((rows[method] - rows["truth"]).abs())
            yield beyond(text, error, bound, above=False).named(OURS, "estimate", criterion, method)


def intervals(table: pd.DataFrame) -> Iterator[Named]:
    sets = table.groupby("data_set")[["coverage", "width", "width_alone"]].mean()
    yield beyond(
        "Ours: prediction-powered intervals cover more than 93% of the time",
        _over_rows(sets["coverage"]),
        0.93,
    ).named(OURS, "interval-coverage")
    text = "Ours: their width, as a share of that from the labels alone, is below 1"
    share = _over_rows(sets["width"] / sets["width_alone"])
    yield beyond(text, share, 1, above=False).named(OURS, "interval-width")
