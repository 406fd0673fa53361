"""Estimate the accuracy of a table of answers, with or without marks, and accept some of them."""

from typing import Any

import pandas as pd

from goldless.errors import InputError
from goldless.qa.trust import with_labels
from goldless.qa.trust.calibrator import Calibrator
from goldless.qa.trust.with_labels import Estimate
from goldless.qa.trust.without_labels import shifted
from goldless.tools.answers import label_sheet as sheet
from goldless.tools.answers.answering import Answers

MIN_TO_SHIFT = 100  # answers: with fewer, the estimate is too noisy to set the level of p_correct
CONFIDENCE = 0.9  # with which the labels vouch for the precision


def judge(
    answers: Answers,
    fitted: Calibrator | None,
    marks: pd.DataFrame | None,
    criterion: str,
    precision: float,
    seed: int,
) -> tuple[dict[str, Any], pd.Series]:
    """Set `p_correct` and `accept` in place. Return the summary, and the marks by row."""
    table, answered = answers.table, answers.table["note"] == ""
    if not answered.any():
        raise InputError(
            f"No question can be answered: in the first, {table['note'].iloc[0]}. Check the "
            "columns."
        )
    estimate, method, notes = _unlabelled(answers, fitted, criterion)
    known = pd.Series(dtype=bool) if marks is None else sheet.matched(marks, table)
    if len(known):
        estimate, method, acceptance = _with_labels(table, known, precision)
        notes = []
        if marks is not None and (loose := sheet.unchecked(marks)):
            notes.append(
                f"{loose:,} marks have no answer or check beside them, so nothing shows that they "
                "were made for these answers."
            )
        if passed_over := sheet.skipped(table, known, seed):
            notes.append(
                f"The marks pass over {passed_over:,} rows of the random order of to_label.csv. "
                "Unless you chose the marked rows at random, neither the interval nor the "
                "precision holds."
            )
    if len(known) or (fitted and answered.sum() >= MIN_TO_SHIFT):
        moved = shifted(table.loc[answered, "p_correct"].to_numpy(), estimate.accuracy)
        table.loc[answered, "p_correct"] = moved.round(6)
    if not len(known):
        table["accept"] = table["p_correct"] >= precision
        acceptance = f"Accepted means p_correct of {precision} or more, which promises nothing."
    if not answered.all():
        notes.append(
            f"{(~answered).sum():,} questions have no answer, for the reason in their note. The "
            "estimate is of the others."
        )

    summary: dict[str, Any] = {
        "questions": len(table),
        "answered": int(answered.sum()),
        "criterion": criterion,
        "estimated_accuracy": float(estimate.accuracy),
        "interval": [float(estimate.low), float(estimate.high)],
        "method": method,
        "calibrated": fitted is not None,
        "labels": 0 if marks is None else len(marks),
        "precision": precision,
        "accepted": int(table["accept"].sum()),
        "acceptance": acceptance,
        "notes": notes,
    }
    return summary, known


def _unlabelled(
    answers: Answers, fitted: Calibrator | None, criterion: str
) -> tuple[Estimate, str, list[str]]:
    max_prob, p_correct = answers.table[["max_prob", "p_correct"]].dropna().to_numpy().T
    if fitted is None:
        note = (
            "This reader is uncalibrated: p_correct is its own MaxProb, and nothing bounds the "
            "estimate. Run goldless calibrate, or label to_label.csv."
        )
        return Estimate(max_prob.mean(), 0, 1), "mean MaxProb, uncalibrated", [note]
    basis = "trend of accuracy on mean MaxProb" if fitted.trends else "mean of p_correct"
    left_out = "domains" if fitted.trends else "articles of the calibrator's own data"
    method = (
        f"{basis}; the interval is a rule of thumb from errors on left-out {left_out}, not a "
        "guarantee"
    )
    warning = fitted.drift.warning(answers.mean_state, max_prob)
    return fitted.estimate(max_prob, p_correct, criterion), method, [warning] * bool(warning)


def _with_labels(
    table: pd.DataFrame, known: pd.Series, precision: float
) -> tuple[Estimate, str, str]:
    """Estimate from the marks, and set `accept` in place by them."""
    scores = table["p_correct"].dropna()
    sample = scores.to_numpy(), scores.index.get_indexer(known.index), known.to_numpy()
    estimate = with_labels.prediction_powered(*sample)
    cut = with_labels.threshold(*sample, precision, CONFIDENCE)
    table["accept"] = table["p_correct"] >= cut
    vouched = table["accept"].any()
    table.loc[known.index, "accept"] = known
    if vouched:
        acceptance = (
            f"With {CONFIDENCE:.0%} confidence, at least {precision:.0%} of the accepted answers "
            "are right."
        )
    else:
        acceptance = (
            "Only answers marked right are accepted: these labels cannot vouch for a precision of "
            f"{precision:.0%} at any threshold, "
            f"with {CONFIDENCE:.0%} confidence. That takes at least "
            f"{with_labels.labels_needed(precision, CONFIDENCE)} "
            "labelled answers above one, all right. Lower --precision, or mark more with "
            "--to-label."
        )
    return (
        estimate,
        f"prediction-powered, from {len(known)} labels; a 95% confidence interval",
        acceptance,
    )
