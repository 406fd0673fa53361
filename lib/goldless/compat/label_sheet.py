"""Release 0.2's functions that made to_label.csv, and read its marks back."""

import re
from collections import defaultdict
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from goldless.compat import terminal_marking
from goldless.errors import InputError, require_unique
from goldless.io.cells import as_cell
from goldless.io.columns import Columns
from goldless.io.output_folder import unguarded
from goldless.io.storage import digest
from goldless.io.tables import read_path_or_table
from goldless.marks import spreadsheet_changes
from goldless.qa.data.golds import YES_OR_NO

SHEET, SIZE = "to_label.csv", 100
OPTIONS, OPTIONS_FORMAT = ".goldless.options.json", 1  # with which `goldless label` runs qa again
AROUND = 2000  # characters on each side of an answer, where a context is cut
CELL = 30_000  # characters: Excel breaks a longer cell across rows
DIFFERING = 2
FORMAT = 2  # 1 had no check column
MARKS = YES_OR_NO | {"correct": True, "right": True, "incorrect": False, "wrong": False}
TIES = ("question", "answer", "context", "check")  # what ties a mark to one answer
HEADINGS = ["id", "question", "context", "answer", "correct", "check"]
COLUMNS = Columns(
    {"id": "qid question_id", "correct": "is_correct label right"} | dict.fromkeys(TIES, ""),
    required=("id", "correct"),
)


def check(row: Any) -> str:
    """A hash of what is marked, in a form that no spreadsheet takes for a number or a date."""
    texts = (" ".join(text.split()) for text in (row.question, row.context, row.answer))
    return f"v{FORMAT}-{digest(*texts)[:10]}"


def random_order(answers: pd.DataFrame, seed: int = 0) -> pd.Index:
    """Shuffle the answered rows by a hash of their ids, blind to everything else."""
    answered = answers.loc[answers["note"] == "", "id"]
    return answered.map(lambda id_: digest(seed, id_)).sort_values(kind="stable").index


def _strata(answers: pd.DataFrame, seed: int) -> dict[bool, pd.DataFrame]:
    """Each distinct answer in random order: apart, those to questions on which systems differ."""
    rows = answers.loc[random_order(answers, seed)]
    if "item" not in rows:
        return {False: rows}
    return dict(list(rows.drop_duplicates("item").groupby("differs")))


def to_label(answers: pd.DataFrame, size: int, known: pd.Series, seed: int = 0) -> pd.DataFrame:
    """`answers` has the tool's columns and the `context`. The sheet shows no confidence or system.

    `DIFFERING` questions on which systems differ come for each one on which they agree.
    """
    strata = _strata(answers, seed)
    turns = [
        stratum.groupby("id", sort=False).ngroup() // (DIFFERING if differ else 1) - differ / 2
        for differ, stratum in strata.items()
    ]
    rows = answers.loc[pd.concat(turns).sort_values(kind="stable").index[:size]]
    shown = [
        text if len(text) <= CELL else f"… {text[max(at - AROUND, 0) : at + AROUND]} …"
        for text, at in zip(rows["context"], rows.get("focus", rows["start"]), strict=True)
    ]
    marks = known.map({True: "yes", False: "no"}).reindex(rows.index).fillna("")
    sheet = rows.assign(context=shown, correct=marks, check=list(map(check, rows.itertuples())))
    return sheet[HEADINGS]


def skipped(answers: pd.DataFrame, known: pd.Series, seed: int = 0) -> int:
    """How many rows of the random order were passed over before the last marked one."""
    places = (
        stratum.index.isin(known.index).nonzero()[0] for stratum in _strata(answers, seed).values()
    )
    return sum(int(marked.max(initial=-1)) + 1 - len(marked) for marked in places)


def plain_draw(answers: pd.DataFrame, known: pd.Series, seed: int = 0) -> pd.Series:
    """The marks that are a plain random sample: those of the random order, up to its first gap."""
    order = random_order(answers, seed)
    return known[order[np.logical_and.accumulate(order.isin(known.index))]]


def spread(marks: pd.DataFrame, answers: pd.DataFrame) -> pd.Series:
    """Return the marks by row. One mark serves every system that gave its answer."""
    by_item = matched(marks, answers.drop_duplicates("item")).rename(answers["item"])
    return answers["item"].map(by_item).dropna().astype(bool)


