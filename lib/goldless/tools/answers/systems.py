"""`--answers`: read other systems' answers, and pair them with the questions."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from goldless.errors import InputError, require_unique
from goldless.io import named_sources
from goldless.io.cells import as_cell
from goldless.io.columns import Columns
from goldless.io.named_sources import FileColumn
from goldless.io.tables import Record, read_path_or_table
from goldless.qa.data import exports
from goldless.qa.data.question_files import MAX_BYTES, Entry

_QUESTION = "user_input input query"
ANSWER_COLUMNS = Columns(  # of a file of answers
    {
        "id": f"qid question_id uid key custom_id | question | {_QUESTION}",
        "prediction": "prediction_text predicted_answer model_answer response output "
        "| generated_answer actual_output system_answer llm_answer model_response model_output "
        "llm_response llm_output generated_text generation completion pred predicted reply",
        "answer": "",  # beside a prediction, this is the gold one
        "question": _QUESTION,
        "context": "retrieval_context | context | retrieved_contexts contexts source_documents "
        "| passages",
        "system": "| model | provider",
    },
    required=("id",),
)
DEFAULT_NAME = "answers"  # of a system whose answers come as a table with no name
MAX_SYSTEMS = 20


@dataclass(frozen=True)
class System:
    """One system's answer to each question, in order. None stands where it has no row."""

    answers: list[str | None]
    column: str  # the heading under which they were found
    contexts: list[str] | None = None  # its own passages, if it brought any


def answer_sources(answers: object) -> dict[str, Any]:
    """Where each system's answers are, by its name: in a file, a table, or a column."""
    sources = named_sources.by_name(answers, "--answers", DEFAULT_NAME)
    _require_few(len(sources))
    return sources


def role_of(column: str) -> str:
    """The key in `Entry.cells` of a further column of the questions' file."""
    return f"column {column}"


def read_systems(
    sources: dict[str, Any], entries: list[Entry], notes: list[str]
) -> dict[str, System]:
    """Read the `answer_sources` in the questions' order. `notes` gains what does not pair."""
    systems: dict[str, System] = {}
    for name, source in sources.items():
        if isinstance(source, str):
            cells = [
                (entry.cells[role_of(source)], f"Question {entry.asked.id}") for entry in entries
            ]
            found = {name: System([_answer_text(*cell) for cell in cells], source)}
        else:
            found = _systems_in_table(name, source, entries, notes)
        if repeated := found.keys() & systems.keys():
            raise InputError(
                f"Two systems are called {min(repeated)!r}. Name them, as NAME=SOURCE."
            )
        systems |= found
    _require_few(len(systems))
    for name, system in systems.items():
        if missing := system.answers.count(None):
            notes.append(
                f"{name} has no row for {missing:,} questions, which count for no system. To "
                "count them, give each an empty answer."
            )
    return systems


def _require_few(count: int) -> None:
    if count > MAX_SYSTEMS:
        raise InputError(
            f"{count:,} systems are more than the {MAX_SYSTEMS} that can be compared. In "
            'Python, give one system\'s answers by id as {"my system": {id: answer}}.'
        )


