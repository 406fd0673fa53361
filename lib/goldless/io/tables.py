"""The one reader of users' tables: CSV, TSV, xlsx, Parquet, JSON and JSON Lines.

Whatever the format, a table is read as records. Each has a *place*, such as "FILE, line 3", for
error messages, and a value for each role that `Columns` found.
"""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import pandas as pd

from goldless.errors import InputError
from goldless.io.cells import from_workbook
from goldless.io.columns import Columns
from goldless.io.files import MAX_BYTES, as_path, as_text, check_size, json_values, read_bytes

Record = tuple[str, dict[str, Any]]  # its place, and its value for each role
Rows = Iterator[tuple[str, list[str]]]  # each row's place and cells
Unnest = Callable[[str, Any], Iterable[tuple[str, Any]]]
HEADER_WITHIN = 50  # rows from the top in which the header is looked for
SEPARATORS = ",;\t|"

_ZIP_SIGNATURE = b"PK\x03\x04"  # an xlsx file is a zip archive
_OLD_OFFICE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_PARQUET_SIGNATURE = b"PAR1"
_PARQUET_BATCH_ROWS = 100


def read_records(
    path: Path, columns: Columns, unnest: Unnest | None = None, limit: int = MAX_BYTES
) -> Iterator[Record]:
    """Yield a file's records in order. Cells are text, as typed; JSON values keep their types.

    The format is told from the content. `unnest` turns a nested JSON value, given with its place,
    into flat ones with theirs. `limit` is the most bytes that the file may have, once unpacked.
    """
    data = read_bytes(path, limit)
    if not data.strip():
        raise InputError(f"{path} is empty.")
    if is_workbook(data):
        return _sheet_records(sheet_rows(data, path, columns, limit), columns)
    if data.startswith(_OLD_OFFICE_SIGNATURE):
        raise InputError(f"{path} is in an old Office format. Save it as xlsx or CSV.")
    if not is_text(data):
        return _object_records(_parquet_objects(data, path, limit), columns, unnest)
    text = as_text(data, path)
    if _is_json(text, path):
        return _object_records(json_objects(text, path, columns), columns, unnest)
    return _csv_records(text, path, columns)


def is_workbook(data: bytes) -> bool:
    return data.startswith(_ZIP_SIGNATURE)


def is_text(data: bytes) -> bool:
    """Whether a file is in none of the binary formats that `read_records` knows."""
    is_parquet = data.startswith(_PARQUET_SIGNATURE) and data.endswith(_PARQUET_SIGNATURE)
    return not (is_parquet or is_workbook(data) or data.startswith(_OLD_OFFICE_SIGNATURE))


def frame_records(frame: Any, columns: Columns, unnest: Unnest | None = None) -> Iterator[Record]:
    """Yield the records of a pandas DataFrame, with None for a missing value."""
    plain_frame = frame.astype(object).where(frame.notna(), None).rename(columns=str)
    rows = _numbered("The table, row", plain_frame.to_dict("records"))
    return _object_records(rows, columns, unnest)


def read_path_or_table(
    source: object,
    name: str,
    columns: Columns,
    unnest: Unnest | None = None,
    limit: int = MAX_BYTES,
) -> Iterator[Record]:
    """Yield the records of `source`, which is a path, a DataFrame or a list of dictionaries.

    `name` is the argument by which the user passed it, for error messages.
    """
    if isinstance(source, pd.DataFrame):
        return frame_records(source, columns, unnest)
    if isinstance(source, list | tuple):
        return _object_records(_numbered(f"The {name}, item", source), columns, unnest)
    path = as_path(source, name, "a path, a DataFrame or a list of dictionaries")
    return read_records(path, columns, unnest, limit)


def _numbered(prefix: str, items: Iterable[Any], start: int = 1) -> Iterator[tuple[str, Any]]:
    """Give each item a place: the prefix and its number."""
    for number, item in enumerate(items, start):
        yield f"{prefix} {number}", item


# Formats whose rows name their own fields: JSON and Parquet.


def _object_records(
    objects: Iterable[tuple[str, Any]], columns: Columns, unnest: Unnest | None
) -> Iterator[Record]:
    """The roles are looked up again whenever an object's keys differ from the last one's."""
    if unnest:
        objects = (flat for place, nested in objects for flat in unnest(place, nested))
    keys: list[Any] = []
    positions: dict[str, int] = {}
    for place, value in objects:
        if not isinstance(value, dict):
            raise InputError(f'{place}: each record must be an object, as {{"name": "value"}}.')
        if not positions or keys != list(value):
            keys = list(value)
            positions = columns.find(list(map(str, keys)), place)
        yield place, {role: value[keys[index]] for role, index in positions.items()}


