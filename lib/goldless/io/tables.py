"""The one reader of users' tables: CSV, TSV, xlsx, Parquet, JSON and JSON Lines."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

import pandas as pd

from goldless.errors import InputError
from goldless.io.cells import from_workbook
from goldless.io.columns import Columns
from goldless.io.files import MAX_BYTES, as_path, as_text, check_size, json_values, read_bytes

Record = tuple[str, dict[str, Any]]  # its place, as "FILE, line 3", and its value for each role
Rows = Iterator[tuple[str, list[str]]]
Unnest = Callable[[str, Any], Iterable[tuple[str, Any]]]
HEADER_WITHIN = 50  # rows
SEPARATORS = ",;\t|"


def read_records(
    path: Path, columns: Columns, unnest: Unnest | None = None, limit: int = MAX_BYTES
) -> Iterator[Record]:
    """Yield the records in order. Cells are text, as typed; JSON values keep their types.

    `unnest` turns a JSON value, given with its place, into flat ones.
    """
    data = read_bytes(path, limit)
    if not data.strip():
        raise InputError(f"{path} is empty.")
    if data.startswith(b"PK\x03\x04"):
        return _from_workbook(data, path, columns, limit)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{path} is in an old Office format. Save it as xlsx or CSV.")
    if data.startswith(b"PAR1") and data.endswith(b"PAR1"):
        return _from_objects(_parquet_rows(data, path, limit), columns, unnest)
    text = as_text(data, path)
    opening = text.read(4096).lstrip()[:1]
    text.seek(0)
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in (".json", ".jsonl") or (opening in ("{", "[") and suffix not in (".csv", ".tsv")):
        return _from_objects(_json_objects(text, path, columns), columns, unnest)
    return _from_separated(text, path, columns)


def frame_records(frame: Any, columns: Columns, unnest: Unnest | None = None) -> Iterator[Record]:
    """The same for a pandas DataFrame."""
    plain = frame.astype(object).where(frame.notna(), None).rename(columns=str)
    rows = enumerate(plain.to_dict("records"), start=1)
    return _from_objects(((f"The table, row {n}", row) for n, row in rows), columns, unnest)


def given_records(
    source: object,
    name: str,
    columns: Columns,
    unnest: Unnest | None = None,
    limit: int = MAX_BYTES,
) -> Iterator[Record]:
    """The same for what a caller passed as `name`: a path, a DataFrame or a list of objects."""
    if isinstance(source, pd.DataFrame):
        return frame_records(source, columns)
    if isinstance(source, list | tuple):
        items = ((f"The {name}, item {n}", item) for n, item in enumerate(source, start=1))
        return _from_objects(items, columns, unnest)
    path = as_path(source, name, "a path, a DataFrame or a list of dictionaries")
    return read_records(path, columns, unnest, limit)


def _json_objects(text: TextIO, path: Path, columns: Columns) -> Iterator[tuple[str, Any]]:
    for line, value in json_values(text, path):
        place = f"{path}, line {line}" if line else str(path)
        if isinstance(value, dict) and value:
            value = _data_frame(value, columns)
        if isinstance(value, list):
            yield from ((f"{place}, item {n}", item) for n, item in enumerate(value, start=1))
        else:
            yield place, value


def _data_frame(value: dict[str, Any], columns: Columns) -> Any:
    """Return the rows of a table that pandas wrote as one object. Any other is left as it is."""
    parts, names = list(value.values()), list(value)
    is_split = {"columns", "data"} <= value.keys()
    if not (is_split or all(isinstance(part, dict | list) for part in parts)):
        return value  # an ordinary record, as every line of JSON Lines is
    by_column = columns.count(names) == len(columns.required)
    with suppress(ValueError, TypeError):  # columns of unequal lengths
        if is_split:
            rows = [dict(zip(map(str, value["columns"]), r, strict=True)) for r in value["data"]]
            return _keyed(value["index"], rows, columns) if "index" in value else rows
        if all(isinstance(part, dict) for part in parts):
            inner = list(dict.fromkeys(chain.from_iterable(parts)))
            if by_column:
                return _keyed(inner, [{n: value[n].get(k) for n in names} for k in inner], columns)
            if columns.count([*inner, "id"]) == len(columns.required):
                return _keyed(names, parts, columns)
        if by_column and len(names) > 1 and all(isinstance(part, list) for part in parts):
            return [dict(zip(names, row, strict=True)) for row in zip(*parts, strict=True)]
    return value


def _keyed(keys: list[Any], rows: list[dict[str, Any]], columns: Columns) -> list[dict[str, Any]]:
    """The index is the id, unless a column is."""
    pairs = zip(keys, rows, strict=True)
    return [row if columns.has("id", list(row)) else {"id": key} | row for key, row in pairs]


def _parquet_rows(data: bytes, path: Path, limit: int) -> Iterator[tuple[str, Any]]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file, size = pq.ParquetFile(io.BytesIO(data)), 0
        for first, batch in enumerate(file.iter_batches(100)):
            check_size(path, size := size + batch.nbytes, limit)
            for number, row in enumerate(batch.to_pylist(), start=100 * first + 1):
                yield f"{path}, row {number}", row
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} is a damaged Parquet file. Save it again.") from error


def _from_objects(
    objects: Iterable[tuple[str, Any]], columns: Columns, unnest: Unnest | None
) -> Iterator[Record]:
    names: list[Any] = []
    found: dict[str, int] = {}
    for outer in objects:
        for place, value in unnest(*outer) if unnest else [outer]:
            if not isinstance(value, dict):
                raise InputError(f'{place}: each record must be an object, as {{"name": "value"}}.')
            if not found or names != list(value):
                names = list(value)
                found = columns.find(list(map(str, names)), place)
            yield place, {role: value[names[index]] for role, index in found.items()}


def _from_workbook(data: bytes, path: Path, columns: Columns, limit: int) -> Iterator[Record]:
    import openpyxl

    def rows(sheet: Any) -> Rows:
        sheet.reset_dimensions()  # some programs misstate them
        for number, cells in enumerate(sheet.iter_rows(), start=1):
            yield f"{path}, sheet {sheet.title!r}, row {number}", [*map(from_workbook, cells)]

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_size(path, sum(member.file_size for member in archive.infolist()), limit)
        sheets = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets
        fits = [_fit(rows(sheet), columns) for sheet in sheets]
        whole = [
            s.title for s, fit in zip(sheets, fits, strict=True) if fit[0] == len(columns.required)
        ]
        if len(whole) > 1:
            raise InputError(f"{path}: the sheets {whole} all have these columns. Keep one.")
        best = fits.index(max(fits))
        yield from _under_header(rows(sheets[best]), -fits[best][2], columns, side_notes=True)
    except (zipfile.BadZipFile, KeyError, ValueError, OSError, SyntaxError) as error:
        raise InputError(f"{path} is not a readable xlsx file. Save it as xlsx or CSV.") from error


def _from_separated(text: TextIO, path: Path, columns: Columns) -> Iterator[Record]:
    csv.field_size_limit(MAX_BYTES)

    def rows(separator: str, quoted: bool = True, spaced: bool = False) -> Rows:
        text.seek(0)
        quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
        reader, line = (
            csv.reader(
                text, delimiter=separator, quoting=quoting, skipinitialspace=spaced, strict=True
            ),
            1,
        )
        try:
            for cells in reader:
                yield f"{path}, line {line}", cells
                line = reader.line_num + 1
        except csv.Error as error:
            raise InputError(
                f"{path}, line {line}: a quoted cell is not closed properly ({error}). "
                'Double each " inside a cell.'
            ) from error

    fits = [_fit(rows(separator), columns) for separator in SEPARATORS]
    _, first = next(rows("\t", quoted=False), ("", []))
    is_data = len(first) == len(columns.headless) > 1 and re.fullmatch(r"\S*\d\S*", first[0])
    if is_data and fits[SEPARATORS.index("\t")][0] < len(columns.required):
        plain = _is_plain_tsv(rows("\t", quoted=False), rows("\t"), 0, len(first))
        named = chain([(str(path), list(columns.headless))], rows("\t", quoted=not plain))
        return _under_header(named, 0, columns)
    separator, header = SEPARATORS[fits.index(max(fits))], -max(fits)[2]
    _, names = next(islice(rows(separator), header, None), ("", []))
    if separator == "\t" and _is_plain_tsv(
        rows(separator, quoted=False), rows(separator), header, len(names)
    ):
        return _under_header(rows(separator, quoted=False), header, columns)
    spaced = len(names) > 1 and all(name.startswith(" ") for name in names[1:])
    return _under_header(rows(separator, spaced=spaced), header, columns)


def _is_plain_tsv(plain: Rows, quoted: Rows, header: int, width: int) -> bool:
    """Quotes are text if they would break or join rows, and every line is whole without them."""
    widths = Counter(len(cells) for _, cells in islice(plain, header, None) if any(cells))
    try:
        return (
            set(widths) == {width}
            and sum(any(c) for _, c in islice(quoted, header, None)) < widths[width]
        )
    except InputError:
        return True


def _fit(rows: Rows, columns: Columns) -> tuple[int, int, int]:
    """Score the likeliest header: its required columns, its width, and its position negated."""
    fits = [(-1, 0, 0)]
    with suppress(InputError):  # the wrong separator, or a fault that reading will report
        for position, (_, cells) in enumerate(islice(rows, HEADER_WITHIN)):
            if any(map(str.strip, cells)):
                chosen = columns.chosen.values()
                names = [
                    c if c in chosen or not re.search(f"[{SEPARATORS}]", c) else "" for c in cells
                ]
                wide = min(sum(map(bool, names)), 2)  # a title of one word is seldom the header
                fits.append((columns.count(names), wide, -position))
                if fits[-1][:2] == (len(columns.required), 2):
                    break
    return max(fits)


def _under_header(
    rows: Rows, header: int, columns: Columns, side_notes: bool = False
) -> Iterator[Record]:
    """In a workbook, no separator can have split a cell: one with no heading is a side note."""
    for place, names in islice(rows, header, header + 1):
        found = columns.find(names, place)
        for place, cells in rows:
            if side_notes:
                cells = cells[: len(names)]
            elif any(map(str.strip, cells[len(names) :])):
                raise InputError(
                    f"{place}: it has more cells than there are headings. "
                    "Put quotes around a cell that holds the separator."
                )
            if any(map(str.strip, cells)) and cells != names:
                cells += [""] * len(names)
                yield place, {role: cells[index] for role, index in found.items()}
