"""The files of a run, as one notebook sees them: earlier ones to read, and its own."""

import hashlib
import tempfile
from pathlib import Path

import pandas as pd

from goldless.errors import InputError, NotWritten, suggest
from goldless.io.output_folder import as_csv
from goldless.io.storage import folder_digest, path_digest, write_files
from goldless.reporting.display import duration
from goldless.study import manifest, measurements, steps
from goldless.study.measurements import Measurement

AFRESH = "A run without --from makes everything."


class RunFiles:
    """`upstream` gives the folder of each earlier notebook that this one may read.

    What is saved stays in memory, so a failure spoils no earlier result.
    """

    def __init__(self, name: str, upstream: dict[str, Path]) -> None:
        self.name = name
        records = {need: manifest.read(upstream[need])["notebooks"][need] for need in upstream}
        self._upstream = {need: (upstream[need], records[need]) for need in upstream}
        if stale := manifest.outdated(records):
            raise InputError(
                f"The results of {', '.join(stale)} come from other tables than the ones now "
                f"read. Run notebook {', '.join(map(steps.number, stale))} again."
            )
        self._inputs: dict[str, str] = {}
        self._outputs: dict[str, str] = {}  # also those that a taken measurement came without
        self._files: dict[str, bytes] = {}
        self._models: dict[str, Path] = {}
        self._measuring: Measurement | None = None  # reads and saves are noted in it
        self._scratch = tempfile.TemporaryDirectory()

    @property
    def _known(self) -> dict[str, str]:
        """The hash of every file that this notebook can read."""
        hashes: dict[str, str] = {}
        for _, record in self._upstream.values():
            hashes |= record["outputs"]
        return hashes | self._outputs

    def has(self, name: str) -> bool:
        """Tell whether a file of this run is there: published runs omit the large ones."""
        is_there = (
            name in self._files
            or name in self._models
            or any(
                measurements.is_intact(folder / name, record["outputs"][name])
                for folder, record in self._upstream.values()
                if name in record["outputs"]
            )
        )
        if self._measuring and not is_there:
            self._measuring.absent.append(name)
        return is_there

    def path(self, name: str) -> Path:
        """Return the path of a file or model that this notebook or an earlier one saved."""
        if self._measuring and name not in self._measuring.outputs and name in self._known:
            self._measuring.inputs[name] = self._known[name]
        if name in self._files:
            write_files({Path(self._scratch.name, name): self._files[name]})
            return Path(self._scratch.name, name)
        if name in self._models:
            return self._models[name]
        if name in self._outputs:
            raise InputError(f"{name} is not in the run that is continued. {AFRESH}")
        for notebook, (folder, record) in self._upstream.items():
            if name in record["outputs"]:
                path = intact_path(folder, name, notebook, record)
                self._inputs[name] = record["outputs"][name]
                return path
        remedy = f"Run with {steps.option_for([self.name])}" if self.name in steps.NEEDS else ""
        raise NotWritten(
            f"No earlier notebook wrote {name}. {remedy or suggest(name, self._known)}"
        )

    def read(self, name: str) -> pd.DataFrame:
        """Read a table that this notebook or an earlier one saved."""
        return manifest.read_table(self.path(name))

    def save(self, name: str, table: pd.DataFrame) -> None:
        """Save a table as .parquet, for notebooks to read, or as .csv, for people."""
        if name.endswith(".csv"):
            self.save_bytes(name, as_csv(table))
        else:
            self.save_bytes(name, table.to_parquet(index=False, compression="zstd"))

    def save_bytes(self, name: str, data: bytes) -> None:
        self._files[name] = data
        self._note(name, hashlib.sha256(data).hexdigest())

    def save_model(self, name: str, source: str | Path) -> None:
        """Have the model folder `source` copied into the run."""
        self._models[name] = Path(source)
        self._note(name, folder_digest(Path(source)))

    def _note(self, name: str, hash_: str) -> None:
        self._outputs[name] = hash_
        if self._measuring:
            self._measuring.outputs[name] = hash_


def intact_path(folder: Path, name: str, notebook: str, record: manifest.Record) -> Path:
    """Return the path of a file that a notebook wrote, if it is still as that wrote it."""
    path, again = folder / name, f"Run notebook {steps.number(notebook)} again"
    if not path.exists() and name.startswith(measurements.UNPUBLISHED):
        makers = (m for m in measurements.saved_in(record).values() if name in m.outputs)
        takes = "".join(f", which takes about {duration(maker.seconds)}" for maker in makers)
        raise InputError(f"{path} is missing. {again} without --from{takes}.")
    if not path.exists() or path_digest(path) != record["outputs"][name]:
        fault = "has changed since it was written" if path.exists() else "is missing"
        raise InputError(f"{path} {fault}. {again}.")
    return path
