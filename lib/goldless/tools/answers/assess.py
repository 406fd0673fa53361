"""`goldless qa`: read the questions, judge the answers, estimate the accuracy, write the folder."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from goldless.errors import InputError, require_count
from goldless.io.files import has_value
from goldless.io.output_folder import REPORT, Folder, as_json
from goldless.marks import sheets, store
from goldless.marks.people import Tally
from goldless.marks.store import Store
from goldless.progress import tell
from goldless.qa.data import squad_metrics
from goldless.tools.answers import draw, marking, write
from goldless.tools.answers.estimate import AcceptanceRule
from goldless.tools.answers.judge import choose_panel
from goldless.tools.answers.marking import LAYOUT, AnswerItems
from goldless.tools.answers.read import QuestionInputs, from_anywhere
from goldless.tools.answers.summary import summarise
from goldless.tools.outcomes import AnswerAssessment
from goldless.tools.report import write_report

Table: TypeAlias = str | Path | pd.DataFrame | Sequence[Mapping[str, Any]]
FORMAT = 1
COLUMNS = ["id", "question", "answer", "start", "end", "max_prob", "p_correct", "accept", "note"]
FILES = ["summary.json", "answers.jsonl", "answers.csv", "accepted.json", "examples.json"]
FILES += [LAYOUT.file, sheets.KEPT, store.PAGE]


def assess_answers(
    questions: Table,
    out: str | Path | None = None,
    *,
    model: str | Path | None = None,
    calibrator: str | Path | None = None,
    labels: Table | Sequence[Table] | None = None,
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
    rubric: str | Path | None = None,
    share: int | None = None,
    min_grade: float | None = None,
) -> AnswerAssessment:
    """Answer each question, or take other systems' `answers`, and judge them without gold ones.

    The arguments are the options of `goldless qa`. `columns` maps a role to a column's name,
    `labels` is a marked sheet, a folder or a list of them, and `rubric` is a file or the text
    itself. Files, the report among them, are written only with `out`.
    """
    # Read.
    require_count(to_label=to_label)
    store.require_shares(share, has_folder=out is not None)
    rule = _acceptance_rule(criterion, precision, threshold, seed)
    inputs = QuestionInputs(questions, columns, answers, corpus, by)
    rubric_text = sheets.read_rubric(rubric, marking.default_rubric(criterion, has_value(corpus)))
    folder = Folder(out, "qa") if out is not None else None
    folders_sheet = folder.path / LAYOUT.file if folder else None
    given_marks = sheets.read_given(labels, LAYOUT, folders_sheet, min_grade, inputs.notes)

    with folder.held(FILES + REPORT if report else FILES) if folder else nullcontext():
        # Judge.
        panel = choose_panel(model, calibrator, checker, bool(inputs.other_answers), fast)
        judged = inputs.answered(panel, criterion)
        table = judged.table

        # Estimate.
        draw.number_items(table)
        items = AnswerItems.of_table(table)
        tally = Tally(given_marks, items, seed)
        sample = marking.sample_of(table, tally)
        summary: dict[str, Any] = {"format": FORMAT}
        summary |= summarise(judged, panel, sample, rule, inputs.by)
        summary |= write.models(panel) | {"markers": tally.summary(), "rubric": rubric_text}
        summary["notes"] += _on_marks(tally) + write.fast_notes(panel.reader, judged.skimmed)
        inputs.describe(summary, table)
        result = _result(table, summary, questions)

        # Write.
        if folder:
            all_marks = Store(folder, items, given_marks, seed)
            if not_given := all_marks.not_given(tally):
                summary["marks_not_given"] = not_given
                summary["notes"].append(
                    f"{LAYOUT.file} has {not_given:,} marks that are not used here, and they stay "
                    "there. To use them, pass it as --labels."
                )
            summary["notes"] += all_marks.notes(tally)
            files = write.files(result, table)
            files |= marking.files(table, all_marks, to_label, share, rubric_text)
            if (options := inputs.options()) is not None:
                models = {"model": model, "calibrator": calibrator, "checker": checker}
                options |= {name: from_anywhere(value) for name, value in models.items()}
                options |= asdict(rule) | {"report": report, "fast": fast}
                if has_value(rubric):
                    options["rubric"] = rubric_text
                record = {
                    "format": marking.OPTIONS_FORMAT,
                    "options": options,
                    "marks_elsewhere": 0,
                }
                files[marking.OPTIONS] = as_json(record)
            store.write(folder, files, LAYOUT, copy_sheet=bool(all_marks.reversed_marks))
            if report:
                write_report(folder, "your_questions")
    return result


def _acceptance_rule(
    criterion: str, precision: float, threshold: float | None, seed: int
) -> AcceptanceRule:
    if criterion not in squad_metrics.CRITERIA:
        raise InputError(f"The criterion must be overlap or exact, not {criterion!r}.")
    if not (isinstance(precision, float | int) and 0 < precision < 1):
        raise InputError(
            f"The precision must be above 0 and below 1, as 0.9 is, not {precision!r}."
        )
    if threshold is not None and not (isinstance(threshold, float | int) and 0 <= threshold <= 1):
        raise InputError(f"The threshold must be a p_correct, from 0 to 1, not {threshold!r}.")
    return AcceptanceRule(criterion, precision, threshold, seed)


def _on_marks(tally: Tally[int]) -> list[str]:
    notes = tally.notes()
    rows = [row for marks in tally.marks.values() for row in marks.values()]
    if unchecked := sum(not (row.check or row.cells["answer"]) for row in rows):
        notes.append(
            f"{unchecked:,} marks have no answer or check beside them, so nothing shows that they "
            "were made for these answers."
        )
    return notes


def _result(table: pd.DataFrame, summary: dict[str, Any], questions: Table) -> AnswerAssessment:
    index = None
    if isinstance(questions, pd.DataFrame):
        if not questions.index.equals(pd.RangeIndex(len(questions))):
            tell("The rows of .table are numbered from 0. Those of .aligned have your index.")
        index = questions.index[table["row"]] if "systems" in summary else questions.index
    leaders_rows = table[table["note"].eq("") & table["system"].eq(summary.get("system", ""))]
    examples = write.examples(leaders_rows)
    return AnswerAssessment(write.shown(table, COLUMNS), summary, examples, index)
