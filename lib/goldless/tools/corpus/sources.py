"""The documents, queries and marks that `goldless search` was given, and what was left out."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from goldless.errors import InputError
from goldless.io.columns import Columns
from goldless.io.files import as_path, has_value
from goldless.io.tables import read_path_or_table
from goldless.progress import tell
from goldless.search.data import corpora, logs, trec
from goldless.search.data.corpora import Document
from goldless.search.data.trec import Topics
from goldless.search.text.language import OTHER, detect
from goldless.tools.corpus import given, sheet


class Inputs:
    """With no `corpus`, there are no documents."""

    def __init__(
        self,
        corpus: object,
        columns: Mapping[str, str] | None,
        has_qrels: bool,
        has_engines: bool,
        limit: int | None,
        seed: int,
        notes: list[str],
    ) -> None:
        both = (
            Columns(corpora.COLUMNS.synonyms | logs.COLUMNS.synonyms, ()).choosing(columns).chosen
        )
        self.roles, self.log_roles = (
            own.choosing({role: both[role] for role in both if role in own.synonyms})
            for own in (corpora.COLUMNS, logs.COLUMNS)
        )
        if has_qrels or has_engines:  # row numbers would match the wrong judgments or hits
            self.roles = replace(self.roles, required=tuple({*self.roles.required, "id"}))
        self.corpus, self.has_qrels, self.seed, self.notes = corpus, has_qrels, seed, notes
        self.documents, self.skipped = (
            ([], {}) if corpus is None else documents(corpus, self.roles, limit, seed, notes)
        )
        self.ids = {document.id for document in self.documents}

    def real(
        self, queries: object, qrels: object, limit: int, marks: list[sheet.Row]
    ) -> Topics | None:
        """Return the real queries. Those of a log have no judgments."""
        if self.log_roles.chosen and (self.has_qrels or not has_value(queries)):
            raise InputError(
                "--column query and query_id are for a log: --queries with no --qrels."
            )
        if not has_value(queries):
            return None
        if not self.has_qrels:
            marked = {" ".join(row.query.split()).casefold() or row.query_id for row in marks}
            return given.logged(queries, self.log_roles, limit, self.seed, marked, self.notes)
        paths = as_path(queries, "queries"), as_path(qrels, "qrels")
        if self.corpus is None:
            return trec.read_topics(*paths)
        return given.given_topics(*paths, self.ids, self.notes)

    def marks(self, judgments: object) -> list[sheet.Row]:
        if not has_value(judgments):
            return []
        if not (rows := sheet.marked(sheet.read(judgments))):
            name = judgments if isinstance(judgments, str | PathLike) else "The table of judgments"
            raise InputError(f"{name} has no marks. Write yes or no in its column 'relevant'.")
        if self.has_qrels:
            self.notes.append(f"The qrels decide, so the {len(rows):,} marks are not used.")
        return rows

    def language(self, real: Topics | None) -> str:
        if self.documents or not real:
            return language_of(self.documents, self.notes)
        return detect(real.queries.values())

    def summary(self) -> dict[str, Any]:
        is_named = isinstance(self.corpus, str | PathLike)
        return {
            "corpus": str(self.corpus) if is_named else "a table" if self.documents else None,
            "seed": self.seed,
            "columns": self.roles.headings_by_role | self.log_roles.headings_by_role,
            "skipped": self.skipped,
        }


def documents(
    corpus: object, columns: Columns, limit: int | None, seed: int, notes: list[str]
) -> tuple[list[Document], dict[str, str]]:
    """Return the documents to search, and the reason for each file of a folder that is left out."""
    skipped: dict[str, str] = {}
    if not isinstance(corpus, str | PathLike):
        records = read_path_or_table(corpus, "corpus", columns)
        everything = corpora.checked(corpora.from_records(records), "The table")
    elif _is_folder_of_files(path := Path(corpus).expanduser()) and corpus:
        everything, skipped = _folder(path, notes)
    else:
        is_own = str(corpus) == "stj" and Path("stj").exists()  # and not the study's rulings
        everything = corpora.load("./stj" if is_own else str(corpus), columns=columns)
    drawn = corpora.sample(everything, limit, seed)
    if len(drawn) < len(everything):
        notes.append(
            f"A seeded sample of {len(drawn):,} of the {len(everything):,} documents was searched."
        )
    if empty := [document.id for document in drawn if not document.text.strip()]:
        notes.append(
            f"{len(empty):,} documents, such as {empty[0]!r}, are empty and cannot be found."
        )
    return drawn, skipped


def _is_folder_of_files(path: Path) -> bool:
    return path.is_dir() and not any((path / name).is_file() for name in corpora.BEIR_CORPUS)


def _folder(path: Path, notes: list[str]) -> tuple[list[Document], dict[str, str]]:
    from goldless.search.data import folders  # here, so that a table does not wait for its imports

    found, skipped = folders.read(path)
    if skipped:
        name = min(skipped, key=lambda name: skipped[name] == folders.UNKNOWN_FORMAT)
        note = f"Files left out: {len(skipped):,}, such as {name!r}: {skipped[name].rstrip('.')}."
        if not found:
            raise InputError(f"{path} has no text. {note}")
        tell(note)
        notes.append(f"{note} summary.json lists them.")
    return corpora.checked(found, str(path)), skipped


def language_of(documents: list[Document], notes: list[str]) -> str:
    found = detect(document.text for document in documents[:: 1 + len(documents) // 500])
    if found == OTHER:
        notes.append(
            "BM25 has no stemmer for the corpus's language, which may put it at a disadvantage. "
            "Bring your engine's run with --run."
        )
    return found
