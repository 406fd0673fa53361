"""A notebook's side of a run: read earlier notebooks' files, measure, and save its own."""

import hashlib
import io
import json
import os
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import asdict
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import Image, display
from matplotlib.figure import Figure

from goldless.display import listing, say, use_theme
from goldless.errors import InputError
from goldless.io.output_folder import as_csv
from goldless.io.storage import (
    aside,
    copy_folder,
    file_digest,
    folder_digest,
    path_digest,
    write_files,
)
from goldless.runtime.provenance import used
from goldless.study import by_hand, manifest, measurements, parameters, steps
from goldless.study.measurements import Measurement

BY_HAND = by_hand.BY_HAND
AFRESH = "A run without --from makes everything."


class Run:
    """Made by `start`. Nothing is written until `finish`, so a failure spoils no earlier result."""

    def __init__(
        self,
        name: str,
        values: dict[str, Any],
        folder: Path,
        upstream: dict[str, Path],
        source: Path | None = None,
    ) -> None:
        self.name, self.parameters, self.folder = name, values, folder
        self._upstream = {n: (at, manifest.read(at)["notebooks"][n]) for n, at in upstream.items()}
        if stale := manifest.outdated({n: record for n, (_, record) in self._upstream.items()}):
            raise InputError(
                f"The results of {', '.join(stale)} come from other tables than the ones now "
                f"read. Run notebook {', '.join(map(steps.number, stale))} again."
            )
        self._started, self._clock = datetime.now(UTC), time.perf_counter()
        self._inputs: dict[str, str] = {}
        self._files: dict[str, bytes] = {}
        self._models: dict[str, Path] = {}
        self._outputs: dict[str, str] = {}  # also those that a taken measurement came without
        self._headlines: list[str] = []
        self._source = source
        earlier = manifest.read(source)["notebooks"].get(name, {}) if source else {}
        self._saved = measurements.saved_in(earlier)
        self._measurements: dict[str, Measurement] = {}
        self._measuring: Measurement | None = None
        self._scratch = tempfile.TemporaryDirectory()
        self._own_digest = cache(path_digest)

    @property
    def on_sample(self) -> bool:
        lists = (
            value if isinstance(value, list) else [value] for value in self.parameters.values()
        )
        own = any(str(item).startswith("sample:") for items in lists for item in items)
        return own or any(record["on_sample"] for _, record in self._upstream.values())

    def has(self, name: str) -> bool:
        """Tell whether a file of this run is there: published runs omit the large ones."""
        return (
            name in self._files
            or name in self._models
            or any(
                (at / name).exists() and path_digest(at / name) == record["outputs"][name]
                for at, record in self._upstream.values()
                if name in record["outputs"]
            )
        )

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
                path = _unchanged(folder / name, record["outputs"][name], notebook)
                self._inputs[name] = record["outputs"][name]
                return path
        raise InputError(
            f"No earlier notebook wrote {name}. Run with {steps.option_for([self.name])}"
        )

    def read(self, name: str) -> pd.DataFrame:
        return manifest.read_table(self.path(name))

    def read_previous(self, name: str, beside: str) -> pd.DataFrame | None:
        """Read what this same notebook once saved, if it did so from today's input `beside`.

        Copies of release 0.1's notebooks call this. `measure` does the job now.
        """
        folder = self.path(beside).parents[1]
        record = manifest.read(folder)["notebooks"].get(self.name)
        if (
            record
            and name in record["outputs"]
            and record["inputs"][beside] == self._inputs[beside]
        ):
            return manifest.read_table(
                _unchanged(folder / name, record["outputs"][name], self.name)
            )
        return None

    def measure(
        self,
        function: Callable[..., None],
        *arguments: Any,
        each: Iterable[Any] | None = None,
        needs: str = "only the run's tables",
        optional: bool = False,
    ) -> bool:
        """Call a function that saves slow results, unless the run that is continued has them.

        With `each`, it is called once per item. `needs` tells the user what making it takes. An
        `optional` one that cannot be made is left out, and the result is then false.
        """
        calls = [arguments] if each is None else [(item, *arguments) for item in each]
        taken = []
        for call in calls:
            wanted = self._describe(function, call)
            saved, notice = self._saved.get(wanted.name), ""
            if saved and self._source:
                changes = saved.changes(wanted, self._known, self._source)
                if not changes:
                    self._take(saved, self._source)
                    taken.append(saved)
                    continue
                notice = f"The saved {wanted.name} no longer applies ({listing(changes)} changed)."
            elif self._saved:
                notice = f"The run that is continued has no {wanted.name}."
                alike = (m for n, m in self._saved.items() if n.startswith(f"{function.__name__}("))
                saved = next(alike, None)
            if notice:
                takes = f", and takes about {_span(saved.seconds)}" if saved else ""
                notice += f" Making it needs {needs}{takes}."
                print(notice, file=sys.stderr, flush=True)
            try:
                self._make(wanted, function, call)
            except InputError as error:
                if not optional:
                    raise InputError(f"{notice} {error}".strip()) from error
                say(f"`{function.__name__}` is **left out**: it needs {needs}. {AFRESH}")
                return False
        if taken:
            names, seconds = listing(f"`{m.name}`" for m in taken), sum(m.seconds for m in taken)
            say(f"Taken from the earlier run, where it took {_span(seconds)}: {names}.")
        return True

    @property
    def _known(self) -> dict[str, str]:
        """The hash of every file that this notebook can read."""
        records = (record["outputs"] for _, record in self._upstream.values())
        return {name: hash_ for own in records for name, hash_ in own.items()} | self._outputs

    def _describe(self, function: Callable[..., None], call: tuple[Any, ...]) -> Measurement:
        wanted = measurements.of_call(function, call, self)
        earlier = [record["parameters"] for _, record in self._upstream.values()]
        paths = measurements.own_files([wanted.values, list(call), earlier])
        wanted.files = {path: self._own_digest(Path(path)) for path in paths}
        if before := self._measurements.pop(wanted.name, None):  # a cell that is run again
            self._forget(before)
        return wanted

    def _take(self, saved: Measurement, source: Path) -> None:
        for name in saved.outputs:
            if (source / name).is_dir():
                self._models[name] = source / name
            elif (source / name).is_file():
                self._files[name] = (source / name).read_bytes()
        self._inputs |= {n: hash_ for n, hash_ in saved.inputs.items() if n not in self._outputs}
        self._outputs |= saved.outputs
        used.models |= saved.models
        used.data |= saved.data
        self._measurements[saved.name] = saved

    def _make(self, new: Measurement, function: Callable[..., None], call: tuple[Any, ...]) -> None:
        self._measuring, began = new, time.perf_counter()
        try:
            with used.apart():
                function(*call)
                new.models, new.data = dict(used.models), dict(used.data)
                new.seconds = round(time.perf_counter() - began + used.seconds_saved, 1)
        except BaseException:
            self._forget(new)
            raise
        finally:
            self._measuring = None
        self._measurements[new.name] = new

    def _forget(self, measurement: Measurement) -> None:
        for name in measurement.outputs:
            for store in (self._files, self._models, self._outputs):
                store.pop(name, None)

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
        self._models[name] = Path(source)
        self._note(name, folder_digest(Path(source)))

    def _note(self, name: str, hash_: str) -> None:
        self._outputs[name] = hash_
        if self._measuring:
            self._measuring.outputs[name] = hash_

    def figure(self, name: str, figure: Figure) -> None:
        """Show a figure, and save it as figures/NN_name.png."""
        image = io.BytesIO()
        figure.savefig(image, format="png", bbox_inches="tight", metadata={"Software": None})
        plt.close(figure)
        stem = re.sub(r"\W+", "_", name.lower())
        self.save_bytes(f"figures/{steps.number(self.name)}_{stem}.png", image.getvalue())
        display(Image(image.getvalue(), alt=f"Figure: {name}"))

    def headline(self, text: str) -> None:
        """Show a main result. The runner prints these when it ends."""
        if text not in self._headlines:
            self._headlines.append(text)
        say(f"**{text}**")

    def finish(self) -> None:
        for name, source in self._models.items():
            copy_folder(source, self.folder / name)
        outputs, seconds = self._outputs, time.perf_counter() - self._clock
        record = manifest.environment() | {
            "started": self._started.isoformat(timespec="seconds"),
            "seconds": round(seconds, 1),
            "seconds_saved_by_cache": round(used.seconds_saved, 1),
            "results_computed": len(used.computed),
            "peak_memory_gb": manifest.peak_memory_gb(),
            "parameters": self.parameters,
            "seeds": {name: value for name, value in self.parameters.items() if "seed" in name},
            "models": used.models,
            "data": used.data,
            "on_sample": self.on_sample,
            "inputs": self._inputs,
            "outputs": outputs,
            "measurements": [asdict(own) for own in self._measurements.values()],
            "headlines": self._headlines,
        }
        previous = manifest.read(self.folder)["notebooks"].get(self.name, {"outputs": {}})
        for name in self._files:  # someone else's file, or one edited since, is not ours to lose
            path, known = self.folder / name, (outputs[name], previous["outputs"].get(name))
            if path.is_file() and file_digest(path) not in known:
                write_files({aside(path): path.read_bytes()})
        manifest.update(self.folder, None, {self.name: record}, **self._files)
        for name in previous["outputs"].keys() - outputs.keys():
            path = self.folder / name
            ours = Path(name).parent in (Path("figures"), Path("tables")) and path.is_file()
            if ours and file_digest(path) == previous["outputs"][name]:
                path.unlink()  # such as another domain's figure
        saved = f", and reused {_span(used.seconds_saved)} of cached work"
        say(f"This notebook took {_span(seconds)}{saved if used.seconds_saved else ''}.")


