"""Which code is running: the release, the commit, and a hash of the library's files."""

import subprocess
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from typing import Self

from goldless.io.storage import digest, file_digest
from goldless.paths import CHECKOUT, PACKAGE

# What `goldless publish` copies from the published run into the library.
SHIPPED_COPIES = {
    "tables/calibrator.json": PACKAGE / "qa/trust/calibrator.json",
    "tables/grounding_judge.json": PACKAGE / "qa/grounding/grounding_judge.json",
    "tables/track_record.json": PACKAGE / "search/evaluation/track_record.json",
    "tables/judge_prior.json": PACKAGE / "search/evaluation/judge_prior.json",
}
SAME_CODE = PACKAGE / "study/same_code.json"  # it writes this too: see `measurements.same_code`


@dataclass(frozen=True)
class Origin:
    """The code that made a measurement."""

    version: str | None
    commit: str | None  # None outside a git checkout
    uncommitted_changes: bool | None
    library: str | None  # None if it was not recorded. `commit` is then only the latest possible

    @classmethod
    def of_this_process(cls) -> Self:
        return cls(metadata.version("goldless"), commit(), is_modified(), library_digest())

    def __str__(self) -> str:
        words = f"goldless {self.version}"
        if self.commit and self.library:
            words += f" at commit {self.commit[:7]}"
        elif self.commit:
            words += f" at or before commit {self.commit[:7]}"
        if self.uncommitted_changes:
            words += " with uncommitted changes"
        return words


@cache
def library_digest() -> str:
    """Hash the library's code and data. Any edit to them changes this, committed or not."""
    hashes = {}
    for path in PACKAGE.rglob("*.*"):
        name = path.relative_to(PACKAGE)
        is_library = name.parts[0] != "notebooks" and path != SAME_CODE
        is_litter = any(part.startswith((".", "__pycache__")) for part in name.parts)
        if is_library and not is_litter and path.is_file():
            hashes[name.as_posix()] = file_digest(path)
    return digest(hashes)


def commit() -> str | None:
    return _git("rev-parse", "HEAD")


def is_modified() -> bool | None:
    """Whether the library or a notebook differs from the commit, the shipped copies aside."""
    shipped = [f":(exclude){path}" for path in [*SHIPPED_COPIES.values(), SAME_CODE]]
    changes = _git("status", "--porcelain", "--", "lib", "notebooks", *shipped)
    return None if changes is None else bool(changes)


def _git(*arguments: str) -> str | None:
    if CHECKOUT is None or not (CHECKOUT / ".git").exists():
        return None
    try:
        return subprocess.check_output(["git", *arguments], cwd=CHECKOUT, text=True).strip()
    except (OSError, subprocess.CalledProcessError):
        return None
