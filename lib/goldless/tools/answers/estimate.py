"""From the judges' scores and people's marks: each accuracy, the best system, and what to accept.

`rows` are one system's rows of the table of answers, or a part of them. `known` holds verdicts on
drawn rows, and `gaps` the drawn rows that have none: see `draw.Sample`.
"""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from goldless.judges.scores import JUDGE
from goldless.qa.trust import with_labels
from goldless.qa.trust.with_labels import AccuracyEstimate
from goldless.stats import paired_difference
from goldless.tools.answers.names import READERS

if TYPE_CHECKING:  # notebook 07b's report uses this module, and does not wait for torch
    from goldless.tools.answers.judge import Panel

MOSTLY_UNCHECKED = 0.25  # from this share on, the answers are not of the kind that was tested
MARGIN = 0.05  # without marks, a smaller lead may be the judges' taste. Notebook 07b tests it
RISK = 0.05  # with marks, of naming a system that is not the best
CONFIDENCE = 0.9  # with which the labels vouch for the precision
STEPS = 10  # rows of the table of precision against coverage
Labelled = tuple[np.ndarray, np.ndarray, np.ndarray]  # `with_labels`' scores, rows and correct


@dataclass(frozen=True)
class AcceptanceRule:
    """What counts as right, and how answers are accepted: the options of those names."""

    criterion: str
    precision: float
    threshold: float | None
    seed: int


# The accuracy


def as_arrays(rows: pd.DataFrame, known: pd.Series, column: str = "p_correct") -> Labelled:
    """The scores are those of `column`, or of `p_correct` if the table lacks that."""
    marks = known[known.index.isin(rows.index)]
    scores = rows.get(column, rows["p_correct"])
    return scores.to_numpy(float), rows.index.get_indexer(marks.index), marks.to_numpy(bool)


def accuracy(
    rows: pd.DataFrame,
    known: pd.Series,
    panel: "Panel | None",
    criterion: str,
    gaps: pd.Index | None = None,
) -> AccuracyEstimate:
    """The share of `rows` that is right. Once there are marks, a part with none may be anything.

    People skip the hard rows, so a gap cannot be taken to be like the marks. The interval's low
    end counts every gap as wrong, and its high end as right. `panel` is None unless the readers
    judged every answer.
    """
    if known.empty:
        return _without_marks(rows, panel, criterion)
    estimate = with_marks(rows, known)
    if gaps is None or not gaps.isin(rows.index).any():
        return estimate
    low = with_marks(rows, pd.concat([known, pd.Series(False, gaps)])).low
    high = with_marks(rows, pd.concat([known, pd.Series(True, gaps)])).high
    return AccuracyEstimate(float(np.clip(estimate.accuracy, low, high)), low, high)


def with_marks(rows: pd.DataFrame, known: pd.Series) -> AccuracyEstimate:
    """The marks' estimate, helped by the judges' `combined` score if there is one."""
    strata = [as_arrays(part, known, "combined") for _, part in rows.groupby("differs")]
    return with_labels.stratified(strata)


def _with_readers_p_correct(rows: pd.DataFrame) -> pd.DataFrame:
    """The rules that need no marks were tested on the readers' `p_correct`, with no other judge."""
    return rows.assign(p_correct=rows.get(JUDGE + READERS, rows["p_correct"]))


def _without_marks(rows: pd.DataFrame, panel: "Panel | None", criterion: str) -> AccuracyEstimate:
    """An answer that the readers cannot check may be right or wrong, and widens the interval."""
    if not (panel and panel.calibrator and panel.calibrated):
        return AccuracyEstimate(float(rows["p_correct"].mean()), 0, 1)
    rows = _with_readers_p_correct(rows)
    p, is_unchecked = rows["p_correct"].to_numpy(), ~rows["checkable"].to_numpy()
    if panel.judge:
        estimate = panel.judge.estimate(rows, criterion)
    else:
        estimate = panel.calibrator.estimate(rows["max_prob"].to_numpy(), p, criterion)
    if is_unchecked.mean() >= MOSTLY_UNCHECKED:
        return AccuracyEstimate(estimate.accuracy, 0, 1)
    low = estimate.low - (p * is_unchecked).mean()
    high = estimate.high + ((1 - p) * is_unchecked).mean()
    if panel.checker and not (panel.judge and panel.judge.answerable):
        low -= (p * (rows["p_answerable"] < 0.5)).mean()  # which its calibrator never learnt to see
    return AccuracyEstimate(estimate.accuracy, max(float(low), 0), min(float(high), 1))


