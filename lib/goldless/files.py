"""Read users' text and JSON files, with errors that name the file and the place."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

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
