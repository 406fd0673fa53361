"""Read and write queries, judgments and runs, in TREC's, BEIR's and ranx's formats.

In TREC's words, a topic is a query, qrels are relevance judgments, and a run is one system's
ranking of documents for each query. `run_files` reads those.
"""

import json
import math
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from html import unescape
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import numpy as np
import pandas as pd

from goldless.errors import InputError, require_unique
from goldless.io.cells import as_cell
from goldless.io.columns import Columns
from goldless.io.files import as_path, read_text, whole_number
from goldless.io.storage import digest
from goldless.io.tables import read_path_or_table, read_records
from goldless.search.data.corpora import suffix

Qrels = dict[str, dict[str, int]]  # query -> document -> grade
Rankings = dict[str, list[str]]  # query -> documents, best first
JudgmentRow = tuple[str, str, str, str]  # its place in a file, the query, the document, the grade
FIELD_PREFIXES = "Number:|Topic:|Description:"  # with which the fields of a topic may begin
QUERY_ID_HEADINGS = "qid query_id topic topic_id"
QUERY_COLUMNS = Columns(
    {"id": QUERY_ID_HEADINGS, "text": "query question query_text title"}, required=("id", "text")
)
QRELS_COLUMNS = Columns(
    {
        "query": f"{QUERY_ID_HEADINGS} q_id | query query_text | id",
        "document": "corpus_id doc_id docno document_id pid passage_id | document doc",
        "score": "relevance rel grade label judgment | rating relevant verdict | score",
    },
    required=("query", "document", "score"),
)


@dataclass(frozen=True)
class Topics:
    """Queries with their relevance judgments. A grade above 0 means relevant."""

    queries: dict[str, str]  # id -> text
    qrels: Qrels
    frequencies: dict[str, float] | None = None  # by id, if frequent queries count for more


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


def query_finder(queries: Mapping[str, str]) -> Callable[[str], str]:
    """Return a function from a query's id or text, as a file has it, to its id in `queries`.

    What names no query is returned as it is.
    """
    by_text = {_folded(text): id_ for id_, text in queries.items()}

    @cache
    def find(written: str) -> str:
        id_ = resolve_query(written, queries)
        return id_ if id_ in queries else by_text.get(_folded(written), written)

    return find


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.casefold().split()))


def read_topics(queries: Path, qrels: Path, texts: dict[str, str] | None = None) -> Topics:
    """Read queries and their judgments, and keep the queries that have a relevant document.

    The others are dropped because BEIR keeps the queries of all its splits in one file. `texts` are
    the queries by id, if they have been read already.
    """
    texts = texts or read_queries(queries)
    find_query = query_finder(texts)
    judged = {
        find_query(query): grades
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
    """Read any of the layouts of `judgment_rows`. A negative grade counts as 0."""
    qrels: Qrels = {}
    for place, query, document, cell in judgment_rows(path):
        grade = max(whole_number(cell, f"{place}: the grade"), 0)
        if qrels.setdefault(query, {}).setdefault(document, grade) != grade:
            raise InputError(f"{place}: {document!r} already has another grade here. Keep one.")
    return qrels


def judgment_rows(source: object, columns: Columns = QRELS_COLUMNS) -> list[JudgmentRow]:
    """Read a table with headings, as BEIR's and Quepid's are, or `headless_judgments`.

    In Python, `source` may also be a DataFrame, a list of rows, or {query: {document: grade}}. A
    row with no document or no grade is left out: Quepid writes one for a query with no rating.
    """
    path = as_path(source, "judgments") if isinstance(source, str | PathLike) else None
    by_query = nested_json(path) if path else source
    if isinstance(by_query, Mapping):
        return _nested_judgments(by_query, str(path or "The judgments"))
    try:
        rows = [
            (place, *(as_cell(row[role]).strip() for role in ("query", "document", "score")))
            for place, row in read_path_or_table(source, "judgments", columns)
        ]
    except InputError:
        headless = headless_judgments(path) if path else []
        if not headless:
            raise  # no other layout fits either, so say what the table lacks
        return headless
    return [(place, query, id_, cell) for place, query, id_, cell in rows if id_ and cell]


def headless_judgments(path: Path) -> list[JudgmentRow]:
    """Read TREC's `query 0 document grade`, with or without the 0s, or ranx's JSON.

    Return an empty list if the file is not that JSON, and its first line does not end in a number.
    """
    if by_query := nested_json(path):
        return _nested_judgments(by_query, str(path))
    lines = split_lines(path)
    if not lines:
        return []
    _, first_cells = lines[0]
    if not re.fullmatch(r"-?[\d.]+", first_cells[-1]):
        return []
    for place, cells in lines:
        if len(cells) != len(first_cells) or len(cells) not in (3, 4):
            raise InputError(f"{place}: write it as `query 0 document grade`.") from None
    return [(place, cells[0], cells[-2], cells[-1]) for place, cells in lines]


def nested_json(path: Path) -> dict[str, Any] | None:
    """The file's content if it is one JSON object, with a dictionary or list for each query."""
    if suffix(path) != ".json":
        return None
    try:
        content = json.loads(read_text(path))
    except (ValueError, RecursionError):  # the reader of tables will say what is wrong with it
        return None
    if not isinstance(content, dict):
        return None
    for results in content.values():
        is_list_of_ids = isinstance(results, list) and not any(
            isinstance(result, dict | list) for result in results
        )
        if not (isinstance(results, dict) or is_list_of_ids):
            return None
    for names in [content, *list(content.values())[:1]]:  # a table, by its columns or its rows
        headings = list(map(str, names))
        if QRELS_COLUMNS.has("query", headings) and QRELS_COLUMNS.has("document", headings):
            return None
    return content


def _nested_judgments(by_query: Mapping[Any, Any], name: str) -> list[JudgmentRow]:
    """A query has its documents' grades, or a list of the relevant ones."""
    rows = []
    for query, judged in by_query.items():
        place = f"{name}, query {query}"
        if not isinstance(judged, Mapping | list | tuple | set):
            raise InputError(f"{place}: give its judgments as {{document: grade}}.")
        grades = judged if isinstance(judged, Mapping) else dict.fromkeys(map(str, judged), 1)
        rows += [(place, str(query), str(id_), as_cell(grade)) for id_, grade in grades.items()]
    return [row for row in rows if row[-1]]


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


def split_lines(path: Path) -> list[tuple[str, list[str]]]:
    """The place of each line that is not blank, and its cells.

    Tabs part them if every line has two or more, so an id may hold a space. Otherwise spaces do.
    """
    lines = [(place, line.strip()) for place, line in _lines(path)]
    if all(line.count("\t") >= 2 and " Q0" not in line for _, line in lines):
        return [(place, [cell.strip() for cell in re.split("\t+", line)]) for place, line in lines]
    return [(place, line.split()) for place, line in lines]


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
