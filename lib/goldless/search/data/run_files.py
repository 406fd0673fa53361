"""Read a run, which is one system's ranked documents for each query, as other programs write it."""

import math
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from goldless.errors import InputError
from goldless.io.cells import as_cell
from goldless.io.columns import Columns
from goldless.io.storage import digest
from goldless.io.tables import read_records
from goldless.search.data import trec
from goldless.search.data.trec import Rankings

_COLUMNS = Columns(
    {
        "query": trec.QRELS_COLUMNS.synonyms["query"],
        "document": trec.QRELS_COLUMNS.synonyms["document"],
        "rank": "position",
        "score": "similarity",
    },
    required=("query", "document"),
)


class _Hit(NamedTuple):
    query: str
    document: str
    rank: float  # 0 if the file has no ranks
    score: float  # 0 if it has no scores


def read_run(path: Path, notes: list[str] | None = None) -> Rankings:
    """Return each query's documents, best first. The file is one of these:

        TREC's lines of `query Q0 document rank score name`
        MS MARCO's lines of `query document rank`, or lines of `query document score`
        a table with the headings query, document, and rank or score
        ranx's JSON, {query: {document: score}}, or {query: [documents]}

    Documents are ordered by falling score. Equal scores go by the file's ranks, and failing those
    by lot, which `notes` is told. A document that is listed twice keeps its better place.
    """
    hits_by_query = defaultdict(list)
    for hit in _hits(path):
        hits_by_query[hit.query].append(hit)
    has_scores = any(hit.score for hits in hits_by_query.values() for hit in hits)
    run, by_lot, against_ranks = {}, 0, 0
    for query, hits in hits_by_query.items():
        hits.sort(key=lambda hit: (-hit.score, hit.rank, digest(hit.query, hit.document)))
        run[query] = list(dict.fromkeys(hit.document for hit in hits))
        by_lot += len({(hit.score, hit.rank) for hit in hits}) < len(run[query])
        against_ranks += has_scores and hits[0].rank > hits[-1].rank
    if by_lot and notes is not None:
        notes.append(
            f"{path}: for {by_lot:,} queries, documents with equal scores and no ranks to part "
            "them were ordered by lot."
        )
    if against_ranks and notes is not None:
        notes.append(
            f"{path}: for {against_ranks:,} queries, the scores rise as the ranks get worse. The "
            "highest score was put first. If they are distances, negate them."
        )
    return run


def _hits(path: Path) -> list[_Hit]:
    if by_query := trec.nested_json(path):
        return [
            _Hit(query, document, rank, 0)
            for query, results in by_query.items()
            for rank, document in enumerate(trec.as_ranking(query, results, str(path)))
        ]
    try:
        records = list(read_records(path, _COLUMNS))
    except InputError:
        hits = _lines_as_hits(path)
        if not hits:
            raise  # no other layout fits either, so say what the table lacks
        return hits
    if records and not records[0][1].keys() & {"rank", "score"}:
        raise InputError(f"{path} has no column 'rank' or 'score' to give the order. Add one.")
    return [
        _Hit(
            as_cell(row["query"]).strip(),
            as_cell(row["document"]).strip(),
            *(_number(row.get(role, 0), f"{place}: the {role}") for role in ("rank", "score")),
        )
        for place, row in records
        if as_cell(row["document"]).strip()
    ]


def _lines_as_hits(path: Path) -> list[_Hit]:
    """Read lines with no headings. Return an empty list if the first is of neither kind."""
    lines = trec.split_lines(path)
    if not lines or not (len(lines[0][1]) == 3 or len(lines[0][1]) >= 5):
        return []
    if len(lines[0][1]) == 3:
        return _three_columns(lines)
    hits = []
    for place, cells in lines:
        problem = f"{place}: write it as `query Q0 document rank score name`. The score"
        score = _number(cells[4] if len(cells) >= 5 else "", problem)
        rank = int(cells[3]) if cells[3].isdecimal() else 0
        hits.append(_Hit(cells[0], cells[2], rank, score))
    return hits


def _three_columns(lines: list[tuple[str, list[str]]]) -> list[_Hit]:
    """The third holds ranks if they are whole numbers, and some query has a 0 or a 1."""
    for place, cells in lines:
        if len(cells) != 3:
            raise InputError(f"{place}: write it as `query document rank`, like the first line.")
    thirds = {cells[2] for _, cells in lines}
    are_ranks = all(cell.isdecimal() for cell in thirds) and bool(thirds & {"0", "1"})
    hits = []
    for place, (query, document, cell) in lines:
        number = _number(cell, f"{place}: the rank or score")
        hits.append(_Hit(query, document, *((number, 0) if are_ranks else (0, number))))
    return hits


def _number(cell: object, what: str) -> float:
    try:
        number = float(as_cell(cell).replace(",", "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"{what} must be a number, not {as_cell(cell)[:40]!r}.")
    return number