def _is_json(text: TextIO, path: Path) -> bool:
    first_character = text.read(4096).lstrip()[:1]
    text.seek(0)
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in (".json", ".jsonl"):
        return True
    return first_character in ("{", "[") and suffix not in (".csv", ".tsv")


def json_objects(text: TextIO, path: Path, columns: Columns) -> Iterator[tuple[str, Any]]:
    """Yield each line's value, or each item of a list, with its place."""
    for line, value in json_values(text, path):
        place = f"{path}, line {line}" if line else str(path)
        if isinstance(value, dict) and value:
            value = _unpack_pandas_json(value, columns)
        if isinstance(value, list):
            yield from _numbered(f"{place}, item", value)
        else:
            yield place, value


def _unpack_pandas_json(table: dict[str, Any], columns: Columns) -> Any:
    """Return the rows of a table that pandas wrote as one object. Any other is left as it is.

    The layouts are those of pandas' `orient`: "split", "columns", "index" and "list".
    """
    keys, values = list(table), list(table.values())
    is_split = {"columns", "data"} <= table.keys()
    if not (is_split or all(isinstance(value, dict | list) for value in values)):
        return table  # an ordinary record, as every line of JSON Lines is
    keys_are_headings = columns.count(keys) == len(columns.required)
    with suppress(ValueError, TypeError):  # columns of unequal lengths
        if is_split:
            rows = [
                dict(zip(map(str, table["columns"]), cells, strict=True)) for cells in table["data"]
            ]
            return _with_ids(table["index"], rows, columns) if "index" in table else rows
        if all(isinstance(value, dict) for value in values):
            inner_keys = list(dict.fromkeys(chain.from_iterable(values)))
            if keys_are_headings:  # {heading: {id: cell}}
                rows = [{key: table[key].get(id_) for key in keys} for id_ in inner_keys]
                return _with_ids(inner_keys, rows, columns)
            if columns.count([*inner_keys, "id"]) == len(columns.required):  # {id: {heading: cell}}
                return _with_ids(keys, values, columns)
        if keys_are_headings and len(keys) > 1 and all(isinstance(value, list) for value in values):
            return [dict(zip(keys, cells, strict=True)) for cells in zip(*values, strict=True)]
    return table


def _with_ids(index: list[Any], rows: list[dict[str, Any]], columns: Columns) -> list[Any]:
    """A row that has no id column takes its id from the table's index."""
    return [
        row if columns.has("id", list(row)) else {"id": id_} | row
        for id_, row in zip(index, rows, strict=True)
    ]


def _parquet_objects(data: bytes, path: Path, limit: int) -> Iterator[tuple[str, Any]]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    unpacked_bytes = 0
    try:
        file = pq.ParquetFile(io.BytesIO(data))
        for batch_number, batch in enumerate(file.iter_batches(_PARQUET_BATCH_ROWS)):
            unpacked_bytes += batch.nbytes
            check_size(path, unpacked_bytes, limit)
            first_row = _PARQUET_BATCH_ROWS * batch_number + 1
            yield from _numbered(f"{path}, row", batch.to_pylist(), first_row)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} is a damaged Parquet file. Save it again.") from error


# Formats with a header row: xlsx, CSV and TSV.


class _Header(NamedTuple):
    """A row that may be the header. Of two, the greater is the likelier."""

    required_roles: int  # how many of them it fills
    headings: int  # counted up to 2, since a row of one cell is more often a title
    negated_position: int  # so that the earlier row wins a tie

    @property
    def position(self) -> int:
        return -self.negated_position


def _likeliest_header(rows: Rows, columns: Columns) -> _Header:
    def can_be_heading(cell: str) -> bool:
        return cell in columns.chosen.values() or not re.search(f"[{SEPARATORS}]", cell)

    best = _Header(-1, 0, 0)
    with suppress(InputError):  # the wrong separator, or a fault that reading will report
        for position, (_, cells) in enumerate(islice(rows, HEADER_WITHIN)):
            if _is_blank(cells):
                continue
            headings = [cell if can_be_heading(cell) else "" for cell in cells]
            header = _Header(columns.count(headings), min(sum(map(bool, headings)), 2), -position)
            best = max(best, header)
            if header.required_roles == len(columns.required) and header.headings == 2:
                break
    return best


def _is_blank(cells: list[str]) -> bool:
    return not any(map(str.strip, cells))


