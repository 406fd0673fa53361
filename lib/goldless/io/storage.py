"""Content hashes and atomic writes."""

import hashlib
import json
import os
import shutil
import uuid
from itertools import count
from pathlib import Path

from goldless.errors import InputError


def digest(*parts: object) -> str:
    """Hash JSON-like values, alike on every machine."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def file_digest(path: Path, algorithm: str = "sha256") -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


def folder_digest(folder: Path) -> str:
    """Hash the names and bytes of the files below `folder`, hidden ones aside."""
    names: list[Path] = []
    seen = set()
    for parent, folders, files in os.walk(folder, followlinks=True):
        seen.add(Path(parent).resolve())
        folders[:] = sorted(name for name in folders if Path(parent, name).resolve() not in seen)
        names += [path.relative_to(folder) for f in files if (path := Path(parent, f)).is_file()]
    names.sort()
    visible = [name for name in names if not any(part.startswith(".") for part in name.parts)]
    return digest([(name.as_posix(), file_digest(folder / name)) for name in visible])


def path_digest(path: Path) -> str:
    return folder_digest(path) if path.is_dir() else file_digest(path)


def _beside(path: Path) -> Path:
    """A hidden name under which a file is written before it is moved into place."""
    return path.with_name(f".{path.name}.{uuid.uuid4().hex}.part")


def name_for_copy(path: Path) -> Path:
    """Return a free name for keeping a user's version of a file that is to be replaced."""
    options = (path.with_stem(f"{path.stem}.edited-{n}") for n in count(1))
    return next(option for option in options if not option.exists())


def write_files(files: dict[Path, bytes]) -> None:
    """Write every file beside its place, then move them in: a full disk changes none."""
    parts = {path: _beside(path) for path in files}
    try:
        for path, part in parts.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            part.write_bytes(files[path])
        for path, part in parts.items():
            part.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        for part in parts.values():
            if part.exists():
                part.unlink()


def copy_folder(source: Path, target: Path, extra: dict[str, bytes] | None = None) -> None:
    """Replace `target` by a copy of `source` and any `extra` files, once the copy is whole."""
    part = _beside(target)
    try:
        shutil.copytree(source, part)
        write_files({part / name: data for name, data in (extra or {}).items()})
        shutil.rmtree(target, ignore_errors=True)
        part.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error}") from error
    finally:
        shutil.rmtree(part, ignore_errors=True)
