"""Score the methods against the truth: confidences, estimates of accuracy, and orders of systems.

`predictions` is a table like that of `one_reader.predict`. It has a row per answer and criterion,
with `data_set`, `criterion`, `context`, `correct`, and each method's confidence under its name.

`weights` has the shape (weightings, answers), and says how often each answer counts. One call can
then score the data and all of its bootstrap resamples.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.stats import kendalltau, norm

from goldless.qa.replication.classifier_scores import macro_f1
from goldless.qa.trust import with_labels
from goldless.stats import bootstrap_weights, proportion

SCORED_PER = ["data_set", "criterion"]
_FEW = 10  # right or wrong answers. Resampling so few gives too narrow an interval
FILE_SIZE = 2000  # answers at least, so that the labels are a small part of a simulated file


# Notebook 06: the order, the calibration and the risk of confidences.


def auroc(correct: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The area under the ROC curve: P(a right answer outscores a wrong one) + P(they tie) / 2.

    `correct` and `scores` have the shape (answers,). The result has the shape (weightings,), and
    is NaN where the answers are all right or all wrong.
    """
    order = np.argsort(scores)
    _, tie_starts = np.unique(scores[order], return_index=True)
    # The weight of the right and of the wrong answers at each distinct score, lowest first.
    right = np.add.reduceat((weights * correct)[:, order], tie_starts, axis=1)
    wrong = np.add.reduceat((weights * ~correct)[:, order], tie_starts, axis=1)
    pairs_in_order = (right * (wrong.cumsum(axis=1) - wrong / 2)).sum(axis=1)
    with np.errstate(invalid="ignore"):
        return pairs_in_order / (right.sum(axis=1) * wrong.sum(axis=1))


def against_baseline(
    predictions: pd.DataFrame,
    methods: Sequence[str],
    baseline: str,
    alpha: float = 0.05,
    seed: int = 0,
) -> pd.DataFrame:
    """Score each method's confidences p against the labels y, and compare it with `baseline`.

    There is a row per `data_set`, `criterion`, `method` and `measure`. The measures are:

        AUROC       see `auroc`
        macro F1    of the verdict p > 0.5
        Brier       the mean of (p - y)^2
        mean risk   the share wrong among the k most trusted answers, averaged over every k

    `value` lies between `low` and `high`, and its `gain` over the baseline between `gain_low` and
    `gain_high`. Both are percentile intervals, from 500 resamples of whole contexts. All methods
    meet the same resamples, so the gains are paired. With few right or few wrong answers, AUROC's
    intervals are widened to hold `_newcombe_interval`.
    """
    rows = []
    for (data_set, criterion), answers in predictions.groupby(SCORED_PER, sort=False):
        correct = answers["correct"].to_numpy()
        weights = _data_then_resamples(answers, 500, seed)
        by_method = {
            method: _measures(correct, answers[method].to_numpy(float), weights)
            for method in methods
        }
        for method, measures in by_method.items():
            for measure, values in measures.items():
                value = _with_interval(values, alpha)
                gain = _with_interval(values - by_method[baseline][measure], alpha)
                if measure == "AUROC" and 0 < min(correct.sum(), (~correct).sum()) < _FEW:
                    low, high = _newcombe_interval(value[0], correct, alpha)
                    below, above = max(value[1] - low, 0), max(high - value[2], 0)
                    value = [value[0], value[1] - below, value[2] + above]
                    if method != baseline:
                        gain = [gain[0], gain[1] - below, gain[2] + above]
                rows.append((data_set, criterion, len(answers), method, measure, *value, *gain))
    figures = ["value", "low", "high", "gain", "gain_low", "gain_high"]
    return pd.DataFrame(rows, columns=[*SCORED_PER, "questions", "method", "measure", *figures])


def _newcombe_interval(area: float, correct: np.ndarray, alpha: float) -> tuple[float, float]:
    """The true AUROCs t from which `area` is within z standard errors (Newcombe, 2006, method 5).

    For m right and n wrong answers, with N = (m + n) / 2, the variance is

        t (1 - t) [1 + (N - 1) ((1 - t) / (2 - t) + t / (1 + t))] / (m n)
    """
    t = np.linspace(0, 1, 2001)
    shape = 1 + (len(correct) / 2 - 1) * ((1 - t) / (2 - t) + t / (1 + t))
    variance = t * (1 - t) * shape / (correct.sum() * (~correct).sum())
    plausible = t[np.abs(area - t) <= norm.isf(alpha / 2) * np.sqrt(variance)]
    return plausible.min(initial=area), plausible.max(initial=area)