def read_sheet(path: Path) -> tuple[pd.DataFrame, list[bool | None]]:
    """Return every row of a sheet, in the tool's columns, and its mark if it has one."""
    rows, marks = [], []
    shown = replace(COLUMNS, required=(*COLUMNS.required, "question", "context", "answer"))
    for place, record in read_path_or_table(path, "labels", shown):
        row = {role: unguarded(as_cell(value)) for role, value in record.items()}
        if (mark := terminal_marking.as_mark(row["correct"], place, MARKS)) is not None or row[
            "question"
        ]:
            rows.append(row)
            marks.append(mark)
    if not rows:
        raise InputError(f"{path} has no answers to mark. Delete it, and run goldless qa again.")
    return pd.DataFrame(rows).filter(HEADINGS), marks


def read_marks(path: object) -> pd.DataFrame:
    """Return `place`, `id`, `correct` and the `TIES` of the marked rows of a file or a table."""
    rows = []
    for place, record in read_path_or_table(path, "labels", COLUMNS):
        cells = {role: unguarded(as_cell(value)).strip() for role, value in record.items()}
        if (mark := terminal_marking.as_mark(cells["correct"], place, MARKS)) is not None:
            if not re.match(r"v\d+-", cells.get("check", "")):  # a user's own column of that name
                cells["check"] = ""
            elif cells["check"].startswith("v3-"):  # the same hash, in a sheet with more columns
                cells["check"] = f"v{FORMAT}{cells['check'][2:]}"
            elif not cells["check"].startswith(f"v{FORMAT}-"):
                raise InputError(f"{place}: this sheet has a newer format. Upgrade goldless.")
            rows.append(dict.fromkeys(TIES, "") | cells | {"place": place, "correct": mark})
    if not rows:
        name = path if isinstance(path, str | PathLike) else "The table of labels"
        raise InputError(f"{name} has no marks. Write yes or no in its column 'correct'.")
    return pd.DataFrame(rows)


def matched(marks: pd.DataFrame, answers: pd.DataFrame) -> pd.Series:
    """Return the marks, indexed as `answers` is. A mark must be about the answer given now.

    A spreadsheet turns 007 into 7 and 1-2 into a date, so a row is also known by its check or
    its question.
    """
    marks = marks.reindex(columns=["place", "id", "correct", *TIES], fill_value="")
    answers = answers.reindex(columns=["id", "note", *TIES[:3]], fill_value="")
    checked = marks["check"].any()
    alike: dict[tuple[str, str], list[Any]] = defaultdict(list)
    for now in answers.itertuples():
        for key in _keys(now.id, check(now) if checked else "", now.question):
            alike[key].append(now)
    rows = []
    for mark in marks.itertuples():
        keys = _keys(mark.id, mark.check, mark.question)
        choices = ([now for now in alike[key] if not _changed(mark, now)] for key in keys if key[1])
        if (found := next((fits for fits in choices if len(fits) == 1), None)) is None:
            raise InputError(f"{mark.place}: {_misfit(mark, alike[keys[0]])}")
        rows.append(found[0].Index)
    turn = answers.groupby("id").cumcount()  # several systems may answer one question
    names = answers["id"] + turn.map(lambda number: f", answer {number + 1}" if number else "")
    require_unique(names[rows], list(marks["place"]))
    return pd.Series(marks["correct"].to_numpy(bool), rows)


def unchecked(marks: pd.DataFrame) -> int:
    """How many marks do not say which answer they were made for."""
    return int((marks["answer"].eq("") & marks["check"].eq("")).sum())


def _keys(id_: str, check: str, question: str) -> list[tuple[str, str]]:
    return [("id", id_), ("bare", id_.lstrip("0")), ("check", check), ("text", question.strip())]


def _changed(mark: Any, now: Any) -> str:
    """Name the first column by which the mark is not about this row, if there is one."""
    if now.note:
        return "note"
    for column in ("question", "answer"):
        cell = getattr(mark, column)
        if cell and not spreadsheet_changes.same(
            cell, getattr(now, column), checked=bool(mark.check)
        ):
            return column
    if mark.check:
        return "" if mark.check == check(now) else "check"
    return "" if spreadsheet_changes.within(mark.context.strip("… "), now.context) else "context"


def _misfit(mark: Any, with_that_id: list[Any]) -> str:
    if not with_that_id:
        return f"no one question has the id {mark.id!r}. Copy its id from answers.jsonl, as text."
    if sum(not _changed(mark, now) for now in with_that_id) > 1:
        return f"{mark.id!r} has several answers. Say which is marked, in a column 'answer'."
    column = _changed(mark, now := with_that_id[0])
    if column == "note":
        return f"{mark.id!r} has no answer to mark. Remove the row."
    change = (
        f"the {column} of {mark.id!r} is now {getattr(now, column)[:60]!r}, not the one that was"
        if column != "check"
        else f"the question, context or answer of {mark.id!r} has changed since it was"
    )
    return f"{change} marked. Use the file and the model that made these labels."
