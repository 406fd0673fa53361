"""A resumable cache of slow results: one row per item, stored in Parquet pieces.

A row is found by the step's name, its settings and the item's content. A piece is named by the
hash of its bytes, so damage shows, and runs that share the cache never write the same file
differently. Raise the `version` in a step's settings when its code changes what it returns.
"""

import hashlib
import io
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd
import pyarrow as pa
from tqdm import tqdm

from goldless.io.storage import digest, write_files
from goldless.paths import cache_folder
from goldless.runtime.provenance import used

Item = TypeVar("Item")
Row = dict[str, Any]
FORMAT = "v1"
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
    return (_elsewhere[-1] if _elsewhere else cache_folder()) / FORMAT / step / digest(settings)


def cached_rows(
    step: str,
    settings: object,
    items: Sequence[Item],
    content: Callable[[Item], object],
    compute: Callable[[list[Item]], list[Row]],
    piece_size: int,
    unless_empty: str | None = None,
) -> pd.DataFrame:
    """Return one row per item, in order, calling `compute` on pieces of those not yet stored.

    A stored row whose column `unless_empty` is empty counts as not stored.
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

    todo = list(missing)
    with tqdm(total=len(todo), desc=step, disable=not todo, leave=False, file=sys.stderr) as bar:
        for start in range(0, len(todo), piece_size):
            batch, began = todo[start : start + piece_size], time.perf_counter()
            piece = pd.DataFrame(compute([missing[key] for key in batch]))
            seconds = (time.perf_counter() - began) / len(batch)
            data = piece.assign(_key=batch, _seconds=seconds).to_parquet()
            write_files({folder / f"{hashlib.sha256(data).hexdigest()}.parquet": data})
            pieces.append(pd.read_parquet(io.BytesIO(data)))  # as a later run will see it
            used.computed.update(dict.fromkeys(batch, seconds))
            bar.update(len(batch))
    rows = pd.concat(pieces).set_index("_key").drop(columns="_seconds")
    return rows.loc[keys].reset_index(drop=True)


@cache
def _keys(piece: Path) -> frozenset[str]:
    """A piece's name is its hash, so its keys never change."""
    return frozenset(pd.read_parquet(piece, columns=["_key"])["_key"])


def _load_piece(path: Path, wanted: dict[str, Any]) -> pd.DataFrame | None:
    """Return the piece's wanted rows, if it has any. Only a damaged piece is deleted."""
    try:
        with suppress(OSError, ValueError, KeyError, pa.ArrowException):  # the hash will tell why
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
