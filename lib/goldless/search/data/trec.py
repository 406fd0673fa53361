"""Read and write queries, judgments and runs, in TREC's and BEIR's formats.

In TREC's words, a topic is a query, qrels are relevance judgments, and a run is one system's
ranking of documents for each query.
"""

import math
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from html import unescape
from numbers import Integral, Real
from pathlib import Path
from urllib.parse import quote, unquote

import numpy as np
import pandas as pd

from goldless.errors import InputError, require_unique
from goldless.io.cells import as_cell
from goldless.io.columns import Columns
from goldless.io.files import read_text, whole_number
from goldless.io.storage import digest
from goldless.io.tables import read_records

Qrels = dict[str, dict[str, int]]  # query -> document -> grade
Rankings = dict[str, list[str]]  # query -> documents, best first
FIELD_PREFIXES = "Number:|Topic:|Description:"  # with which the fields of a topic may begin
QUERY_ID_HEADINGS = "qid query_id topic topic_id"
QUERY_COLUMNS = Columns(
    {"id": QUERY_ID_HEADINGS, "text": "query question query_text title"}, required=("id", "text")
)
QRELS_COLUMNS = Columns(
    {
        "query": f"{QUERY_ID_HEADINGS} id",
        "document": "corpus_id doc_id docno document_id doc pid",
        "score": "relevance rel grade label judgment",
    },
    required=("query", "document", "score"),
)


@dataclass(frozen=True)
class Topics:
    """Queries with their relevance judgments. A grade above 0 means relevant."""

    queries: dict[str, str]  # id -> text
    qrels: Qrels


def escape_id(id_: str) -> str:
    """Write a space in an id as %20, and % as %25, since spaces separate TREC's columns."""
    return re.sub(r"[\s%]", lambda match: quote(match[0]), id_)


def unescape_id(id_: str, known_ids: Collection[str]) -> str:
    """Undo `escape_id`, unless only the escaped form is among `known_ids`."""
    if id_ in known_ids and unquote(id_) not in known_ids:
        return id_
    return unquote(id_)


def resolve_judged(id_: str, known_ids: Collection[str]) -> str:
    """Keep an id that is among `known_ids`, and unescape any other.

    This suits ids from other programs, such as those in judgments, which may never have been
    escaped.
    """
    return id_ if id_ in known_ids else unquote(id_)


def resolve_query(id_: str, known_ids: Collection[str]) -> str:
    """Resolve a query's id as `resolve_judged` does, and also whatever its leading zeros.

    TREC numbers a topic 051, and its judgments and runs 51.
    """
    resolved = resolve_judged(id_, known_ids)
    if resolved in known_ids or not id_.isdecimal():
        return resolved
    number = id_.lstrip("0")
    matches = [other for other in known_ids if other.isdecimal() and other.lstrip("0") == number]
    return matches[0] if len(matches) == 1 else id_


def read_topics(queries: Path, qrels: Path) -> Topics:
    """Read queries and their judgments, and keep the queries that have a relevant document.

    The others are dropped because BEIR keeps the queries of all its splits in one file.
    """
    texts = read_queries(queries)
    judged = {
        resolve_query(query, texts): grades
        for query, grades in read_qrels(qrels).items()
        if max(grades.values()) > 0
    }
    if not judged:
        raise InputError(f"{qrels} marks no document as relevant.")
    if absent := [query for query in judged if query not in texts]:
        raise InputError(
            f"{qrels} judges {len(absent)} queries that {queries} lacks, first {absent[0]!r}. "
            "Use the same ids in both."
        )
    return Topics({query: text for query, text in texts.items() if query in judged}, judged)


def read_queries(path: Path) -> dict[str, str]:
    """Return each query's text by its id.

    The file is a table with an id and a text, TREC's <top> topics, or lines of id, tab and text.
    """
    try:
        records = read_records(path, QUERY_COLUMNS)
        rows = [(as_cell(row["id"]), as_cell(row["text"])) for _, row in records]
    except InputError:
        rows = list(tagged_topics(path)) or _tab_separated_queries(path)
        if not rows:
            raise  # no other layout fits either, so say what the table lacks
    require_unique((id_.strip() for id_, _ in rows), str(path))
    return {id_.strip(): " ".join(text.split()) for id_, text in rows}


def _tab_separated_queries(path: Path) -> list[tuple[str, str]]:
    """Read lines of id, tab and text. Return an empty list if any line is of another form."""
    rows = [line.split("\t") for _, line in _lines(path)]
    if any(len(cells) != 2 for cells in rows):
        return []
    return [(id_, text) for id_, text in rows]


def tagged_topics(path: Path) -> Iterator[tuple[str, str]]:
    """Yield the id and text of each topic in TREC's SGML or XML.

    The text is the topic's title, or its description if it has no title.
    """
    parts = re.split(r"<top(?:ic)?\b([^>]*)>", read_text(path), flags=re.I)
    topics = zip(parts[1::2], parts[2::2], strict=True)
    for position, (attributes, body) in enumerate(topics, start=1):
        number = re.search(r"""\b(?:number|num|id)\s*=\s*["']?([^"'\s]+)""", attributes)
        id_ = number[1] if number else _first_field(body, ["num", "number"])
        text = _first_field(body, ["title", "query", "desc", "description", "question"])
        if not (id_ and text):
            raise InputError(
                f"{path}: topic {position} needs a number, and a title or description."
            )
        yield id_.split()[0], text


