"""A tool's output folder. It replaces only what the tool wrote, and keeps CSV cells as text."""

import hashlib
import json
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock, Timeout

from goldless.errors import InputError
from goldless.io import journal
from goldless.io.files import as_path, read_json
from goldless.io.journal import JOURNAL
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
    """The `--out` of one `tool`. Its ledger lists the files that the tool wrote there."""

    def __init__(self, path: str | Path, tool: str) -> None:
        self.path, self.tool = as_path(path, "out"), tool

    def names(self) -> list[str]:
        """The files that the tool has written."""
        return list(self._written())

    def summary(self) -> dict[str, Any]:
        if (self.path / JOURNAL).is_file():
            with self.held([]):  # which finishes the write of a run that was killed
                pass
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
            journal.recover(self.path)
            yield

    def wrote(self, name: str, data: bytes) -> bool:
        """Whether the last run wrote exactly this, however it has been edited since."""
        return self._written().get(name) == hashlib.sha256(data).hexdigest()

    def is_edited(self, name: str) -> bool:
        """Whether the file is there, and differs from what the tool last wrote under that name."""
        path = self.path / name
        return path.is_file() and file_digest(path) != self._written().get(name)

    def write(
        self,
        files: dict[str, bytes],
        to_fill_in: str | Collection[str] = "",
        add: bool = False,
        keep: str = "",
    ) -> None:
        """Replace the last run's files, or `add` to them: all of them or none, even if killed.

        A file that was edited since is never deleted, and is copied before it is replaced. `keep`
        names one that is treated so even if it was not. The files `to_fill_in` are meant to be
        edited: each stays as it is, unless `files` has something new for it.
        """
        self.check(files)
        written = self._written()
        hashes = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
        present = {name for name in written if (self.path / name).is_file()}
        at_stake = present & files.keys() if add else present
        edited = {name for name in at_stake if name == keep or self.is_edited(name)}
        fillable = present & ({to_fill_in} if isinstance(to_fill_in, str) else set(to_fill_in))
        nothing_new = {name for name in fillable & edited if hashes.get(name) == written[name]}
        files = {name: data for name, data in files.items() if name not in nothing_new}
        copies = {
            name_for_copy(self.path / name): (self.path / name).read_bytes()
            for name in edited & files.keys()
        }
        staying = present if add else edited | fillable
        listed = {name: hash_ for name, hash_ in written.items() if name in staying} | hashes
        ledger = as_json({"format": FORMAT, "tool": self.tool, "files": listed})
        write_files(copies)
        journal.replace_together(self.path, {LEDGER: ledger} | files, present - listed.keys())
        for copy in copies:
            tell(f"Your edited copy is now {copy}.")

    def _written(self) -> dict[str, str]:
        """The ledger's files, with their hashes. A name that leads out of the folder is ignored."""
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
        files = ledger["files"].items()
        return {name: hash_ for name, hash_ in files if journal.is_inside(self.path, name)}
