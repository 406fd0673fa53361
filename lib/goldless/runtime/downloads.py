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
    name: str  # its place below GOLDLESS_DATA
    url: str
    checksum: str | None  # "algorithm:hex"; without one, that of the first download


def public(name: str, url: str) -> PublicFile:
    return PublicFile(name, url, CHECKSUMS.get(name))


def local_copy(name: str) -> Path | None:
    path = folder / name if (folder := data_folder()) else None
    if not (path and path.is_file()):
        return None
    used.files[name] = path
    return path


def fetch(file: PublicFile) -> Path:
    """Return the file's path. A cached copy that fails its checksum is downloaded again."""
    if path := local_copy(file.name):
        return path
    used.files[file.name] = target = cache_folder() / "data" / file.name
    if file.checksum:
        _retrieve(file, target)
        return target
    seal = target.with_name(f"{target.name}.sha256")
    if not (target.is_file() and _intact(target, seal)):
        target.unlink(missing_ok=True)
        _retrieve(file, target)
        write_files({seal: file_digest(target).encode()})
    return target


def fetch_member(archive: PublicFile, name: str) -> Path:
    """Return the path of a file that a public zip or tar archive holds, at whatever depth.

    `name` is its place below GOLDLESS_DATA. The bytes are copied out each time, to a place of our
    choosing, so the archive's own paths are never followed. A .tar.gz is checked by its members:
    if the server calls it gzip-encoded, it arrives already unpacked, with another hash.
    """
    if path := local_copy(name):
        return path
    source, wanted = fetch(archive), Path(name).name
    try:
        if zipfile.is_zipfile(source):
            with zipfile.ZipFile(source) as zipped:
                found = [zipped.read(n) for n in zipped.namelist() if Path(n).name == wanted]
        else:
            with tarfile.open(source) as tar:
                files = (tar.extractfile(m) for m in tar if Path(m.name).name == wanted)
                found = [file.read() for file in files if file]
    except (OSError, EOFError, tarfile.TarError, zipfile.BadZipFile):
        found = []
    if not (found and _as_known(name, found[0])):
        is_users = source == local_copy(archive.name)
        if not is_users:
            source.unlink()  # so that the next try downloads it again
        raise InputError(
            f"{source if is_users else archive.url} did not hold {wanted}"
            f"{' with the right checksum' if found else ''}. "
            f"Put it in a folder as {name} and set GOLDLESS_DATA to that folder."
        )
    used.files[name] = target = cache_folder() / "data" / name
    write_files({target: found[0]})
    return target


def _as_known(name: str, data: bytes) -> bool:
    algorithm, _, expected = CHECKSUMS.get(name, "").partition(":")
    return not expected or hashlib.new(algorithm, data).hexdigest() == expected


def _intact(target: Path, seal: Path) -> bool:
    return seal.is_file() and seal.read_bytes() == file_digest(target).encode()


def _retrieve(file: PublicFile, target: Path) -> None:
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
