"""`goldless label`: mark a folder's to_label.csv, and bring its results up to date."""

from pathlib import Path
from typing import Any

import pandas as pd

from goldless.errors import InputError
from goldless.io.files import read_bytes, read_json
from goldless.io.output_folder import Folder, as_csv
from goldless.io.storage import name_for_copy, write_files
from goldless.progress import tell
from goldless.tools import marking
from goldless.tools.answers import label_sheet
from goldless.tools.answers.label_sheet import OPTIONS, OPTIONS_FORMAT, SHEET
from goldless.tools.outcomes import AnswerAssessment

REACH = 500  # characters of the context on each side of the answer
ASKED = {
    "overlap": "Is it right? A few words too many or too few do not matter.",
    "exact": "Is it exactly right, with no word too many or too few?",
}


def label(folder: str | Path) -> str:
    """Ask about each unmarked answer, and return what the marks show."""
    own, before = Folder(folder, "qa"), AnswerAssessment.load(folder)
    options, path = _options(own.path), own.path / SHEET
    with own.held([]):
        rows, marks = label_sheet.read_sheet(path)
        earlier, is_ours = list(marks), _as_file(rows, marks) == read_bytes(path)
        starts = {(row.id, row.answer): row.start for row in before.table.itertuples()}

        def describe(at: int, whole: bool) -> str:
            row = rows.iloc[at]
            shown = _described(
                row, starts.get((row["id"], row["answer"])), None if whole else REACH
            )
            return f"{shown}\n{_asked(row['answer'], before.summary)}"

        def save() -> None:
            nonlocal is_ours
            copies = {} if is_ours else {name_for_copy(path): path.read_bytes()}
            write_files(copies | {path: _as_file(rows, marks)})
            for copy in copies:
                tell(f"Your edited copy is now {copy}.")
            is_ours = True

        marking.mark(marks, describe, save)

    count = len(marks) - marks.count(None)
    saved = f"\n{count} of {len(marks)} answers are marked in {path}."
    if marks == earlier and count == before.summary["labels"]:
        return saved
    if options is None:
        return f"{saved} To use them, run goldless qa as before, with --labels {path}."
    print(saved, flush=True)
    from goldless.tools.answers.assess import assess_answers  # only now: it loads torch

    return f"\n{assess_answers(out=own.path, labels=path if count else None, **options)}"


def _asked(answer: str, summary: dict[str, Any]) -> str:
    if not answer:
        where = (
            "no document of the corpus answers"
            if "documents" in summary
            else "nothing here answers"
        )
        return f"Is it right to give no answer? It is if {where} the question."
    sentences = " Judge a sentence by the answer that it states." * ("system" in summary)
    return ASKED[summary["criterion"]] + sentences


def _options(folder: Path) -> dict[str, Any] | None:
    """How `goldless qa` was called. Release 0.1 did not say, nor does a call with a DataFrame."""
    if not (folder / OPTIONS).is_file():
        return None
    record = read_json(folder / OPTIONS)
    if not isinstance(record, dict) or record.get("format") != OPTIONS_FORMAT:
        raise InputError(f"{folder / OPTIONS} has an unknown format. Upgrade goldless.")
    if record["marks_elsewhere"]:
        raise InputError(
            f"These results rest on marks that are not in {folder / SHEET}. Copy them in first: "
            f"run goldless qa with the same --labels, and --to-label {label_sheet.SIZE}."
        )
    return record["options"]


def _as_file(rows: pd.DataFrame, marks: marking.Marks) -> bytes:
    written = [{True: "yes", False: "no", None: ""}[mark] for mark in marks]
    return as_csv(rows.assign(correct=written), for_excel=True)


def _described(row: pd.Series, start: Any, reach: int | None) -> str:
    """The sheet may hold only a part of the context, in which the answer's offset does not hold."""
    context, answer = row["context"], row["answer"]
    if pd.isna(start) or not context.startswith(answer, start):
        start = context.find(answer, label_sheet.AROUND * context.startswith("… "))
    span = (int(start), int(start) + len(answer)) if start >= 0 else (0, 0)
    passage = marking.highlighted(context, *span, reach if span[1] else reach and 4 * reach)
    question, answer = (marking.printable(" ".join(t.split())) for t in (row["question"], answer))
    return f"{passage}\n\nQuestion: {question}\nAnswer:   {answer or '(none)'}\n"
