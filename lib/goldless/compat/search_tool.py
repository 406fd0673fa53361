"""Release 0.2's steps of `goldless search` that took or wrote the rows of its own sheet."""

from dataclasses import asdict, dataclass
from functools import cached_property
from os import PathLike
from typing import Any

from goldless.compat import search_sheet
from goldless.errors import InputError
from goldless.io.files import has_value
from goldless.io.output_folder import Folder, as_csv
from goldless.marks import sheets, store
from goldless.marks.store import Store
from goldless.search.data.corpora import Document
from goldless.search.data.trec import Topics
from goldless.search.querying.recipe import HeldOut
from goldless.tools.corpus import compare, marking, query_log, write
from goldless.tools.corpus.estimate import Runs
from goldless.tools.corpus.marking import DEFAULT_RUBRIC, LAYOUT, ResultItems
from goldless.tools.corpus.query_log import QueryLog
from goldless.tools.corpus.read import GIVEN, SearchInputs
from goldless.tools.corpus.searching import Searches
from goldless.tools.outcomes import SearchComparison


def real(
    self: SearchInputs, queries: object, qrels: object, limit: int, marks: list[search_sheet.Row]
) -> Topics | None:
    """Return the real queries. Those that have `marks` stay in any sample of a log."""
    marked = {" ".join(row.query.split()).casefold() or row.query_id for row in marks}
    return self.real_queries(queries, qrels, limit, marked)


def marks(self: SearchInputs, judgments: object) -> list[search_sheet.Row]:
    """Return the marked rows of the file or table `judgments`."""
    if not has_value(judgments):
        return []
    if not (rows := search_sheet.marked(search_sheet.read(judgments))):
        name = judgments if isinstance(judgments, str | PathLike) else "The table of judgments"
        raise InputError(f"{name} has no marks. Write yes or no in its column 'relevant'.")
    if self.has_qrels:
        self.notes.append(f"The qrels decide, so the {len(rows):,} marks are not used.")
    return rows


def _of_today(rows: list[search_sheet.Row]) -> list[list[sheets.Row]]:
    marked = [asdict(row) for row in search_sheet.marked(rows)]
    return sheets.read_given(marked or None, LAYOUT, None, None, [])


def by_marks(
    result: SearchComparison, logged: QueryLog, rows: list[search_sheet.Row], count: int
) -> SearchComparison:
    """Rank the systems by the marked `rows`. The new sheet has those, and `count` pairs more."""
    given_marks = _of_today(rows)
    all_marks = Store(None, ResultItems(logged), given_marks, result.summary["seed"])
    return compare._with_marks(result, logged, all_marks, given_marks, count)[0]


def results(result: SearchComparison) -> dict[str, bytes]:
    """The files that new marks change, the sheet among them."""
    if result.to_judge.empty:
        return write.results(result)
    return write.results(result) | {LAYOUT.file: as_csv(result.to_judge, for_excel=True)}


def files(
    result: SearchComparison, held: HeldOut | None, styles: dict[str, Topics], found: Runs
) -> dict[str, bytes]:
    return write.files(result, held, styles, found) | results(result)


@dataclass
class Conclusion:
    """From the systems' runs to the result, and from the result to its folder."""

    searches: Searches
    styles: dict[str, Topics]
    documents: list[Document]
    about: dict[str, Any]

    @property
    def has_log(self) -> bool:
        return GIVEN in self.styles and not self.styles[GIVEN].qrels

    @cached_property
    def found(self) -> QueryLog:
        return self.searches.pooled(self.styles, self.documents)

    def result(self, marks: list[search_sheet.Row], count: int) -> SearchComparison:
        if not self.documents:
            self.searches.match_engines(self.styles[GIVEN].qrels)
        result = compare._label_free(self.searches, self.styles, len(self.documents), self.about)
        if self.has_log:
            return by_marks(result, self.found, marks, count)
        return compare._with_qrels(result, self.found, self.styles, self.searches.runs)

    def write(
        self,
        folder: Folder,
        result: SearchComparison,
        held: HeldOut | None,
        marks: list[search_sheet.Row],
    ) -> None:
        written = write.files(result, held, self.styles, self.searches.runs)
        if self.has_log:
            count = int(result.to_judge["relevant"].eq("").sum()) if marks else None
            given_marks = _of_today(marks)
            all_marks = Store(folder, ResultItems(self.found), given_marks, result.summary["seed"])
            asked = marking.to_ask(self.found, all_marks, count, bool(given_marks))
            written |= marking.files(all_marks, asked, None, DEFAULT_RUBRIC)
            written[query_log.FILE] = self.found.as_file()
        store.write(folder, written, LAYOUT)
