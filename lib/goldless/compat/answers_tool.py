"""Release 0.2's steps of `goldless qa` that took marks, or gave answers, in its own form."""

from typing import Any

import pandas as pd

from goldless.marks import sheets
from goldless.marks.people import Tally
from goldless.qa.data.question_files import Entry
from goldless.tools.answers import draw, marking
from goldless.tools.answers.estimate import AcceptanceRule
from goldless.tools.answers.judge import Answers, OtherAnswers, Panel
from goldless.tools.answers.summary import summarise
from goldless.tools.answers.systems import read_systems


def judge(
    answers: Answers,
    panel: Panel,
    marks: pd.DataFrame | None,
    wanted: AcceptanceRule,
    by: dict[str, list[str]],
) -> tuple[dict[str, Any], pd.Series]:
    """Return the summary, and the marks by row. `marks` is a table of `label_sheet.read_marks`."""
    draw.number_items(answers.table)
    given_marks = sheets.read_given(marks, marking.LAYOUT, None, None, [])
    tally = Tally(given_marks, marking.AnswerItems.of_table(answers.table), wanted.seed)
    sample = marking.sample_of(answers.table, tally)
    summary = summarise(answers, panel, sample, wanted, by)
    summary["notes"] += tally.notes()
    return summary, sample.marked


def read_answers(named: dict[str, Any], entries: list[Entry]) -> tuple[OtherAnswers, list[str]]:
    """Return each system's answers in the questions' order, and notes on ids that do not pair."""
    notes: list[str] = []
    systems = read_systems(named, entries, notes)
    return {name: system.answers for name, system in systems.items()}, notes


def whole_questions(table: pd.DataFrame, known: pd.Series) -> pd.Series:
    """Keep the marks of the questions whose every answer is marked."""
    is_marked = table.index.to_series().isin(known.index)
    is_whole = is_marked.groupby(table["row"]).transform("all")
    return known[is_whole[known.index].to_numpy(bool)]
