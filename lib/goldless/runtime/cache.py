"""A resumable cache of slow results: one row per item, stored in Parquet pieces.

A row is found by the step's name, its settings and the item's content. A piece is named by the
hash of its bytes, so damage shows, and runs that share the cache never write the same file
differently. Raise the `version` in a step's settings when its code changes what it returns.

The pieces lie in CACHE/v1/STEP/HASH_OF_SETTINGS/. `goldless cache` shows and prunes those folders.
"""

import hashlib
import io
import os
import shutil
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd
import pyarrow as pa
from filelock import FileLock, Timeout

from goldless.errors import InputError, suggest
from goldless.io.storage import digest, write_files
from goldless.paths import cache_folder
from goldless.progress import bar
from goldless.runtime.provenance import used

Item = TypeVar("Item")
Row = dict[str, Any]
FORMAT = "v1"
SAVE_SECONDS, PIECE_ROWS = 5, 2048  # a piece is written when it reaches either
UNREADABLE = (OSError, ValueError, KeyError, pa.ArrowException)
PRUNE_AFTER_DAYS = 30
DOWNLOADS = "downloads"  # the one kind that is never pruned: they may be hard to get again
STEP_FOLDER_PATTERN = "[0-9a-f]" * 32  # nothing else below the cache is ours to delete
_SECONDS_PER_DAY = 86_400
_redirected_roots: list[Path] = []  # a stack, kept by `results_in`


@contextmanager
def results_in(folder: Path) -> Iterator[None]:
    """Cache results in another folder for a while. Downloads stay where they are."""
    _redirected_roots.append(folder)
    try:
        yield
    finally:
        _redirected_roots.pop()


def step_folder(step: str, settings: object) -> Path:
    """Return the folder for a step's results with these settings. It may not exist yet.

    Asking for a folder marks it as used, so that pruning spares it.
    """
    root = _redirected_roots[-1] if _redirected_roots else cache_folder()
    folder = root / FORMAT / step / digest(settings)
    with suppress(OSError):
        os.utime(folder)
    return folder


def cached_rows(
    step: str,
    settings: object,
    items: Sequence[Item],
    content: Callable[[Item], object],
    compute: Callable[[list[Item]], Iterable[Row]],
    piece_size: int | None,
    unless_empty: str | None = None,
) -> pd.DataFrame:
    """Return a table with a row per item, in order. Only rows that are not stored are computed.

    `content(item)` gives the JSON-like value by which an item is known, and `compute(items)` gives
    their rows in order. It is called on `piece_size` items at a time, under a progress bar. Without
    a `piece_size` it gets them all, and should yield rows as it goes and show its own progress.

    A stored row counts as missing if it has empty text in the column that `unless_empty` names.
    """
    if not items:
        return pd.DataFrame()
    folder = step_folder(step, settings)
    keys = [digest(folder.name, content(item)) for item in items]
    missing = dict(zip(keys, items, strict=True))
    pieces = []
    for path in sorted(folder.glob("*.parquet")):
        piece = _load_piece(path, missing)
        if piece is None:
            continue
        if unless_empty:
            piece = piece[piece[unless_empty] != ""]
        pieces.append(piece)
        used.reused.update(zip(piece["_key"], piece["_seconds"], strict=True))
        for key in piece["_key"]:
            del missing[key]

    def read_back(data: bytes) -> None:
        pieces.append(pd.read_parquet(io.BytesIO(data)))  # with the types that a later run will see

    if missing and piece_size:
        missing_keys = list(missing)
        with bar(step, len(missing), "items") as advance:
            for start in range(0, len(missing), piece_size):
                batch = {key: missing[key] for key in missing_keys[start : start + piece_size]}
                _compute_and_store(folder, batch, compute, read_back)
                advance(len(batch))
    elif missing:
        _compute_and_store(folder, missing, compute, read_back)
    rows = pd.concat(pieces).set_index("_key").drop(columns="_seconds")
    return rows.loc[keys].reset_index(drop=True)


def missing_items(
    step: str, settings: object, items: Iterable[Item], content: Callable[[Item], object]
) -> dict[str, Item]:
    """Return the items that have no stored row yet, each once, by key."""
    folder = step_folder(step, settings)
    missing = {digest(folder.name, content(item)): item for item in items}
    for path in folder.glob("*.parquet"):
        with suppress(*UNREADABLE):
            for key in _keys_in(path) & missing.keys():
                del missing[key]
    return missing


def precompute_rows(
    step: str,
    settings: object,
    items: Sequence[Item],
    content: Callable[[Item], object],
    compute: Callable[[list[Item]], Iterable[Row]],
) -> None:
    """Store the rows that `cached_rows` would compute, and hold none of them in memory."""
    if missing := missing_items(step, settings, items, content):
        _compute_and_store(step_folder(step, settings), missing, compute, lambda data: None)


