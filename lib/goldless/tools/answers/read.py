"""Read what `goldless qa` is to judge: questions, other systems' answers, and a corpus."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from goldless.errors import InputError, require_unique
from goldless.io.cells import as_cell
from goldless.io.columns import Columns
from goldless.io.files import has_value
from goldless.io.tables import read_path_or_table
from goldless.qa.data import question_files
from goldless.qa.data.golds import taken_and_ignored
from goldless.qa.data.question_files import MAX_BYTES, Entry
from goldless.tools.answers.judge import Answers, OtherAnswers, Panel, answer
from goldless.tools.answers.write import against_gold

if TYPE_CHECKING:
    from goldless.tools.answers.retrieval import Retrieved

ANSWER_COLUMNS = Columns(  # of a file of one system's answers
    {
        "id": "qid question_id uid key",
        "prediction": "prediction_text predicted_answer model_answer response output",
        "answer": "",  # beside a prediction, this is the gold one
    },
    required=("id",),
)
FILE_LIKE = re.compile(r"\.(jsonl?|csv|tsv|txt|xlsx|parquet|gz)$", re.IGNORECASE)
DEFAULT_NAME = "answers"  # of a system whose answers come as a table with no name
MAX_SYSTEMS = 20


class QuestionInputs:
    """All that a run reads. It is read at once, so that a mistake shows before any model loads.

    `entries` are the rows of the questions' file, and `other_answers` the other systems' answers to
    them. `by` has each question's value in each `--by` column. With a corpus, `retrieved` has the
    passages to read. `notes` are sentences for the summary.
    """

    def __init__(
        self,
        questions: object,
        columns: Mapping[str, str] | None,
        answers: object,
        corpus: object,
        by: str | Sequence[str] | None,
    ) -> None:
        self.questions, self.columns, self.corpus = questions, columns, corpus
        self.sources = answer_sources(answers)
        roles = question_files.COLUMNS
        if has_value(corpus):
            roles = replace(roles, required=("question",))
        answer_columns = [source for source in self.sources.values() if isinstance(source, str)]
        self.roles = with_columns(roles.choosing(columns), answer_columns)
        self.entries = question_files.read_entries(questions, self.roles)
        self.other_answers, self.notes = read_answers(self.sources, self.entries)
        if not isinstance(by, str | list | tuple | None):
            raise InputError("by must be a column's name, or a list of them.")
        by_columns = [by] if isinstance(by, str) else by or []
        self.by = {column: self._values_in(str(column)) for column in by_columns if column}
        self.retrieved: Retrieved | None = None
        if has_value(corpus):
            self._retrieve()

    def _values_in(self, column: str) -> list[str]:
        """Each question's value in `column`.

        The file is read again, so that a column such as is_impossible also keeps its usual role.
        """
        headings = self.roles.headings_by_role
        if column == headings.get("context"):
            return [entry.asked.question.context for entry in self.entries]
        if column == headings.get("question"):
            return [entry.asked.question.text for entry in self.entries]
        entries = question_files.read_entries(self.questions, with_columns(self.roles, [column]))
        if len(entries) != len(self.entries):
            raise InputError(f"--by {column}: that column holds the gold answers. Name another.")
        return [as_cell(entry.cells[role_of(column)]).strip() for entry in entries]

    def _retrieve(self) -> None:
        from goldless.search.data import corpora  # only now: these load the search half
        from goldless.tools.answers.retrieval import Retrieved
        from goldless.tools.corpus.read import read_documents

        documents, self.skipped = read_documents(self.corpus, corpora.COLUMNS, None, 0, self.notes)
        self.documents = len(documents)
        self.retrieved = Retrieved.of([entry.asked for entry in self.entries], documents)
        if heading := self.roles.headings_by_role.get("context"):
            self.notes.append(f"The column {heading!r} is not read: passages come from the corpus.")

    def answered(self, panel: Panel, criterion: str) -> Answers:
        """Have the panel answer the questions, or judge the other systems' answers to them."""
        model = panel.model(criterion)
        if not self.retrieved:
            asked = [entry.asked for entry in self.entries]
            return answer(panel.reader, model, asked, panel, self.other_answers)
        other_answers = self.retrieved.repeated(self.other_answers)
        by_passage = answer(panel.reader, model, self.retrieved.asked, panel, other_answers)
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
        if "measured" in summary:
            summary["measured"]["columns"] = gold_columns
        if self.retrieved:
            summary |= {"documents": self.documents, "skipped": self.skipped}
        summary["notes"] += self.notes
        if ignored_columns:
            summary["notes"].append(
                f"Not taken as gold answers: {', '.join(map(repr, ignored_columns[:5]))}. To "
                "measure against one, add --column answers=NAME. To judge one, add --answers NAME."
            )

    def options(self) -> dict[str, Any] | None:
        """The arguments by which to read all this again, or None if some was only in memory."""
        sources = [self.questions, *self.sources.values()]
        if self.retrieved:
            sources.append(self.corpus)
        if not all(isinstance(source, str | PathLike) for source in sources):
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


