"""Release 0.2's methods of `SearchInputs` that take or return the rows of its sheet."""

from os import PathLike

from goldless.errors import InputError
from goldless.io.files import has_value
from goldless.search.data.trec import Topics
from goldless.tools.corpus import sheet
from goldless.tools.corpus.read import SearchInputs


def real(
    self: SearchInputs, queries: object, qrels: object, limit: int, marks: list[sheet.Row]
) -> Topics | None:
    """Return the real queries. Those that have `marks` stay in any sample of a log."""
    marked = {" ".join(row.query.split()).casefold() or row.query_id for row in marks}
    return self.real_queries(queries, qrels, limit, marked)


def marks(self: SearchInputs, judgments: object) -> list[sheet.Row]:
    """Return the marked rows of the file or table `judgments`."""
    if not has_value(judgments):
        return []
    if not (rows := sheet.marked(sheet.read(judgments))):
        name = judgments if isinstance(judgments, str | PathLike) else "The table of judgments"
        raise InputError(f"{name} has no marks. Write yes or no in its column 'relevant'.")
    if self.has_qrels:
        self.notes.append(f"The qrels decide, so the {len(rows):,} marks are not used.")
    return rows
