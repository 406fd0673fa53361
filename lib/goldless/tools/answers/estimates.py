"""One system's accuracy, or that of a part of its answers, with or without marks."""

import numpy as np
import pandas as pd

from goldless.qa.trust import with_labels
from goldless.qa.trust.with_labels import AccuracyEstimate
from goldless.tools.answers.panel import Panel

MOSTLY_UNCHECKED = 0.25  # from this share on, the answers are not of the kind that was tested
Sample = tuple[np.ndarray, np.ndarray, np.ndarray]  # all scores, the marked rows, and their marks


def sample(rows: pd.DataFrame, known: pd.Series) -> Sample:
    own = known[known.index.isin(rows.index)]
    return rows["p_correct"].to_numpy(), rows.index.get_indexer(own.index), own.to_numpy(bool)


def estimate(
    rows: pd.DataFrame, known: pd.Series, panel: Panel, criterion: str
) -> AccuracyEstimate:
    """Once there are marks, a part that has none may be anything."""
    if known.empty:
        return _without_marks(rows, panel, criterion)
    strata = [sample(own, known) for _, own in rows.groupby("differs")]
    return with_labels.stratified(strata)


def _without_marks(rows: pd.DataFrame, panel: Panel, criterion: str) -> AccuracyEstimate:
    """An answer that the readers cannot check may be right or wrong, and widens the interval."""
    p, unchecked = rows["p_correct"].to_numpy(), ~rows["checkable"].to_numpy()
    if not (panel.calibrator and panel.calibrated):
        return AccuracyEstimate(float(p.mean()), 0, 1)
    if panel.judge:
        found = panel.judge.estimate(rows, criterion)
    else:
        found = panel.calibrator.estimate(rows["max_prob"].to_numpy(), p, criterion)
    if unchecked.mean() >= MOSTLY_UNCHECKED:
        return AccuracyEstimate(found.accuracy, 0, 1)
    low, high = found.low - (p * unchecked).mean(), found.high + ((1 - p) * unchecked).mean()
    if panel.checker and not (panel.judge and panel.judge.answerable):
        low -= (p * (rows["p_answerable"] < 0.5)).mean()  # which its calibrator never learnt to see
    return AccuracyEstimate(found.accuracy, max(float(low), 0), min(float(high), 1))


def unanswerable(rows: pd.DataFrame, panel: Panel) -> float | None:
    """The share of the questions that seem to have no answer, if anything can tell."""
    if rows["p_answerable"].isna().any():
        return None
    each = panel.judge.adjusted_p_answerable(rows) if panel.judge else rows["p_answerable"]
    return float(1 - each.mean())


def method(panel: Panel, marks: int, is_stratified: bool) -> str:
    if marks:
        apart = ", with the questions on which the systems differ counted apart" * is_stratified
        return f"prediction-powered, from {marks} labels{apart}; a 95% confidence interval"
    if not (panel.calibrator and panel.calibrated):
        return f"mean {'p_correct' if panel.calibrator else 'MaxProb'}, uncalibrated"
    basis = "trend of accuracy on mean MaxProb" if panel.calibrator.trends else "mean of p_correct"
    if panel.judge:
        basis = "two readers' support" if panel.checker else "one reader's support"
    errors = (panel.judge or panel.calibrator).errors["overlap"]
    is_one_domain = all(name.startswith("fold ") for name in errors)
    left_out = "articles of the calibrator's own data" if is_one_domain else "data sets"
    return (
        f"{basis}; the interval is a rule of thumb from errors on left-out {left_out}, not a "
        "guarantee"
    )
