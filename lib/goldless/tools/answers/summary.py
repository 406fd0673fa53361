"""summary.json of `goldless qa`: the estimates, a winner, what to do next, and warnings."""

from typing import Any

import numpy as np
import pandas as pd

from goldless.judges.scores import PASS_MARK
from goldless.qa.trust import with_labels
from goldless.qa.trust.with_labels import AccuracyEstimate
from goldless.tools.answers import estimate
from goldless.tools.answers.draw import SIZE, Sample
from goldless.tools.answers.estimate import AcceptanceRule
from goldless.tools.answers.judge import Answers, Panel

MANY_UNANSWERABLE = 0.22  # of the questions. The checker doubts some of any data set's
MANY_UNCHECKED = 0.05
MAX_GROUPS = 20
_HOW_TO_MARK = "Open mark.html, or run goldless label"


def summarise(
    answers: Answers,
    panel: Panel | None,
    sample: Sample,
    rule: AcceptanceRule,
    by: dict[str, list[str]],
) -> dict[str, Any]:
    """Return the summary, and set the column `accept` of the table of answers.

    With several systems, the summary's own figures are the leader's. `by` has each question's value
    in the columns by which the result is broken down. `panel` is None unless the readers judged
    every answer.
    """
    table = answers.table
    table["accept"] = False
    answered = table[table["note"] == ""]
    systems = []
    for name, rows in answered.groupby("system", sort=False):
        plain_marks = sample.marked.reindex(sample.plain, fill_value=False)  # a gap counts as wrong
        if name in sample.waiting:
            plain_marks = plain_marks[:0]
        cut, acceptance = estimate.accept(rows, plain_marks, rule.precision, rule.threshold)
        is_accepted = sample.marked.reindex(rows.index).fillna(
            rows.get("score", rows["p_correct"]) >= cut
        )
        table.loc[rows.index, "accept"] = is_accepted.astype(bool)
        figures = _accuracy(rows, sample, panel, rule) | {"accepted": int(is_accepted.sum())}
        systems.append({"name": name, **figures, **acceptance})

    leader = max(systems, key=lambda row: ("waiting" not in row, row["estimated_accuracy"]))
    leaders_rows = answered[answered["system"] == leader["name"]]
    labels_used = table["item"][sample.known.index].nunique()
    summary: dict[str, Any] = {
        "questions": int(table["row"].nunique()),
        "answered": len(leaders_rows),
        "criterion": rule.criterion,
        "method": method(panel, labels_used, bool(table["differs"].any())),
        "calibrated": bool(panel and panel.calibrated),
        "labels": int(table["item"][sample.marked.index].nunique()),
        "precision": rule.precision,
        **{key: value for key, value in leader.items() if key != "name"},
        "unanswerable": estimate.unanswerable(leaders_rows, panel),
    }
    if "waiting" in leader:
        summary["method"] = "none yet, since the marks are not a random sample of these answers"
    if leader["name"]:
        summary["system"] = leader["name"]
    if len(systems) > 1:
        summary |= {"systems": systems, "differing": int(leaders_rows["differs"].sum())}
        summary["best"] = _best(answered, sample, leader["name"], summary["calibrated"])
    if by:
        summary["breakdown"] = _breakdown(table[table["note"] == ""], by, sample, panel, rule)
    summary["next_step"] = _next_step(summary, sample)
    summary["notes"] = _on_questions(summary, leaders_rows)
    if panel and sample.known.empty and not sample.waiting:
        summary["notes"] += _on_the_judges(answers, panel)
    summary["notes"] += _on_the_sample(table, sample)
    return summary


def method(panel: Panel | None, marks: int, is_stratified: bool) -> str:
    """Say how the estimate was made."""
    if marks:
        source = f"{marks} labels"
        if is_stratified:
            source += ", with the questions on which the systems differ counted apart"
        return f"prediction-powered, from {source}; a 95% confidence interval"
    if not panel:
        return "the judges' mean score, which nothing bounds"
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


def _accuracy(
    rows: pd.DataFrame, sample: Sample, panel: Panel | None, rule: AcceptanceRule
) -> dict[str, Any]:
    """The entries on the accuracy of one system's `rows`. Nothing bounds one that is waiting."""
    entries: dict[str, Any] = {}
    if rows["system"].iloc[0] in sample.waiting:
        accuracy = AccuracyEstimate(rows["p_correct"].mean(), 0, 1)
        entries["waiting"] = True
    else:
        accuracy = estimate.accuracy(rows, sample.known, panel, rule.criterion, sample.gaps)
    interval = [float(accuracy.low), float(accuracy.high)]
    return {"estimated_accuracy": float(accuracy.accuracy), "interval": interval} | entries


def _best(answered: pd.DataFrame, sample: Sample, leader: str, calibrated: bool) -> str | None:
    if sample.waiting:
        return None
    if len(sample.known):
        return estimate.best_by_marks(answered, sample.known, leader, sample.gaps)
    return estimate.best_without_marks(answered, leader) if calibrated else None


