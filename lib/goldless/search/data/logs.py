"""Read a log of real queries: plain lines, TREC's topics, any table, or a Python collection."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from typing import Any, NamedTuple

from goldless.errors import InputError
from goldless.io.cells import as_cell
from goldless.io.columns import Columns
from goldless.io.files import as_path, whole_number
from goldless.io.storage import digest
from goldless.io.tables import Record, read_path_or_table
from goldless.search.data import log_files
from goldless.search.data.log_files import Findings

QUERY_HEADINGS = (
    "q search_term search_terms search_query query_text top_queries question keyword keywords"
)
COLUMNS = Columns(
    {
        # In User Behavior Insights, `query` is the request that was sent for `user_query`.
        "query": f"user_query | query | {QUERY_HEADINGS} | text",
        "query_id": "qid topic_id | id",
    },
    required=("query",),
)
# For a log whose frequent queries count for more. A row may then say how often it was asked.
COUNT_HEADINGS = "frequency freq n searches total_searches search_count event_count | impressions"
COUNTED_COLUMNS = replace(COLUMNS, synonyms=COLUMNS.synonyms | {"count": COUNT_HEADINGS})
MAX_CHARACTERS = 2000
# What analytics tools write for searches whose words they did not keep.
_PLACEHOLDER = re.compile(r"\((not set|not provided|other|none)\)|<empty search>", re.I)


class _Entry(NamedTuple):
    """One query, as the log has it."""

    id: str  # empty if the log gives none
    text: str
    times: int = 1


def read(source: object, columns: Columns = COLUMNS) -> tuple[dict[str, str], int]:
    """Return the distinct queries by id, and the number of queries with repeats counted."""
    queries, counts = read_counted(source, columns)
    return queries, sum(counts.values())


def read_counted(
    source: object, columns: Columns, notes: list[str] | None = None
) -> tuple[dict[str, str], dict[str, int]]:
    """Return the distinct queries by id, and how often each was asked.

    Queries that differ only in case or spacing are repeats. The log's ids are kept if they tell
    the distinct queries apart. Otherwise an id is a hash of the text, which stays as the log grows.
    `notes` gains a sentence on what was set aside, and one on each guess about the layout.
    """
    distinct: dict[str, tuple[str, str]] = {}  # text without case -> its first id and spelling
    counts: Counter[str] = Counter()
    for entry in _entries(source, columns, [] if notes is None else notes):
        distinct.setdefault(entry.text.casefold(), (entry.id, entry.text))
        counts[entry.text.casefold()] += entry.times
    if not distinct:
        name = source if isinstance(source, str | PathLike) else "The log"
        raise InputError(f"{name} holds no query.")
    ids = [id_ for id_, _ in distinct.values()]
    if "" in ids or len(set(ids)) < len(ids):  # ids that repeat are those of users or visits
        ids = [f"q{digest(key)[:10]}" for key in distinct]
    texts = [text for _, text in distinct.values()]
    return dict(zip(ids, texts, strict=True)), dict(zip(ids, counts.values(), strict=True))


def _entries(source: object, columns: Columns, notes: list[str]) -> list[_Entry]:
    """A bad entry is set aside. If most are bad, the log was misread, and is refused."""
    findings = Findings()
    entries = []
    for place, record in _records(source, columns, findings):
        try:
            entry = _entry(place, record, "count" in columns.synonyms)
        except InputError as error:
            findings.faults.append(str(error))
        else:
            entries.append(entry)
    if len(findings.faults) > len(entries):
        raise InputError(findings.faults[0])
    total = sum(entry.times for entry in entries)
    entries = [entry for entry in entries if entry.text and not _is_total_row(entry, total)]
    placeholders = [entry.text for entry in entries if _PLACEHOLDER.fullmatch(entry.text)]

    notes += findings.assumptions
    headings = columns.roles_by_heading or {}
    if rivals := [name for name in headings if not headings[name] and columns.has("query", [name])]:
        notes.append(
            f"The log's queries are taken from {columns.headings_by_role['query']!r}, and not from "
            f"{rivals[0]!r}. --column query=NAME chooses."
        )
    if findings.faults:
        count = len(findings.faults)
        notes.append(f"Set aside from the log: {count:,}, such as {findings.faults[0]}")
    if placeholders:
        notes.append(f"Rows that hold no query: {len(placeholders):,}, such as {placeholders[0]}.")
    return [entry for entry in entries if entry.times and not _PLACEHOLDER.fullmatch(entry.text)]


def _records(source: object, columns: Columns, findings: Findings) -> Iterable[Record]:
    if isinstance(source, str | PathLike):
        return log_files.read(as_path(source, "queries"), columns, findings)
    if isinstance(source, Mapping):
        source = [{"query_id": id_, "query": text} for id_, text in source.items()]
    if isinstance(source, Iterable) and getattr(source, "ndim", 1) == 1:
        items = [(f"The queries, item {number}", item) for number, item in enumerate(source, 1)]
        return log_files.from_values(items, columns, findings)
    return read_path_or_table(source, "queries", columns)


def _entry(place: str, record: dict[str, Any], is_counted: bool) -> _Entry:
    query = record["query"]
    if isinstance(query, list | dict) or re.fullmatch(r'\s*\{\s*".*\}\s*', str(query), re.S):
        raise InputError(
            f"{place}: the query must be text, not JSON. If another column has what was typed, "
            "name it with --column query=NAME."
        )
    text = " ".join(as_cell(query).rstrip("\0").split())
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{place}: a query has over {MAX_CHARACTERS:,} characters.")
    if "\ufffd" in text or "\0" in text:
        raise InputError(f"{place}: it has bytes that are not text.")
    times = _times(record["count"], place) if is_counted and text and "count" in record else 1
    return _Entry(as_cell(record.get("query_id")).strip(), text, times)


def _is_total_row(entry: _Entry, total: int) -> bool:
    """A spreadsheet's sum of the counts, which would pass for the commonest query by far."""
    if re.fullmatch(r"(grand )?totals?:?", entry.text, re.I):  # which may count hidden rows too
        return entry.times > 1 and 2 * entry.times >= total
    return "total" in entry.text.casefold() and entry.times > 1 and 2 * entry.times == total


def _times(cell: object, place: str) -> int:
    """A count may have its thousands set apart, as in 1,200 or 1.200."""
    digits = re.sub(r"(?<=\d)[,.\s](?=\d{3}\b)", "", as_cell(cell).strip())
    times = whole_number(digits, f"{place}: the count")
    if times < 0:
        raise InputError(f"{place}: the count must not be negative.")
    return times
