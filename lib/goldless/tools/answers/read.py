"""Read what `goldless qa` is to judge: questions, other systems' answers, judges, and a corpus."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from goldless.errors import InputError
from goldless.io import named_sources
from goldless.io.cells import as_cell
from goldless.io.columns import Columns
from goldless.io.files import has_value
from goldless.qa.data import question_files
from goldless.qa.data.golds import taken_and_ignored
from goldless.qa.data.question_files import AskedQuestion
from goldless.tools.answers.judge import Answers, OtherAnswers, Panel, answer
from goldless.tools.answers.outside_judges import is_column, read_judge
from goldless.tools.answers.systems import ANSWER_COLUMNS, answer_sources, read_systems, role_of
from goldless.tools.answers.write import against_gold

if TYPE_CHECKING:
    from goldless.tools.answers.retrieval import Retrieved

# What --column calls a corpus's roles. The questions have a `text` and an `id` of their own.
_CORPUS_ROLES = {"document_text": "text", "document_title": "title", "document_id": "id"}


class QuestionInputs:
    """All that a run reads. It is read at once, so that a mistake shows before any model loads.

    `entries` are the rows of the questions' file, `systems` the other systems' answers to them, and
    `judges` the user's own. `by` has each question's value in each `--by` column. With a corpus,
    `retrieved` has the passages to read. `notes` are sentences for the summary.
    """

    def __init__(
        self,
        questions: object,
        columns: Mapping[str, str] | None,
        answers: object,
        corpus: object,
        by: str | Sequence[str] | None,
        judges: object = None,
    ) -> None:
        self.questions, self.columns, self.corpus = questions, columns, corpus
        self.notes: list[str] = []
        self.sources = answer_sources(answers)
        self.judge_sources = named_sources.by_name(judges, "--judge", "judge")
        roles = question_files.COLUMNS
        if has_value(corpus) or self.sources:
            roles = replace(roles, required=("question",))
        self.corpus_columns = {}
        if has_value(corpus) and isinstance(columns, Mapping):
            self.corpus_columns = {
                _CORPUS_ROLES[role]: name for role, name in columns.items() if role in _CORPUS_ROLES
            }
            columns = {role: name for role, name in columns.items() if role not in _CORPUS_ROLES}
        self.roles = with_columns(
            roles.choosing(columns), list(filter(is_column, self.sources.values()))
        )
        self.entries = self._read_entries(list(filter(is_column, self.judge_sources.values())))
        self.systems = read_systems(self.sources, self.entries, self.notes)
        self.judges = {
            name: read_judge(name, source, self.entries, list(self.systems) or [""], self.notes)
            for name, source in self.judge_sources.items()
        }
        if not isinstance(by, str | list | tuple | None):
            raise InputError("by must be a column's name, or a list of them.")
        by_columns = [by] if isinstance(by, str) else by or []
        self.by = {column: self._values_in(str(column)) for column in by_columns if column}
        self.retrieved: Retrieved | None = None
        if has_value(corpus):
            self._retrieve()
        elif not self.judges:
            self._require_passages()
        self._note_unused_columns()

    @property
    def other_answers(self) -> OtherAnswers:
        return {name: system.answers for name, system in self.systems.items()}

    @property
    def asked(self) -> list[AskedQuestion]:
        return [entry.asked for entry in self.entries]

    def _read_entries(self, judge_columns: list[str]) -> list[question_files.Entry]:
        """A record may lack a judge's column, which is then a missing verdict."""
        self.roles = replace(with_columns(self.roles, judge_columns), required=self.roles.required)
        entries = question_files.read_entries(self.questions, self.roles)
        for column in judge_columns:
            if role_of(column) not in self.roles.headings_by_role:
                raise InputError(f"--judge: no column {column!r} among {self._headings()}.")
        return entries

    def _headings(self) -> str:
        return ", ".join(repr(name[:30]) for name in self.roles.roles_by_heading or {})[:300]

    def _require_passages(self) -> None:
        lacking = [name for name, system in self.systems.items() if not system.contexts]
        if lacking and "context" not in self.roles.headings_by_role:
            raise InputError(
                f"The questions have no column 'context' among {self._headings()}, and "
                f"{lacking[0]} brings no passages. Add them, name them with --column "
                "context=NAME, or give --corpus or a --judge."
            )

    def _note_unused_columns(self) -> None:
        """A file that a RAG tool exported has its answers in it, perhaps of several systems."""
        unused = [name for name, role in (self.roles.roles_by_heading or {}).items() if not role]
        answer_like = [name for name in unused if ANSWER_COLUMNS.has("prediction", [name])]
        if answer_like and not self.systems:
            self.notes.append(
                f"The column {answer_like[0]!r} looks like a system's answers, but these results "
                f"are of the reader's own. To judge that system, add --answers {answer_like[0]}."
            )
        is_pooled = "system" in unused and "system" not in self.by and len(self.systems) == 1
        if is_pooled and len(set(self._values_in("system"))) > 1:
            self.notes.append("These rows are from several systems. To see each, add --by system.")

    def _values_in(self, column: str) -> list[str]:
        """Each question's value in `column`.

        The file is read again, so that a column such as is_impossible also keeps its usual role.
        """
        headings = self.roles.headings_by_role
        if column == headings.get("context"):
            return [entry.asked.question.context for entry in self.entries]
        if column == headings.get("question"):
            return [entry.asked.question.text for entry in self.entries]
        required = (*self.roles.required, role_of(column))
        roles = replace(with_columns(self.roles, [column]), required=required)
        entries = question_files.read_entries(self.questions, roles)
        if len(entries) != len(self.entries):
            raise InputError(f"--by {column}: that column holds the gold answers. Name another.")
        return [as_cell(entry.cells[role_of(column)]).strip() for entry in entries]

    def _retrieve(self) -> None:
        from goldless.search.data import corpora  # only now: these load the search half
        from goldless.tools.answers.retrieval import Retrieved
        from goldless.tools.corpus.read import incomplete, read_documents

        roles = corpora.COLUMNS.choosing(self.corpus_columns)
        roles = replace(roles, names_in_option={role: name for name, role in _CORPUS_ROLES.items()})
        documents, self.skipped = read_documents(self.corpus, roles, None, 0, self.notes)
        self.incomplete = incomplete(documents)
        self.documents = len(documents)
        self.retrieved = Retrieved.of(self.asked, documents)
        if heading := self.roles.headings_by_role.get("context"):
            self.notes.append(f"The column {heading!r} is not read: passages come from the corpus.")

    def answered(
        self, panel: Panel, criterion: str, other_answers: OtherAnswers | None = None
    ) -> Answers:
        """Have the readers answer the questions, or judge `other_answers`: by default, all.

        They read the questions' own contexts, or else the corpus's passages.
        """
        model = panel.model(criterion)
        other_answers = other_answers or self.other_answers
        if not self.retrieved:
            return answer(panel.reader, model, self.asked, panel, other_answers)
        repeated = self.retrieved.repeated(other_answers)
        by_passage = answer(panel.reader, model, self.retrieved.asked, panel, repeated)
        return replace(by_passage, table=self.retrieved.best(by_passage.table))

    def describe(self, summary: dict[str, Any], table: pd.DataFrame) -> None:
        """Add to `summary` what was read, and how the answers fare against any gold ones."""
        golds = question_files.golds_of(self.entries)
        gold_columns, ignored_columns = taken_and_ignored(self.roles)
        leader = summary.get("system", "")  # the summary's top level is about this system
        for section in [summary, *summary.get("systems", [])]:
            rows = table[table["system"] == section.get("name", leader)]
            section.update(against_gold(rows, golds, summary["criterion"]))
        used_roles = ("id", "question") if self.retrieved else ("id", "question", "context")
        headings = self.roles.headings_by_role
        summary["columns"] = {role: name for role, name in headings.items() if role in used_roles}
        if self.systems:
            summary["answer_columns"] = {name: one.column for name, one in self.systems.items()}
        if "measured" in summary:
            summary["measured"]["columns"] = gold_columns
        if self.retrieved:
            summary |= {"documents": self.documents, "skipped": self.skipped}
            summary["incomplete"] = self.incomplete
        if with_passages := [name for name, system in self.systems.items() if system.contexts]:
            summary["notes"].append(f"Judged by their own passages: {', '.join(with_passages)}.")
        summary["notes"] += self.notes
        if ignored_columns:
            summary["notes"].append(
                f"Not taken as gold answers: {', '.join(map(repr, ignored_columns[:5]))}. To "
                "measure against one, add --column answers=NAME. To judge one, add --answers NAME."
            )

    def options(self) -> dict[str, Any] | None:
        """The arguments by which to read all this again, or None if some was only in memory."""
        answers = named_sources.as_texts(self.sources)
        judges = named_sources.as_texts(self.judge_sources)
        files = [self.questions, self.corpus] if self.retrieved else [self.questions]
        if answers is None or judges is None:
            return None
        if not all(isinstance(file, str | PathLike) for file in files):
            return None
        options = {
            "questions": from_anywhere(self.questions),
            "columns": self.columns and dict(self.columns),
            "answers": answers,
            "corpus": from_anywhere(self.corpus),
            "by": list(self.by),
        }
        return options | {"judges": judges} if judges else options


def from_anywhere(value: Any) -> Any:
    """Make a path absolute, so that it holds in any folder. A name, as of a model, stays."""
    if not value:
        return value
    path = Path(value).expanduser()
    return str(path.resolve()) if path.exists() else str(value)


def with_columns(roles: Columns, names: Sequence[str]) -> Columns:
    """Extend `roles` to read the columns `names` too. None of them is then taken for gold."""
    extra = {role_of(name): name for name in names}
    extended = replace(roles, synonyms=roles.synonyms | dict.fromkeys(extra, ""))
    return extended.choosing({**roles.chosen, **extra})