def _first_field(topic: str, tags: list[str]) -> str:
    """The text of the first of these tags that has any."""
    for tag in tags:
        field = re.search(rf"<{tag}\b[^>]*>\s*(?:{FIELD_PREFIXES})?([^<]*)", topic, re.I)
        if field and field[1].strip():
            return unescape(field[1].strip())
    return ""


def read_qrels(path: Path) -> Qrels:
    """Read a table with headings, as BEIR's is, or TREC's `query 0 document grade`.

    A negative grade counts as 0.
    """
    try:
        rows = [
            (place, as_cell(row["query"]), as_cell(row["document"]), as_cell(row["score"]))
            for place, row in read_records(path, QRELS_COLUMNS)
        ]
    except InputError:
        rows = _trec_judgments(path)
        if not rows:
            raise  # no other layout fits either, so say what the table lacks
    qrels: Qrels = {}
    for place, query, document, cell in rows:
        grade = max(whole_number(cell, f"{place}: the grade"), 0)
        grades = qrels.setdefault(query.strip(), {})
        if grades.setdefault(document.strip(), grade) != grade:
            raise InputError(f"{place}: {document!r} already has another grade here. Keep one.")
    return qrels


def _trec_judgments(path: Path) -> list[tuple[str, str, str, str]]:
    """Read the place, query, document and grade of each line, with or without TREC's column of 0s.

    Return an empty list if the first line does not end in a number.
    """
    lines = [(place, line.split()) for place, line in _lines(path)]
    if not lines:
        return []
    _, first_cells = lines[0]
    if not re.fullmatch(r"-?[\d.]+", first_cells[-1]):
        return []
    for place, cells in lines:
        if len(cells) != len(first_cells) or len(cells) not in (3, 4):
            raise InputError(f"{place}: write it as `query 0 document grade`.") from None
    return [(place, cells[0], cells[-2], cells[-1]) for place, cells in lines]


def read_run(path: Path) -> Rankings:
    """Read TREC's `query Q0 document rank score name`, and order each query's documents by score.

    The rank column is ignored. A document that is listed twice keeps its higher score.
    """
    scores_by_query: dict[str, dict[str, float]] = {}
    for place, line in _lines(path):
        try:
            query, _, document, _, cell, *_ = line.split()
            score = float(cell)
        except ValueError:
            score = math.nan
        if not math.isfinite(score):
            raise InputError(f"{place}: write it as `query Q0 document rank score name`.")
        scores = scores_by_query.setdefault(query, {})
        scores[document] = max(score, scores.get(document, score))
    return {query: by_score(query, scores) for query, scores in scores_by_query.items()}


def as_ranking(query: str, results: object, name: str) -> list[str]:
    """Turn what a user's system returned for a query into ids, best first and each once.

    `results` is a sequence of ids, or a dictionary from id to score. `name` is for the error.
    """
    if isinstance(results, Mapping) and all(map(_is_score, results.values())):
        return by_score(query, {str(id_): float(score) for id_, score in results.items()})
    if isinstance(results, list | tuple | np.ndarray | pd.Index | pd.Series) and all(
        isinstance(id_, str | Integral) for id_ in results
    ):
        return list(dict.fromkeys(map(str, results)))
    raise InputError(f"{name}: give each query a list of ids, or a dictionary of scores.")


def _is_score(value: object) -> bool:
    return isinstance(value, Real) and math.isfinite(value)


def by_score(query: str, scores: dict[str, float]) -> list[str]:
    """Order documents by falling score.

    A hash of the query and the document breaks ties, so that no id is favoured in every query.
    """
    return sorted(scores, key=lambda document: (-scores[document], digest(query, document)))


def _lines(path: Path) -> Iterator[tuple[str, str]]:
    """Yield the place and the text of each line that is not blank."""
    for number, line in enumerate(re.split(r"\r\n?|\n", read_text(path)), start=1):
        if line.strip():
            yield f"{path}, line {number}", line.strip(" ")


def queries_file(queries: dict[str, str]) -> bytes:
    """The content of a file with a line of id, tab and text for each query."""
    return "".join(f"{escape_id(id_)}\t{text}\n" for id_, text in queries.items()).encode()


def qrels_file(qrels: Qrels) -> bytes:
    """The content of a file of TREC's `query 0 document grade`."""
    return "".join(
        f"{escape_id(query)} 0 {escape_id(document)} {grade}\n"
        for query, grades in qrels.items()
        for document, grade in grades.items()
    ).encode()


def run_file(run: Rankings, system: str) -> bytes:
    """The content of a file of TREC's `query Q0 document rank score name`.

    The score is the rank, reversed: it has no ties, so every evaluator sees the same order.
    """
    escape = cache(escape_id)  # the same ids recur on many lines
    lines = []
    for query, ranking in run.items():
        for rank, document in enumerate(ranking, start=1):
            score = len(ranking) + 1 - rank
            lines.append(f"{escape(query)} Q0 {escape(document)} {rank} {score} {escape(system)}\n")
    return "".join(lines).encode()
