"""Public data: looked for in GOLDLESS_DATA, otherwise downloaded once, checked and cached."""

import os
from dataclasses import dataclass
from pathlib import Path

import pooch

from goldless.errors import InputError
from goldless.paths import cache_folder
from goldless.storage import file_digest, write_files

GITHUB = "https://raw.githubusercontent.com"


@dataclass(frozen=True)
class PublicFile:
    name: str  # its place below GOLDLESS_DATA
    url: str
    checksum: str | None  # "algorithm:hex"; without one, that of the first download


def local_copy(name: str) -> Path | None:
    folder = os.environ.get("GOLDLESS_DATA")
    path = Path(folder).expanduser() / name if folder else None
    return path if path and path.is_file() else None


def fetch(file: PublicFile) -> Path:
    """Return the file's path. A cached copy that fails its checksum is downloaded again."""
    if path := local_copy(file.name):
        return path
    target = cache_folder() / "data" / file.name
    if file.checksum:
        _retrieve(file, target)
        return target
    seal = target.with_name(f"{target.name}.sha256")
    if not (target.is_file() and _intact(target, seal)):
        target.unlink(missing_ok=True)
        _retrieve(file, target)
        write_files({seal: file_digest(target).encode()})
    return target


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
