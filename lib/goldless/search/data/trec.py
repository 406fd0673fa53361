"""Queries, judgments and runs, in TREC's and BEIR's formats."""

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
LABELS = "Number:|Topic:|Description:"  # with which the fields of a topic may begin
QUERY_ID = "qid query_id topic topic_id"
QUERIES = Columns({"id": QUERY_ID, "text": "query question query_text title"}, ("id", "text"))
JUDGMENTS = Columns(
    {
        "query": f"{QUERY_ID} id",
        "document": "corpus_id doc_id docno document_id doc pid",
        "score": "relevance rel grade label judgment",
    },
    ("query", "document", "score"),
)


@dataclass(frozen=True)
class Topics:
    queries: dict[str, str]
    qrels: Qrels


def token(id_: str) -> str:
    """TREC's columns are parted by spaces, so a space in an id is written as %20, and % as %25."""
    return re.sub(r"[\s%]", lambda match: quote(match[0]), id_)


def resolve(id_: str, known: Collection[str]) -> str:
    """Undo `token`, unless the id is known as it stands."""
    return unquote(id_) if unquote(id_) in known or id_ not in known else id_


def resolve_judged(id_: str, known: Collection[str]) -> str:
    """Judgments come from elsewhere, so there an id is first taken as it stands."""
    return id_ if id_ in known else unquote(id_)


def resolve_query(id_: str, known: Collection[str]) -> str:
    """TREC numbers a topic 051, and its judgments and runs 51."""
    found = resolve_judged(id_, known)
    if found in known or not id_.isdecimal():
        return found
    alike = [other for other in known if other.isdecimal() and other.lstrip("0") == id_.lstrip("0")]
    return alike[0] if len(alike) == 1 else id_


def read_topics(queries: Path, qrels: Path) -> Topics:
    """Return the queries that have a relevant document: BEIR keeps all its splits in one file."""
    texts, grades = read_queries(queries), read_qrels(qrels)
    grades = {
        resolve_query(query, texts): own for query, own in grades.items() if max(own.values()) > 0
    }
    if not grades:
        raise InputError(f"{qrels} marks no document as relevant.")
    if absent := [query for query in grades if query not in texts]:
        raise InputError(
            f"{qrels} judges {len(absent)} queries that {queries} lacks, first {absent[0]!r}. "
            "Use the same ids in both."
        )
    return Topics({query: text for query, text in texts.items() if query in grades}, grades)


def read_queries(path: Path) -> dict[str, str]:
    """Read a table with an id and a text, TREC's <top> topics, or lines of id, tab and text."""
    try:
        rows = [(as_cell(r["id"]), as_cell(r["text"])) for _, r in read_records(path, QUERIES)]
    except InputError:
        rows = list(tagged_topics(path))
        lines = [line.split("\t") for _, line in _lines(path)]
        if not rows and not (lines and all(len(cells) == 2 for cells in lines)):
            raise
        rows = rows or [(id_, text) for id_, text in lines]
    require_unique((id_.strip() for id_, _ in rows), str(path))
    return {id_.strip(): " ".join(text.split()) for id_, text in rows}


def tagged_topics(path: Path) -> Iterator[tuple[str, str]]:
    """TREC's topics are SGML or XML. One with no title is asked by its description."""

    def field(block: str, names: str) -> str:
        patterns = (rf"<{name}\b[^>]*>\s*(?:{LABELS})?([^<]*)" for name in names.split())
        found = (re.search(pattern, block, re.I) for pattern in patterns)
        return unescape(next(filter(None, (match[1].strip() for match in found if match)), ""))

    blocks = re.split(r"<top(?:ic)?\b([^>]*)>", read_text(path), flags=re.I)
    for count, (attributes, block) in enumerate(zip(blocks[1::2], blocks[2::2], strict=True), 1):
        number = re.search(r"""\b(?:number|num|id)\s*=\s*["']?([^"'\s]+)""", attributes)
        id_ = number[1] if number else field(block, "num number")
        text = field(block, "title query desc description question")
        if not (id_ and text):
            raise InputError(f"{path}: topic {count} needs a number, and a title or description.")
        yield id_.split()[0], text


def read_qrels(path: Path) -> Qrels:
    """Read a table with headings, as BEIR's is, or TREC's `query 0 document grade`."""
    try:
        rows = [
            (place, *map(as_cell, row.values())) for place, row in read_records(path, JUDGMENTS)
        ]
    except InputError:
        lines = [(place, line.split()) for place, line in _lines(path)]
        if not lines or not re.fullmatch(r"-?[\d.]+", lines[0][1][-1]):
            raise
        for place, cells in lines:
            if len(cells) != len(lines[0][1]) or len(cells) not in (3, 4):
                raise InputError(f"{place}: write it as `query 0 document grade`.") from None
        rows = [(place, cells[0], *cells[-2:]) for place, cells in lines]
    qrels: Qrels = {}
    for place, query, document, text in rows:
        grade = max(whole_number(text, f"{place}: the grade"), 0)
        if qrels.setdefault(query.strip(), {}).setdefault(document.strip(), grade) != grade:
            raise InputError(f"{place}: {document!r} already has another grade here. Keep one.")
    return qrels


def read_run(path: Path) -> Rankings:
    """Order by score. Ties are settled by lot, and a document counts once."""
    scored: dict[str, dict[str, float]] = {}
    for place, line in _lines(path):
        try:
            query, _, document, _, number, *_ = line.split()
            if not math.isfinite(score := float(number)):
                raise ValueError(number)
        except ValueError:
            raise InputError(f"{place}: write it as `query Q0 document rank score name`.") from None
        own = scored.setdefault(query, {})
        own[document] = max(score, own.get(document, score))
    return {query: by_score(query, own) for query, own in scored.items()}


def as_ranking(query: str, found: object, name: str) -> list[str]:
    """Take a caller's ids in their order, or by their scores. A document counts once."""
    if isinstance(found, Mapping) and all(map(_is_score, found.values())):
        return by_score(query, {str(d): float(score) for d, score in found.items()})
    if isinstance(found, list | tuple | np.ndarray | pd.Index | pd.Series) and all(
        isinstance(id_, str | Integral) for id_ in found
    ):
        return list(dict.fromkeys(map(str, found)))
    raise InputError(f"{name}: give each query a list of ids, or a dictionary of scores.")


def _is_score(value: object) -> bool:
    return isinstance(value, Real) and math.isfinite(value)


def by_score(query: str, scores: dict[str, float]) -> list[str]:
    return sorted(scores, key=lambda document: (-scores[document], digest(query, document)))


def _lines(path: Path) -> Iterator[tuple[str, str]]:
    for number, line in enumerate(re.split(r"\r\n?|\n", read_text(path)), start=1):
        if line.strip():
            yield f"{path}, line {number}", line.strip(" ")


def queries_file(queries: dict[str, str]) -> bytes:
    return "".join(f"{token(id_)}\t{text}\n" for id_, text in queries.items()).encode()


def qrels_file(qrels: Qrels) -> bytes:
    rows = ((query, *judgment) for query, own in qrels.items() for judgment in own.items())
    return "".join(f"{token(q)} 0 {token(d)} {grade}\n" for q, d, grade in rows).encode()


def run_file(run: Rankings, system: str) -> bytes:
    """The score is the rank, reversed: it has no ties, so every evaluator sees the same order."""
    written = cache(token)
    return "".join(
        f"{written(query)} Q0 {written(document)} {rank} {len(ranking) + 1 - rank} "
        f"{written(system)}\n"
        for query, ranking in run.items()
        for rank, document in enumerate(ranking, start=1)
    ).encode()
