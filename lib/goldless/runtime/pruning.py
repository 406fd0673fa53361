"""`goldless cache`: what the cache holds, and deleting what has not been used lately."""

import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from goldless.errors import InputError, suggest
from goldless.paths import cache_folder
from goldless.runtime.cache import FORMAT

DAYS = 30
DOWNLOADS = "downloads"  # never pruned: they may be hard to get again
HASH = "[0-9a-f]" * 32  # the name of a step's folder. Nothing else below the cache is ours


@dataclass(frozen=True)
class Entry:
    kind: str
    path: Path
    bytes: int
    idle_days: float


def entries() -> Iterator[Entry]:
    """One per model and settings of each step, and one for the downloaded data."""
    found = [(path.parent.name, path) for path in cache_folder().glob(f"{FORMAT}/*/{HASH}")]
    for kind, path in [*sorted(found), (DOWNLOADS, cache_folder() / "data")]:
        with suppress(FileNotFoundError):  # or another run is moving its files
            size = sum(file.lstat().st_size for file in path.rglob("*") if file.is_file())
            yield Entry(kind, path, size, (time.time() - path.stat().st_mtime) / 86_400)


def show_or_prune(prune: bool, days: int | None, only: Sequence[str] | None) -> str:
    if not prune and (days is not None or only):
        raise InputError("--days and --only say what to prune. Add --prune.")
    if days is not None and days < 0:
        raise InputError(f"--days must be 0 or more, not {days}.")
    found, lines = list(entries()), []
    kinds = sorted({entry.kind for entry in found})
    results = [kind for kind in kinds if kind != DOWNLOADS]
    if unknown := [kind for kind in only or [] if kind not in results]:
        hint = suggest(unknown[0], results) if results else "It holds none at all."
        raise InputError(f"The cache holds no results of the kind {unknown[0]!r}. {hint}")
    if prune:
        days, chosen = DAYS if days is None else days, only or results
        gone = [e for e in found if e.kind in chosen and e.idle_days >= days and _delete(e.path)]
        found = [entry for entry in found if entry not in gone]
        lines.append(f"Deleted {_size(gone)} that had not been used for {days} days.\n")
    lines.append(f"{cache_folder()} holds {_size(found)}.")
    for kind in kinds:
        if own := [entry for entry in found if entry.kind == kind]:
            idle = min(entry.idle_days for entry in own)
            use = "never pruned" if kind == DOWNLOADS else f"last used {int(idle)} days ago"
            lines.append(f"  {kind:<14}{_size(own):>12}   {use}")
    return "\n".join([*lines, "Downloaded models are in Hugging Face's cache: see `hf cache ls`."])


def _delete(path: Path) -> bool:
    """A training that is under way holds a lock, and stays."""
    lock = path / "lock"
    try:
        with FileLock(lock, timeout=0) if lock.exists() else nullcontext():
            pass
    except Timeout:
        return False
    shutil.rmtree(path)
    return True


def _size(found: list[Entry]) -> str:
    return f"{sum(entry.bytes for entry in found) / 1e6:,.1f} MB"
