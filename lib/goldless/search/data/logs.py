"""Read a log of real queries: plain lines, TREC's topics, any table, or a Python collection."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from goldless.errors import InputError
from goldless.io.cells import as_cell
from goldless.io.columns import Columns
from goldless.io.files import as_path, read_text, whole_number
from goldless.io.storage import digest
from goldless.io.tables import read_path_or_table
from goldless.search.data import trec
from goldless.search.data.corpora import suffix

QUERY_HEADINGS = (
    "q search_term search_terms search_query query_text top_queries question keyword keywords"
)
COLUMNS = Columns(
    {"query": f"{QUERY_HEADINGS} | text", "query_id": "qid topic_id | id"},
    required=("query",),
    headless=("query_id", "query"),
)
# For a log whose frequent queries count for more. A row may then say how often it was asked.
COUNT_HEADINGS = "frequency freq n searches total_searches search_count event_count | impressions"
COUNTED_COLUMNS = replace(COLUMNS, synonyms=COLUMNS.synonyms | {"count": COUNT_HEADINGS})
TEXT_SUFFIXES = ("", ".txt", ".log", ".text")  # of files that may hold one query on each line
MAX_CHARACTERS = 2000


class _Entry(NamedTuple):
    """One query, as the log has it."""

    place: str  # where an error message sends the user
    id: str  # empty if the log gives none
    text: str
    times: int = 1


def read(source: object, columns: Columns = COLUMNS) -> tuple[dict[str, str], int]:
    """Return the distinct queries by id, and the number of queries with repeats counted."""
    queries, counts = read_counted(source, columns)
    return queries, sum(counts.values())


def read_counted(source: object, columns: Columns) -> tuple[dict[str, str], dict[str, int]]:
    """Return the distinct queries by id, and how often each was asked.

    Queries that differ only in case or spacing are repeats. The log's ids are kept if they tell
    the distinct queries apart. Otherwise an id is a hash of the text, which stays as the log grows.
    """
    distinct: dict[str, tuple[str, str]] = {}  # text without case -> its first id and spelling
    counts: Counter[str] = Counter()
    for entry in _entries(source, columns):
        text = " ".join(entry.text.split())
        if len(text) > MAX_CHARACTERS:
            raise InputError(
                f"{entry.place}: a query has over {MAX_CHARACTERS:,} characters. Remove it."
            )
        if text and entry.times:
            distinct.setdefault(text.casefold(), (entry.id.strip(), text))
            counts[text.casefold()] += entry.times
    if not distinct:
        name = source if isinstance(source, str | PathLike) else "The log"
        raise InputError(f"{name} holds no query.")
    ids = [id_ for id_, _ in distinct.values()]
    if "" in ids or len(set(ids)) < len(ids):  # ids that repeat are those of users or visits
        ids = [f"q{digest(key)[:10]}" for key in distinct]
    texts = [text for _, text in distinct.values()]
    return dict(zip(ids, texts, strict=True)), dict(zip(ids, counts.values(), strict=True))


def _entries(source: object, columns: Columns) -> list[_Entry]:
    """Tell the log's layout, and read it. Whatever has no layout of its own is read as a table."""
    if isinstance(source, Mapping):
        source = [{"query_id": id_, "query": text} for id_, text in source.items()]
    elif isinstance(source, str | PathLike):
        if not columns.chosen:  # a user who names a column has a table
            entries = _text_file_entries(as_path(source, "queries"), columns)
            if entries:
                return entries
    elif isinstance(source, Iterable) and getattr(source, "ndim", 1) == 1:
        source = [item if isinstance(item, dict) else {"query": item} for item in source]
    return _table_entries(source, columns)


def _table_entries(source: object, columns: Columns) -> list[_Entry]:
    entries = []
    for place, row in read_path_or_table(source, "queries", columns):
        if isinstance(row["query"], list | dict):
            raise InputError(f"{place}: the query must be text.")
        id_, text = as_cell(row.get("query_id")), as_cell(row["query"])
        times = _times(row["count"], place) if text.strip() and "count" in row else 1
        entries.append(_Entry(place, id_, text, times))
    total = sum(entry.times for entry in entries)
    return [entry for entry in entries if not _is_total_row(entry, total)]


def _is_total_row(entry: _Entry, total: int) -> bool:
    """A spreadsheet's sum of the counts, which would pass for the commonest query by far."""
    return "total" in entry.text.casefold() and entry.times > 1 and 2 * entry.times == total


def _times(cell: object, place: str) -> int:
    """A count may have its thousands set apart, as in 1,200 or 1.200."""
    digits = re.sub(r"(?<=\d)[,.\s](?=\d{3}\b)", "", as_cell(cell).strip())
    times = whole_number(digits, f"{place}: the count")
    if times < 0:
        raise InputError(f"{place}: the count must not be negative.")
    return times


def _text_file_entries(path: Path, columns: Columns) -> list[_Entry]:
    """Read TREC's topics or plain lines. Return an empty list if the file is a table."""
    if suffix(path) not in (*TEXT_SUFFIXES, ".xml"):
        return []
    content = read_text(path)
    if content.lstrip().startswith("<"):
        topics = [_Entry(str(path), id_, text) for id_, text in trec.tagged_topics(path)]
        if topics:
            return topics
    lines = [
        _Entry(f"{path}, line {number}", "", line)
        for number, line in enumerate(re.split(r"\r\n?|\n", content), start=1)
        if line.strip()
    ]
    is_tab_separated = all("\t" in line.text for line in lines)
    is_json_lines = all(re.match(r'\s*\{\s*"', line.text) for line in lines)
    if not lines or is_tab_separated or is_json_lines:
        return []
    first_cells = re.split("[,;|\t]", lines[0].text)
    if not columns.has("query", first_cells):
        return lines
    # The first line holds headings: a single one stands above plain lines, and several in a table.
    return lines[1:] if len(first_cells) == 1 else []
