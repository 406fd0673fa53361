"""Read a user's questions, in any common layout. Gold answers are set apart as they are read."""

import ast
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from goldless.errors import InputError, require_unique
from goldless.io.columns import Columns
from goldless.io.tables import as_cell, frame_records, read_records
from goldless.paths import SAMPLE
from goldless.qa.data.examples import Question

MAX_BYTES = 250 * 10**6
MAX_CHARACTERS = 10**6  # of a question or context
COLUMNS = Columns(
    {
        "id": "qid question_id uid key",
        "question": "query q questions question_text pergunta",
        "context": "passage paragraph text document doc content body review contexts contexto",
        "answers": "answer gold gold_answer gold_answers reference answer_text",
    },
    required=("question", "context"),
)
Golds = tuple[str, ...] | None  # empty if the question has no answer; None if the file does not say


@dataclass(frozen=True)
class Asked:
    id: str
    question: Question
    note: str  # why it cannot be answered, if it cannot


def read_questions(
    source: str | Path | pd.DataFrame, columns: Mapping[str, str] | None = None
) -> tuple[list[Asked], list[Golds]]:
    """Return every row, in order. Without an id, a row is known by its number."""
    roles = COLUMNS.choosing(columns)
    if isinstance(source, pd.DataFrame):
        records, name = frame_records(source, roles), "The table"
    else:
        bundled = {f"sample:{path.stem}": path for path in SAMPLE.glob("*.json")}
        name = str(source)
        records = read_records(
            bundled.get(name, Path(name).expanduser()), roles, _unnest, MAX_BYTES
        )
    asked, golds, places = [], [], []
    contexts: dict[str, str] = {}  # one copy of each
    for number, (place, row) in enumerate(records, start=1):
        for role in ("id", "question", "context"):
            if isinstance(row.get(role), list | dict):
                raise InputError(f"{place}: the {role} must be text, not a list or an object.")
        text, context = as_cell(row["question"]), as_cell(row["context"])
        question = Question(text, contexts.setdefault(context, context))
        id_ = as_cell(row.get("id", number)).strip() or f"row-{number}"
        asked.append(Asked(id_, question, _fault(question)))
        golds.append(_golds(row.get("answers")))
        places.append(place)
    if not asked:
        raise InputError(f"{name} has no questions.")
    require_unique((row.id for row in asked), places)
    any_gold = any(text.strip() for gold in golds for text in gold or ())
    return asked, golds if any_gold else [None] * len(golds)  # or they are only placeholders


def _fault(question: Question) -> str:
    for name, text in [("question", question.text), ("context", question.context)]:
        if len(text) > MAX_CHARACTERS:
            return f"the {name} is over the limit of {MAX_CHARACTERS:,} characters"
        if not any(map(str.isalnum, text)):
            return f"the {name} has no words" if text.strip() else f"the {name} is empty"
    return ""


def _unnest(place: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Open up SQuAD's articles and paragraphs, and MRQA's lines of a context and its `qas`."""
    levels = {"data": "item", "paragraphs": "paragraph", "qas": "question"}
    keys = {key.strip().lower(): key for key in value} if isinstance(value, dict) else {}
    nested = (name for name in levels if name in keys and isinstance(value[keys[name]], list))
    level = None if "question" in keys else next(nested, None)
    if level is None:
        if list(keys) != ["header"]:  # MRQA's first line
            yield (
                place,
                value | {"answers": []} if keys and value.get("is_impossible") is True else value,
            )
        return
    shared = {"context": value[keys["context"]]} if "context" in keys else {}
    for number, part in enumerate(value[keys[level]], start=1):
        inner = shared | part if isinstance(part, dict) else part
        yield from _unnest(f"{place}, {levels[level]} {number}", inner)


def _printed(text: str) -> Any:
    """Read what Python prints for lists, and numpy for arrays. Nothing is run."""
    quoted = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
    parts = re.finditer(rf"({quoted})(\s+(?=['\"]))?|array\(|,\s*dtype=[^)]*\)|(.)", text, re.S)
    plain = "".join((found[1] or found[3] or "") + "," * bool(found[2]) for found in parts)
    return ast.literal_eval(plain)


def _golds(value: Any) -> Golds:
    """Take text, a list of texts, SQuAD's list of objects or Hugging Face's object of lists."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")) and len(value) < 10**5:
        for parse in (json.loads, _printed):  # as a table's cell holds them
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                value = parse(value)
                break
    if isinstance(value, dict):
        value = value.get("text")
    if hasattr(value, "tolist"):
        value = value.tolist()
    if not isinstance(value, list):
        return (as_cell(value),) if as_cell(value).strip() else None
    return tuple(as_cell(item.get("text") if isinstance(item, dict) else item) for item in value)
