"""The values of an option such as `--answers [NAME=]SOURCE`, which may be repeated."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from goldless.errors import InputError

FILE_LIKE = re.compile(r"\.(jsonl?|csv|tsv|txt|xlsx|parquet|gz)$", re.IGNORECASE)


@dataclass(frozen=True)
class FileColumn:
    """A source that is written FILE#COLUMN."""

    path: Path
    column: str


def by_name(values: object, flag: str, default_name: str) -> dict[str, Any]:
    """Return each source under its name.

    `values` is one source, a list of them, or a dictionary of them by name. A source becomes a
    `Path` or a `FileColumn` if it names one. Any text that is left is an address or a column's
    name. A table that has no name gets `default_name`.
    """
    if values is None or (isinstance(values, str) and not values):
        return {}
    if isinstance(values, Mapping):
        return {str(name): _parsed(source) for name, source in values.items()}
    is_several = isinstance(values, list | tuple) and not any(
        isinstance(v, Mapping) for v in values
    )
    sources: dict[str, Any] = {}
    for value in values if is_several else [values]:  # type: ignore[attr-defined]
        name, source = _name_and_source(value, flag, default_name)
        if name in sources:
            raise InputError(f"Two {flag} are called {name!r}. Name them, as NAME=SOURCE.")
        sources[name] = source
    return sources


def is_address(source: object) -> bool:
    return isinstance(source, str) and source.lower().startswith(("http://", "https://"))


def as_texts(sources: Mapping[str, Any]) -> dict[str, str] | None:
    """The sources as `by_name` takes them from any folder, or None if one is only in memory."""
    texts = {}
    for name, source in sources.items():
        if isinstance(source, FileColumn):
            texts[name] = f"{source.path.resolve()}#{source.column}"
        elif isinstance(source, Path):
            texts[name] = str(source.resolve())
        elif isinstance(source, str):
            texts[name] = source
        else:
            return None
    return texts


def _name_and_source(value: Any, flag: str, default_name: str) -> tuple[str, Any]:
    """Without "NAME=", a source is called after its file, column, model or function."""
    if isinstance(value, str) and "=" in value and not (_is_file(value) or is_address(value)):
        name, _, after_sign = value.partition("=")
        if not (name and after_sign):
            raise InputError(f"{flag} {value!r} needs text on both sides of its =.")
        return name, _parsed(after_sign)
    source = _parsed(value)
    if isinstance(source, Path):
        return source.stem, source
    if isinstance(source, FileColumn):
        return source.column, source
    if isinstance(source, str):
        return (source.partition("#")[2] if is_address(source) else source), source
    if callable(source):
        return getattr(source, "__name__", default_name).strip("<>"), source
    return default_name, source


def _parsed(source: Any) -> Any:
    if isinstance(source, PathLike):
        return Path(source).expanduser()
    if not isinstance(source, str) or is_address(source):
        return source
    if _names_a_file(source):
        return Path(source).expanduser()
    file, _, column = source.rpartition("#")
    if column and _names_a_file(file):
        return FileColumn(Path(file).expanduser(), column)
    return source


def _names_a_file(text: str) -> bool:
    return _is_file(text) or bool(FILE_LIKE.search(text))


def _is_file(text: str) -> bool:
    try:
        return Path(text).expanduser().is_file()
    except (OSError, RuntimeError):  # too long for a path, or no such home
        return False
