"""Sum up a table of answers, with or without marks: estimates, a winner, and what to do next."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from goldless.errors import InputError
from goldless.qa.trust import with_labels
from goldless.tools.answers import comparison, estimates
from goldless.tools.answers import label_sheet as sheet
from goldless.tools.answers.acceptance import accept
from goldless.tools.answers.answering import Answers
from goldless.tools.answers.panel import Panel

MANY_UNANSWERABLE = 0.22  # of the questions. The checker doubts some of any data set's
MANY_UNCHECKED = 0.05
MAX_GROUPS = 20


@dataclass(frozen=True)
class Wanted:
    criterion: str
    precision: float
    threshold: float | None
    seed: int


def judge(
    answers: Answers,
    panel: Panel,
    marks: pd.DataFrame | None,
    wanted: Wanted,
    by: dict[str, list[str]],
) -> tuple[dict[str, Any], pd.Series]:
    """Set `accept` in place. Return the summary, and the marks by row.

    With several systems, the summary's own figures are those of the leader.
    """
    table = answers.table
    if table["note"].ne("").all():
        raise InputError(
            f"No question can be answered: in the first, {table['note'].iloc[0]}. Check the "
            "columns."
        )
    table["item"] = comparison.same_answer(table)
    table["differs"] = comparison.differing(table)
    table["accept"], answered = False, table[table["note"] == ""]
    marked = pd.Series(dtype=bool) if marks is None else sheet.spread(marks, table)
    known = comparison.whole_questions(table, marked)
    drawn = sheet.plain_draw(answered, known, wanted.seed) if table["differs"].any() else known
    systems = []
    for name, rows in answered.groupby("system", sort=False):
        cut, about = accept(rows, drawn, wanted.precision, wanted.threshold)
        accepted = marked.reindex(rows.index).fillna(rows["p_correct"] >= cut).astype(bool)
        table.loc[rows.index, "accept"] = accepted
        found = estimates.estimate(rows, known, panel, wanted.criterion)
        systems.append({"name": name, **_entries(found), "accepted": int(accepted.sum()), **about})

    leader = max(systems, key=lambda own: own["estimated_accuracy"])
    own, used = answered[answered["system"] == leader["name"]], table["item"][known.index].nunique()
    summary: dict[str, Any] = {
        "questions": int(table["row"].nunique()),
        "answered": len(own),
        "criterion": wanted.criterion,
        "method": estimates.method(panel, used, bool(table["differs"].any())),
        "calibrated": panel.calibrated,
        "labels": 0 if marks is None else len(marks),
        "precision": wanted.precision,
        **{key: value for key, value in leader.items() if key != "name"},
        "unanswerable": estimates.unanswerable(own, panel),
    }
    if leader["name"]:
        summary["system"] = leader["name"]
    if len(systems) > 1:
        summary |= {"systems": systems, "differing": int(own["differs"].sum())}
        summary["best"] = _best(answered, known, leader["name"], panel.calibrated)
    if by:
        summary["breakdown"] = _breakdown(table[table["note"] == ""], by, known, panel, wanted)
    summary["next_step"] = _next_step(summary, used)
    summary["notes"] = _notes(answers, panel, summary, bool(used))
    if marks is not None:
        summary["notes"] += _on_marks(marks, table, marked, known, wanted.seed)
    return summary, marked


def _entries(found: with_labels.AccuracyEstimate) -> dict[str, Any]:
    interval = [float(found.low), float(found.high)]
    return {"estimated_accuracy": float(found.accuracy), "interval": interval}


def _best(answered: pd.DataFrame, known: pd.Series, leader: str, calibrated: bool) -> str | None:
    if len(known):
        return comparison.best_by_marks(answered, known, leader)
    return comparison.best_without_marks(answered, leader) if calibrated else None


def _breakdown(
    answered: pd.DataFrame, by: dict[str, list[str]], known: pd.Series, panel: Panel, wanted: Wanted
) -> list[dict[str, Any]]:
    """A row per column, value and system. The rarest values of a column share one."""
    found = []
    for column, cells in by.items():
        values = answered["row"].map(dict(enumerate(cells)))
        common = values.value_counts().index[:MAX_GROUPS]
        values = values.where(values.isin(common), "(all others)")
        for (value, name), rows in answered.groupby([values, "system"], sort=False):
            about = {"column": column, "value": value} | ({"system": name} if name else {})
            counts = {"questions": len(rows), "labels": int(rows.index.isin(known.index).sum())}
            estimate = estimates.estimate(rows, known, panel, wanted.criterion)
            found.append(about | counts | _entries(estimate) | {"accepted": int(rows.accept.sum())})
    return found


def _next_step(summary: dict[str, Any], marks: int) -> str:
    count, (low, high) = summary["answered"], summary["interval"]
    if marks:
        is_open = "systems" in summary and summary["best"] is None and high > low
        return "Marking more, with --to-label, may tell the systems apart." * is_open
    rough = "Without marks this is rough. Mark to_label.csv, as goldless label lets you do quickly:"
    if "systems" in summary:
        return f"{rough} it asks mostly where the systems differ, which is what decides."
    if count <= sheet.SIZE:
        return f"{rough} its {count} marks would give the exact figure."
    likely = np.arange(sheet.SIZE) < sheet.SIZE * summary["estimated_accuracy"]
    then = with_labels.labels_alone(likely, count)
    return (
        f"{rough} {sheet.SIZE} marks would give a 95% confidence interval about "
        f"{100 * (then.high - then.low):.0f} points wide. This range spans "
        f"{100 * (high - low):.0f}."
    )


def _notes(answers: Answers, panel: Panel, summary: dict[str, Any], is_marked: bool) -> list[str]:
    table, notes = answers.table, []
    if (summary["unanswerable"] or 0) >= MANY_UNANSWERABLE:
        notes.append(
            f"About {summary['unanswerable']:.0%} of the questions seem to have no answer in their "
            "context: see p_answerable. Text that is strange to the checker can also look so."
        )
    if left := summary["questions"] - summary["answered"]:
        notes.append(
            f"{left:,} questions have no answer, for the reason in their note. The estimate is of "
            "the others."
        )
    if is_marked:
        return notes
    if (unchecked := 1 - table.loc[table["note"] == "", "checkable"].mean()) >= MANY_UNCHECKED:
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
    elif answers.max_prob is not None:
        notes += filter(
            None, [panel.calibrator.drift.warning(answers.mean_state, answers.max_prob)]
        )
    return notes + panel.notes


def _on_marks(
    marks: pd.DataFrame, table: pd.DataFrame, marked: pd.Series, known: pd.Series, seed: int
) -> list[str]:
    notes = []
    if loose := sheet.unchecked(marks):
        notes.append(
            f"{loose:,} marks have no answer or check beside them, so nothing shows that they "
            "were made for these answers."
        )
    if partly := table["row"][marked.index.difference(known.index)].nunique():
        notes.append(
            f"{partly:,} questions have marks for only some of their answers, and do not count "
            "towards the estimates yet."
        )
    if passed_over := sheet.skipped(table, known, seed):
        notes.append(
            f"The marks pass over {passed_over:,} rows of the random order of to_label.csv. "
            "Unless you chose the marked rows at random, neither the interval nor the "
            "precision holds."
        )
    return notes
