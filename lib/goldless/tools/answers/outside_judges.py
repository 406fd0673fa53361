"""`--judge`: the scores of a column, a table, a function or a chat endpoint."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from goldless.errors import InputError, require_unique, suggest
from goldless.io.cells import as_cell
from goldless.io.columns import Columns
from goldless.io.named_sources import FileColumn, is_address
from goldless.io.tables import read_path_or_table
from goldless.judges import endpoint
from goldless.judges.scores import ask_function, read_score
from goldless.qa.data.question_files import Entry
from goldless.runtime.chat import Endpoint, without_thinking
from goldless.tools.answers.systems import require_same_numbering, role_of

SCORE_COLUMNS = Columns(
    {
        "id": "qid question_id uid key custom_id",
        "score": "verdict judgment judgement | pass passed grade rating | correct label",
        "system": "",
    },
    required=("id", "score"),
)
ITEM = ["id", "system", "question", "context", "answer"]  # the keys of what a function is given


@dataclass(frozen=True)
class OutsideJudge:
    """`score` takes rows of the table of answers and the rubric, and gives each row's score."""

    kind: str  # "column", "table", "function" or "endpoint"
    score: Callable[[pd.DataFrame, str], Iterable[float]]


def is_column(source: object) -> bool:
    return isinstance(source, str) and not is_address(source)


def read_judge(
    name: str, source: Any, entries: list[Entry], systems: list[str], notes: list[str]
) -> OutsideJudge:
    """Recorded scores are read now, so that a mistake in them shows before any slow work."""
    if is_address(source):
        return OutsideJudge("endpoint", partial(_ask, name, Endpoint(source)))
    if callable(source):
        return OutsideJudge("function", partial(_call, name, source))
    if is_column(source):
        kind = "column"
        records = [
            (
                f"Question {entry.asked.id}",
                {"id": entry.asked.id, "score": entry.cells.get(role_of(source))},
            )
            for entry in entries
        ]
    else:
        kind, records = "table", _records(source)
    by_answer = _by_answer(f"--judge {name}", records, entries, systems, notes)

    def look_up(rows: pd.DataFrame, rubric: str) -> list[float]:
        return [by_answer.get(key, np.nan) for key in zip(rows["id"], rows["system"], strict=True)]

    return OutsideJudge(kind, look_up)


def _records(source: Any) -> list[tuple[str, dict[str, Any]]]:
    columns = SCORE_COLUMNS
    if isinstance(source, FileColumn):
        columns = replace(columns.choosing({"score": source.column}), can_choose=False)
        source = source.path
    elif isinstance(source, Mapping | pd.Series):
        source = [{"id": id_, "score": score} for id_, score in source.items()]
    try:
        return list(read_path_or_table(source, "judges", columns))
    except InputError as error:
        raise InputError(
            f"{error} --judge takes a table of id and score, or FILE#COLUMN for another heading."
        ) from error


def _by_answer(
    option: str,
    records: list[tuple[str, dict[str, Any]]],
    entries: list[Entry],
    systems: list[str],
    notes: list[str],
) -> dict[tuple[str, str], float]:
    """The scores by question's id and system."""
    question_ids = [entry.asked.id for entry in entries]
    ids = [as_cell(row["id"]).strip() for _, row in records]
    named = [as_cell(row.get("system")).strip() for _, row in records]
    if len(systems) > 1 and not all(named):
        raise InputError(
            f"{option} does not say which system's answer each score is for. Give a table of id, "
            "system and score."
        )
    if len(systems) == 1 and len(set(ids)) == len(ids) and systems[0] not in named:
        named = systems * len(ids)  # whatever the table calls it, it is the only one
    for system in systems:
        if system not in named and any(named):
            notes.append(f"{option} has no scores for {system}. {suggest(system, set(named))}")
    pairs = zip(ids, named, strict=True)
    require_unique((f"{id_} {system}".strip() for id_, system in pairs), [p for p, _ in records])
    require_same_numbering(ids, question_ids, option)
    if extra := len(set(ids) - set(question_ids)):
        notes.append(f"{option} also scores {extra:,} ids that are not among the questions.")
    scores = {
        (id_, system): read_score(row["score"], f"{option}: {place}")
        for id_, system, (place, row) in zip(ids, named, records, strict=True)
    }
    keys = [(id_, system) for id_ in question_ids for system in systems]
    if np.isnan([scores.get(key, np.nan) for key in keys]).all():
        raise InputError(
            f"{option} has no score for any answer. Check its ids, which should be like "
            f"{question_ids[0][:40]!r}, and its systems: {', '.join(systems) or 'none'}."
        )
    return scores


def _call(name: str, function: Callable[..., Any], rows: pd.DataFrame, rubric: str) -> list[float]:
    items = rows[ITEM].assign(answer=rows["answer"].map(without_thinking))
    places = [f"question {id_}" for id_ in rows["id"]]
    return ask_function(name, function, items.to_dict("records"), places, "answers")


def _ask(name: str, server: Endpoint, rows: pd.DataFrame, rubric: str) -> np.ndarray:
    """Like a person who marks, the model is not told whose answer it is."""
    items = []
    for row in rows.itertuples():
        item = (
            {"question": row.question, "passage": row.context}
            if row.context
            else {"question": row.question}
        )
        items.append(item | {"answer": without_thinking(row.answer)})
    return endpoint.ask(name, server, rubric, items)