def role_of(column: str) -> str:
    """The key in `Entry.cells` of a column that `with_columns` added."""
    return f"column {column}"


def answer_sources(answers: object) -> dict[str, Any]:
    """Where each system's answers are, by its name: a `Path`, a table, or a column's name.

    `answers` is one source, a list of "[NAME=]SOURCE", or a dictionary of sources by name.
    """
    if answers is None or (isinstance(answers, str) and not answers):
        return {}
    if isinstance(answers, Mapping):
        named = [(str(name), source) for name, source in answers.items()]
    elif isinstance(answers, list | tuple) and not any(isinstance(a, Mapping) for a in answers):
        named = [_name_and_source(option) for option in answers]
    else:
        named = [_name_and_source(answers)]
    if len(named) > MAX_SYSTEMS:
        raise InputError(
            f"{len(named):,} systems are more than the {MAX_SYSTEMS} that can be compared. In "
            'Python, give one system\'s answers by id as {"my system": {id: answer}}.'
        )
    names = [name for name, _ in named]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"Two --answers are called {name!r}. Name them, as NAME=SOURCE.")
    return {name: _path_or_same(source) for name, source in named}


def read_answers(named: dict[str, Any], entries: list[Entry]) -> tuple[OtherAnswers, list[str]]:
    """Read the `answer_sources` in the questions' order. The notes tell of ids that do not pair."""
    ids = [entry.asked.id for entry in entries]
    answers, notes = {}, []
    for name, source in named.items():
        if isinstance(source, str):
            by_id = _answers_in_column(source, entries)
        else:
            by_id = _answers_in_table(source)
        if by_id.keys().isdisjoint(ids):
            raise InputError(
                f"--answers {name}: none of its ids is a question's. Its first is "
                f"{next(iter(by_id), '')[:40]!r}, and the questions' first is {ids[0][:40]!r}."
            )
        if "0" in by_id and ids == [str(number) for number in range(1, len(ids) + 1)]:
            raise InputError(
                f"--answers {name}: its ids count from 0, and the questions' from 1. Give both "
                "files the same ids."
            )
        answers[name] = [by_id.get(id_) for id_ in ids]
        if extra := len(by_id.keys() - set(ids)):
            notes.append(f"{name} also answers {extra:,} ids that are not among the questions.")
        if missing := answers[name].count(None):
            notes.append(
                f"{name} has no row for {missing:,} questions, which count for no system. To "
                "count them, give each an empty answer."
            )
    return answers, notes


def _name_and_source(option: Any) -> tuple[str, Any]:
    """Split "NAME=SOURCE". Without a name, a system is called after its file or its column."""
    if not isinstance(option, str | PathLike):
        return DEFAULT_NAME, option
    if isinstance(option, str) and "=" in option and not _is_file(option):
        name, _, after_sign = option.partition("=")
        if not (name and after_sign):
            raise InputError(f"--answers {option!r} needs text on both sides of its =.")
        return name, after_sign
    source = _path_or_same(option)
    return (source.stem if isinstance(source, Path) else source), source


def _is_file(text: str) -> bool:
    try:
        return Path(text).expanduser().is_file()
    except (OSError, RuntimeError):  # too long for a path, or no such home
        return False


def _path_or_same(source: Any) -> Any:
    """Turn a file's name into a `Path`, so that any text that is left is a column's name."""
    names_file = isinstance(source, str) and (_is_file(source) or FILE_LIKE.search(source))
    return Path(source).expanduser() if names_file or isinstance(source, PathLike) else source


def _answers_in_column(column: str, entries: list[Entry]) -> dict[str, str]:
    return {
        entry.asked.id: _answer_text(entry.cells[role_of(column)], f"Question {entry.asked.id}")
        for entry in entries
    }


def _answers_in_table(source: Any) -> dict[str, str]:
    """The answers by id in a file, a table or a dictionary."""
    if isinstance(source, Mapping):
        source = [{"id": id_, "answer": text} for id_, text in source.items()]
    records = list(read_path_or_table(source, "answers", ANSWER_COLUMNS, _as_records, MAX_BYTES))
    ids = [as_cell(row["id"]).strip() for _, row in records]
    require_unique(ids, [place for place, _ in records])
    by_id = {}
    for id_, (place, row) in zip(ids, records, strict=True):
        if "prediction" not in row and "answer" not in row:
            raise InputError(f"{place}: no column 'answer' or 'prediction'. Add one.")
        by_id[id_] = _answer_text(row.get("prediction", row.get("answer")), place)
    return by_id


def _as_records(place: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Unpack SQuAD's predictions file, which is one object of answers by id. A row passes as is."""
    if isinstance(value, dict) and not ANSWER_COLUMNS.count(list(value)):
        for id_, text in value.items():
            yield f"{place}, id {id_[:40]}", {"id": id_, "answer": text}
    else:
        yield place, value


def _answer_text(cell: Any, place: str) -> str:
    if not isinstance(cell, str) and hasattr(cell, "__len__"):
        raise InputError(f"{place}: an answer must be text, not a list or an object.")
    return as_cell(cell).strip()
