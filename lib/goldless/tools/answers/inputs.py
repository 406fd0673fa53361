"""All that `goldless qa` was given to read: questions, other systems' answers, and a corpus."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from goldless.errors import InputError
from goldless.io.cells import as_cell
from goldless.io.files import has_value
from goldless.qa.data import question_files
from goldless.qa.data.golds import taken_and_ignored
from goldless.tools.answers import given, outputs
from goldless.tools.answers.answering import Answers, answer
from goldless.tools.answers.panel import Panel

if TYPE_CHECKING:
    from goldless.tools.answers.retrieval import Retrieved


class Inputs:
    """Everything is read at once, so that a mistake shows before any model is loaded."""

    def __init__(
        self,
        questions: object,
        columns: Mapping[str, str] | None,
        answers: object,
        corpus: object,
        by: str | Sequence[str] | None,
    ) -> None:
        self.questions, self.columns, self.corpus = questions, columns, corpus
        self.sources = given.sources(answers)
        roles = question_files.COLUMNS
        roles = replace(roles, required=("question",)) if has_value(corpus) else roles
        in_file = [source for source in self.sources.values() if isinstance(source, str)]
        self.roles = given.with_columns(roles.choosing(columns), in_file)
        self.entries = question_files.read_entries(questions, self.roles)
        self.given, self.notes = given.read(self.sources, self.entries)
        if not isinstance(by, str | list | tuple | None):
            raise InputError("by must be a column's name, or a list of them.")
        names = [by] if isinstance(by, str) else by or []
        self.by = {name: self._values(str(name)) for name in names if name}
        self.retrieved: Retrieved | None = None
        if has_value(corpus):
            self._retrieve()

    def _values(self, column: str) -> list[str]:
        """The file is read again, so that a column such as is_impossible also keeps its role."""
        own = {self.roles.headings_by_role.get(role): role for role in ("question", "context")}
        if column in own:
            asked = (entry.asked.question for entry in self.entries)
            return [q.text if own[column] == "question" else q.context for q in asked]
        entries = question_files.read_entries(
            self.questions, given.with_columns(self.roles, [column])
        )
        if len(entries) != len(self.entries):
            raise InputError(f"--by {column}: that column holds the gold answers. Name another.")
        return [as_cell(entry.cells[given.role_of(column)]).strip() for entry in entries]

    def _retrieve(self) -> None:
        from goldless.search.data.corpora import COLUMNS  # only now: they load the search half
        from goldless.tools.answers.retrieval import Retrieved
        from goldless.tools.corpus.sources import documents

        found, self.skipped = documents(self.corpus, COLUMNS, None, 0, self.notes)
        self.documents = len(found)
        self.retrieved = Retrieved.of([entry.asked for entry in self.entries], found)
        if heading := self.roles.headings_by_role.get("context"):
            self.notes.append(f"The column {heading!r} is not read: passages come from the corpus.")

    def answered(self, panel: Panel, criterion: str) -> Answers:
        model = panel.model(criterion)
        if not self.retrieved:
            return answer(panel.reader, model, [e.asked for e in self.entries], panel, self.given)
        each = self.retrieved.repeated(self.given)
        found = answer(panel.reader, model, self.retrieved.asked, panel, each)
        return replace(found, table=self.retrieved.best(found.table))

    def describe(self, summary: dict[str, Any], table: pd.DataFrame) -> None:
        """Add to the summary what was read, and how the answers fare against any gold ones."""
        golds, (gold, ignored) = (
            question_files.golds_of(self.entries),
            taken_and_ignored(self.roles),
        )
        for own in [summary, *summary.get("systems", [])]:
            rows = table[table["system"] == own.get("name", summary.get("system", ""))]
            own |= outputs.against_gold(rows, golds, summary["criterion"])
        shown = ("id", "question", "context")[: 2 if self.retrieved else 3]
        summary["columns"] = {r: n for r, n in self.roles.headings_by_role.items() if r in shown}
        if "measured" in summary:
            summary["measured"]["columns"] = gold
        if self.retrieved:
            summary |= {"documents": self.documents, "skipped": self.skipped}
        summary["notes"] += self.notes
        if ignored:
            summary["notes"].append(
                f"Not taken as gold answers: {', '.join(map(repr, ignored[:5]))}. To measure "
                "against one, add --column answers=NAME. To judge one, add --answers NAME."
            )

    def options(self) -> dict[str, Any] | None:
        """The arguments by which to read all this again, unless some of it was only in memory."""
        places = [self.questions, self.corpus if self.retrieved else "", *self.sources.values()]
        if not all(isinstance(place, str | PathLike) for place in places):
            return None
        answers = {
            name: str(source.resolve()) if isinstance(source, Path) else source
            for name, source in self.sources.items()
        }
        return {
            "questions": from_anywhere(self.questions),
            "columns": self.columns and dict(self.columns),
            "answers": answers,
            "corpus": from_anywhere(self.corpus),
            "by": list(self.by),
        }


def from_anywhere(value: Any) -> Any:
    """Make a path absolute. A name, as of a model on the hub, stays."""
    path = Path(value).expanduser() if value else None
    return str(path.resolve()) if path and path.exists() else value and str(value)
