import errno
from pathlib import Path

import pytest

from goldless import InputError
from goldless.io.output_folder import Folder
from goldless.reporting.display import plain
from goldless.study.pages import markdown2html_mistune


def contents(folder):
    return {path.name: path.read_text() for path in folder.glob("[!.]*")}


def test_only_the_tools_own_files_are_replaced_or_removed(tmp_path):
    (tmp_path / "mine").write_text("mine")
    folder = Folder(tmp_path, "qa")
    folder.write({"a": b"1", "b": b"1", "sheet": b"blank", "old": b"1"})
    for name in ("b", "sheet"):
        (tmp_path / name).write_text("edited")
    folder.write({"a": b"2", "b": b"2", "sheet": b"blank"}, to_fill_in="sheet")
    expected = {"mine": "mine", "a": "2", "b": "2", "b.edited-1": "edited", "sheet": "edited"}
    assert contents(tmp_path) == expected
    with pytest.raises(InputError, match="did not write"):
        folder.write({"a": b"3", "mine": b"3"})
    with pytest.raises(InputError, match="results of goldless qa"):
        Folder(tmp_path, "search").write({"a": b"3"})
    assert contents(tmp_path) == expected


def test_an_edited_report_does_not_block_the_next_run(tmp_path):
    for text in (b"1", b"2"):
        Folder(tmp_path, "qa").write({"a": text})
        Folder(tmp_path, "qa").write({"report": text}, add=True)
        (tmp_path / "report").write_bytes(text + b" saved")
    assert contents(tmp_path) == {"a": "2", "report": "2 saved", "report.edited-1": "1 saved"}


def test_a_full_disk_is_named_and_leaves_the_earlier_results(tmp_path, monkeypatch):
    folder, write = Folder(tmp_path, "qa"), Path.write_bytes
    folder.write({"a": b"1", "b": b"1"})

    def full(path, data):
        if data == b"too much":
            raise OSError(errno.ENOSPC, "No space left on device")
        write(path, data)

    monkeypatch.setattr(Path, "write_bytes", full)
    with pytest.raises(InputError, match="No space left"):
        folder.write({"a": b"2", "b": b"too much"})
    assert contents(tmp_path) == {"a": "1", "b": "1"} and not list(tmp_path.glob(".*.part"))


def test_a_second_run_is_kept_out_until_the_first_has_ended(tmp_path):
    second = Folder(tmp_path, "qa")
    with Folder(tmp_path, "qa").held([]), pytest.raises(InputError, match="Another run"):
        second.held([]).__enter__()
    with second.held(["a"]):
        second.write({"a": b"2"})
    assert contents(tmp_path) == {"a": "2"}


def test_escaped_text_is_not_markdown():
    page = markdown2html_mistune(plain("# *a* `b` ![c](d) __e__\n\n> f"))
    assert page.strip() == "<p># *a* `b` ![c](d) __e__ &gt; f</p>"
