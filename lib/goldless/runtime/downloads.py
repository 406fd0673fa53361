"""Public data: looked for in GOLDLESS_DATA, otherwise downloaded once, checked and cached."""

import hashlib
import json
import tarfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

import pooch

from goldless.errors import InputError
from goldless.io.storage import file_digest, write_files
from goldless.paths import cache_folder, data_folder
from goldless.runtime.provenance import used

GITHUB = "https://raw.githubusercontent.com"
CHECKSUMS: dict[str, str] = json.loads(Path(__file__).with_name("checksums.json").read_text())


@dataclass(frozen=True)
class PublicFile:
    """A file of public data, and where to get it."""

    name: str  # its place below GOLDLESS_DATA
    url: str
    checksum: str | None  # "algorithm:hex"; without one, that of the first download


def public_file(name: str, url: str) -> PublicFile:
    """Describe a file, with the checksum that checksums.json has for `name`, if any."""
    return PublicFile(name, url, CHECKSUMS.get(name))


def local_copy(name: str) -> Path | None:
    """Return the user's copy of a file below GOLDLESS_DATA, if there is one. It is not checked."""
    folder = data_folder()
    if folder is None or not (folder / name).is_file():
        return None
    used.files[name] = folder / name
    return folder / name


def fetch(file: PublicFile) -> Path:
    """Return the file's path. A cached copy that fails its checksum is downloaded again."""
    if path := local_copy(file.name):
        return path
    target = cache_folder() / "data" / file.name
    used.files[file.name] = target
    if file.checksum:
        _download(file, target)
        return target
    # With no published checksum, later uses are held to the hash of the first download.
    hash_file = target.with_name(f"{target.name}.sha256")
    if not _matches_hash_file(target, hash_file):
        target.unlink(missing_ok=True)
        _download(file, target)
        write_files({hash_file: file_digest(target).encode()})
    return target


def fetch_member(archive: PublicFile, name: str) -> Path:
    """Return the path of a file that a public zip or tar archive holds, at whatever depth.

    `name` is its place below GOLDLESS_DATA. The bytes are copied out each time, to a place of our
    choosing, so the archive's own paths are never followed. A .tar.gz is checked by its members:
    if the server calls it gzip-encoded, it arrives already unpacked, with another hash.
    """
    if path := local_copy(name):
        return path
    archive_path = fetch(archive)
    file_name = Path(name).name
    contents = _read_members(archive_path, file_name)
    if not (contents and _matches_checksum(name, contents[0])):
        is_users_copy = archive_path == local_copy(archive.name)
        if not is_users_copy:
            archive_path.unlink()  # so that the next try downloads it again
        origin = archive_path if is_users_copy else archive.url
        missing = f"{file_name} with the right checksum" if contents else file_name
        raise InputError(
            f"{origin} did not hold {missing}. "
            f"Put it in a folder as {name} and set GOLDLESS_DATA to that folder."
        )
    target = cache_folder() / "data" / name
    used.files[name] = target
    write_files({target: contents[0]})
    return target


def _read_members(archive: Path, file_name: str) -> list[bytes]:
    """The contents of the archive's files of that name: none, if the archive is damaged."""
    try:
        if zipfile.is_zipfile(archive):
            with zipfile.ZipFile(archive) as zipped:
                members = [name for name in zipped.namelist() if Path(name).name == file_name]
                return [zipped.read(member) for member in members]
        with tarfile.open(archive) as tar:
            files = (tar.extractfile(entry) for entry in tar if Path(entry.name).name == file_name)
            return [file.read() for file in files if file]
    except (OSError, EOFError, tarfile.TarError, zipfile.BadZipFile):
        return []


def _matches_checksum(name: str, data: bytes) -> bool:
    """Also true if checksums.json has none for `name`."""
    algorithm, _, expected = CHECKSUMS.get(name, "").partition(":")
    return not expected or hashlib.new(algorithm, data).hexdigest() == expected


def _matches_hash_file(path: Path, hash_file: Path) -> bool:
    if not (path.is_file() and hash_file.is_file()):
        return False
    return hash_file.read_bytes() == file_digest(path).encode()


def _download(file: PublicFile, target: Path) -> None:
    """pooch downloads nothing if `target` is there with the right checksum."""
    pooch.get_logger().setLevel("WARNING")
    try:
        downloader = pooch.HTTPDownloader(progressbar=True, timeout=60)
        pooch.retrieve(file.url, file.checksum, target.name, target.parent, downloader=downloader)
    except (OSError, ValueError) as error:
        cause = "wrong checksum" if "known hash" in str(error) else type(error).__name__
        raise InputError(
            f"{file.name} is missing, and downloading {file.url} failed ({cause}). "
            f"Put it in a folder as {file.name} and set GOLDLESS_DATA to that folder."
        ) from error