def _unchanged(path: Path, expected: str, notebook: str) -> Path:
    if not path.exists() and not {"models", "arrays"}.isdisjoint(path.parts[-2:-1]):
        raise InputError(f"{path} is missing: published runs omit it. {AFRESH}")
    if not path.exists() or path_digest(path) != expected:
        fault = "has changed since it was written" if path.exists() else "is missing"
        raise InputError(f"{path} {fault}. Run notebook {steps.number(notebook)} again.")
    return path


def _span(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"


def start(name: str, namespace: dict[str, Any]) -> Run:
    """Check the notebook's parameters, giving them their declared types, and find its inputs."""
    values = parameters.of_running_notebook(namespace)
    namespace.update(values)
    used.clear()
    use_theme()
    if steps.FOLDERS in os.environ:
        folders = json.loads(os.environ[steps.FOLDERS])
        upstream = {notebook: Path(folder) for notebook, folder in folders["upstream"].items()}
        source = Path(folders["source"]) if folders.get("source") else None
        run = Run(name, values, Path(folders["out"]), upstream, source)
    else:
        run = Run(name, values, *by_hand.folders(name, values))
    if run.on_sample:
        say(
            "> This run uses the small, model-written sample. "
            "Its numbers show the method and are **not findings**."
        )
    return run
