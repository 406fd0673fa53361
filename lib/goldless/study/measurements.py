"""The record of a measurement, and whether a saved one still applies.

A measurement is a notebook's function that runs a model or reads the data, and saves numbers.
`tracing` finds what decides one, and `reuse` makes it or takes it from an earlier run.
"""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from goldless.io.storage import path_digest
from goldless.study.origin import SAME_CODE, Origin, library_digest

FORMAT = 2  # 1 had no `modules`, `constants`, `earlier_code` or `made_by`
UNPUBLISHED = ("models/", "arrays/", "exports/")  # too large, or with text: a run may lack them
ITS_CODE = "its code"


@dataclass
class Measurement:
    """A call of a notebook's function. Files and modules are given by name, with their hashes."""

    name: str  # the call, as in "train('source')"
    code: str  # a hash of the function and of the notebook's functions that it calls
    values: dict[str, Any]  # the notebook's globals that these use
    files: dict[str, str] = field(default_factory=dict)  # the user's own
    inputs: dict[str, str] = field(default_factory=dict)  # the run's files that it read
    absent: list[str] = field(default_factory=list)  # those that it had to do without
    outputs: dict[str, str] = field(default_factory=dict)
    models: dict[str, str] = field(default_factory=dict)
    data: dict[str, str] = field(default_factory=dict)
    seconds: float = 0  # with an empty cache
    format: int = FORMAT
    modules: dict[str, str] = field(default_factory=dict)  # the user's own that it imports
    constants: dict[str, str] = field(default_factory=dict)  # the library's that were set anew
    earlier_code: list[str] = field(default_factory=list)  # its `code` before each rename
    made_by: Origin | None = None

    @property
    def function(self) -> str:
        return self.name.partition("(")[0]

    @property
    def arguments(self) -> str:
        return self.name.partition("(")[2]

    @property
    def is_by_other_code(self) -> bool:
        """Whether another library made it, or the notebook's function before a rename."""
        by_this_library = self.made_by is not None and self.made_by.library == library_digest()
        return bool(self.earlier_code) or not by_this_library

    def has_code(self, code: str) -> bool:
        """Whether `code` is this measurement's, or differs from it only by a known rename."""
        known = {self.code, *self.earlier_code}
        return code in known or any(code in group and known & group for group in same_code())

    def changes(self, now: "Measurement", tables: dict[str, str], folder: Path) -> list[str]:
        """Name all that differs between this one, saved in `folder`, and the one wanted `now`.

        `tables` has the hash of each file that the notebook can read now. A file of the user's
        that has gone is no change, so that a run can be reported again without its data.
        """
        changed = _differing(self.values, now.values)
        if not self.has_code(now.code):
            changed.append(ITS_CODE)
        changed += _differing(self.modules, now.modules)
        changed += sorted({name for name, _ in self.constants.items() ^ now.constants.items()})
        changed += [name for name, hash_ in self.inputs.items() if tables.get(name) != hash_]
        changed += _differing(self.files, now.files)
        for name, hash_ in self.outputs.items():
            if not (name.startswith(UNPUBLISHED) or is_intact(folder / name, hash_)):
                changed.append(f"the saved {name}")
        return changed


def _differing(saved: dict[str, Any], now: dict[str, Any]) -> list[str]:
    return [name for name in sorted(saved.keys() & now.keys()) if saved[name] != now[name]]


def same_code() -> list[set[str]]:
    """Groups of code hashes that compute the same: the study's own functions, across renames.

    It ships with the library, so that a run made before a rename is taken without `--carry`.
    """
    return [set(group) for group in json.loads(SAME_CODE.read_bytes())["groups"]]


def is_intact(path: Path, hash_: str) -> bool:
    return path.exists() and path_digest(path) == hash_


def saved_in(record: dict[str, Any]) -> dict[str, Measurement]:
    """The measurements in a notebook's part of a manifest. One of a later format is never used."""
    saved = {}
    for fields in record.get("measurements", []):
        if fields["format"] == FORMAT:
            made_by = Origin(**fields["made_by"])
        elif fields["format"] == 1:  # it names only the commit that last reported the notebook
            made_by = Origin(record["packages"].get("goldless"), record["commit"], None, None)
        else:
            continue
        saved[fields["name"]] = Measurement(**fields | {"format": FORMAT, "made_by": made_by})
    return saved


def origins(measurements: list[Measurement]) -> str:
    """Name the code that made these, as "goldless 0.3.0 at commit 1a2b3c4"."""
    return ", and ".join(dict.fromkeys(str(measurement.made_by) for measurement in measurements))