def _compute_and_store(
    folder: Path,
    items: dict[str, Item],
    compute: Callable[[list[Item]], Iterable[Row]],
    on_written: Callable[[bytes], None],
) -> None:
    """Write a piece every few seconds, and one of what is left, however the work ends."""
    unsaved: list[tuple[str, Row]] = []
    piece_began = time.perf_counter()

    def write_piece() -> None:
        nonlocal piece_began
        keys, rows = zip(*unsaved, strict=True)
        unsaved.clear()
        now = time.perf_counter()
        seconds_per_row = (now - piece_began) / len(keys)
        piece_began = now
        data = pd.DataFrame(rows).assign(_key=keys, _seconds=seconds_per_row).to_parquet()
        write_files({folder / f"{hashlib.sha256(data).hexdigest()}.parquet": data})
        used.computed.update(dict.fromkeys(keys, seconds_per_row))
        on_written(data)

    results = compute(list(items.values()))
    try:
        for key, row in zip(items, results, strict=True):
            unsaved.append((key, row))
            if time.perf_counter() - piece_began > SAVE_SECONDS or len(unsaved) >= PIECE_ROWS:
                write_piece()
    finally:
        if isinstance(results, Generator):
            results.close()  # which stops its workers
        if unsaved:
            write_piece()


@cache
def _keys_in(piece: Path) -> frozenset[str]:
    """These can be remembered: a piece is named by its hash, so its keys never change."""
    return frozenset(pd.read_parquet(piece, columns=["_key"])["_key"])


def _load_piece(path: Path, missing: dict[str, Any]) -> pd.DataFrame | None:
    """Return the piece's rows for the `missing` keys, if it has any. Delete it if it is damaged."""
    try:
        with suppress(*UNREADABLE):  # the hash below tells whether that is damage
            if missing.keys().isdisjoint(_keys_in(path)):
                return None
        data = path.read_bytes()
    except FileNotFoundError:  # another run found it damaged
        return None
    if hashlib.sha256(data).hexdigest() == path.stem:
        with suppress(ValueError, KeyError):
            piece = pd.read_parquet(io.BytesIO(data))
            return piece[[key in missing for key in piece["_key"]]]
    path.unlink(missing_ok=True)
    return None


# The command `goldless cache`.


@dataclass(frozen=True)
class CacheEntry:
    """A folder of the cache. Its `kind` is its step's name, or `DOWNLOADS`."""

    kind: str
    path: Path
    bytes: int
    idle_days: float


def list_entries() -> Iterator[CacheEntry]:
    """Yield an entry for each step and settings, and one for the downloaded data."""
    step_folders = cache_folder().glob(f"{FORMAT}/*/{STEP_FOLDER_PATTERN}")
    folders = sorted((path.parent.name, path) for path in step_folders)
    folders.append((DOWNLOADS, cache_folder() / "data"))
    for kind, path in folders:
        with suppress(FileNotFoundError):  # it is absent, or another run is moving its files
            size = sum(file.lstat().st_size for file in path.rglob("*") if file.is_file())
            yield CacheEntry(
                kind, path, size, (time.time() - path.stat().st_mtime) / _SECONDS_PER_DAY
            )


def show_or_prune(prune: bool, days: int | None, only: Sequence[str] | None) -> str:
    """Return a report of the cache's size by kind.

    With `prune`, first delete the results that have not been used for `days`, of the kinds in
    `only` or of all.
    """
    if not prune and (days is not None or only):
        raise InputError("--days and --only say what to prune. Add --prune.")
    if days is not None and days < 0:
        raise InputError(f"--days must be 0 or more, not {days}.")
    entries = list(list_entries())
    prunable = sorted({entry.kind for entry in entries} - {DOWNLOADS})
    for kind in only or []:
        if kind not in prunable:
            hint = suggest(kind, prunable) if prunable else "It holds none at all."
            raise InputError(f"The cache holds no results of the kind {kind!r}. {hint}")
    lines = []
    if prune:
        days = PRUNE_AFTER_DAYS if days is None else days
        deleted = _prune(entries, only or prunable, days)
        entries = [entry for entry in entries if entry not in deleted]
        lines.append(f"Deleted {_total_size(deleted)} that had not been used for {days} days.\n")
    lines.append(f"{cache_folder()} holds {_total_size(entries)}.")
    for kind in sorted({entry.kind for entry in entries}):
        of_kind = [entry for entry in entries if entry.kind == kind]
        idle_days = min(entry.idle_days for entry in of_kind)
        remark = "never pruned" if kind == DOWNLOADS else f"last used {int(idle_days)} days ago"
        lines.append(f"  {kind:<14}{_total_size(of_kind):>12}   {remark}")
    lines.append("Downloaded models are in Hugging Face's cache: see `hf cache ls`.")
    return "\n".join(lines)


def _prune(entries: list[CacheEntry], kinds: Sequence[str], days: int) -> list[CacheEntry]:
    """Delete the entries of these kinds that have been idle for `days`, and return them."""
    deleted = []
    for entry in entries:
        if entry.kind in kinds and entry.idle_days >= days and not _is_locked(entry.path):
            shutil.rmtree(entry.path)
            deleted.append(entry)
    return deleted


def _is_locked(folder: Path) -> bool:
    """A training that is under way holds its folder's lock."""
    if not (folder / "lock").exists():
        return False
    try:
        with FileLock(folder / "lock", timeout=0):
            return False
    except Timeout:
        return True


def _total_size(entries: list[CacheEntry]) -> str:
    return f"{sum(entry.bytes for entry in entries) / 1e6:,.1f} MB"