def reliability(predictions: pd.DataFrame, methods: Sequence[str], bins: int = 8) -> pd.DataFrame:
    """The points of a reliability diagram, from one criterion's predictions.

    Each method sorts a data set's answers into `bins` of equal size. A bin's row has `data_set`,
    `method`, the mean confidence `p`, and the `rate` of right answers, between the `low` and `high`
    of Wilson's interval.
    """
    rows = []
    for name, answers in predictions.groupby("data_set", sort=False):
        for method in methods:
            scored = answers.assign(p=answers[method].astype(float))
            bin_numbers = (scored["p"].rank(method="first") - 1) * bins // len(scored)
            for _, in_bin in scored.groupby(bin_numbers):
                row = {"data_set": str(name), "method": method, "p": in_bin["p"].mean()}
                rows.append(row | proportion(in_bin["correct"]))
    return pd.DataFrame(rows)


def _data_then_resamples(answers: pd.DataFrame, resamples: int, seed: int) -> np.ndarray:
    """Weights with shape (1 + resamples, answers). The first row is the data as it is."""
    resampled = bootstrap_weights(list(answers["context"]), resamples, seed)
    return np.vstack([np.ones(len(answers)), resampled])


def _with_interval(values: np.ndarray, alpha: float) -> list[float]:
    """The data's value, which comes first, and the percentile interval of the resamples'."""
    return [values[0], *pd.Series(values[1:]).quantile([alpha / 2, 1 - alpha / 2])]


def _measures(
    correct: np.ndarray, confidences: np.ndarray, weights: np.ndarray
) -> dict[str, np.ndarray]:
    sorted_weights, risks = _risk_curves(correct, confidences, weights)
    return {
        "AUROC": auroc(correct, confidences, weights),
        "macro F1": macro_f1(correct, (confidences > 0.5)[:, None], weights)[:, 0],
        "Brier": weights @ (confidences - correct) ** 2 / weights.sum(axis=1),
        "mean risk": (sorted_weights * risks).sum(axis=1) / sorted_weights.sum(axis=1),
    }


