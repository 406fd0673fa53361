"""Answer a user's questions, say which answers to trust, and estimate the accuracy."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from goldless.errors import InputError, require_count
from goldless.io.files import as_path, has_value
from goldless.io.output_folder import REPORT, Folder, as_csv, as_json
from goldless.progress import tell
from goldless.qa.data import squad_metrics
from goldless.tools.answers import label_sheet as sheet
from goldless.tools.answers import outputs
from goldless.tools.answers.inputs import Inputs, from_anywhere
from goldless.tools.answers.judgement import Wanted, judge
from goldless.tools.answers.label_sheet import SHEET
from goldless.tools.answers.panel import choose
from goldless.tools.outcomes import AnswerAssessment
from goldless.tools.report import write_report

Table: TypeAlias = str | Path | pd.DataFrame | Sequence[Mapping[str, Any]]
FORMAT = 1
COLUMNS = ["id", "question", "answer", "start", "end", "max_prob", "p_correct", "accept", "note"]
FILES = [
    "summary.json",
    "answers.jsonl",
    "answers.csv",
    "to_label.csv",
    "accepted.json",
    "examples.json",
]


def assess_answers(
    questions: Table,
    out: str | Path | None = None,
    *,
    model: str | Path | None = None,
    calibrator: str | Path | None = None,
    labels: Table | None = None,
    to_label: int | None = None,
    criterion: str = "overlap",
    precision: float = 0.9,
    columns: Mapping[str, str] | None = None,
    seed: int = 0,
    report: bool = True,
    fast: bool = False,
    checker: str | Path | None = None,
    answers: Table | Sequence[str] | Mapping[str, Any] | None = None,
    corpus: Table | None = None,
    by: str | Sequence[str] | None = None,
    threshold: float | None = None,
) -> AnswerAssessment:
    """Answer each question, or take other systems' `answers`, and judge them without gold ones.

    The arguments are the options of `goldless qa`, and `columns` maps a role to a column's name.
    Files, the report among them, are written only with `out`.
    """
    require_count(to_label=to_label)
    wanted = _wanted(criterion, precision, threshold, seed)
    inputs = Inputs(questions, columns, answers, corpus, by)
    marks = sheet.read_marks(labels) if has_value(labels) else None
    folder = Folder(out, "qa") if out is not None else None
    with folder.held([*FILES, *REPORT * report]) if folder else nullcontext():
        panel = choose(model, calibrator, checker, bool(inputs.given), fast)
        answered = inputs.answered(panel, criterion)
        table = answered.table
        summary, known = judge(answered, panel, marks, wanted, inputs.by)
        summary = {"format": FORMAT} | summary | outputs.models(panel)
        summary["notes"] += outputs.fast_notes(panel.reader, answered.skimmed)
        inputs.describe(summary, table)
        index = questions.index if isinstance(questions, pd.DataFrame) else None
        if index is not None and not index.equals(pd.RangeIndex(len(index))):
            tell("The rows of .table are numbered from 0. Those of .aligned have your index.")
        if index is not None and "systems" in summary:
            index = index[table["row"]]
        leaders = table[table["note"].eq("") & table["system"].eq(summary.get("system", ""))]
        shown = outputs.shown(table, COLUMNS)
        result = AnswerAssessment(shown, summary, outputs.examples(leaders), index)
        if folder:
            files, marked = outputs.files(result, table), summary["labels"]
            elsewhere = 0
            if to_label or not _is_sheet_of(folder, labels):
                kept = known if to_label else known[:0]
                rows = sheet.to_label(table, to_label or sheet.SIZE, kept, seed)
                files[SHEET] = _sheet_file(folder, rows)
                elsewhere = marked - int(rows["correct"].ne("").sum())
            if (options := inputs.options()) is not None:
                named = {"model": model, "calibrator": calibrator, "checker": checker}
                options |= {name: from_anywhere(value) for name, value in named.items()}
                options |= asdict(wanted) | {"report": report, "fast": fast}
                record = {"options": options, "marks_elsewhere": elsewhere}
                files[sheet.OPTIONS] = as_json({"format": sheet.OPTIONS_FORMAT} | record)
            folder.write(files, to_fill_in=SHEET)
            if report:
                write_report(folder, "your_questions")
    return result


def _wanted(criterion: str, precision: float, threshold: float | None, seed: int) -> Wanted:
    if criterion not in squad_metrics.CRITERIA:
        raise InputError(f"The criterion must be overlap or exact, not {criterion!r}.")
    if not (isinstance(precision, float | int) and 0 < precision < 1):
        raise InputError(
            f"The precision must be above 0 and below 1, as 0.9 is, not {precision!r}."
        )
    if threshold is not None and not (isinstance(threshold, float | int) and 0 <= threshold <= 1):
        raise InputError(f"The threshold must be a p_correct, from 0 to 1, not {threshold!r}.")
    return Wanted(criterion, precision, threshold, seed)


def _is_sheet_of(folder: Folder, labels: Table | None) -> bool:
    path = folder.path / SHEET
    named = isinstance(labels, str | PathLike) and has_value(labels)
    return named and path.exists() and path.samefile(as_path(labels, "labels"))


def _sheet_file(folder: Folder, rows: pd.DataFrame) -> bytes:
    """A sheet of format 1 with these very rows stays as it is: it may hold marks."""
    older = as_csv(rows.drop(columns="check"), for_excel=True)
    return older if folder.wrote(SHEET, older) else as_csv(rows, for_excel=True)
