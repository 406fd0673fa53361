"""to_label.csv: a random sample of answers for a person to mark, and reading the marks back."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import pandas as pd

from goldless.errors import InputError, require_unique
from goldless.io.columns import Columns
from goldless.io.output_folder import unguarded
from goldless.io.storage import digest
from goldless.io.tables import as_cell, read_records

SIZE = 100
CELL = 30_000  # characters: Excel breaks a longer cell across rows
MARKS = dict.fromkeys(["yes", "y", "1", "1.0", "1,0", "true", "t", "correct", "right", "sim"], True)
MARKS |= dict.fromkeys(
    ["no", "n", "0", "0.0", "0,0", "false", "f", "incorrect", "wrong", "não"], False
)
MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
NUMERIC = re.compile(rf"(?:[\d\W]|{MONTH}|[ap]m|e\+){{1,30}}", re.I)  # a number, date or time
COLUMNS = Columns(
    {"id": "qid question_id", "correct": "is_correct label right", "question": "", "answer": ""},
    required=("id", "correct"),
)


def random_order(answers: pd.DataFrame, seed: int = 0) -> pd.Index:
    """Shuffle the answered rows by a hash of their ids, blind to everything else."""
    answered = answers.loc[answers["note"] == "", "id"]
    return answered.map(lambda id_: digest(seed, id_)).sort_values().index


def to_label(answers: pd.DataFrame, size: int, known: pd.Series, seed: int = 0) -> pd.DataFrame:
    """`answers` has the tool's columns and the `context`. The sheet shows no confidence."""
    rows = answers.loc[random_order(answers, seed)[:size]]
    shown = [
        text if len(text) <= CELL else f"… {text[max(at - 2000, 0) : at + 2000]} …"
        for text, at in zip(rows["context"], rows["start"], strict=True)
    ]
    marks = known.map({True: "yes", False: "no"}).reindex(rows.index).fillna("")
    return rows.assign(context=shown, correct=marks)[
        ["id", "question", "context", "answer", "correct"]
    ]


def skipped(answers: pd.DataFrame, known: pd.Series, seed: int = 0) -> int:
    """How many rows of the random order were passed over before the last marked one."""
    return int(random_order(answers, seed).get_indexer(known.index).max()) + 1 - len(known)


def read_marks(path: Path) -> pd.DataFrame:
    """Return `place`, `id`, `correct`, and any `question` and `answer`, of the marked rows."""
    rows = []
    for place, record in read_records(path, COLUMNS):
        cells = {role: unguarded(as_cell(value)).strip() for role, value in record.items()}
        if mark := cells["correct"].casefold():
            if mark not in MARKS:
                raise InputError(
                    f"{place}: {cells['correct']!r} is no mark. Write yes or no, 1 or 0, or "
                    "nothing."
                )
            rows.append(
                {"question": "", "answer": ""} | cells | {"place": place, "correct": MARKS[mark]}
            )
    if not rows:
        raise InputError(f"{path} has no marks. Write yes or no in its column 'correct'.")
    return pd.DataFrame(rows)


def matched(marks: pd.DataFrame, answers: pd.DataFrame) -> pd.Series:
    """Return the marks, indexed as `answers` is. A mark must be about the answer given now.

    A spreadsheet turns 007 into 7 and 1-2 into a date, so a row is also known by its question.
    """
    alike: dict[tuple[str, str], list[int]] = defaultdict(list)
    for row, id_, question in answers[["id", "question"]].itertuples():
        for key in [("id", id_), ("unpadded", id_.lstrip("0")), ("question", question.strip())]:
            alike[key].append(row)
    rows = []
    for mark in marks.itertuples():
        keys = [("id", mark.id), ("unpadded", mark.id.lstrip("0")), ("question", mark.question)]
        choices = ([r for r in alike[key] if _same(mark, answers.loc[r])] for key in keys if key[1])
        if (found := next((rows for rows in choices if len(rows) == 1), None)) is None:
            raise InputError(f"{mark.place}: {_misfit(mark, answers.loc[alike[keys[0]]])}")
        rows += found
    require_unique(answers.loc[rows, "id"], list(marks["place"]))
    return pd.Series(marks["correct"].to_numpy(bool), rows)


def _same(mark: Any, now: pd.Series) -> bool:
    return not (
        now["note"]
        or _differs(mark.question, now["question"])
        or _differs(mark.answer, now["answer"])
    )


def _misfit(mark: Any, with_that_id: pd.DataFrame) -> str:
    if with_that_id.empty:
        return f"no one question has the id {mark.id!r}. Copy its id from answers.jsonl, as text."
    now = with_that_id.iloc[0]
    if now["note"]:
        return f"{mark.id!r} has no answer to mark. Remove the row."
    column = "question" if _differs(mark.question, now["question"]) else "answer"
    return (
        f"the {column} of {mark.id!r} is now {now[column][:60]!r}, not the one that was marked. "
        "Use the file and the model that made these labels."
    )


def _other_integers(first: str, second: str) -> bool:
    return first.isdecimal() and second.isdecimal() and first.lstrip("0") != second.lstrip("0")


def _differs(marked: str, now: str) -> bool:
    """Spreadsheets rewrite numbers and dates, and lose letters that their encoding lacks."""
    if not marked or (
        all(NUMERIC.fullmatch(t.strip()) for t in (marked, now))
        and not _other_integers(marked, now)
    ):
        return False
    return re.sub("[^a-z0-9]", "", marked.lower()) != re.sub("[^a-z0-9]", "", now.lower())
