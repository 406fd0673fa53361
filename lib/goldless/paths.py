"""Where the package's own files, the cache and the runs are."""

import os
from pathlib import Path

import platformdirs

PACKAGE = Path(__file__).resolve().parent
SAMPLE = PACKAGE / "sample"
CHECKOUT = None if (PACKAGE / "notebooks").is_dir() else PACKAGE.parents[1]  # None: from a wheel
NOTEBOOKS = (CHECKOUT or PACKAGE) / "notebooks"
GLOSSARY = (CHECKOUT or PACKAGE) / "docs" / "glossary.md"


def cache_folder() -> Path:
    """Return GOLDLESS_CACHE, or else the system's usual place for a program's cache."""
    folder = os.environ.get("GOLDLESS_CACHE") or platformdirs.user_cache_dir("goldless")
    return Path(folder).expanduser().resolve()


def data_folder() -> Path | None:
    """Return GOLDLESS_DATA, a folder with copies of public data and models, if it is set."""
    folder = os.environ.get("GOLDLESS_DATA")
    return Path(folder).expanduser() if folder else None


def outputs_folder() -> Path:
    """Return outputs/ of the checkout, or of the working folder for an installed package."""
    return (CHECKOUT or Path.cwd()) / "outputs"
