import hashlib
import tarfile

import pytest

from goldless import InputError
from goldless.runtime.downloads import CHECKSUMS, PublicFile, fetch, fetch_member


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


@pytest.fixture
def archive(server, tmp_path, monkeypatch):
    """Return a function that serves a .tar.gz, as a server that may call it gzip-encoded."""
    monkeypatch.setitem(CHECKSUMS, "set/a.txt", "md5:" + hashlib.md5(b"content").hexdigest())

    def serve(content):
        (tmp_path / "a.txt").write_bytes(content)
        with tarfile.open(server[0] / "a.tar.gz", "w:gz") as tar:
            tar.add(tmp_path / "a.txt", "inner/a.txt")
        return PublicFile("set/a.tar.gz", f"{server[1]}/a.tar.gz", None)

    return serve


@pytest.mark.parametrize("name", ["a.tar.gz", "a.tar.gz?gzip-encoded"])
def test_an_archive_passes_whether_or_not_it_arrives_unpacked(archive, name, cache):
    file = archive(b"content")
    file = PublicFile(file.name, file.url.replace("a.tar.gz", name), None)
    assert fetch_member(file, "set/a.txt").read_bytes() == b"content"
    assert (cache / "data" / file.name).read_bytes().startswith(b"\x1f\x8b") == ("?" not in name)


def test_a_wrong_member_is_refused_and_the_next_try_starts_afresh(archive):
    with pytest.raises(InputError, match=r"a.txt with the right checksum"):
        fetch_member(archive(b"other"), "set/a.txt")
    assert fetch_member(archive(b"content"), "set/a.txt").read_bytes() == b"content"


def test_a_users_broken_archive_is_named_and_kept(archive, tmp_path, monkeypatch):
    (tmp_path / "set").mkdir()
    users_copy = tmp_path / "set/a.tar.gz"
    users_copy.write_bytes(b"half an arch")
    monkeypatch.setenv("GOLDLESS_DATA", str(tmp_path))
    with pytest.raises(InputError, match=f"{users_copy} did not hold a.txt"):
        fetch_member(archive(b"content"), "set/a.txt")
    assert users_copy.read_bytes() == b"half an arch"


def test_squads_training_file_and_the_members_of_archives_have_checksums():
    assert CHECKSUMS["squad/train-v1.1.json"] == "md5:981b29407e0affa3b1b156f72073b945"
    members = [f"cranfield/cran{end}" for end in (".all.1400", ".qry", "qrel")]
    assert {*members, *(f"cisi/CISI.{end}" for end in ("ALL", "QRY", "REL"))} <= CHECKSUMS.keys()
