"""Read a run, which is one system's ranked documents for each query, as other programs write it."""

import math
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from goldless.errors import InputError
from goldless.io.cells import as_cell
from goldless.io.columns import Columns
from goldless.io.storage import digest
from goldless.io.tables import read_path_or_table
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


def read_run(path: Path | pd.DataFrame, notes: list[str] | None = None) -> Rankings:
    """Return each query's documents, best first. The file is one of these:

        TREC's lines of `query Q0 document rank score name`
        MS MARCO's lines of `query document rank`, or with the score in its place or after it
        a table with the headings query, document, and rank or score, which may be a DataFrame
        ranx's JSON, {query: {document: score}}, or {query: [documents]}

    Documents are ordered by falling score. Equal scores go by the file's ranks, and failing those
    by lot, which `notes` is told. A document that is listed twice keeps its better place.
    """
    name = str(path) if isinstance(path, Path) else "A run's table"
    hits_by_query = defaultdict(list)
    for hit in _hits(path, name):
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
            f"{name}: for {by_lot:,} queries, documents with equal scores and no ranks to part "
            "them were ordered by lot."
        )
    if against_ranks and notes is not None:
        notes.append(
            f"{name}: for {against_ranks:,} queries, the scores rise as the ranks get worse. The "
            "highest score was put first. If they are distances, negate them."
        )
    return run


def _hits(source: Path | pd.DataFrame, name: str) -> list[_Hit]:
    if isinstance(source, Path) and (by_query := trec.nested_json(source)):
        hits = []
        for query, results in by_query.items():
            for rank, id_ in enumerate(trec.as_ranking(query, results, name)):
                order = (0, results[id_]) if isinstance(results, dict) else (rank, 0)
                hits.append(_Hit(query, id_, *order))
        return hits
    try:
        records = list(read_path_or_table(source, "run", _COLUMNS))
    except InputError as error:
        hits = _lines_as_hits(source) if isinstance(source, Path) else []
        if not hits:
            raise InputError(
                f"{error} A run is such a table, TREC's or MS MARCO's lines, or ranx's JSON."
            ) from error
        return hits
    if records and not records[0][1].keys() & {"rank", "score"}:
        raise InputError(f"{name} has no column 'rank' or 'score' to give the order. Add one.")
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
    if not lines or len(lines[0][1]) < 3:
        return []
    if len(lines[0][1]) < 5:
        return _short_lines(lines)
    hits = []
    for place, cells in lines:
        problem = f"{place}: write it as `query Q0 document rank score name`. The score"
        score = _number(cells[4] if len(cells) >= 5 else "", problem)
        rank = int(cells[3]) if cells[3].isdecimal() else 0
        hits.append(_Hit(cells[0], cells[2], rank, score))
    return hits


def _short_lines(lines: list[tuple[str, list[str]]]) -> list[_Hit]:
    """Read `query document rank score`, or the same with only one of the two numbers."""
    width = len(lines[0][1])
    if width == 4 and {cells[1] for _, cells in lines if cells[1:]} <= {"0", "Q0"}:
        raise InputError(f"{lines[0][0]}: these are judgments, or a run that lacks its scores.")
    hits = []
    for place, cells in lines:
        if len(cells) != width:
            raise InputError(f"{place}: write it with {width} columns, like the first line.")
        rank, *score = (_number(cell, f"{place}: the rank or score") for cell in cells[2:])
        hits.append(_Hit(cells[0], cells[1], rank, score[0] if score else 0))
    if width == 4 or _are_ranks(hits):
        return hits
    return [hit._replace(rank=0, score=hit.rank) for hit in hits]


def _are_ranks(hits: list[_Hit]) -> bool:
    """Ranks are whole numbers from 0 or 1. So are some scores, but those fall from line to line."""
    numbers = {hit.rank for hit in hits}
    steps = [
        below.rank - above.rank for above, below in pairwise(hits) if above.query == below.query
    ]
    are_falling = bool(steps) and max(steps) <= 0
    return all(map(float.is_integer, numbers)) and bool(numbers & {0, 1}) and not are_falling


def _number(cell: object, what: str) -> float:
    try:
        number = float(as_cell(cell).replace(",", "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"{what} must be a number, not {as_cell(cell)[:40]!r}.")
    return number
