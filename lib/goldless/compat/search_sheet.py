"""Release 0.2's functions that made to_judge.csv, and read its marks back."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from goldless.compat import terminal_marking
from goldless.errors import InputError
from goldless.io.cells import as_cell
from goldless.io.columns import Columns
from goldless.io.output_folder import unguarded
from goldless.io.tables import read_path_or_table
from goldless.marks import spreadsheet_changes
from goldless.qa.data.golds import YES_OR_NO
from goldless.search.evaluation.pooling import Pair
from goldless.text.excerpts import GAP
from goldless.tools.corpus.query_log import QueryLog

SHEET = "to_judge.csv"
FORMAT = 1  # summary.json has it, as sheet_format
HEADINGS = ["query_id", "document_id", "query", "document", "relevant"]
MARKS = YES_OR_NO | {"relevant": True, "not relevant": False, "irrelevant": False}
COLUMNS = Columns(
    {"query_id": "qid", "document_id": "doc_id corpus_id docno", "query": "", "document": ""}
    | {"relevant": "is_relevant relevance label"},
    required=("query_id", "document_id", "relevant"),
)


@dataclass
class Row:
    query_id: str
    document_id: str
    query: str = ""
    document: str = ""
    relevant: bool | None = None
    place: str = ""


def read(source: object) -> list[Row]:
    """Return every row of a file or a table, marked or not."""
    rows = []
    for place, record in read_path_or_table(source, "judgments", COLUMNS):
        cells = {role: unguarded(as_cell(value)).strip() for role, value in record.items()}
        mark = terminal_marking.as_mark(cells.pop("relevant"), place, MARKS)
        rows.append(Row(**cells, relevant=mark, place=place))
    return rows


def marked(rows: Iterable[Row]) -> list[Row]:
    return [row for row in rows if row.relevant is not None]


def row_of(pair: Pair, logged: QueryLog, mark: bool | None = None) -> Row:
    return Row(*pair, logged.queries[pair[0]], logged.shown(pair), mark)


def as_table(rows: Iterable[Row]) -> pd.DataFrame:
    """It shows neither who found a document nor how likely it is to be relevant."""
    words = {True: "yes", False: "no", None: ""}
    cells = [(r.query_id, r.document_id, r.query, r.document, words[r.relevant]) for r in rows]
    return pd.DataFrame(cells, columns=HEADINGS)


def matched(rows: Iterable[Row], logged: QueryLog) -> tuple[dict[Pair, bool | None], list[Row]]:
    """Return the rows' pairs with their marks, and the marked rows that fit no pooled pair.

    A row must show the texts that its pair has now. A spreadsheet turns 007 into 7, and row
    numbers shift, so where the ids do not fit, the texts alone may name the pair.
    """
    pooled, by_text = defaultdict(list), defaultdict(list)
    for query, document in logged.pool.pairs:
        pooled[query].append(document)
    for query, text in logged.queries.items():
        by_text[text.casefold()].append(query)

    def pair_of(row: Row) -> Pair | None:
        text = logged.queries.get(row.query_id)
        if text is not None and (not row.query or spreadsheet_changes.same(row.query, text)):
            query = row.query_id
        elif len(alike := by_text[" ".join(row.query.split()).casefold()]) == 1:
            query = alike[0]
        else:
            return None
        documents = pooled[query]
        named = [d for d in documents if d == row.document_id]
        if named and logged.is_live:
            return query, named[0]
        named = named or [
            d for d in documents if d.isdecimal() and d.lstrip("0") == row.document_id
        ]
        for choices in (named, documents if row.document else []):
            if len(fits := [d for d in choices if _shows(row.document, (query, d), logged)]) == 1:
                return query, fits[0]
        return None

    found: dict[Pair, bool | None] = {}
    strays = []
    for row in rows:
        if (pair := pair_of(row)) is None:
            strays += marked([row])
        elif found.get(pair) is None:
            found[pair] = row.relevant
        elif row.relevant not in (None, found[pair]):
            raise InputError(
                f"{row.place}: an earlier row gives this pair the other mark. Keep one."
            )
    return found, strays


def _shows(cell: str, pair: Pair, logged: QueryLog) -> bool:
    """Whether the cell is this document, or any excerpt of it. An empty cell says nothing."""
    cell, shown = " ".join(cell.split()), logged.shown(pair)
    if cell in ("", shown):
        return True
    if GAP in cell and GAP in shown:
        text = " ".join(logged.texts[pair[1]].split())
        if all(part.strip() in text for part in cell.split(GAP)):
            return True
    return spreadsheet_changes.same(cell, shown)
