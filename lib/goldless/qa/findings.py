"""Our own statements about question answering, each from one table of a run."""

from collections.abc import Iterator

import pandas as pd

from goldless.qa.replication.protocols import LABEL_FREE
from goldless.qa.replication.roles import with_roles
from goldless.reporting.claim import OURS, Measured, Named, direction, mean_of, threshold
from goldless.stats import proportion, student_mean

USEFUL_ERROR = 0.03  # of an estimated accuracy, for every method and criterion
METHODS = ("MaxProb", "paper's features", "calibrator")
CHECKED = "two readers"  # as in trust.judges, which would load torch into `goldless compare`
ESTIMATES = ["trend", "thresholded", "mean MaxProb", "agreement", CHECKED]


def readers(measures: pd.DataFrame) -> Iterator[Named]:
    """A check on a run, and no finding, so it is not in claims.csv."""
    for setting, rows in measures[measures["split"] != "sample"].groupby("setting", sort=False):
        rate, low, high = proportion(rows["exact"]).values()
        yield threshold(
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
        yield direction(text, (row.difference, row.low, row.high)).named(
            OURS, "cosine-gap", row.setting, span, row.comparison
        )


def spans(table: pd.DataFrame) -> Iterator[Named]:
    late = table[table["layer"] >= table.groupby("setting")["layer"].transform("max") - 1]
    for row in with_roles(late).query("tuned").itertuples():
        text = (
            f"Ours: {row.setting}, layer {row.layer}: the gap is wider on the gold span than on "
            "the predicted one"
        )
        found = direction(text, (row.difference, row.low, row.high))
        yield found.named(OURS, "span-gap", row.setting, row.layer)


def confidence(table: pd.DataFrame) -> Iterator[Named]:
    """MaxProb is measured against guessing, and every other method against MaxProb."""
    areas = table[table["measure"].eq("AUROC") & table["method"].isin(METHODS)]
    for row in areas[areas["test"] == "same data set"].itertuples():
        criterion = "exact-match" if row.criterion == "exact" else row.criterion
        about = f"Ours: {row.data_set}, with its own labels: {criterion} AUROC of {row.method}"
        key: tuple[str, ...] = row.data_set, row.criterion, row.method
        if row.method == "MaxProb":
            found = threshold(f"{about} is above 0.5", (row.value, row.low, row.high), 0.5)
            yield found.named(OURS, "at-home", *key)
        else:
            found = direction(
                f"{about} is above MaxProb's", (row.gain, row.gain_low, row.gain_high)
            )
            yield found.named(OURS, "at-home-gain", *key)
    away = areas[areas["test"].eq("left out") & areas["data_set"].ne(areas["data_set"].iloc[0])]
    for (criterion, method), rows in away.groupby(["criterion", "method"], sort=False):
        about = f"Ours: left-out data sets: mean {criterion} AUROC of {method} is above"
        key = (method,) if criterion == "overlap" else (method, criterion)
        if method == "MaxProb":
            mean = mean_of(list(rows[["value", "low", "high"]].itertuples(index=False)))
            yield threshold(f"{about} 0.5", mean, 0.5).named(OURS, "left-out-mean", *key)
        else:
            mean = mean_of(list(rows[["gain", "gain_low", "gain_high"]].itertuples(index=False)))
            yield direction(f"{about} MaxProb's", mean).named(OURS, "left-out-mean-gain", *key)
    text = "Ours: {}, left out: overlap AUROC of the calibrator is above MaxProb's"
    for name, rows in away[away["method"] == "calibrator"].groupby("data_set", sort=False):
        both = {
            row.criterion: direction(text.format(name), (row.gain, row.gain_low, row.gain_high))
            for row in rows.itertuples()
        }
        yield both.pop("overlap").named(OURS, "left-out-gain", name, others=both)


def _over_rows(values: pd.Series) -> Measured:
    """A mean with Student's interval, as if the rows were a sample of data sets."""
    mean, low, high = student_mean(values)
    return mean, max(low, 0), high


def two_readers(table: pd.DataFrame) -> Iterator[Named]:
    """Mean AUROC over the data sets as they come: each method's own, and the two readers' lead."""
    areas = table[table["measure"].eq("AUROC") & table["test"].eq("as they come")].dropna()
    for (criterion, method), rows in areas.groupby(["criterion", "method"], sort=False):
        about = (
            f"Ours: left-out data sets as they come: mean {criterion} AUROC of {method} is above"
        )
        if not method.startswith(f"{CHECKED} +"):
            mean = mean_of(list(rows[["value", "low", "high"]].itertuples(index=False)))
            yield threshold(f"{about} 0.5", mean, 0.5).named(OURS, "checked", criterion, method)
        if method != CHECKED:
            gain = mean_of(list(rows[["gain", "gain_low", "gain_high"]].itertuples(index=False)))
            found = direction(f"{about} that of {CHECKED}", gain)
            yield found.named(OURS, "checked-rival", criterion, method)


def estimation(table: pd.DataFrame) -> Iterator[Named]:
    for criterion, rows in table[table["whole"]].groupby("criterion", sort=False):
        for method in rows.columns.intersection(ESTIMATES):
            text = (
                f"Ours: with no labels, the mean error of '{method}' in {criterion} accuracy is "
                f"below {USEFUL_ERROR}"
            )
            error = _over_rows((rows[method] - rows["truth"]).abs())
            yield threshold(text, error, USEFUL_ERROR, above=False).named(
                OURS, "estimate", criterion, method
            )


def other_systems(table: pd.DataFrame) -> Iterator[Named]:
    for (name, criterion), rows in table.groupby(["data_set", "criterion"], sort=False):
        if len(rows) > 2:
            text = (
                f"Ours: {name}: two readers' mean {criterion} AUROC on other systems is above 0.5"
            )
            found = threshold(text, _over_rows(rows["AUROC"]), 0.5)
            yield found.named(OURS, "other-systems", name, criterion)


def intervals(table: pd.DataFrame) -> Iterator[Named]:
    sets = table.groupby("data_set")[["coverage", "width", "width_alone"]].mean()
    yield threshold(
        "Ours: prediction-powered intervals cover more than 93% of the time",
        _over_rows(sets["coverage"]),
        0.93,
    ).named(OURS, "interval-coverage")
    text = "Ours: their width, as a share of that from the labels alone, is below 1"
    share = _over_rows(sets["width"] / sets["width_alone"])
    yield threshold(text, share, 1, above=False).named(OURS, "interval-width")


def worth_of_labels(table: pd.DataFrame) -> Iterator[Named]:
    """Release 0.1's table has no `worth`."""
    for (criterion, labels), rows in table.groupby(["criterion", "labels"], sort=False):
        if "worth" in rows:
            text = f"Ours: by {criterion}, {labels} labels with scores are worth more plain ones"
            found = threshold(text, _over_rows(rows["worth"]), rows["labels"].iloc[0])
            yield found.named(OURS, "label-worth", criterion, labels)
