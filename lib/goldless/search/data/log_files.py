"""Tell how a file of real queries is laid out, and read its records.

A log is written by a busy server or exported by an analytics tool, so unlike other tables it may
lack headings, hold several tables, or have a few broken lines. Those are set aside, and counted.
"""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from goldless.errors import InputError
from goldless.io import tables
from goldless.io.columns import Columns
from goldless.io.files import MAX_BYTES, as_text, parse_json, read_bytes
from goldless.io.tables import Record
from goldless.search.data import trec
from goldless.search.data.corpora import suffix

TEXT_SUFFIXES = ("", ".txt", ".log", ".text")  # of files that may hold one query on each line
_COUNT = re.compile(r" *\d[\d,. ]*")
_NUMBERING = re.compile(r" *[a-zA-Z]{0,2}[-_]?\d+")  # as "7" or "q7", but not "iphone15"
_COUNTED_LINE = re.compile(r"(?= {0,6}\d{7}| +\d) *(\d+) (.*)")  # as `sort | uniq -c` writes
_ALSO_QUERIES = ("keyword", "keywords", "question", "text", "q")  # headings that people search for
_PSQL_RULE = re.compile(r"^(?:-+\+[-+]+|\(\d+ rows?\))(?=\r?$)", re.M)
_NEARLY_ALL = 0.9
Row = tuple[str, list[str]]  # its place, and its cells


@dataclass
class Findings:
    """What the user should know of a log: the entries that were set aside, and what was assumed."""

    faults: list[str] = field(default_factory=list)  # each is "PLACE: CAUSE."
    assumptions: list[str] = field(default_factory=list)


def read(path: Path, columns: Columns, findings: Findings) -> list[Record]:
    """Each record has a `query`, and may have a `query_id` and a `count`."""
    data = read_bytes(path)
    if tables.is_workbook(data):
        rows = list(tables.sheet_rows(data, path, columns, MAX_BYTES))
        return _from_rows(rows, columns, findings, is_plain=False, allow_side_notes=True)
    if not tables.is_text(data):
        return list(tables.read_records(path, columns))
    text = _PSQL_RULE.sub("", _decoded(data, path))
    lines = [
        (f"{path}, line {number}", line)
        for number, line in enumerate(re.split(r"\r\n?|\n", text), start=1)
    ]
    written = [(place, line) for place, line in lines if line.strip()]
    if not written:
        raise InputError(f"{path} is empty.")
    is_json_lines = _most([bool(re.match(r'\s*\{\s*"', line)) for _, line in written])
    is_array = suffix(path) != ".csv" and re.fullmatch(r'\s*\[\s*["{].*["}]\s*\]\s*', text, re.S)
    if suffix(path) in (".json", ".jsonl", ".ndjson") or is_json_lines or is_array:
        return from_values(_json_values(text, written, path, columns, findings), columns, findings)
    if text.lstrip().startswith("<") and (topics := list(trec.tagged_topics(path))):
        return [(str(path), {"query_id": id_, "query": query}) for id_, query in topics]
    is_indented = any(line.startswith(" ") for _, line in written)
    if is_indented and all(matches := [_COUNTED_LINE.fullmatch(line) for _, line in written]):
        findings.assumptions.append("The number that begins each of the log's lines is its count.")
        counted = zip(written, filter(None, matches), strict=True)
        return [(place, {"count": match[1], "query": match[2]}) for (place, _), match in counted]
    rows = _rows(text, lines, path, columns, findings)
    return _from_rows(rows, columns, findings, is_plain=suffix(path) in TEXT_SUFFIXES)


def _decoded(data: bytes, path: Path) -> str:
    """In a log that has UTF-8, a line that is not gets U+FFFD, and spoils no other."""
    text = data.decode("utf-8-sig", "replace")
    odd_lines = [line for line in text.split("\n") if not line.isascii() or "\0" in line]
    broken = sum("\ufffd" in line or "\0" in line for line in odd_lines)
    if 10 * broken <= 9 * len(odd_lines) and b"\0" not in data[:8]:  # which UTF-16 would have
        return text
    try:
        return as_text(data, path).read()
    except InputError:
        if 2 * broken > text.count("\n"):
            raise
        return text


def _most(tests: list[bool]) -> bool:
    """Whether nearly all of these hold, or of three and more, all but one."""
    return sum(tests) >= min(_NEARLY_ALL * len(tests), max(len(tests) - 1, 2))