def _breakdown(
    answered: pd.DataFrame,
    by: dict[str, list[str]],
    sample: Sample,
    panel: Panel | None,
    rule: AcceptanceRule,
) -> list[dict[str, Any]]:
    """A row per column, value and system. The rarest values of a column share one."""
    groups = []
    for column, cells in by.items():
        values = answered["row"].map(dict(enumerate(cells)))
        commonest = values.value_counts().index[:MAX_GROUPS]
        values = values.where(values.isin(commonest), "(all others)")
        for (value, system), rows in answered.groupby([values, "system"], sort=False):
            group: dict[str, Any] = {"column": column, "value": value}
            if system:
                group["system"] = system
            group["questions"] = len(rows)
            group["labels"] = int(rows.index.isin(sample.known.index).sum())
            group |= _accuracy(rows, sample, panel, rule)
            if not panel:
                group["pass_rate"] = float(rows["score"].ge(PASS_MARK).mean())
            groups.append(group | {"accepted": int(rows["accept"].sum())})
    return groups


def _next_step(summary: dict[str, Any], sample: Sample) -> str:
    count, (low, high) = summary["answered"], summary["interval"]
    if sample.waiting or len(sample.gaps):
        return f"to_label.csv asks for the marks that are missing. {_HOW_TO_MARK}."
    if len(sample.known):
        if "systems" in summary and summary["best"] is None and high > low:
            return "Marking more, with --to-label, may tell the systems apart."
        return ""
    rough = f"{_HOW_TO_MARK}, to mark to_label.csv:"
    if high - low < 1:
        rough = f"Without marks this is rough. {rough}"
    if "systems" in summary:
        return f"{rough} it asks mostly where the systems differ, which is what decides."
    if count <= SIZE:
        return f"{rough} its {count} marks would give the exact figure."
    likely_marks = np.arange(SIZE) < SIZE * summary["estimated_accuracy"]
    with_marks = with_labels.labels_alone(likely_marks, count)
    width = f"about {100 * (with_marks.high - with_marks.low):.0f} points wide."
    if high - low < 1:
        width += f" This range spans {100 * (high - low):.0f}."
    return f"{rough} {SIZE} marks would give a 95% confidence interval {width}"


def _on_questions(summary: dict[str, Any], rows: pd.DataFrame) -> list[str]:
    """If the answers are not spans, "no answer" from the checker may only mean "no span"."""
    notes = []
    are_spans = (rows["start"].notna() | rows["abstains"]).mean() >= 0.5
    if are_spans and (summary["unanswerable"] or 0) >= MANY_UNANSWERABLE:
        notes.append(
            f"About {summary['unanswerable']:.0%} of the questions seem to have no answer in their "
            "context: see p_answerable. Text that is strange to the checker can also look so."
        )
    if unanswered := summary["questions"] - summary["answered"]:
        notes.append(
            f"{unanswered:,} questions have no answer, for the reason in their note. The estimate "
            "is of the others."
        )
    return notes


def _on_the_judges(answers: Answers, panel: Panel) -> list[str]:
    """The doubts about an estimate that rests on no marks."""
    table, notes = answers.table, []
    unchecked = 1 - table.loc[table["note"] == "", "checkable"].mean()
    if unchecked >= MANY_UNCHECKED:
        notes.append(
            f"The readers cannot check {unchecked:.0%} of the answers, such as sums and free "
            "wording. The estimate may count those wrong, and only marks can settle them."
        )
    if not (panel.calibrator and panel.calibrated):
        basis = "learnt for other models" if panel.calibrator else "its own MaxProb"
        notes.append(
            f"This reader or checker is uncalibrated: p_correct is {basis}, and nothing bounds "
            "the estimate. Run goldless calibrate, or label to_label.csv."
        )
    elif answers.max_prob is not None and (
        warning := panel.calibrator.drift.warning(answers.mean_state, answers.max_prob)
    ):
        notes.append(warning)
    return notes + panel.notes


def _on_the_sample(table: pd.DataFrame, sample: Sample) -> list[str]:
    notes = []
    gaps = table.loc[sample.gaps]
    if gap_count := gaps.loc[~gaps["system"].isin(sample.waiting), "item"].nunique():
        notes.append(
            f"Answers that were drawn and have no mark: {gap_count:,}. The interval allows for "
            "their being all right or all wrong, so marking them will narrow it."
        )
    if sample.outside:
        notes.append(
            f"Marked questions that do not count towards the estimate yet: {sample.outside:,}. "
            "Too many before them in the random order have no mark, as after a change of systems "
            "or questions, or in a share that has lost its column draw. They count once the sheet "
            "reaches them: see --to-label. Without a column id, deleting a row changes the order."
        )
    if sample.passed_over:
        notes.append(
            f"The marks pass over {sample.passed_over:,} rows of the random order of to_label.csv. "
            "Unless you chose the marked rows at random, neither the interval nor the "
            "precision holds."
        )
    return notes
