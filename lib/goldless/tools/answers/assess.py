"""`goldless qa`: read the questions, judge the answers, estimate the accuracy, write the folder."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import asdict
from functools import partial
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
from goldless.tools.answers import draw, judge_quality, marking, write
from goldless.tools.answers.estimate import AcceptanceRule
from goldless.tools.answers.judge import choose_panel
from goldless.tools.answers.marking import LAYOUT, AnswerItems
from goldless.tools.answers.names import READERS
from goldless.tools.answers.read import QuestionInputs, from_anywhere
from goldless.tools.answers.scoring import MODES, Scored, score_answers
from goldless.tools.answers.summary import summarise
from goldless.tools.outcomes import AnswerAssessment
from goldless.tools.report import write_report

Table: TypeAlias = str | Path | pd.DataFrame | Sequence[Mapping[str, Any]]
FORMAT = 1
MOST = 0.9  # of the answers. Marks on so many, with no sheet behind them, may be a model's
COLUMNS = ["id", "question", "answer", "start", "end", "max_prob", "p_correct", "accept", "note"]
FILES = ["summary.json", "answers.jsonl", "answers.csv", "accepted.json", "examples.json"]
FILES += ["doubted.json", LAYOUT.file, sheets.KEPT, store.PAGE]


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
    judges: Table | Callable[..., Any] | Sequence[Any] | Mapping[str, Any] | None = None,
    grounding: str = "full",
    fail_under: float | None = None,
) -> AnswerAssessment:
    """Answer each question, or take other systems' `answers`, and judge them without gold ones.

    The arguments are the options of `goldless qa`. `columns` maps a role to a column's name,
    `labels` is a marked sheet, a folder or a list of them, and `rubric` is a file or the text
    itself. One of the `judges` may be a function. It is given a list of dictionaries, each with an
    answer's `id`, `system`, `question`, `context` and `answer`, and returns a score for each.
    Files, the report among them, are written only with `out`.
    """
    # Read.
    require_count(to_label=to_label)
    store.require_shares(share, has_folder=out is not None)
    rule = _acceptance_rule(criterion, precision, threshold, seed)
    _require_usable(grounding, fail_under)
    inputs = QuestionInputs(questions, columns, answers, corpus, by, judges)
    rubric_text = sheets.read_rubric(rubric, marking.default_rubric(criterion, has_value(corpus)))
    folder = Folder(out, "qa") if out is not None else None
    folders_sheet = folder.path / LAYOUT.file if folder else None
    given_marks = sheets.read_given(labels, LAYOUT, folders_sheet, min_grade, inputs.notes)

    with folder.held(FILES + REPORT if report else FILES) if folder else nullcontext():
        # Judge.
        may_round = not inputs.retrieved  # rounding could change which passage wins
        is_given = bool(inputs.systems)
        load_panel = partial(choose_panel, model, calibrator, checker, is_given, fast, may_round)
        scored = score_answers(inputs, load_panel, criterion, grounding, rubric_text)
        table = scored.answers.table

        # Estimate.
        draw.number_items(table)
        items = AnswerItems.of_table(table)
        tally = Tally(given_marks, items, seed)
        sample = marking.sample_of(table, tally)
        summary = _summary(scored, sample, rule, inputs.by)
        summary |= {"markers": tally.summary(), "rubric": rubric_text}
        summary["notes"] += _on_marks(tally, table)
        inputs.describe(summary, table)
        if fail_under is not None:
            summary |= {"fail_under": fail_under, "passed": summary["interval"][0] >= fail_under}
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
                options |= {"grounding": grounding, "fail_under": fail_under}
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
        raise InputError(f"The threshold must be a score, from 0 to 1, not {threshold!r}.")
    return AcceptanceRule(criterion, precision, threshold, seed)


def _require_usable(grounding: str, fail_under: float | None) -> None:
    if grounding not in MODES:
        raise InputError(f"grounding must be one of {', '.join(MODES)}, not {grounding!r}.")
    if fail_under is not None and not (
        isinstance(fail_under, float | int) and 0 <= fail_under <= 1
    ):
        raise InputError(f"--fail-under takes a share from 0 to 1, as 0.8 is, not {fail_under!r}.")


def _summary(
    scored: Scored, sample: draw.Sample, rule: AcceptanceRule, by: dict[str, list[str]]
) -> dict[str, Any]:
    """Combine the judges, estimate from them and the marks, and say how good each judge was."""
    table, panel = scored.answers.table, scored.panel
    judge_quality.learn_from_marks(scored, sample)
    if len(sample.marked):
        table["mark"] = sample.marked.astype("boolean")
    readers_judged_all = table.loc[table["note"] == "", "judged_by"].eq(READERS).all()
    summary: dict[str, Any] = {"format": FORMAT}
    summary |= summarise(scored.answers, panel if readers_judged_all else None, sample, rule, by)
    summary |= write.models(panel, scored.entailment)
    judge_quality.describe(summary, scored, sample)
    if panel:
        summary["notes"] += write.fast_notes(panel.reader, scored.answers.skimmed)
    return summary


def _on_marks(tally: Tally[int], table: pd.DataFrame) -> list[str]:
    notes = tally.notes()
    rows = [row for marks in tally.marks.values() for row in marks.values()]
    if unchecked := sum(not (row.check or row.cells["answer"]) for row in rows):
        notes.append(
            f"{unchecked:,} marks have no answer or check beside them, so nothing shows that they "
            "were made for these answers."
        )
    items = table.loc[table["note"] == "", "item"].nunique()
    if len(tally.marks) >= MOST * items and rows and not any(row.check for row in rows):
        notes.append(
            "These marks cover the whole file, and were not made on a sheet of this tool. If a "
            "model made them, they are its opinion, and this interval does not hold: give them as "
            "--judge instead."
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
    return AnswerAssessment(
        write.shown(table, COLUMNS), summary, examples, index, write.doubted(table)
    )