# JSON


def _json_values(
    text: str, lines: list[tuple[str, str]], path: Path, columns: Columns, findings: Findings
) -> list[tuple[str, Any]]:
    """The values of one JSON document, or else of those lines that are JSON."""
    try:
        return list(tables.json_objects(io.StringIO(text, newline=None), path, columns))
    except InputError:
        if not _most([line.startswith("{") for _, line in lines]):
            raise
    values = []
    for place, line in lines:
        try:
            values.append((place, parse_json(line, path)))
        except InputError:
            findings.faults.append(f"{place}: it is not valid JSON.")
    return values


def from_values(
    values: list[tuple[str, Any]], columns: Columns, findings: Findings
) -> list[Record]:
    """Read texts, objects, or a search server's hits, each given with its place."""
    records = []
    positions_by_keys: dict[tuple[Any, ...], dict[str, int]] = {}
    for place, value in _without_hits(values):
        if isinstance(value, dict):
            keys = tuple(value)
            if keys not in positions_by_keys:
                try:
                    positions_by_keys[keys] = columns.find(list(map(str, keys)), place)
                except InputError as error:
                    findings.faults.append(str(error))
                    continue
            positions, cells = positions_by_keys[keys], list(value.values())
            records.append((place, {role: cells[index] for role, index in positions.items()}))
        else:
            records.append((place, {"query": value}))
    return records


