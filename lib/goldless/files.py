"""Read users' text, CSV and JSON files, with errors that name the file and the place."""

import csv
import io
import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from goldless.errors import InputError


def read_text(path: Path) -> str:
    """Decode UTF-8, UTF-16 or UTF-32, with or without a byte order mark."""
    try:
        data = path.read_bytes()
        return data.decode(json.detect_encoding(data))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not Unicode text. Save it as UTF-8.") from error


def whole_number(value: object, place: str) -> int:
    """Accept 24, 24.0 and "24": spreadsheets and data frames write all three."""
    with suppress(ValueError):
        if (number := float(str(value))).is_integer():
            return int(number)
    raise InputError(f"{place} must be a whole number, not {value!r}.")


def read_table(path: Path, columns: list[str]) -> pd.DataFrame:
    """Read a CSV file as text, under the first line that names all of `columns`.

    Spreadsheets vary the separator and the headings' case, and add titles and empty rows.
    """
    text = read_text(path)
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=True)
        names: list[str] = []
        rows = []
        try:
            for row in ([cell.strip() for cell in cells] for cells in reader):
                if not names:
                    headings = [cell.lower() for cell in row]
                    names = headings if set(columns) <= set(headings) else []
                elif any(row[len(names) :]):
                    raise csv.Error("it has more cells than there are headings")
                elif any(row):
                    rows.append([(row + [""] * len(names))[names.index(c)] for c in columns])
        except csv.Error as error:
            if names:
                raise InputError(f"{path}, line {reader.line_num}: {error}.") from error
        if names:
            return pd.DataFrame(rows, columns=columns, dtype=str)
    raise InputError(f"{path} has no line with the headings {', '.join(columns)}.")


def read_json(path: Path) -> Any:
    return _parse(read_text(path), path, first_line=1)


def read_json_lines(path: Path) -> Iterator[tuple[int, Any]]:
    """Yield each line's number and value, blank lines aside."""
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        if line.strip():
            yield number, _parse(line, path, first_line=number)


def _parse(text: str, path: Path, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        place = f"line {first_line + error.lineno - 1}, column {error.colno}"
        raise InputError(f"{path}, {place}: not valid JSON ({error.msg}).") from error
    except RecursionError as error:
        raise InputError(f"{path}, line {first_line}: the JSON is nested too deeply.") from error
