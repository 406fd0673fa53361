"""Answer a user's questions, say which answers to trust, and estimate the accuracy."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from goldless.errors import InputError, require_count
from goldless.io.columns import Columns
from goldless.io.files import as_path, is_given
from goldless.io.output_folder import REPORT, Folder, as_csv, as_json
from goldless.progress import tell
from goldless.qa.data import question_files, squad_metrics
from goldless.qa.data.golds import taken_and_ignored
from goldless.tools.answers import label_sheet as sheet
from goldless.tools.answers import outputs
from goldless.tools.answers.answering import answer, reader_and_calibrator
from goldless.tools.answers.judgement import judge
from goldless.tools.answers.label_sheet import SHEET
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
) -> AnswerAssessment:
    """Answer each question from its context, and judge the answers without gold ones.

    The arguments are the options of `goldless qa`, and `columns` maps a role to a column's name.
    Files, the report among them, are written only with `out`.
    """
    require_count(to_label=to_label)
    if criterion not in squad_metrics.CRITERIA:
        raise InputError(f"The criterion must be overlap or exact, not {criterion!r}.")
    if not (isinstance(precision, float | int) and 0 < precision < 1):
        raise InputError(
            f"The precision must be above 0 and below 1, as 0.9 is, not {precision!r}."
        )
    roles = question_files.COLUMNS.choosing(columns)
    asked, golds = question_files.read_questions(questions, roles)
    marks = sheet.read_marks(labels) if is_given(labels) else None
    folder = Folder(out, "qa") if out is not None else None
    with folder.held([*FILES, *REPORT * report]) if folder else nullcontext():
        reader, fitted = reader_and_calibrator(model, calibrator, fast)
        answers = answer(reader, fitted.models[criterion] if fitted else None, asked)
        table = answers.table
        summary, known = judge(answers, fitted, marks, criterion, precision, seed)
        summary = {"format": FORMAT} | summary
        summary["model"] = {"name": reader.version.name, "revision": reader.version.revision}
        summary |= {"fast": fast, "route": reader.route.name}
        summary["notes"] += outputs.fast_notes(reader, answers.skimmed)
        summary |= outputs.against_gold(table, golds, criterion)
        _describe_columns(summary, roles)
        index = questions.index if isinstance(questions, pd.DataFrame) else None
        examples = outputs.examples(table[table["note"] == ""])
        result = AnswerAssessment(table[COLUMNS], summary, examples, index)
        if index is not None and not index.equals(table.index):
            tell("The rows of .table are numbered from 0. Those of .aligned have your index.")
        if folder:
            files = outputs.files(result, table)
            if to_label or not _is_sheet_of(folder, labels):
                rows = sheet.to_label(
                    table, to_label or sheet.SIZE, known if to_label else known[:0], seed
                )
                files[SHEET] = _sheet_file(folder, rows)
            if isinstance(questions, str | PathLike):
                named = {"questions": questions, "model": model, "calibrator": calibrator}
                options = {name: _from_anywhere(value) for name, value in named.items()}
                options |= {"criterion": criterion, "precision": precision, "seed": seed}
                options |= {"columns": columns and dict(columns), "report": report, "fast": fast}
                in_sheet = len(known) if SHEET not in files else rows["correct"].ne("").sum()
                record = {"options": options, "marks_elsewhere": int(len(known) - in_sheet)}
                files[sheet.OPTIONS] = as_json({"format": sheet.OPTIONS_FORMAT} | record)
            folder.write(files, to_fill_in=SHEET)
            if report:
                write_report(folder, "your_questions")
    return result


def _from_anywhere(value: str | PathLike[str] | None) -> Any:
    """Make a path absolute. A name, as of a model on the hub, stays."""
    path = Path(value).expanduser() if value else None
    return str(path.resolve()) if path and path.exists() else value and str(value)


def _is_sheet_of(folder: Folder, labels: Table | None) -> bool:
    path = folder.path / SHEET
    named = isinstance(labels, str | PathLike) and is_given(labels)
    return named and path.exists() and path.samefile(as_path(labels, "labels"))


def _sheet_file(folder: Folder, rows: pd.DataFrame) -> bytes:
    """A sheet of format 1 with these very rows stays as it is: it may hold marks."""
    older = as_csv(rows.drop(columns="check"), for_excel=True)
    return older if folder.wrote(SHEET, older) else as_csv(rows, for_excel=True)


def _describe_columns(summary: dict[str, Any], roles: Columns) -> None:
    gold, ignored = taken_and_ignored(roles)
    summary["columns"] = {
        r: n for r, n in roles.taken.items() if r in ("id", "question", "context")
    }
    if "measured" in summary:
        summary["measured"]["columns"] = gold
    if ignored:
        summary["notes"].append(
            f"Not taken as gold answers: {', '.join(map(repr, ignored[:5]))}. To measure against "
            "one, add --column answers=NAME."
        )
