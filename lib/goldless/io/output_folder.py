"""A tool's output folder. It replaces only what the tool wrote, and keeps CSV cells as text."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock, Timeout

from goldless.errors import InputError
from goldless.io.files import as_path, read_json
from goldless.io.storage import file_digest, name_for_copy, write_files
from goldless.progress import tell

FORMAT = 1
LEDGER = ".goldless.json"  # which tool wrote which files, with their hashes
LOCK = ".goldless.lock"
FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")
REPORT = ["report.ipynb", "report.html"]


def guarded(cell: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell


def unguarded(cell: str) -> str:
    return cell.removeprefix("'") if FORMULA.match(cell) else cell


def as_csv(table: pd.DataFrame, for_excel: bool = False) -> bytes:
    """Excel needs a byte order mark to read UTF-8, so a file beyond ASCII gets one."""
    safe = table.copy()
    for column in safe.select_dtypes(include=["object", "string"]):
        safe[column] = pd.Series(map(guarded, safe[column]), safe.index, object)
    ending = "\r\n" if for_excel else "\n"
    text = safe.to_csv(index=False, float_format="%.6g", lineterminator=ending)
    return text.encode("utf-8-sig" if for_excel and not text.isascii() else "utf-8")


def as_json(value: object) -> bytes:
    return json.dumps(value, indent=1, ensure_ascii=False, allow_nan=False).encode() + b"\n"


def tool_of(path: str | Path) -> str | None:
    """Which tool's results a folder holds, if any."""
    ledger = as_path(path, "The folder") / LEDGER
    record = read_json(ledger) if ledger.is_file() else None
    return record.get("tool") if isinstance(record, dict) else None


class Folder:
    def __init__(self, path: str | Path, tool: str) -> None:
        self.path, self.tool = as_path(path, "out"), tool

    def _written(self) -> dict[str, str]:
        if not (self.path / LEDGER).is_file():
            return {}
        ledger = read_json(self.path / LEDGER)
        if not isinstance(ledger, dict) or ledger.get("format") != FORMAT:
            raise InputError(f"{self.path / LEDGER} has an unknown format. Upgrade goldless.")
        if ledger["tool"] != self.tool:
            raise InputError(
                f"{self.path} holds the results of goldless {ledger['tool']}. Choose another "
                "folder."
            )
        inside = self.path.resolve()
        return {
            n: h
            for n, h in ledger["files"].items()
            if (inside / n).resolve().is_relative_to(inside)
        }

    def summary(self) -> dict[str, Any]:
        if "summary.json" not in self._written():
            raise InputError(f"{self.path} holds no results of goldless {self.tool}.")
        return read_json(self.path / "summary.json")

    def check(self, names: Iterable[str]) -> None:
        """Refuse, before any slow work, a folder where these files cannot safely be written."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            cause = "it is a file" if self.path.is_file() else error.strerror
            raise InputError(f"Cannot make the folder {self.path}: {cause}.") from error
        written = self._written()
        for name in names:
            if name not in written and (self.path / name).exists():
                raise InputError(
                    f"goldless did not write {self.path / name}. Move it, or choose another --out."
                )

    @contextmanager
    def held(self, names: Iterable[str]) -> Iterator[None]:
        """Check the folder, and keep other runs out of it. The lock ends with the process."""
        self.check(names)
        try:
            lock = FileLock(self.path / LOCK).acquire(blocking=False)
        except Timeout:
            raise InputError(
                f"Another run is writing to {self.path}. Wait for it, or choose another --out."
            ) from None
        with lock:
            yield

    def wrote(self, name: str, data: bytes) -> bool:
        """Whether the last run wrote exactly this, however it has been edited since."""
        return self._written().get(name) == hashlib.sha256(data).hexdigest()

    def write(
        self, files: dict[str, bytes], to_fill_in: str = "", add: bool = False, precious: str = ""
    ) -> None:
        """Replace the last run's files, or `add` to them. One that was edited since is set aside.

        The file `to_fill_in` is meant to be edited, so it stays unless it would now be different.
        The `precious` one holds a user's work, and counts as edited whoever wrote it.
        """
        self.check(files)
        written = self._written()
        hashes = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
        present = [name for name in written if (self.path / name).is_file()]
        at_stake = [name for name in present if name in files or not add]
        edited = {n for n in at_stake if n == precious or file_digest(self.path / n) != written[n]}
        if to_fill_in in edited and hashes.get(to_fill_in) == written[to_fill_in]:
            files = {name: data for name, data in files.items() if name != to_fill_in}
        copies = {
            name_for_copy(self.path / name): (self.path / name).read_bytes()
            for name in edited & files.keys()
        }
        staying = {
            name: written[name] for name in present if add or name in edited or name == to_fill_in
        }
        ledger = {"format": FORMAT, "tool": self.tool, "files": staying | hashes}
        files = {LEDGER: as_json(ledger)} | files
        write_files(copies | {self.path / name: data for name, data in files.items()})
        for copy in copies:
            tell(f"Your edited copy is now {copy}.")
        for name in set(present) - staying.keys() - hashes.keys():
            (self.path / name).unlink()
