"""Read a user's questions, in any common layout. Gold answers are set apart as they are read."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from os import PathLike
from typing import Any

from goldless.errors import InputError, require_unique
from goldless.io.cells import as_cell
from goldless.io.columns import Columns
from goldless.io.tables import given_records
from goldless.paths import SAMPLE
from goldless.progress import tell
from goldless.qa.data import golds as gold_answers
from goldless.qa.data.examples import Question
from goldless.qa.data.golds import Golds

MAX_BYTES = 250 * 10**6
MAX_CHARACTERS = 10**6  # of a question or context
COLUMNS = Columns(
    {
        "id": "qid question_id uid key",
        "question": "query q questions question_text pergunta | user_input",
        "context": "passage paragraph text document doc content body review contexts contexto "
        "| retrieved_contexts passages",
        **gold_answers.ROLES,
    },
    required=("question", "context"),
)


@dataclass(frozen=True)
class Asked:
    id: str
    question: Question
    note: str  # why it cannot be answered, if it cannot


@dataclass(slots=True)
class Entry:
    asked: Asked
    golds: Golds
    start: int | None  # of the first gold answer, if the file says
    title: str
    domain: str
    cells: dict[str, Any]  # of the roles that the caller added


def read_questions(
    source: object, columns: Mapping[str, str] | Columns | None = None
) -> tuple[list[Asked], list[Golds]]:
    """Return every row, in order. Without an id, a row is known by its number."""
    roles = columns if isinstance(columns, Columns) else COLUMNS.choosing(columns)
    entries = read_entries(source, roles)
    return [entry.asked for entry in entries], golds_of(entries)


def golds_of(entries: list[Entry]) -> list[Golds]:
    """If no row has a gold answer, the empty ones are only placeholders."""
    golds = [entry.golds for entry in entries]
    return golds if any(golds) else [None] * len(golds)


def read_entries(source: object, roles: Columns) -> list[Entry]:
    if isinstance(source, str | PathLike):
        source = {f"sample:{p.stem}": p for p in SAMPLE.glob("*.json")}.get(str(source), source)
    entries: list[Entry] = []
    places: list[str] = []
    doubts: list[str] = []
    spans: dict[Asked, int] = {}  # where each answer has a row, a question may have several
    contexts: dict[str, str] = {}  # one copy of each
    records = given_records(source, "questions", roles, _unnest, MAX_BYTES)
    for number, (place, row) in enumerate(records, start=1):
        row["context"] = _joined(row.get("context"))
        for role in ("id", "question", "context"):
            if not isinstance(row.get(role), str) and hasattr(row.get(role), "__len__"):
                raise InputError(f"{place}: the {role} must be text, not a list or an object.")
        text, context = as_cell(row["question"]), as_cell(row["context"])
        question = Question(text, contexts.setdefault(context, context))
        id_ = as_cell(row.get("id", number)).strip() or f"row-{number}"
        asked = Asked(id_, question, fault(question))
        gold, count = gold_answers.of_row(row, context, place, doubts), len(entries)
        if gold_answers.is_span(row) and (at := spans.setdefault(asked, count)) < count:
            entries[at].golds = (*(entries[at].golds or ()), *gold) if gold else entries[at].golds
            continue
        title, domain = (as_cell(row.get(role)).strip() for role in ("title", "domain"))
        cells = {role: row[role] for role in row.keys() - COLUMNS.synonyms.keys()}
        entries.append(Entry(asked, gold, gold_answers.first_start(row), title, domain, cells))
        places.append(place)
    if not entries:
        name = source if isinstance(source, str | PathLike) else "The table"
        raise InputError(f"{name} has no questions.")
    if doubts:
        tell(f"{len(doubts):,} gold cells cannot be read, and count as blank. {doubts[0]}")
    require_unique((entry.asked.id for entry in entries), places)
    return entries


def _joined(context: Any) -> Any:
    """A list of retrieved passages becomes one context, with a blank line between them."""
    passages = gold_answers.unpacked(context)
    if isinstance(passages, list | tuple) and all(isinstance(text, str) for text in passages):
        return "\n\n".join(passages)
    return context


def fault(question: Question) -> str:
    for name, text in [("question", question.text), ("context", question.context)]:
        if len(text) > MAX_CHARACTERS:
            return f"the {name} is over the limit of {MAX_CHARACTERS:,} characters"
        if not any(map(str.isalnum, text)):
            return f"the {name} has no words" if text.strip() else f"the {name} is empty"
    return ""


def _unnest(place: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Open up SQuAD's articles and paragraphs, and MRQA's lines of a context and its `qas`."""
    levels = {"data": "item", "paragraphs": "paragraph", "qas": "question"}
    keys = {str(key).strip().lower(): key for key in value} if isinstance(value, dict) else {}
    nested = (name for name in levels if name in keys and isinstance(value[keys[name]], list))
    level = None if "question" in keys else next(nested, None)
    if level is None:
        if list(keys) != ["header"]:  # MRQA's first line
            is_task = keys and isinstance(value.get("data"), dict) and not COLUMNS.count(list(keys))
            yield place, _task(value) if is_task else value
        return
    shared = {name: value[keys[name]] for name in ("context", "title", "domain") if name in keys}
    for number, part in enumerate(value[keys[level]], start=1):
        inner = shared | part if isinstance(part, dict) else part
        yield from _unnest(f"{place}, {levels[level]} {number}", inner)


def _task(task: dict[str, Any]) -> dict[str, Any]:
    """Flatten a task of Label Studio's full export. With no span marked, its gold is blank."""
    spans = [
        result["value"]
        for annotation in task.get("annotations") or []
        if isinstance(annotation, dict) and not annotation.get("was_cancelled")
        for result in annotation.get("result") or []
        if isinstance(result, dict) and isinstance(result.get("value"), dict)
        if "start" in result["value"]  # and not a comment or a choice
    ]
    return {"id": task.get("id")} | task["data"] | ({"answers": spans} if spans else {})
