"""Read a user's questions, in any common layout.

`read_entries` gives the tools every row, with its gold answers set apart. `read_examples` gives
the notebooks those rows that can be trained and tested on.
"""

import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from goldless.errors import InputError, require_unique
from goldless.io.cells import as_cell
from goldless.io.columns import Columns
from goldless.io.tables import read_path_or_table
from goldless.paths import SAMPLE
from goldless.progress import tell
from goldless.qa.data import exports
from goldless.qa.data import golds as gold_answers
from goldless.qa.data.examples import NO_GOLD, Example, Gold, Question
from goldless.qa.data.formats import occurrences
from goldless.qa.data.generated_answers import SAMPLES
from goldless.qa.data.golds import Golds
from goldless.writing_systems import has_letter_or_digit

MAX_BYTES = 250 * 10**6
MAX_CHARACTERS = 10**6  # of a question or context
COLUMNS = Columns(
    {
        "id": "qid question_id uid key",
        "question": "query q questions question_text pergunta | user_input | input",
        # DeepEval's `context` is the ideal one. The system read its `retrieval_context`.
        "context": "retrieval_context | context "
        "| passage paragraph text document doc content body review contexts contexto "
        "| retrieved_contexts source_documents | passages",
        **gold_answers.ROLES,
    },
    required=("question", "context"),
)
EXAMPLE_COLUMNS = replace(COLUMNS, synonyms=COLUMNS.synonyms | {"title": "", "domain": ""})
# The keys under which SQuAD and MRQA nest their records, and what messages call a record of each.
_NESTED_LISTS = {"data": "item", "paragraphs": "paragraph", "qas": "question"}


@dataclass(frozen=True)
class AskedQuestion:
    """A user's question with its id, and without its gold answers."""

    id: str
    question: Question
    note: str  # why a reader cannot be given it, or else empty


@dataclass(slots=True)
class Entry:
    """All that a user's file says about one question."""

    asked: AskedQuestion
    golds: Golds
    start: int | None  # of the first gold answer, if the file says
    title: str
    domain: str
    cells: dict[str, Any]  # by role, for the roles that the caller added to `COLUMNS`


def read_entries(source: object, roles: Columns) -> list[Entry]:
    """Read every question of a file, a bundled sample or a table in memory, in order.

    `roles` is `COLUMNS`, or a copy with further roles. A row with no id is known by its number.
    """
    if isinstance(source, str | PathLike):
        bundled = {f"sample:{path.stem}": path for path in SAMPLE.glob("*.json")} | SAMPLES
        source = bundled.get(str(source), source)
    entries: list[Entry] = []
    places: list[str] = []
    problems: list[str] = []
    span_entries: dict[AskedQuestion, Entry] = {}  # a table of spans has a row for each answer
    contexts: dict[str, str] = {}  # so that memory holds one copy of each
    records = read_path_or_table(source, "questions", roles, _unnest, MAX_BYTES)
    for number, (place, row) in enumerate(records, start=1):
        asked = _asked_question(row, number, place, contexts)
        golds = gold_answers.read_golds(row, asked.question.context, place, problems)
        is_span = gold_answers.is_span(row)
        if is_span and asked in span_entries:
            if golds:
                earlier = span_entries[asked]
                earlier.golds = (*(earlier.golds or ()), *golds)
            continue
        entry = Entry(
            asked,
            golds,
            start=gold_answers.first_start(row),
            title=as_cell(row.get("title")).strip(),
            domain=as_cell(row.get("domain")).strip(),
            cells={role: row[role] for role in row.keys() - COLUMNS.synonyms.keys()},
        )
        if is_span:
            span_entries[asked] = entry
        entries.append(entry)
        places.append(place)
    if not entries:
        name = source if isinstance(source, str | PathLike) else "The table"
        raise InputError(f"{name} has no questions.")
    if problems:
        tell(f"{len(problems):,} gold cells cannot be read, and count as blank. {problems[0]}")
    require_unique((entry.asked.id for entry in entries), places)
    return entries


def golds_of(entries: list[Entry]) -> list[Golds]:
    """Return each entry's gold answers.

    If no entry has any, an empty list is taken for a placeholder, and not for "no answer".
    """
    golds = [entry.golds for entry in entries]
    return golds if any(golds) else [None] * len(golds)


def why_unreadable(question: Question) -> str:
    """Say why a reader cannot be given this question. The text is empty if it can."""
    for name, text in [("question", question.text), ("context", question.context)]:
        if len(text) > MAX_CHARACTERS:
            return f"the {name} is over the limit of {MAX_CHARACTERS:,} characters"
        if not has_letter_or_digit(text):
            return f"the {name} has no words" if text.strip() else f"the {name} is empty"
    return ""


def _asked_question(
    row: dict[str, Any], number: int, place: str, contexts: dict[str, str]
) -> AskedQuestion:
    """Take a row's id, question and context. A context that is in `contexts` is shared."""
    row["context"] = exports.join_passages(row.get("context"))
    for role in ("id", "question", "context"):
        if not isinstance(row.get(role), str) and hasattr(row.get(role), "__len__"):
            raise InputError(f"{place}: the {role} must be text, not a list or an object.")
    text, context = as_cell(row["question"]), as_cell(row["context"])
    question = Question(text, contexts.setdefault(context, context))
    id_ = as_cell(row.get("id", number)).strip() or f"row-{number}"
    return AskedQuestion(id_, question, why_unreadable(question))


