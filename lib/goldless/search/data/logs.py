"""A log of real queries: plain lines, or any table."""

import re
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path

from goldless.errors import InputError
from goldless.io.cells import as_cell
from goldless.io.columns import Columns
from goldless.io.files import as_path, read_text
from goldless.io.storage import digest
from goldless.io.tables import given_records
from goldless.search.data import trec
from goldless.search.data.corpora import suffix

NAMES = "q search_term search_terms search_query query_text top_queries question keyword keywords"
COLUMNS = Columns(
    {"query": f"{NAMES} | text", "query_id": "qid topic_id | id"},
    required=("query",),
    headless=("query_id", "query"),
)
LINES = ("", ".txt", ".log", ".text")
MAX_CHARACTERS = 2000


def read(source: object, columns: Columns = COLUMNS) -> tuple[dict[str, str], int]:
    """Return each different query by its id, and how many there were with their repeats.

    A query with no id of its own is named by its text, so it keeps its id when the log grows.
    """
    by_text: dict[str, tuple[str, str]] = {}
    count = 0
    for place, id_, written in _rows(source, columns):
        if len(text := " ".join(written.split())) > MAX_CHARACTERS:
            raise InputError(f"{place}: a query has over {MAX_CHARACTERS:,} characters. Remove it.")
        if text:
            by_text.setdefault(text.casefold(), (id_.strip(), text))
            count += 1
    if not by_text:
        name = source if isinstance(source, str | PathLike) else "The log"
        raise InputError(f"{name} holds no query.")
    ids = {id_ for id_, _ in by_text.values()}
    if "" in ids or len(ids) < len(by_text):  # those of users or visits, and not of queries
        return {f"q{digest(key)[:10]}": text for key, (_, text) in by_text.items()}, count
    return dict(by_text.values()), count


def _rows(source: object, columns: Columns) -> Iterable[tuple[str, str, str]]:
    """The place, the id if there is one, and the text."""
    if isinstance(source, Mapping):
        source = [{"query_id": id_, "query": text} for id_, text in source.items()]
    elif isinstance(source, str | PathLike):
        if not columns.chosen and (lines := _lines(as_path(source, "queries"), columns)):
            return lines
    elif isinstance(source, Iterable) and getattr(source, "ndim", 1) == 1:
        source = [item if isinstance(item, dict) else {"query": item} for item in source]
    rows = []
    for place, row in given_records(source, "queries", columns):
        if isinstance(row["query"], list | dict):
            raise InputError(f"{place}: the query must be text.")
        rows.append((place, as_cell(row.get("query_id")), as_cell(row["query"])))
    return rows


def _lines(path: Path, columns: Columns) -> list[tuple[str, str, str]]:
    """Read plain lines or TREC's topics, or nothing if the file is a table."""
    if suffix(path) not in (*LINES, ".xml"):
        return []
    text = read_text(path)
    if text.lstrip().startswith("<") and (topics := list(trec.tagged_topics(path))):
        return [(str(path), *topic) for topic in topics]
    numbered = enumerate(re.split(r"\r\n?|\n", text), start=1)
    lines = [(f"{path}, line {n}", "", line) for n, line in numbered if line.strip()]
    texts = [line for *_, line in lines]
    headings = re.split("[,;|\t]", texts[0]) if texts else []
    is_headed = columns.has("query", headings)
    is_table = all("\t" in t for t in texts) or all(re.match(r'\s*\{\s*"', t) for t in texts)
    if is_table or (is_headed and len(headings) > 1):
        return []
    return lines[is_headed:]