def _risk_curves(
    correct: np.ndarray, scores: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """With the most trusted answer first: each one's weight, and the share wrong down to it."""
    order = np.argsort(-scores, kind="stable")
    sorted_weights = weights[:, order]
    wrong_so_far = (sorted_weights * ~correct[order]).cumsum(axis=1)
    return sorted_weights, wrong_so_far / np.maximum(sorted_weights.cumsum(axis=1), 1)


# Notebook 07: estimates of accuracy, with no labels and with a few.


def with_truth(estimates: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    """Set each estimate beside the `truth`: the share of its data set's `answers` that is correct.

    Also adds the number of `questions`, the absolute `error`, and whether the interval `holds` the
    truth: 1, 0, or NaN for a method that gives none.
    """
    by_data_set = answers.groupby(["data_set", "criterion"])["correct"]
    truth = by_data_set.agg(truth="mean", questions="size")
    table = estimates.join(truth, on=["data_set", "criterion"])
    holds = table["truth"].between(table["low"], table["high"]).where(table["low"].notna())
    return table.assign(error=(table["estimate"] - table["truth"]).abs(), holds=holds.astype(float))


def by_method(table: pd.DataFrame) -> pd.DataFrame:
    """Sum up the rows of `with_truth` over the data sets, for each criterion and method."""

    def times_held(holds: pd.Series) -> str:
        return f"{holds.sum():.0f} of {len(holds)}" if holds.notna().any() else ""

    rows = table.assign(width=table["high"] - table["low"])
    summary = rows.groupby(["criterion", "method"], sort=False).agg(
        mean_error=("error", "mean"),
        worst_error=("error", "max"),
        interval_holds=("holds", times_held),
        mean_width=("width", "mean"),
    )
    return summary.reset_index()


def simulate_labelling(
    scores: np.ndarray,
    right: np.ndarray,
    count: int,
    draws: int,
    promise: tuple[float, float],
    alpha: float = 0.05,
    seed: int = 0,
) -> dict[str, float]:
    """Simulate `draws` users, each of whom labels `count` random answers of one large file.

    The file is made of copies of these answers: `scores` and `right` have the shape (answers,).
    `promise` is the precision and the confidence to ask of `with_labels.threshold`. Returns the
    means over the users of:

        coverage, width       whether the prediction-powered interval holds the truth; its width
        coverage_alone, ...   the same for the labels alone
        accepts_some, yield   whether the threshold accepts any answer; the share that it accepts
        precision             the share of the accepted answers that is right
        promise_kept          whether that is as high as promised, or nothing was accepted

    `worth` is count * (width_alone / width)^2: the labels that would do as well without the scores.
    """
    copies = math.ceil(max(FILE_SIZE, 2 * count) / len(scores))
    scores, right = np.tile(scores, copies), np.tile(right, copies)
    accuracy = right.mean()
    promised_precision, confidence = promise
    rng = np.random.default_rng(seed)

    def one_user() -> dict[str, float]:
        rows = rng.choice(len(scores), count, replace=False)
        alone = with_labels.labels_alone(right[rows], len(scores), alpha)
        powered = with_labels.prediction_powered(scores, rows, right[rows], alpha)
        threshold = with_labels.threshold(scores, rows, right[rows], promised_precision, confidence)
        accepted = scores >= threshold
        precision = right[accepted].mean() if accepted.any() else np.nan
        return {
            "coverage": powered.low <= accuracy <= powered.high,
            "width": powered.high - powered.low,
            "coverage_alone": alone.low <= accuracy <= alone.high,
            "width_alone": alone.high - alone.low,
            "accepts_some": accepted.any(),
            "yield": accepted.mean(),
            "precision": precision,
            "promise_kept": not accepted.any() or precision >= promised_precision,
        }

    means = pd.DataFrame(one_user() for _ in range(draws)).mean().to_dict()
    return means | {"worth": count * (means["width_alone"] / means["width"]) ** 2}


# Notebook 07b: other systems' answers. `answers` has a row for each that the tool judged, with
# `data_set`, `criterion`, `system`, `correct`, `p_correct`, and its system's `estimate`, `low` and
# `high`.


def by_system(answers: pd.DataFrame) -> pd.DataFrame:
    """A row per data set, criterion and system, which sets the tool's results beside the truth.

    It has `questions`, the `AUROC` of p_correct, the true accuracy as `truth`, the `estimate` with
    its `low`, `high` and absolute `error`, and whether the interval `holds` the truth. Answers that
    have the untrained `support` also give its AUROC, as `support_AUROC`.
    """

    def summarise(rows: pd.DataFrame) -> pd.Series:
        right = rows["correct"].to_numpy(bool)
        weights = np.ones((1, len(rows)))
        areas = {"AUROC": auroc(right, rows["p_correct"].to_numpy(float), weights)[0]}
        if "support" in rows:
            area = auroc(right, rows["support"].to_numpy(float), weights)[0]
            areas["support_AUROC"] = area if rows["support"].notna().all() else np.nan
        estimate = rows.iloc[0][["estimate", "low", "high"]].to_dict()
        return pd.Series({"questions": len(rows), **areas, "truth": right.mean(), **estimate})

    table = answers.groupby(["data_set", "criterion", "system"], sort=False).apply(summarise)
    table = table.reset_index().astype({"questions": int})
    return table.assign(
        error=(table["estimate"] - table["truth"]).abs(),
        holds=table["truth"].between(table["low"], table["high"]),
    )


def order_of_systems(table: pd.DataFrame) -> pd.DataFrame:
    """Kendall's `tau` between the estimated and the true accuracies in a table of `by_system`.

    There is a row for each `data_set` and `criterion` that has three `systems` or more.
    """
    rows = [
        (*key, len(systems), kendalltau(systems["estimate"], systems["truth"]).statistic)
        for key, systems in table.groupby(["data_set", "criterion"], sort=False)
        if len(systems) > 2
    ]
    return pd.DataFrame(rows).set_axis(["data_set", "criterion", "systems", "tau"], axis=1)


def pairs_of_systems(answers: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Yield the answers of each two systems that met the same questions, for each criterion."""
    for _, rows in answers.groupby(["data_set", "criterion"], sort=False):
        for pair in combinations(rows["system"].unique(), 2):
            yield rows[rows["system"].isin(pair)]