def _without_hits(values: list[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    """A log that is kept in an index comes out as a reply, or as hits, round each `_source`."""
    for place, value in values:
        match value:
            case {"hits": {"hits": list(hits)}}:
                yield from _without_hits([(f"{place}, hit {n}", h) for n, h in enumerate(hits, 1)])
            case {"_source": dict(source)}:
                yield place, source
            case _:
                yield place, value


# Rows of cells


def _rows(
    text: str, lines: list[tuple[str, str]], path: Path, columns: Columns, findings: Findings
) -> list[Row]:
    """Split by the separator that gives headings, or else two even columns, or else not at all."""
    by_separator = {
        separator: _split(text, lines, path, separator)
        for separator in tables.SEPARATORS
        if separator in text
    }
    is_plain = suffix(path) in TEXT_SUFFIXES
    for rows, faults in by_separator.values():
        position = _heading_position(rows, columns, is_plain)
        if position is not None and len(rows[position][1]) > 1:
            findings.faults += faults
            return rows
    for separator, (rows, faults) in by_separator.items():
        filled = [cells for _, cells in rows if any(cells)]
        # In plain lines, "world cup, 2018" is a query, and "world cup,18" has a count.
        ends_in_counts = f"{separator} " not in text and _most(
            [bool(_COUNT.fullmatch(cells[-1])) for cells in filled]
        )
        is_table = _most([len(cells) > 1 for cells in filled])
        if filled and is_table and (separator == "\t" or ends_in_counts or not is_plain):
            findings.faults += faults
            return rows
    if not is_plain:
        with suppress(InputError):  # one column, in which a comma may have been left unquoted
            rows = list(tables.csv_rows(io.StringIO(text, newline=""), path, ","))
            return [(place, [",".join(cells)]) for place, cells in rows]
    return [(place, [line]) for place, line in lines]


def _split(
    text: str, lines: list[tuple[str, str]], path: Path, separator: str
) -> tuple[list[Row], list[str]]:
    """The rows, and the faults. If a quote is never closed, each line is read by itself."""

    def rows_of(part: str) -> list[Row]:
        return list(tables.csv_rows(io.StringIO(part, newline=""), path, separator, spaced=True))

    with suppress(InputError):
        rows = rows_of(text)
        if separator != "\t" or not any("\t" in cell for _, cells in rows for cell in cells):
            return rows, []
    rows, faults = [], []
    for place, line in lines:
        if separator == "\t":  # most programs that write tabs quote nothing
            rows.append((place, line.split(separator)))
            continue
        try:
            rows += [(place, cells) for _, cells in rows_of(line)]
        except InputError:
            faults.append(f"{place}: a quoted cell is not closed.")
    return rows, faults


def _heading_position(rows: list[Row], columns: Columns, is_plain: bool) -> int | None:
    """The row that names the query's column. A query such as "keywords" must not pass for it.

    `is_plain` says that the file's name promises lines of text, and no table.
    """
    is_report = _is_report(rows)
    written = [
        (position, cells)
        for position, (_, cells) in enumerate(rows)
        if any(map(str.strip, cells)) and not (is_report and cells[0].startswith("#"))
    ]
    lone_headings = []
    for index, (position, cells) in enumerate(
        written[: None if is_report else tables.HEADER_WITHIN]
    ):
        if not columns.has("query", cells):
            continue
        filled = [cell.strip().casefold() for cell in cells if cell.strip()]
        if len(filled) > 1:
            below = [len(others) > 1 for _, others in written[index + 1 :]]
            numbers = [bool(re.search(r"\d", cell)) for cell in cells]
            above = [bool(re.search(r"\d", cell)) for cell in written[index - 1][1]]
            is_table = all(below) if index else _most(below)
            is_like_the_row_above = index > 0 and any(numbers) and above == numbers
            if not is_like_the_row_above and (is_table or not is_plain):
                return position
        else:
            is_surely_a_heading = bool(columns.chosen) or filled[0] not in _ALSO_QUERIES
            if index == 0 or is_report or (is_surely_a_heading and not is_plain):
                lone_headings.append(position)
    return lone_headings[0] if lone_headings else None


def _is_report(rows: list[Row]) -> bool:
    """Google Analytics opens with a ruled comment, and may put several tables under comments."""
    return bool(rows) and "".join(rows[0][1]).startswith("# --")


def _from_rows(
    rows: list[Row],
    columns: Columns,
    findings: Findings,
    is_plain: bool,
    allow_side_notes: bool = False,
) -> list[Record]:
    position = _heading_position(rows, columns, is_plain)
    filled = [(place, cells) for place, cells in rows if any(map(str.strip, cells))]
    if not filled:
        return []
    headings: list[str] = []
    if position is None:
        positions = _guess_positions(filled, columns, findings)
        width = len(positions)
    else:
        place, headings = rows[position]
        positions, width = columns.find(headings, place), len(headings)
        above = [cells for _, cells in rows[:position] if any(cells) and cells[0][:1] != "#"]
        if above and not _is_report(rows):
            findings.assumptions.append(f"{place} holds the headings, so no row above it is read.")
        filled = _first_table(rows[position + 1 :]) if _is_report(rows) else rows[position + 1 :]
    records = []
    for place, cells in filled:
        record = {role: [*cells, *[""] * width][index] for role, index in positions.items()}
        if cells == headings or not record["query"].strip():
            continue
        if any(map(str.strip, cells[width:])) and not allow_side_notes:
            findings.faults.append(f"{place}: it has more cells than the other rows.")
        else:
            records.append((place, record))
    return records


def _first_table(rows: list[Row]) -> list[Row]:
    """A report's table ends at a comment, or at the next table's headings after an empty row."""
    is_after_a_gap = False
    for position, (_, cells) in enumerate(rows):
        filled = [cell for cell in cells if cell.strip()]
        are_headings = len(filled) > 1 and not any(map(_COUNT.fullmatch, filled))
        if re.match("#( |$)", "".join(cells)) or (is_after_a_gap and are_headings):
            return rows[:position]
        is_after_a_gap = not filled
    return rows


def _guess_positions(rows: list[Row], columns: Columns, findings: Findings) -> dict[str, int]:
    """With no headings, rows are a query alone, a query and its count, or an id and a query."""
    place, first = rows[0]
    if not columns.chosen and _most([not any(cells[1:]) for _, cells in rows]):
        return {"query": 0}
    roles = _roles_of_two_columns(rows) if len(first) == 2 and not columns.chosen else []
    if not roles:
        columns.find(first, place)  # which says what is missing, and how to name it
        raise InputError(f"{place}: put the headings in the first row.")
    findings.assumptions.append(
        f"The log has no headings, so its columns are taken as {' and '.join(roles)}. "
        "If that is wrong, add a first line that names them."
    )
    return {role: position for position, role in enumerate(roles)}


def _roles_of_two_columns(rows: list[Row]) -> list[str]:
    """Return an empty list if the cells do not tell."""
    _, (left, right) = rows[0]
    ends_in_counts = _most([bool(_COUNT.fullmatch(cells[-1])) for _, cells in rows])
    is_numbered = _most([bool(_NUMBERING.fullmatch(cells[0])) for _, cells in rows])
    if ends_in_counts and not is_numbered:
        return ["query", "count"] if _COUNT.fullmatch(right) else []
    return ["query_id", "query"] if tables.is_like_an_id(left) else []
