"""A resumable cache of slow results: one row per item, stored in Parquet pieces.

A row is found by the step's name, its settings and the item's content. A piece is named by the
hash of its bytes, so damage shows, and runs that share the cache never write the same file
differently. Raise the `version` in a step's settings when its code changes what it returns.
"""

import hashlib
import io
import os
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd
import pyarrow as pa

from goldless.io.storage import digest, write_files
from goldless.paths import cache_folder
from goldless.progress import bar
from goldless.runtime.provenance import used

Item = TypeVar("Item")
Row = dict[str, Any]
FORMAT = "v1"
SAVE_SECONDS, PIECE_ROWS = 5, 2048  # a piece is written when it reaches either
UNREADABLE = (OSError, ValueError, KeyError, pa.ArrowException)
_elsewhere: list[Path] = []


@contextmanager
def results_in(folder: Path) -> Iterator[None]:
    """Cache results in another folder for a while. Downloads stay where they are."""
    _elsewhere.append(folder)
    try:
        yield
    finally:
        _elsewhere.pop()


def step_folder(step: str, settings: object) -> Path:
    """Asking for a folder counts as using it, which `goldless cache` goes by."""
    folder = (_elsewhere[-1] if _elsewhere else cache_folder()) / FORMAT / step / digest(settings)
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
    """Return one row per item, in order, calling `compute` on pieces of those not yet stored.

    Without a `piece_size`, `compute` gets them all, yields their rows in order, and shows its own
    progress. A stored row whose column `unless_empty` is empty counts as not stored.
    """
    if not items:
        return pd.DataFrame()
    folder = step_folder(step, settings)
    keys = [digest(folder.name, content(item)) for item in items]
    missing = dict(zip(keys, items, strict=True))
    pieces = []
    for path in sorted(folder.glob("*.parquet")):
        piece = _load_piece(path, missing)
        if piece is not None:
            piece = piece[piece[unless_empty] != ""] if unless_empty else piece
            pieces.append(piece)
            used.reused.update(zip(piece["_key"], piece["_seconds"], strict=True))
            for key in piece["_key"]:
                del missing[key]

    def keep(data: bytes) -> None:
        pieces.append(pd.read_parquet(io.BytesIO(data)))  # as a later run will see it

    if missing and not piece_size:
        _store(folder, missing, compute, keep)
    elif missing and piece_size:
        todo = list(missing)
        with bar(step, len(todo), "items") as advance:
            for start in range(0, len(todo), piece_size):
                part = {key: missing[key] for key in todo[start : start + piece_size]}
                _store(folder, part, compute, keep)
                advance(len(part))
    rows = pd.concat(pieces).set_index("_key").drop(columns="_seconds")
    return rows.loc[keys].reset_index(drop=True)


def not_stored(
    step: str, settings: object, items: Iterable[Item], content: Callable[[Item], object]
) -> dict[str, Item]:
    """Return the items that have no row yet, each once, by key."""
    folder = step_folder(step, settings)
    missing = {digest(folder.name, content(item)): item for item in items}
    for path in folder.glob("*.parquet"):
        with suppress(*UNREADABLE):
            for key in _keys(path) & missing.keys():
                del missing[key]
    return missing


def fill(
    step: str,
    settings: object,
    items: Sequence[Item],
    content: Callable[[Item], object],
    compute: Callable[[list[Item]], Iterable[Row]],
) -> None:
    """Store the rows that `cached_rows` would compute, and hold none of them in memory."""
    if missing := not_stored(step, settings, items, content):
        _store(step_folder(step, settings), missing, compute, lambda data: None)


def _store(
    folder: Path,
    items: dict[str, Item],
    compute: Callable[[list[Item]], Iterable[Row]],
    keep: Callable[[bytes], None],
) -> None:
    """Write a piece every few seconds, and one of what is left, however the work ends."""
    done: list[tuple[str, Row]] = []
    began = time.perf_counter()

    def write() -> None:
        nonlocal done, began
        (keys, rows), done = zip(*done, strict=True), []
        seconds, began = (time.perf_counter() - began) / len(keys), time.perf_counter()
        data = pd.DataFrame(rows).assign(_key=keys, _seconds=seconds).to_parquet()
        write_files({folder / f"{hashlib.sha256(data).hexdigest()}.parquet": data})
        used.computed.update(dict.fromkeys(keys, seconds))
        keep(data)

    results = compute(list(items.values()))
    try:
        for pair in zip(items, results, strict=True):
            done.append(pair)
            if time.perf_counter() - began > SAVE_SECONDS or len(done) >= PIECE_ROWS:
                write()
    finally:
        if isinstance(results, Generator):
            results.close()  # which stops its workers
        if done:
            write()


@cache
def _keys(piece: Path) -> frozenset[str]:
    """A piece's name is its hash, so its keys never change."""
    return frozenset(pd.read_parquet(piece, columns=["_key"])["_key"])


def _load_piece(path: Path, wanted: dict[str, Any]) -> pd.DataFrame | None:
    """Return the piece's wanted rows, if it has any. Only a damaged piece is deleted."""
    try:
        with suppress(*UNREADABLE):  # the hash will tell why
            if wanted.keys().isdisjoint(_keys(path)):
                return None
        data = path.read_bytes()
    except FileNotFoundError:  # another run found it damaged
        return None
    if hashlib.sha256(data).hexdigest() == path.stem:
        with suppress(ValueError, KeyError):
            piece = pd.read_parquet(io.BytesIO(data))
            return piece[[key in wanted for key in piece["_key"]]]
    path.unlink(missing_ok=True)
    return None
