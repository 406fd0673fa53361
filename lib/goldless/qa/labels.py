"""to_label.csv: a random sample of answers for a person to mark, and reading the marks back."""

from pathlib import Path

import pandas as pd

from goldless.columns import Columns
from goldless.errors import InputError, require_unique
from goldless.qa.metrics import words
from goldless.results import unguarded
from goldless.storage import digest
from goldless.tables import as_cell, read_records

SIZE = 100
CELL = 30_000  # characters: Excel breaks a longer cell across rows
MARKS = dict.fromkeys(["yes", "y", "1", "1.0", "1,0", "true", "t", "correct", "right", "sim"], True)
MARKS |= dict.fromkeys(
    ["no", "n", "0", "0.0", "0,0", "false", "f", "incorrect", "wrong", "não"], False
)
COLUMNS = Columns(
    {"id": "qid question_id", "correct": "is_correct label right", "question": "", "answer": ""},
    required=("id", "correct"),
)


def random_order(answers: pd.DataFrame, seed: int = 0) -> pd.Index:
    """Shuffle the answered rows by a hash of their ids, blind to everything else."""
    answered = answers.loc[answers["note"] == "", "id"]
    return answered.map(lambda id_: digest(seed, id_)).sort_values().index


def to_label(answers: pd.DataFrame, size: int = SIZE, seed: int = 0) -> pd.DataFrame:
    """`answers` has the tool's columns and the `context`. The sheet shows no confidence."""
    rows = answers.loc[random_order(answers, seed)[:size]]
    spans = zip(rows["context"], rows["start"], strict=True)
    shown = [
        text if len(text) <= CELL else f"… {text[max(at - 2000, 0) : at + 2000]} …"
        for text, at in spans
    ]
    return rows.assign(context=shown, correct="")[
        ["id", "question", "context", "answer", "correct"]
    ]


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
    """Return the marks, indexed as `answers` is. A mark must be about the answer given now."""
    row_of = dict(zip(answers["id"], answers.index, strict=True))
    unpadded: dict[str, list[int]] = {}  # a spreadsheet turns 007 into 7
    for id_, row in row_of.items():
        unpadded.setdefault(id_.lstrip("0") if id_.isdigit() else id_, []).append(row)
    rows = []
    for mark in marks.itertuples():
        found = [row_of[mark.id]] if mark.id in row_of else unpadded.get(mark.id.lstrip("0"), [])
        if len(found) != 1:
            raise InputError(
                f"{mark.place}: no one question has the id {mark.id!r}. Restore it from "
                "to_label.csv."
            )
        now = answers.loc[found[0]]
        if now["note"]:
            raise InputError(f"{mark.place}: {mark.id!r} has no answer to mark. Remove the row.")
        for column in ("question", "answer"):
            if _differs(getattr(mark, column), now[column]):
                raise InputError(
                    f"{mark.place}: the {column} of {mark.id!r} is now {now[column][:60]!r}, not "
                    "the "
                    "one that was marked. Use the file and the model that made these labels."
                )
        rows.append(found[0])
    require_unique(answers.loc[rows, "id"], list(marks["place"]))
    return pd.Series(marks["correct"].to_numpy(bool), rows)


def _differs(marked: str, now: str) -> bool:
    """Spreadsheets rewrite numbers and dates, and lose letters that their encoding lacks."""
    rewritten = any(map(str.isdigit, marked)) and any(map(str.isdigit, now)) and len(now) < 30
    return (
        bool(marked)
        and now.isascii()
        and not rewritten
        and not marked.startswith("#")
        and words(marked) != words(now)
    )