def _records_below_header(
    rows: Rows, header_position: int, columns: Columns, allow_side_notes: bool = False
) -> Iterator[Record]:
    """Blank rows and repeats of the header are skipped.

    A cell with no heading is an error in text, where a stray separator has probably split a cell.
    In a workbook it is only a note beside the table, which `allow_side_notes` ignores.
    """
    header = next(islice(rows, header_position, None), None)
    if header is None:
        return
    header_place, headings = header
    positions = columns.find(headings, header_place)
    for place, cells in rows:
        if allow_side_notes:
            cells = cells[: len(headings)]
        elif not _is_blank(cells[len(headings) :]):
            raise InputError(
                f"{place}: it has more cells than there are headings. "
                "Put quotes around a cell that holds the separator."
            )
        if not _is_blank(cells) and cells != headings:
            padded = cells + [""] * len(headings)
            yield place, {role: padded[index] for role, index in positions.items()}


def _sheet_records(rows: Rows, columns: Columns) -> Iterator[Record]:
    top = list(islice(rows, HEADER_WITHIN))
    position = _likeliest_header(iter(top), columns).position
    return _records_below_header(chain(top, rows), position, columns, allow_side_notes=True)


def sheet_rows(data: bytes, path: Path, columns: Columns, limit: int) -> Rows:
    """The rows of the workbook's sheet whose header fits best."""
    import openpyxl

    def rows(sheet: Any) -> Rows:
        sheet.reset_dimensions()  # some programs misstate them
        for place, cells in _numbered(f"{path}, sheet {sheet.title!r}, row", sheet.iter_rows()):
            yield place, [from_workbook(cell) for cell in cells]

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_size(path, sum(member.file_size for member in archive.infolist()), limit)
        sheets = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets
        headers = [_likeliest_header(rows(sheet), columns) for sheet in sheets]
        complete = [
            sheet.title
            for sheet, header in zip(sheets, headers, strict=True)
            if header.required_roles == len(columns.required)
        ]
        if len(complete) > 1:
            raise InputError(f"{path}: the sheets {complete} all have these columns. Keep one.")
        yield from rows(sheets[headers.index(max(headers))])
    except (zipfile.BadZipFile, KeyError, ValueError, OSError, SyntaxError) as error:
        raise InputError(f"{path} is not a readable xlsx file. Save it as xlsx or CSV.") from error


def _csv_records(text: TextIO, path: Path, columns: Columns) -> Iterator[Record]:
    """Read with the separator whose header fits best."""
    rows = partial(csv_rows, text, path)
    headers = {separator: _likeliest_header(rows(separator), columns) for separator in SEPARATORS}

    # Some collections come as TSV with no header, in which each line begins with an id.
    _, first_row = next(rows("\t", quoted=False), ("", []))
    begins_with_data = len(first_row) == len(columns.headless) > 1 and is_like_an_id(first_row[0])
    if begins_with_data and headers["\t"].required_roles < len(columns.required):
        quoted = not _tsv_quotes_are_text(text, path, 0, len(first_row))
        with_header = chain([(str(path), list(columns.headless))], rows("\t", quoted=quoted))
        return _records_below_header(with_header, 0, columns)

    separator = max(headers, key=lambda candidate: headers[candidate])
    position = headers[separator].position
    _, headings = next(islice(rows(separator), position, None), ("", []))
    if separator == "\t" and _tsv_quotes_are_text(text, path, position, len(headings)):
        return _records_below_header(rows(separator, quoted=False), position, columns)
    spaced = len(headings) > 1 and all(heading.startswith(" ") for heading in headings[1:])
    return _records_below_header(rows(separator, spaced=spaced), position, columns)


def is_like_an_id(cell: str) -> bool:
    """One word with a digit in it."""
    return bool(re.fullmatch(r"\S*\d\S*", cell))


def csv_rows(
    text: TextIO, path: Path, separator: str, quoted: bool = True, spaced: bool = False
) -> Rows:
    """Read `text` from its start. `spaced` says that a space follows every separator."""
    csv.field_size_limit(MAX_BYTES)
    text.seek(0)
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    reader = csv.reader(
        text, delimiter=separator, quoting=quoting, skipinitialspace=spaced, strict=True
    )
    line = 1  # on which the row begins
    try:
        for cells in reader:
            yield f"{path}, line {line}", cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {line}: a quoted cell is not closed properly ({error}). "
            'Double each " inside a cell.'
        ) from error


def _tsv_quotes_are_text(text: TextIO, path: Path, header_position: int, width: int) -> bool:
    """Whether the quotes in a TSV file are ordinary characters, and enclose no cells.

    They are if every line has `width` cells as it stands, and reading the quotes as CSV does would
    fail or join lines.
    """

    def row_widths(quoted: bool) -> Counter[int]:
        rows = islice(csv_rows(text, path, "\t", quoted), header_position, None)
        return Counter(len(cells) for _, cells in rows if any(cells))

    line_widths = row_widths(quoted=False)
    if set(line_widths) != {width}:
        return False
    try:
        return row_widths(quoted=True).total() < line_widths.total()
    except InputError:
        return True
