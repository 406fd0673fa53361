"""Which answers to accept, and what the marks can vouch for."""

import math
from typing import Any

import numpy as np
import pandas as pd

from goldless.qa.trust import with_labels
from goldless.tools.answers.estimates import sample

CONFIDENCE = 0.9  # with which the labels vouch for the precision
STEPS = 10  # rows of the table of precision against coverage


def accept(
    rows: pd.DataFrame, drawn: pd.Series, precision: float, threshold: float | None
) -> tuple[float, dict[str, Any]]:
    """Return the `p_correct` from which to accept, and the summary's entries about it.

    `drawn` are marks of a plain random sample. A `threshold` from an earlier batch wins over them.
    """
    scores, marked, correct = own = sample(rows, drawn)
    cut = best = None
    if len(marked):
        cut = with_labels.threshold(*own, precision, CONFIDENCE)
        best = with_labels.best_vouched(*own, CONFIDENCE)
    if threshold is not None:
        said = (
            f"Accepted means p_correct of {threshold:g} or more. What that threshold promised "
            "holds if these questions are like the ones that set it."
        )
    elif cut is None:
        said = f"Accepted means p_correct of {precision} or more, which promises nothing."
    elif math.isfinite(cut):
        said = (
            f"With {CONFIDENCE:.0%} confidence, at least {precision:.0%} of the accepted answers "
            f"are right. For the next batch of the same kind, give --threshold {cut:g}."
        )
    else:
        said = (
            f"Only answers marked right are accepted: a random {len(marked):,} labels cannot vouch "
            f"for a precision of {precision:.0%} at any threshold, with {CONFIDENCE:.0%} "
            "confidence."
            + (f" They can vouch for --precision {best:g}." if best else "")
            + " Marking more, with --to-label, may help." * (len(marked) < len(scores))
        )
    about = {
        "acceptance": said,
        "threshold": cut if cut is not None and math.isfinite(cut) else None,
        "best_precision": best or None,
        "thresholds": _against_coverage(scores, marked, correct),
    }
    return next(value for value in (threshold, cut, precision) if value is not None), about


def _against_coverage(
    scores: np.ndarray, marked: np.ndarray, correct: np.ndarray
) -> list[dict[str, Any]]:
    """Where no mark lies above a threshold, its precision is only the mean `p_correct`."""
    table: list[dict[str, Any]] = []
    for cut in np.unique(np.quantile(scores, np.arange(STEPS) / STEPS, method="lower"))[::-1]:
        above, marks = scores[scores >= cut], correct[scores[marked] >= cut]
        row: dict[str, Any] = {
            "threshold": float(cut),
            "coverage": len(above) / len(scores),
            "labels": len(marks),
        }
        if len(marks):
            found = with_labels.labels_alone(marks, len(above))
            table.append(row | {"precision": found.accuracy, "low": found.low, "high": found.high})
        else:
            table.append(row | {"precision": float(above.mean()), "low": None, "high": None})
    return table
