"""`--answers`: other systems' answers, from a column, a predictions file or a table."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from goldless.errors import InputError, require_unique
from goldless.io.cells import as_cell
from goldless.io.columns import Columns
from goldless.io.tables import read_path_or_table
from goldless.qa.data.question_files import MAX_BYTES, Entry

Given = dict[str, list[str | None]]  # per system and question; None where it has no row
COLUMNS = Columns(
    {
        "id": "qid question_id uid key",
        "prediction": "prediction_text predicted_answer model_answer response output",
        "answer": "",  # beside a prediction, this is the gold one
    },
    required=("id",),
)
FILE_LIKE = re.compile(r"\.(jsonl?|csv|tsv|txt|xlsx|parquet|gz)$", re.IGNORECASE)
DEFAULT_NAME = "answers"
MAX_SYSTEMS = 20


def sources(answers: object) -> dict[str, Any]:
    """Name each source. A path becomes a `Path`, so that a text is always a column's name.

    `answers` is one source, a list of "[NAME=]SOURCE", or a dictionary of sources by name.
    """
    if answers is None or (isinstance(answers, str) and not answers):
        return {}
    if isinstance(answers, Mapping):
        named = [(str(name), source) for name, source in answers.items()]
    elif isinstance(answers, list | tuple) and not any(isinstance(a, Mapping) for a in answers):
        named = list(map(_named, answers))
    else:
        named = [_named(answers)]
    if len(named) > MAX_SYSTEMS:
        raise InputError(
            f"{len(named):,} systems are more than the {MAX_SYSTEMS} that can be compared. In "
            'Python, give one system\'s answers by id as {"my system": {id: answer}}.'
        )
    for name, _ in named:
        if [other for other, _ in named].count(name) > 1:
            raise InputError(f"Two --answers are called {name!r}. Name them, as NAME=SOURCE.")
    return {name: _path_or_same(source) for name, source in named}


def with_columns(roles: Columns, names: Sequence[str]) -> Columns:
    """Also read these columns. None of them is then taken for gold answers."""
    more = {role_of(name): name for name in names}
    wider = replace(roles, synonyms=roles.synonyms | dict.fromkeys(more, ""))
    return wider.choosing({**roles.chosen, **more})


def role_of(column: str) -> str:
    return f"column {column}"


def read(named: dict[str, Any], entries: list[Entry]) -> tuple[Given, list[str]]:
    """Return each system's answers in the questions' order, and notes on those that do not pair."""
    ids, found, notes = [entry.asked.id for entry in entries], {}, []
    for name, source in named.items():
        if isinstance(source, str):
            rows = ((f"Question {e.asked.id}", e.cells[role_of(source)]) for e in entries)
            by_id = dict(zip(ids, (_text(cell, place) for place, cell in rows), strict=True))
        else:
            by_id = _by_id(source)
        if by_id.keys().isdisjoint(ids):
            raise InputError(
                f"--answers {name}: none of its ids is a question's. Its first is "
                f"{next(iter(by_id), '')[:40]!r}, and the questions' first is {ids[0][:40]!r}."
            )
        if "0" in by_id and ids == list(map(str, range(1, len(ids) + 1))):
            raise InputError(
                f"--answers {name}: its ids count from 0, and the questions' from 1. Give both "
                "files the same ids."
            )
        found[name] = [by_id.get(id_) for id_ in ids]
        if extra := len(by_id.keys() - set(ids)):
            notes.append(f"{name} also answers {extra:,} ids that are not among the questions.")
        if missing := found[name].count(None):
            notes.append(
                f"{name} has no row for {missing:,} questions, which count for no system. To "
                "count them, give each an empty answer."
            )
    return found, notes


def _named(source: Any) -> tuple[str, Any]:
    if not isinstance(source, str | PathLike):
        return DEFAULT_NAME, source
    name, sign, rest = str(source).partition("=")
    if isinstance(source, str) and sign and not _is_file(source):
        if not (name and rest):
            raise InputError(f"--answers {source!r} needs text on both sides of its =.")
        return name, rest
    own = _path_or_same(source)
    return (own.stem if isinstance(own, Path) else own), own


def _is_file(text: str) -> bool:
    try:
        return Path(text).expanduser().is_file()
    except (OSError, RuntimeError):  # too long for a path, or no such home
        return False


def _path_or_same(source: Any) -> Any:
    is_path = isinstance(source, str) and (_is_file(source) or FILE_LIKE.search(source))
    return Path(source).expanduser() if is_path or isinstance(source, PathLike) else source


def _by_id(source: Any) -> dict[str, str]:
    if isinstance(source, Mapping):
        source = [{"id": id_, "answer": answer} for id_, answer in source.items()]
    records = list(read_path_or_table(source, "answers", COLUMNS, _predictions, MAX_BYTES))
    ids = [as_cell(row["id"]).strip() for _, row in records]
    require_unique(ids, [place for place, _ in records])
    found = {}
    for id_, (place, row) in zip(ids, records, strict=True):
        if not row.keys() & {"prediction", "answer"}:
            raise InputError(f"{place}: no column 'answer' or 'prediction'. Add one.")
        found[id_] = _text(row.get("prediction", row.get("answer")), place)
    return found


def _predictions(place: str, value: Any) -> Iterator[tuple[str, Any]]:
    """SQuAD's predictions file is one object, of answers by id."""
    if isinstance(value, dict) and not COLUMNS.count(list(value)):
        for id_, answer in value.items():
            yield f"{place}, id {id_[:40]}", {"id": id_, "answer": answer}
    else:
        yield place, value


def _text(cell: Any, place: str) -> str:
    if not isinstance(cell, str) and hasattr(cell, "__len__"):
        raise InputError(f"{place}: an answer must be text, not a list or an object.")
    return as_cell(cell).strip()