def _unnest(place: str, record: Any) -> Iterator[tuple[str, Any]]:
    """Yield a flat record for each question within `record`, and its place in the file.

    SQuAD nests questions in paragraphs and articles, and MRQA in a line for each context. A
    question inherits the context, title and domain of the records around it.
    """
    if not isinstance(record, dict):
        yield place, record
        return
    fields = {str(key).strip().lower(): value for key, value in record.items()}
    nested = [name for name in _NESTED_LISTS if isinstance(fields.get(name), list)]
    if nested and "question" not in fields:
        level = nested[0]
        inherited = {
            name: fields[name] for name in ("context", "title", "domain") if name in fields
        }
        for number, part in enumerate(fields[level], start=1):
            inner = inherited | part if isinstance(part, dict) else part
            yield from _unnest(f"{place}, {_NESTED_LISTS[level]} {number}", inner)
    elif isinstance(record.get("data"), dict) and not COLUMNS.count(list(fields)):
        yield place, _flatten_label_studio_task(record)
    elif list(fields) != ["header"]:  # MRQA's first line holds no question
        yield from exports.flatten(place, record)


def _flatten_label_studio_task(task: dict[str, Any]) -> dict[str, Any]:
    """Flatten a task of Label Studio's full export. With no span marked, its gold is blank."""
    spans = []
    for annotation in task.get("annotations") or []:
        if not isinstance(annotation, dict) or annotation.get("was_cancelled"):
            continue
        for result in annotation.get("result") or []:
            value = result.get("value") if isinstance(result, dict) else None
            if isinstance(value, dict) and "start" in value:  # and so not a comment or a choice
                spans.append(value)
    record = {"id": task.get("id")} | task["data"]
    if spans:
        record["answers"] = spans
    return record


def read_examples(path: Path, answerable: bool = True) -> list[Example]:
    """Read the answerable, or else the unanswerable, questions of a file with gold answers.

    A warning names the columns that were taken, and counts the rows that could not be used.
    """
    columns = replace(EXAMPLE_COLUMNS, roles_by_heading={})
    entries = read_entries(path, columns)
    if not any(entry.golds for entry in entries):
        message = f"{path} has no gold answers. Put them in a column 'answers'."
        _, ignored = gold_answers.taken_and_ignored(columns)
        if ignored:
            message += f" It has {', '.join(map(repr, ignored))}."
        raise InputError(message)
    examples = []
    left_out: dict[str, list[str]] = defaultdict(list)  # the reason -> ids
    for entry in entries:
        asked, context = entry.asked, entry.asked.question.context
        gold = _locate_gold(entry.golds, context, entry.start) if entry.golds else NO_GOLD
        if asked.note:
            left_out[asked.note].append(asked.id)
        elif entry.golds is None:
            left_out["the answer is blank"].append(asked.id)
        elif gold is None:
            left_out["no gold answer stands in the context"].append(asked.id)
        elif bool(entry.golds) == answerable:
            id_ = asked.id if "id" in columns.headings_by_role else f"{path.name}:{asked.id}"
            group, domain = entry.title or context, entry.domain or "all"
            examples.append(Example(id_, group, domain, asked.question, gold))
    warnings.warn(_how_it_was_read(path, columns, left_out, len(entries)), stacklevel=1)
    return examples


def _how_it_was_read(
    path: Path, columns: Columns, left_out: dict[str, list[str]], row_count: int
) -> str:
    gold_headings, ignored = gold_answers.taken_and_ignored(columns)
    headings = {
        role: heading
        for role, heading in columns.headings_by_role.items()
        if role not in gold_answers.ROLES
    }
    headings |= gold_headings
    sources = ", ".join(f"{role} from {heading!r}" for role, heading in headings.items())
    sentences = [f"{path.name}: {sources}"]
    if ignored:
        sentences.append(f"Not taken for gold: {', '.join(map(repr, ignored))}")
    for reason, ids in left_out.items():
        sentences.append(
            f"Left out, as {reason}: {len(ids):,} of {row_count:,} rows, first {ids[0]!r}"
        )
    return ". ".join(sentences) + "."


def _locate_gold(texts: tuple[str, ...], context: str, stated_start: int | None) -> Gold | None:
    """Find the span of the first of the answers that occurs in the context, if any does.

    Of its occurrences, the one nearest to `stated_start` wins. Ties go to one that is made of
    whole words, and then to one that is spelt exactly as an answer is.
    """

    def preference(span: tuple[int, int]) -> tuple[int, bool, bool]:
        start, end = span
        distance = 0 if stated_start is None else abs(start - stated_start)
        inside_word = context[:start][-1:].isalnum() or context[end : end + 1].isalnum()
        return distance, inside_word, context[start:end] not in texts

    for text in texts:
        if spans := occurrences(text, context):
            return Gold(tuple(dict.fromkeys([text, *texts])), *min(spans, key=preference))
    return None
