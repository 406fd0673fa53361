"""Replace several files of a folder so that a kill leaves all the old ones or all the new.

The new files are first written under hidden names. Then a journal lists what is to be moved and
deleted. Until it exists nothing has changed, and once it does, the next command finishes the job.
"""

import json
import re
from collections.abc import Iterable
from pathlib import Path

from goldless.errors import InputError
from goldless.io.files import read_json
from goldless.io.storage import _beside, file_digest, write_files

JOURNAL, FORMAT = ".goldless.journal.json", 1
_PART = re.compile(r"\..+\.[0-9a-f]{32}\.part")  # the names that `_beside` gives


def replace_together(folder: Path, files: dict[str, bytes], to_delete: Iterable[str]) -> None:
    """Write `files` and delete `to_delete`. Both have names that are relative to `folder`."""
    steps = {name: {"part": None, "before": _hash(folder / name)} for name in [*files, *to_delete]}
    try:
        for name, data in files.items():
            path = folder / name
            part = _beside(path)
            path.parent.mkdir(parents=True, exist_ok=True)
            part.write_bytes(data)
            steps[name]["part"] = part.name
        write_files({folder / JOURNAL: json.dumps({"format": FORMAT, "steps": steps}).encode()})
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        if not (folder / JOURNAL).exists():
            _delete_parts(folder)
    _finish(folder)


def recover(folder: Path) -> None:
    """Finish the write of a run that was killed, or clear it away if it had no journal yet."""
    if (folder / JOURNAL).is_file():
        _finish(folder)
    _delete_parts(folder)


def is_inside(folder: Path, name: str) -> bool:
    return (folder / name).resolve().is_relative_to(folder.resolve())


def _finish(folder: Path) -> None:
    """Take each step that is still to do. A file that the user has changed since is left alone."""
    journal = read_json(folder / JOURNAL)
    if not isinstance(journal, dict) or journal.get("format") != FORMAT:
        raise InputError(f"{folder / JOURNAL} has an unknown format. Upgrade goldless.")
    for name, step in journal["steps"].items():
        path = folder / name
        if not is_inside(folder, name) or _hash(path) not in (step["before"], None):
            continue
        try:
            if step["part"] is None:
                path.unlink(missing_ok=True)
            elif path.with_name(step["part"]).exists():
                path.with_name(step["part"]).replace(path)
        except OSError as error:
            raise InputError(
                f"Cannot write {path}: {error.strerror}. If it is open elsewhere, close it and "
                "repeat the command."
            ) from error
    (folder / JOURNAL).unlink()


def _hash(path: Path) -> str | None:
    return file_digest(path) if path.is_file() else None


def _delete_parts(folder: Path) -> None:
    """A tool's files lie at most two folders down."""
    for pattern in (".*.part", "*/.*.part", "*/*/.*.part"):
        for path in folder.glob(pattern):
            if _PART.fullmatch(path.name):
                path.unlink()
