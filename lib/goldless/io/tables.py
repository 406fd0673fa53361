"""The one reader of users' tables: CSV, TSV, xlsx, Parquet, JSON and JSON Lines."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from goldless.errors import InputError
from goldless.io.columns import Columns
from goldless.io.files import MAX_BYTES, as_text, check_size, json_values, read_bytes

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
        return _from_objects(_json_objects(text, path), columns, unnest)
    return _from_separated(text, path, columns)


def frame_records(frame: Any, columns: Columns, unnest: Unnest | None = None) -> Iterator[Record]:
    """The same for a pandas DataFrame."""
    plain = frame.astype(object).where(frame.notna(), None).rename(columns=str)
    rows = enumerate(plain.to_dict("records"), start=1)
    return _from_objects(((f"The table, row {n}", row) for n, row in rows), columns, unnest)


def as_cell(value: object) -> str:
    """Return a JSON or spreadsheet value as the text that its author sees."""
    if isinstance(value, float):
        return "" if value != value else f"{value:.0f}" if value.is_integer() else repr(value)
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return "" if value is None else str(value)


def _json_objects(text: TextIO, path: Path) -> Iterator[tuple[str, Any]]:
    for line, value in json_values(text, path):
        place = f"{path}, line {line}" if line else str(path)
        if isinstance(value, list):
            yield from ((f"{place}, item {n}", item) for n, item in enumerate(value, start=1))
        else:
            yield place, value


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
    for outer in objects:
        for place, value in unnest(*outer) if unnest else [outer]:
            if not isinstance(value, dict):
                raise InputError(f'{place}: each record must be an object, as {{"name": "value"}}.')
            names = list(value)
            found = columns.find(names, place)
            yield place, {role: value[names[index]] for role, index in found.items()}


def _from_workbook(data: bytes, path: Path, columns: Columns, limit: int) -> Iterator[Record]:
    import openpyxl

    def rows(sheet: Any) -> Rows:
        sheet.reset_dimensions()  # some programs misstate them
        for number, cells in enumerate(sheet.iter_rows(), start=1):
            yield f"{path}, sheet {sheet.title!r}, row {number}", [_shown(cell) for cell in cells]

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
        yield from _under_header(rows(sheets[best]), -fits[best][2], columns)
    except (zipfile.BadZipFile, KeyError, ValueError, OSError, SyntaxError) as error:
        raise InputError(f"{path} is not a readable xlsx file. Save it as xlsx or CSV.") from error


def _shown(cell: Any) -> str:
    """A number formatted as 000 is shown with its leading zeros. Excel escapes control codes."""
    text = re.sub(r"_x(00[01][0-9A-F])_", lambda code: chr(int(code[1], 16)), as_cell(cell.value))
    padded = text.isdigit() and set(cell.number_format or "") == {"0"}
    return text.zfill(len(cell.number_format)) if padded else text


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


def _under_header(rows: Rows, header: int, columns: Columns) -> Iterator[Record]:
    for place, names in islice(rows, header, header + 1):
        found = columns.find(names, place)
        for place, cells in rows:
            if any(map(str.strip, cells[len(names) :])):
                raise InputError(
                    f"{place}: it has more cells than there are headings. "
                    "Put quotes around a cell that holds the separator."
                )
            if any(map(str.strip, cells)) and cells != names:
                cells += [""] * len(names)
                yield place, {role: cells[index] for role, index in found.items()}
