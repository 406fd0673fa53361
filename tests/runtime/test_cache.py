import errno
import hashlib
from pathlib import Path

import pandas as pd
import pytest

from goldless import InputError
from goldless.io.storage import write_files
from goldless.runtime.cache import cached_rows


def squares(numbers, settings=0, stop_at=None):
    """Return the squares, and the numbers that had to be computed."""
    computed = []

    def compute(piece):
        if stop_at in piece:
            raise KeyboardInterrupt
        computed.extend(piece)
        return [{"square": number * number} for number in piece]

    return list(cached_rows("test", settings, numbers, int, compute, 2)["square"]), computed


def test_each_item_is_computed_once_in_any_order():
    assert squares([3, 1, 3, 2]) == ([9, 1, 9, 4], [3, 1, 2])
    assert squares([2, 5, 3]) == ([4, 25, 9], [5])


def test_other_settings_never_meet_a_stored_result():
    squares([1, 2])
    assert squares([1, 2], settings=1)[1] == [1, 2]


def test_keys_and_files_are_those_that_users_caches_already_hold(cache):
    """The hashes are worked out here from the JSON text, without the library."""

    def sha256(data):
        return hashlib.sha256(data).hexdigest()

    squares([3], settings={"version": 1, "model": "tiny"})
    folder = sha256(b'[{"model": "tiny", "version": 1}]')[:32]
    key = sha256(f'["{folder}", 3]'.encode())[:32]
    (piece,) = (cache / "v1" / "test" / folder).iterdir()
    assert piece.name == f"{sha256(piece.read_bytes())}.parquet"
    table = pd.read_parquet(piece)
    assert list(table) == ["square", "_key", "_seconds"]
    assert (list(table["_key"]), list(table["square"])) == ([key], [9])


def test_a_stopped_run_resumes():
    with pytest.raises(KeyboardInterrupt):
        squares([1, 2, 3, 4, 5], stop_at=5)
    assert squares([1, 2, 3, 4, 5]) == ([1, 4, 9, 16, 25], [5])


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:-9],
        lambda data: data[:40] + bytes([data[40] ^ 1]) + data[41:],
    ],
    ids=["emptied", "cut short", "one bit flipped"],
)
def test_a_damaged_piece_is_redone(cache, damage):
    squares([1, 2])
    (piece,) = cache.rglob("*.parquet")
    piece.write_bytes(damage(piece.read_bytes()))
    assert squares([1, 2]) == ([1, 4], [1, 2])


def test_a_full_disk_changes_no_file(tmp_path, monkeypatch):
    write_files({tmp_path / "a": b"old", tmp_path / "b": b"old"})
    write = Path.write_bytes

    def limited(path, data):
        if len(data) > 3:
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, data)

    monkeypatch.setattr(Path, "write_bytes", limited)
    with pytest.raises(InputError, match="b: No space left"):
        write_files({tmp_path / "a": b"new", tmp_path / "b": b"too long"})
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {
        "a": b"old",
        "b": b"old",
    }


def test_a_piece_that_cannot_be_read_just_now_is_kept(cache, monkeypatch):
    squares([1, 2])

    def busy(path):
        raise OSError(errno.EMFILE, "Too many open files")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="Too many"):
        patch.setattr(Path, "read_bytes", busy)
        squares([1, 2])
    assert squares([1, 2]) == ([1, 4], [])
