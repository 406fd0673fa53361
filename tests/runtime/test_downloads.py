import hashlib

import pytest

from goldless import InputError
from goldless.runtime.downloads import PublicFile, fetch


@pytest.fixture
def file(server):
    folder, address = server
    (folder / "a.json").write_bytes(b"content")
    checksum = "sha256:" + hashlib.sha256(b"content").hexdigest()
    return PublicFile("set/a.json", f"{address}/a.json", checksum)


def test_downloads_once(file, server):
    fetch(file)
    (server[0] / "a.json").unlink()
    assert fetch(file).read_bytes() == b"content"


def test_a_damaged_copy_is_downloaded_again(file):
    fetch(file).write_bytes(b"conte")
    assert fetch(file).read_bytes() == b"content"


def test_a_file_without_a_known_checksum_is_held_to_its_first_download(file):
    file = PublicFile(file.name, file.url, None)
    fetch(file).write_bytes(b"conte")
    assert fetch(file).read_bytes() == b"content"


def test_a_wrong_download_is_refused(file, server, cache):
    (server[0] / "a.json").write_bytes(b"other")
    with pytest.raises(InputError, match="wrong checksum"):
        fetch(file)
    assert not list(cache.rglob("a.json"))


def test_missing_data_names_the_file_its_address_and_the_variable(file, server):
    (server[0] / "a.json").unlink()
    with pytest.raises(InputError, match=f"set/a.json .* {file.url} .* GOLDLESS_DATA"):
        fetch(file)


def test_the_data_folder_comes_first(file, tmp_path, monkeypatch):
    (tmp_path / "set").mkdir()
    (tmp_path / "set" / "a.json").write_bytes(b"local")
    monkeypatch.setenv("GOLDLESS_DATA", str(tmp_path))
    assert fetch(file).read_bytes() == b"local"