def _systems_in_table(
    name: str, source: Any, entries: list[Entry], notes: list[str]
) -> dict[str, System]:
    """A table holds one system, unless its ids repeat and it has a column `system`."""
    columns = replace(ANSWER_COLUMNS, roles_by_heading={})
    if isinstance(source, FileColumn):
        source, columns = source.path, columns.choosing({"prediction": source.column})
        columns = replace(columns, can_choose=False)
    elif isinstance(source, Mapping):
        source = [{"id": id_, "answer": text} for id_, text in source.items()]
    records = list(read_path_or_table(source, "answers", columns, _as_records, MAX_BYTES))
    headings = columns.headings_by_role
    # One role serves the whole table, or a row that lacks its prediction would give its gold.
    role = "prediction" if "prediction" in headings else "answer"
    if records and role not in headings:
        raise InputError(
            f"{records[0][0]}: no column 'answer' or 'prediction'. Add one, or name another as "
            "--answers FILE#COLUMN."
        )
    unused = [heading for heading, use in (columns.roles_by_heading or {}).items() if not use]
    if role == "answer" and unused:
        notes.append(
            f"{name}'s answers are those under {headings[role]!r}. If they are under another "
            f"heading, such as {unused[0][:40]!r}, give --answers FILE#COLUMN."
        )
    if lacking := sum(role not in row for _, row in records):
        notes.append(f"{lacking:,} rows of {name} lack {headings[role]!r}, and count as no answer.")

    by_system: dict[str, list[Record]] = defaultdict(list)
    ids_repeat = len({_key(row["id"]) for _, row in records}) < len(records)
    for place, row in records:
        by_system[as_cell(row.get("system")).strip() if ids_repeat else ""].append((place, row))
    systems = {}
    for label, its_records in (by_system or {"": []}).items():
        rows = _paired(label or name, its_records, entries, notes)
        answers = [found and _answer_text(found[1].get(role), found[0]) for found in rows]
        contexts = [_context(*found) if found else "" for found in rows]
        systems[label or name] = System(
            answers, headings[role], contexts if any(contexts) else None
        )
    return systems


def _paired(
    name: str, records: list[Record], entries: list[Entry], notes: list[str]
) -> list[Record | None]:
    """Each question's record: by its id, or if no id fits, by the question's text."""
    keys = [_key(row["id"]) for _, row in records]
    wanted = [_key(entry.asked.id) for entry in entries]
    asked = [_key(entry.asked.question.text) for entry in entries]
    if set(keys).isdisjoint(wanted):
        texts = [_key(row.get("question", row["id"])) for _, row in records]
        if set(texts).isdisjoint(asked):
            raise InputError(
                f"--answers {name}: none of its ids is a question's. Its first is "
                f"{next(iter(keys), '')[:40]!r}, and the questions' first is {wanted[0][:40]!r}."
            )
        keys, wanted = texts, asked
    require_unique(keys, [place for place, _ in records])
    require_same_numbering(keys, wanted, f"--answers {name}")
    if extra := len(set(keys) - set(wanted)):
        notes.append(f"{name} also answers {extra:,} ids that are not among the questions.")
    by_key = dict(zip(keys, records, strict=True))
    paired = [by_key.pop(key, None) for key in wanted]  # a question that is repeated counts once
    _require_same_questions(paired, asked)
    return paired


def _require_same_questions(paired: list[Record | None], asked: list[str]) -> None:
    """Refuse an answer whose own row says that it is to another of the questions."""
    all_asked = set(asked)
    for record, question in zip(paired, asked, strict=True):
        its_question = _key(record[1].get("question")) if record else ""
        if record and its_question and its_question != question and its_question in all_asked:
            raise InputError(
                f"{record[0]}: its id is that of {question[:40]!r}, but it answers "
                f"{its_question[:40]!r}. Give both files the same ids, or this one none."
            )


def require_same_numbering(ids: list[str], question_ids: list[str], option: str) -> None:
    """Refuse ids that would pair each row with the next question."""
    if "0" in ids and question_ids == [str(number + 1) for number in range(len(question_ids))]:
        raise InputError(
            f"{option}: its ids count from 0, and the questions' from 1. Give both files the same "
            "ids."
        )


def _key(cell: Any) -> str:
    return as_cell(cell).strip()


def _as_records(place: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Unpack a tool's export, or SQuAD's predictions file, which is one object of answers by id."""
    for inner_place, record in exports.flatten(place, value):
        if isinstance(record, dict) and not ANSWER_COLUMNS.count(list(record)):
            for id_, text in record.items():
                yield f"{place}, id {id_[:40]}", {"id": id_, "answer": text}
        else:
            yield inner_place, record


def _answer_text(cell: Any, place: str) -> str:
    if not isinstance(cell, str) and hasattr(cell, "__len__"):
        raise InputError(f"{place}: an answer must be text, not a list or an object.")
    return as_cell(cell).strip()


def _context(place: str, row: dict[str, Any]) -> str:
    context = exports.join_passages(row.get("context"))
    if not isinstance(context, str) and hasattr(context, "__len__"):
        raise InputError(f"{place}: the passages must be a text, or a list of texts.")
    return as_cell(context)