def unanswerable(rows: pd.DataFrame, panel: "Panel | None") -> float | None:
    """The share of the questions that seem to have no answer, if anything can tell."""
    if not panel or rows["p_answerable"].isna().any():
        return None
    rows = _with_readers_p_correct(rows)
    chances = panel.judge.adjusted_p_answerable(rows) if panel.judge else rows["p_answerable"]
    return float(1 - chances.mean())


# The best system


def best_by_marks(
    table: pd.DataFrame, known: pd.Series, leader: str, gaps: pd.Index | None = None
) -> str | None:
    """The leader, if a paired test has it ahead of each rival where the systems' answers differ.

    Elsewhere all are equally right. A gap counts as wrong for the leader and as right for a rival.
    """
    if gaps is not None and len(gaps):
        known = pd.concat([known, table.loc[gaps, "system"].ne(leader)])
    differing = table.assign(mark=known)[table["differs"]]
    marks = differing.pivot(index="row", columns="system", values="mark")
    drawn = marks.dropna().astype(bool)
    if drawn.empty:
        return None
    alpha = min(2 * RISK / (len(drawn.columns) - 1), 0.05)  # a lead is tested on one side
    for rival in drawn.columns.drop(leader):
        lead, lowest_lead, _ = paired_difference(drawn[leader], drawn[rival], alpha)
        if len(drawn) == len(marks):  # all are marked, so nothing is left to chance
            lowest_lead = lead
        if lowest_lead <= 0:
            return None
    return leader


def best_without_marks(table: pd.DataFrame, leader: str) -> str | None:
    """The leader, if its mean `p_correct` passes each rival's by `MARGIN`, beyond chance."""
    p = _with_readers_p_correct(table).pivot(index="row", columns="system", values="p_correct")
    leads = p.drop(columns=leader).rsub(p[leader], axis=0)
    is_clear = np.all(leads.mean() - 1.96 * leads.sem() > MARGIN)
    return leader if is_clear and table["checkable"].mean() > 1 - MARGIN else None


# Which answers to accept


def accept(
    rows: pd.DataFrame, drawn: pd.Series, precision: float, threshold: float | None
) -> tuple[float, dict[str, Any]]:
    """Return the `score` from which to accept, and the summary's entries about it.

    `drawn` are marks of a plain random sample. A `threshold` from an earlier batch wins over them.
    The `score` is `p_correct` as it was before any marks, so it means the same in the next batch.
    """
    scores, marked, correct = as_arrays(rows, drawn, "score")
    name = "a score" if "combined" in rows else "p_correct"
    vouched_cut = best_precision = None
    if len(marked):
        vouched_cut = with_labels.threshold(scores, marked, correct, precision, CONFIDENCE)
        best_precision = with_labels.best_vouched(scores, marked, correct, CONFIDENCE)
    if threshold is not None:
        cut = threshold
        promise = (
            f"Accepted means {name} of {threshold:g} or more. What that threshold promised "
            "holds if these questions are like the ones that set it."
        )
    elif vouched_cut is None:
        cut = precision
        promise = f"Accepted means {name} of {precision} or more, which promises nothing."
    elif math.isfinite(vouched_cut):
        cut = vouched_cut
        promise = (
            f"With {CONFIDENCE:.0%} confidence, at least {precision:.0%} of the accepted answers "
            f"are right. For the next batch of the same kind, give --threshold {cut:g}."
        )
    else:
        cut = math.inf
        promise = (
            f"Only answers marked right are accepted: a random {len(marked):,} labels cannot vouch "
            f"for a precision of {precision:.0%} at any threshold, with {CONFIDENCE:.0%} "
            "confidence."
        )
        if best_precision:
            promise += f" They can vouch for --precision {best_precision:g}."
        if len(marked) < len(scores):
            promise += " Marking more may help."
    return cut, {
        "acceptance": promise,
        "threshold": None if vouched_cut == math.inf else vouched_cut,
        "best_precision": best_precision or None,
        "thresholds": _precision_by_coverage(scores, marked, correct),
    }


def _precision_by_coverage(
    scores: np.ndarray, marked: np.ndarray, correct: np.ndarray
) -> list[dict[str, Any]]:
    """Where no mark lies above a threshold, its precision is only the mean `p_correct`."""
    table = []
    for cut in np.unique(np.quantile(scores, np.arange(STEPS) / STEPS, method="lower"))[::-1]:
        above, marks = scores[scores >= cut], correct[scores[marked] >= cut]
        row: dict[str, Any] = {
            "threshold": float(cut),
            "coverage": len(above) / len(scores),
            "labels": len(marks),
        }
        if len(marks):
            estimate = with_labels.labels_alone(marks, len(above))
            row |= {"precision": estimate.accuracy, "low": estimate.low, "high": estimate.high}
        else:
            row |= {"precision": float(above.mean()), "low": None, "high": None}
        table.append(row)
    return table
